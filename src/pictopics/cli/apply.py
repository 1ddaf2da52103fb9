"""The commands that apply a model: `transform`, `annotate`, `regions`, `search`, and so on."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from pictopics.base.checks import check_whole
from pictopics.base.errors import PictopicsError
from pictopics.base.files.guard import check_result_file
from pictopics.base.plurals import count_of
from pictopics.cli import options as o
from pictopics.cli.options import READS_IMAGES, READS_NEW_IMAGES, chosen_metadata, with_options
from pictopics.cli.printing import say, say_written, write_result

if TYPE_CHECKING:
    import pandas as pd

    from pictopics.model.visual_topic_model import VisualTopicModel

WITHOUT_INDEX = " Only the likeliest images were looked at; `index` makes this more exact."


@with_options(*READS_NEW_IMAGES)
def transform(
    context: Context,
    folder: o.ModelFolder,
    sources: o.Sources,
    output: o.Output,
    of: o.Of = "topics",
) -> None:
    """Write the topics or motifs of new images to a .csv, .parquet or .xlsx file."""
    check_result_file(output)
    model = o.open_model(context, folder)
    model.transform_to_file(o.one_or_all(sources), output, **o.given(context, "of"))
    say_written(output)


@with_options("encoding", *READS_NEW_IMAGES)
def annotate(
    context: Context,
    folder: o.ModelFolder,
    sources: o.Sources,
    output: o.OptionalOutput = None,
    top: Annotated[int, Option(help="Tags for each image; 0 lists every tag.")] = 5,
    method: Annotated[
        str, Option(help="blend; or topics or text, for the topic or image-text model alone.")
    ] = "blend",
    xmp: Annotated[
        Path | None, Option(help="Also write the likely tags as XMP sidecars into this folder.")
    ] = None,
    min_probability: Annotated[
        float | None, Option(help="Leave out tags that are less likely. Default for --xmp: 0.5.")
    ] = None,
    terms: Annotated[
        Path | None, Option(help="Your own terms to rank, one on each line or in a table.")
    ] = None,
    terms_column: Annotated[str | None, Option(help="That table's column of terms.")] = None,
    keep: Annotated[
        bool, Option("--keep", help="Keep the terms that fit as suggestions, to review and export.")
    ] = False,
) -> None:
    """Tag new images, with the model's tags or with your own terms."""
    if output:
        check_result_file(output)
    given = o.given(context, "top", "method", "min_probability", "terms", "terms_column")
    given |= chosen_metadata(context)
    given |= {"source": o.one_or_all(sources), "xmp": xmp, "keep": keep}
    table = o.run_on_model(context, folder, lambda model: model.annotate(**given), save=keep)
    if output or not keep:
        write_result(table, output)


@with_options(*READS_NEW_IMAGES)
def regions(
    context: Context,
    folder: o.ModelFolder,
    sources: o.Sources,
    output: o.Output,
    method: o.Method = "blend",
    of: Annotated[
        str | None, Option("--of", help="tags, topics or motifs. Default: tags if there are any.")
    ] = None,
) -> None:
    """Label each part of each image with a tag, topic or motif, as an overlay and a map."""
    given = o.given(context, "method", "of")
    table = o.open_model(context, folder).regions(sources, output, **given)
    write_result(table, output / "regions.csv")
    images = count_of(table["image"].nunique(), "image")
    say(f"Overlays and label maps of {images} are in {output}.")


@with_options(*READS_NEW_IMAGES)
def search(
    context: Context,
    folder: o.ModelFolder,
    query: Annotated[list[str], Argument(metavar="QUERY", help="Any words, or an example image.")],
    sources: Annotated[
        list[str] | None, Option("--in", help="Search these images, not the fitted ones.")
    ] = None,
    output: o.OptionalOutput = None,
    top: Annotated[int, Option(help="How many images; 0 ranks them all.")] = 20,
    method: o.Method = "blend",
    by: Annotated[
        str | None,
        Option(help="tags, text or catalogue. Default: tags if the words are all tags, else text."),
    ] = None,
    where: Annotated[bool, Option("--where", help="Say where in each image the match is.")] = False,
    column: Annotated[str | None, Option(help="Search only this column of the catalogue.")] = None,
    tag: Annotated[str | None, Option(help="Add this tag to all the images that match.")] = None,
) -> None:
    """Rank images for words, or by similarity to an example image."""
    if output:
        check_result_file(output)
    check_whole("`top`", top, 0)
    given = o.given(context, "method", "by", "where", "column")
    if tag is not None and sources:
        raise PictopicsError("--tag is for the model's own images; leave out --in.")

    def find(model: "VisualTopicModel") -> "pd.DataFrame":
        table = model.search(" ".join(query), o.one_or_all(sources), top=0 if tag else top, **given)
        model._runtime.progress.notice(_outcome(table[: top or None]))
        if tag is not None:
            _tag_matches(model, table, tag)
        return table[: top or None]

    write_result(o.run_on_model(context, folder, find, save=tag is not None), output)


def _tag_matches(model: "VisualTopicModel", table: "pd.DataFrame", tag: str) -> None:
    if "matches" not in table:
        raise PictopicsError("--tag goes with words, not with an example image.")
    matches = table["image"][table["matches"]]
    is_rejected = matches.isin(model._fitted.verdicts().rejecting([tag]).table()["image"])
    model.review_tag(matches[~is_rejected], tag)
    spared = (
        f", but not to the {is_rejected.sum():,} for which you rejected it"
        * is_rejected.any().item()
    )
    added = count_of(int((~is_rejected).sum()), "image")
    model._runtime.progress.notice(f"Added the tag {tag!r} to {added}{spared}.")


def _outcome(table: "pd.DataFrame") -> str:
    text, n = f"Searched by {table.attrs['by']}.", table.attrs.get("n_matches")
    is_whole = table.attrs.get("indexed", True)
    if n == 0:
        text += " No image matches" + ("; these are only the nearest." if len(table) else ".")
    elif n:
        text += f" {'' if is_whole else 'At least '}{count_of(n, 'image')} "
        text += "matches" if n == 1 else "match"
        text += "; --top 0 lists them all." if n > table["matches"].sum() else "."
    if table.attrs["by"] == "tags":
        text += " A tag with few examples finds little; --by text looks for the words themselves."
    return text if is_whole else text + WITHOUT_INDEX


@with_options(*READS_IMAGES)
def index(context: Context, folder: o.ModelFolder, images: o.Images = None) -> None:
    """Store an image-text vector for each image, which makes search by any words more exact."""
    with o.changing_model(context, folder) as model:
        model.index(o.one_or_all(images))


@with_options(*READS_IMAGES)
def ocr(context: Context, folder: o.ModelFolder, images: o.Images = None) -> None:
    """Read the text in the pictures into the column ocr_text, for search and typical words."""
    o.run_on_model(context, folder, lambda model: model.ocr(o.one_or_all(images)))
