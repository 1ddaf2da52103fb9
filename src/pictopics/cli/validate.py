"""The command `validate`, which checks a topic against a person's codes."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from pictopics.base.errors import PictopicsError
from pictopics.base.files.guard import check_result_file
from pictopics.cli import options as o
from pictopics.cli.options import READS_TABLES, chosen_metadata, with_options
from pictopics.cli.printing import print_table, say, write_result

if TYPE_CHECKING:
    import pandas as pd

DIFFERENCES_PRINTED = 10
OF_RESULTS = (
    "codes",
    "by",
    "period",
    "min_share",
    "population",
    "reposts",
    "differences",
    "figure",
    "title",
)


@with_options(*READS_TABLES, "weights", "cluster", "date_format", "device", "cache", "verbose")
def validate(
    context: Context,
    folder: o.ModelFolder,
    topic: Annotated[str | None, Option(help="The topics to check, as 3,7.")] = None,
    motif: Annotated[str | None, Option(help="Or the motifs to check.")] = None,
    tag: Annotated[str | None, Option(help="Or a tag to check.")] = None,
    search: Annotated[str | None, Option(help="Or a search in words to check.")] = None,
    question: Annotated[
        str | None, Option(help="What the coders are asked; later, any words of it.")
    ] = None,
    sample: Annotated[
        int | None, Option(help="Draw this many images to code, such as 150.")
    ] = None,
    seed: Annotated[
        int | None, Option(help="The sample's seed. Default: the question's last, or 0.")
    ] = None,
    codes: Annotated[
        list[Path] | None, Option(help="A filled sheet; may be repeated. Default: all saved codes.")
    ] = None,
    coder: Annotated[
        list[str] | None, Option(help="Who filled each sheet. Default: the name of its file.")
    ] = None,
    forget: Annotated[str | None, Option(help="Withdraw this coder's saved codes.")] = None,
    by: Annotated[str | None, Option(help="Also give shares by a column, or by a,b.")] = None,
    period: o.Period = None,
    min_share: Annotated[
        float | None,
        Option(help="The model says yes from this share. Default: if it is the largest."),
    ] = None,
    population: Annotated[
        bool, Option("--population", help="Intervals for the population behind the images.")
    ] = False,
    reposts: o.Reposts = None,
    output: o.OptionalOutput = None,
    differences: Annotated[
        Path | None, Option(help="Write the images on which model and coder differ.")
    ] = None,
    figure: o.Figure = None,
    title: o.Title = None,
) -> None:
    """Draw a blind sample to code; then give the agreement with the codes, and corrected shares."""
    from pictopics.base.files.atomic import check_writable
    from pictopics.validation.results import SHARE_COLUMNS

    if sample is not None and (unused := [name for name in OF_RESULTS if context.params[name]]):
        raise PictopicsError(
            f"--{unused[0].replace('_', '-')} is for the results; leave out --sample."
        )
    o.check_outputs(output, figure, title)
    if differences:
        check_result_file(differences)
        if differences.resolve() in [each.resolve() for each in (output, figure) if each]:
            raise PictopicsError("Give --differences a file of its own.")
    chosen: dict[str, Any] = {
        "topics": o.listed(topic, int, "--topic"),
        "motifs": o.listed(motif, int, "--motif"),
        **o.given(context, "tag", "search", "question"),
    }
    model = o.open_model(context, folder).add_metadata(**chosen_metadata(context))
    if sample is not None or codes or forget:
        check_writable(folder, folder=True)
    if forget:
        model.forget_codes(forget, question)._fitted.save_coding(folder)
        if sample is None and not codes:
            return
    if sample is not None:
        sheet = model.draw_sample(
            sample, **chosen, random_state=seed, coder=coder[0] if coder else None
        )
        model._fitted.save_coding(folder)
        if output:
            write_result(sheet, output, for_spreadsheet=True)
        way = (
            f"Write yes or no beside each, and give {output} in --codes. Or code"
            if output
            else "Code"
        )
        model._runtime.progress.notice(f"{way} them under Validate in `pictopics serve`.")
        return
    chosen |= o.given(context, "coder", "by", "period", "min_share", "population", "reposts")
    try:
        table = model.validate(codes, **chosen, encoding=chosen_metadata(context).get("encoding"))
    finally:
        model._fitted.save_coding(folder)
    _print_results(table, differences)
    if output:
        write_result(table[SHARE_COLUMNS], output, for_spreadsheet=True)
    if figure:
        say(model.plot_shares(table, figure, title=title))


def _print_results(table: "pd.DataFrame", path: Path | None) -> None:
    import pandas as pd

    *above, last = table.attrs["notes"]
    for note in above:
        say(note)
    print()
    print_table(pd.DataFrame(table.attrs["agreement"]), "Agreement, weighted for the design")
    differing = pd.DataFrame(
        table.attrs["differences"], columns=["image", "model", "code", "score"]
    )
    if len(differing):
        first = differing[:DIFFERENCES_PRINTED]
        more = "; --differences writes them all" * (len(first) < len(differing) and not path)
        print_table(
            first, f"Where model and coder differ ({len(first)} of {len(differing):,}{more})"
        )
    print_table(table.drop(columns="too_small"), "Share of images that a coder would say yes to")
    say(last)
    print()
    say(f"For your methods: {table.attrs['methods']}")
    if path:
        write_result(differing, path, for_spreadsheet=True)
