"""`name`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from pictopics.cli import options as o
from pictopics.cli.declared import RUNS_A_MODEL, takes
from pictopics.cli.printing import print_table


@takes(*RUNS_A_MODEL)
def name(
    context: Context,
    folder: o.ModelFolder,
    words: Annotated[
        Path | None,
        Option(help="Your own names, one per line, or a table with the columns label and prompt."),
    ] = None,
    namer: Annotated[
        str | None, Option(help="An image-text model. Default: the model's own, or SigLIP.")
    ] = None,
) -> None:
    """Name the motifs and topics again, or for the first time, with an image-text model."""
    with o.changing(context, folder) as model:
        model.name_topics(words, namer=namer)
    columns = ["topic", "share", "name", "name_source", "name_uncertain", "background"]
    print_table(model.topics_[columns].iloc[model.view_.shown_order])
