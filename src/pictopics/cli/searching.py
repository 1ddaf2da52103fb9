"""`search` and `index`."""

from typing import Annotated

from typer import Argument, Context, Option

from pictopics.base.files.guard import check_result_file
from pictopics.cli import options as o
from pictopics.cli.declared import READS_IMAGES, takes
from pictopics.cli.printing import write_result


@takes(*READS_IMAGES)
def search(
    context: Context,
    folder: o.ModelFolder,
    query: Annotated[list[str], Argument(metavar="QUERY", help="Words, or an example image.")],
    sources: Annotated[
        list[str] | None, Option("--in", help="Search these images, not the fitted ones.")
    ] = None,
    output: o.OptionalOutput = None,
    top: Annotated[int, Option(help="How many images; 0 ranks them all.")] = 20,
    method: o.Method = "blend",
) -> None:
    """Rank images for words, or by similarity to an example image."""
    if output:
        check_result_file(output)
    model = o.open_model(context, folder)
    given = o.given(context, "top", "method")
    write_result(model.search(" ".join(query), o.one_or_all(sources), **given), output)


@takes(*READS_IMAGES)
def index(context: Context, folder: o.ModelFolder, images: o.Images = None) -> None:
    """Store an image-text vector for each image, which makes search by any words more exact."""
    with o.changing(context, folder) as model:
        model.index(o.one_or_all(images))
