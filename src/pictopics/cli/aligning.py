"""`align`."""

from typing import Annotated

from typer import Argument, Context

from pictopics.base.files.guard import check_result_file
from pictopics.cli import options as o
from pictopics.cli.declared import takes
from pictopics.cli.printing import write_result


@takes("verbose")
def align(
    context: Context,
    folder: o.ModelFolder,
    others: Annotated[list[str], Argument(metavar="OTHER...", help="Other models' folders.")],
    output: o.OptionalOutput = None,
) -> None:
    """Match the topics of two or more models, by their shares of the images in common."""
    if output:
        check_result_file(output)
    write_result(o.open_model(context, folder).align(*others), output)
