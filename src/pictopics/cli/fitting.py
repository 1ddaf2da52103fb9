"""`fit` and `demo`."""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from pictopics.base.errors import PictopicsError
from pictopics.cli import options as o
from pictopics.cli.printing import say

if TYPE_CHECKING:
    from pictopics.model import VisualTopicModel

IMAGE_OPTIONS = ("metadata", "tags_column", "tags_as", "min_count", "label_column", "date_format")


def fit(
    context: Context,
    output: o.Output,
    sources: Annotated[list[str] | None, Argument(metavar="SOURCE...", help=o.SOURCE_HELP)] = None,
    n_topics: Annotated[
        str | None, Option("--topics", help="A number, or auto to try several. Default: by size.")
    ] = None,
    n_words: o.Words = None,
    focus: o.Focus = None,
    name: Annotated[bool, Option("--name", help="Name the topics, as `name` does.")] = False,
    preset: o.Preset = None,
    model: o.Model = None,
    metadata: o.Metadata = None,
    tags_column: o.TagsColumn = None,
    no_tags: Annotated[bool, Option("--no-tags", help="Use no tags or captions.")] = False,
    tags_as: Annotated[str | None, Option(help="Read the text as tags or as sentences.")] = None,
    min_count: Annotated[int | None, Option(help="Drop tags on fewer images.")] = None,
    label_column: o.LabelColumn = None,
    date_format: o.DateFormat = None,
    seed_words: o.SeedWords = None,
    counts: o.Counts = None,
    tag_counts: o.TagCounts = None,
    tag_names: Annotated[Path | None, Option(help="Those tags' names, one to a line.")] = None,
    encoder: o.Encoder = None,
    features: o.Features = None,
    segmenter: Annotated[str | None, Option(help="slic (default), ace or sam.")] = None,
    n_segments: Annotated[int | None, Option("--segments", help="About how many an image.")] = None,
    image_size: Annotated[
        int | None, Option(help="The input's side. Default: 224, or 196 for many untagged.")
    ] = None,
    crop_mode: Annotated[str | None, Option(help="resize (default), pad or blackout.")] = None,
    precision: Annotated[
        str | None,
        Option(help="auto (float16 on CUDA, else float32), float32, float16, bfloat16 or int8."),
    ] = None,
    n_dimensions: Annotated[
        int | None, Option("--dimensions", help="Principal axes kept for k-means; 0 keeps all.")
    ] = None,
    start: Annotated[
        str | None, Option(help="How words start in topics: context (default), words or random.")
    ] = None,
    tie: Annotated[float | None, Option(help="How firmly words are held to their start.")] = None,
    alpha: Annotated[float | None, Option(help="The prior on an image's topics.")] = None,
    beta: Annotated[float | None, Option(help="The prior on a topic's words.")] = None,
    eta: Annotated[float | None, Option(help="The prior on a topic's tags.")] = None,
    smoothing: Annotated[
        float | None, Option("--smoothing", "--gamma", help="GC-LDA's smoothing of tags' topics.")
    ] = None,
    n_sweeps: o.Sweeps = None,
    learn_priors: Annotated[
        bool | None, Option("--learn-priors", help="Fit the priors too.")
    ] = None,
    sampler: Annotated[
        str | None, Option(help="blocks (default), which uses all threads, or exact.")
    ] = None,
    sample_size: Annotated[
        int | None,
        Option("--sample", help="Fit on this many and fold in the rest. Default: a million."),
    ] = None,
    n_chains: Annotated[
        int | None, Option("--chains", help="The tagger's chains; 0 tags with the readable model.")
    ] = None,
    tagger_topics: Annotated[int | None, Option(help="Topics in each of those chains.")] = None,
    tagger_words: Annotated[int | None, Option(help="Words in each of those chains.")] = None,
    random_state: o.Seed = 0,
    n_jobs: o.Workers = None,
    device: o.Device = "auto",
    cache: o.Cache = None,
    strict: o.Strict = False,
    max_pixels: o.MaxPixels = None,
    ray: o.Ray = None,
    quiet: o.Quiet = False,
) -> None:
    """Find the topics of a collection, and write the model, its tables and its report."""
    from pictopics.base.files.ownership import check_output_folder

    described = o.given(context, *IMAGE_OPTIONS)
    if bool(sources) == bool(counts):
        raise PictopicsError("Name either a folder of images or --counts FILE.")
    if counts and (described or name):
        option = next(iter(described), "name").replace("_", "-")
        raise PictopicsError(f"--{option} needs images; leave it out with --counts.")
    if sources and (tag_counts or tag_names):
        raise PictopicsError("--tag-counts and --tag-names go with --counts; use --metadata.")
    check_output_folder(output)
    if any(output.resolve() == Path(source).resolve() for source in sources or ()):
        raise PictopicsError(f"{output} is also the source; name another folder with -o.")

    fitted = new_model(context)
    if name:
        from pictopics.encoders.image_text import NAMING_MODEL, find_namer

        find_namer(NAMING_MODEL)
    if counts:
        tag_counts = None if no_tags else tag_counts
        fitted.fit_counts(counts, tag_counts, tag_names=tag_names, seed_words=seed_words)
    else:
        fitted.fit(sources, tags=not no_tags, seed_words=seed_words, **described)
    if name:
        fitted.save(output)  # So that no trouble in naming can cost the fit.
        fitted.name_topics()
    _finish(fitted, output)


def demo(
    context: Context,
    output: o.Output = Path("pictopics-demo"),
    n_jobs: o.Workers = None,
    device: o.Device = "auto",
    cache: o.Cache = None,
    quiet: o.Quiet = False,
) -> None:
    """Fit a small collection composed from free photographs, in about a minute."""
    from pictopics.base.files.ownership import claim_folder
    from pictopics.sources.demo import FOCUS, N_TOPICS, write_collection

    claim_folder(output)
    write_collection(output / "images")
    model = new_model(context).set_params(n_topics=N_TOPICS, focus=FOCUS)
    _finish(model.fit(output / "images", label_column="album"), output)


def new_model(context: Context) -> "VisualTopicModel":
    """A model with the command's settings."""
    from pictopics.core.recipe import Settings
    from pictopics.model import VisualTopicModel

    settings = o.given(context, *(f.name for f in fields(Settings)))
    if str(settings.get("n_topics")).removeprefix("-").isdecimal():
        settings["n_topics"] = int(settings["n_topics"])
    return VisualTopicModel(**settings, **o.runtime_options(context))


def _finish(model: "VisualTopicModel", output: Path) -> None:
    model.save(output)
    n_skipped = len(model.skipped_)
    skipped = f"; {n_skipped:,} skipped, listed in {output / 'skipped.csv'}" if n_skipped else ""
    say(f"{len(model.view_)} topics in {len(model.view_.state.ids):,} images{skipped}.")
    say(f"Report: {(output / 'report.html').absolute()}")
