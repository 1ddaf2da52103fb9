"""The commands that give a model's results: `report`, `export`, `shares` and `audit`."""

from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from pictopics.base.errors import PictopicsError, first_line
from pictopics.base.progress import reworded
from pictopics.cli import options as o
from pictopics.cli.options import (
    READS_IMAGES,
    READS_TABLES,
    Predictions,
    chosen_metadata,
    with_options,
)
from pictopics.cli.printing import print_json, say, write_result

if TYPE_CHECKING:
    from pictopics.model.visual_topic_model import VisualTopicModel


@with_options(
    *READS_TABLES, "label_column", "date_format", "columns", "weights", "cluster", *READS_IMAGES
)
def report(
    context: Context,
    folder: o.ModelFolder,
    output: Annotated[Path | None, o.output_option("Write here, and do not change DIR.")] = None,
    images: o.Images = None,
    no_images: Annotated[bool, Option("--no-images", help="Include no pictures.")] = False,
    covariates: Annotated[str | None, Option(help="Columns to regress on, as a,b.")] = None,
) -> None:
    """Write report.html again. Metadata and the choices about it stay with the model."""

    def prepare(model: "VisualTopicModel") -> None:
        choices = chosen_metadata(context)
        if covariates is not None:
            choices["covariates"] = o.listed(covariates, str, "--covariates")
        model.add_metadata(**choices)
        if images:
            model.redraw(images)

    if output:
        model = o.open_model(context, folder)
        prepare(model)
        model.report(output, pictures=not no_images)
    else:
        with o.changing_model(context, folder, pictures=not no_images) as model:
            prepare(model)
    say(f"Report: {(output or folder / 'report.html').absolute()}")


@with_options(*READS_TABLES, *READS_IMAGES)
def export(
    context: Context,
    folder: o.ModelFolder,
    to: Annotated[
        str,
        Option(
            help="The documents as lda-c, uci, hvecs or csv; the results as npz, parquet or xlsx; "
            "topics' files, masks or figure; your catalogue, with topics and tags added; a data "
            "set for fiftyone; or the methods, for a paper."
        ),
    ],
    output: o.Output,
    tags: Annotated[bool, Option("--tags", help="The documents' tags, not their words.")] = False,
    topic: Annotated[str | None, Option(help="Which topics, as 3,7. Default: all.")] = None,
    min_share: Annotated[float, Option(help="The share that puts a file in a topic.")] = 0.1,
    images: o.Images = None,
    all_images: Annotated[
        bool, Option("--all-images", help="Add the images that your catalogue has no row for.")
    ] = False,
    predictions: Predictions = None,
    title: o.Title = None,
) -> None:
    """Write the model's contents for other tools."""
    topics = o.listed(topic, int, "--topic")
    given = o.given(context, "to", "tags", "min_share", "all_images", "predictions", "title")
    model = o.open_model(context, folder)
    if to == "fiftyone":
        model.add_metadata(**chosen_metadata(context))
    else:
        given |= chosen_metadata(context)
    model.export(path=output, topics=topics, images=o.one_or_all(images), **given)
    say(output)


@with_options(*READS_TABLES, "weights", "cluster", "date_format", "verbose")
def shares(
    context: Context,
    folder: o.ModelFolder,
    by: Annotated[str | None, Option(help="Compare the groups of a column, or of a,b.")] = None,
    compare: Annotated[
        tuple[str, str] | None, Option(metavar="A B", help="With --by: group A minus group B.")
    ] = None,
    over: Annotated[str | None, Option(help="Follow this date column, such as exif_date.")] = None,
    period: o.Period = None,
    covariates: Annotated[str | None, Option(help="Regress on these columns, as a,b.")] = None,
    outcome: Annotated[
        str | None, Option(help="How this number goes with each topic, given any --covariates.")
    ] = None,
    log: Annotated[bool, Option("--log", help="Take the outcome's logarithm.")] = False,
    reposts: o.Reposts = None,
    refits: Annotated[
        int, Option(help="Allow for the fit's own error by this many refits, such as 10.")
    ] = 0,
    of: o.Of = "topics",
    output: o.OptionalOutput = None,
    figure: o.Figure = None,
    title: o.Title = None,
    topic: Annotated[str | None, Option(help="With --figure: which to draw, as 3,7.")] = None,
) -> None:
    """Topic or motif shares by group or over time, regressions and outcomes, with 95% intervals."""
    from pictopics.lda.matching import RECURS
    from pictopics.shares.prevalence import leading_findings

    if sum(map(bool, (by, over, covariates or outcome))) != 1:
        raise PictopicsError(
            "Give one of --by COLUMN, --over COLUMN, --covariates A,B or --outcome COLUMN."
        )
    if log and not outcome:
        raise PictopicsError("--log needs --outcome COLUMN.")
    if compare and not by:
        raise PictopicsError("--compare needs --by COLUMN.")
    if topic and not figure:
        raise PictopicsError("--topic chooses the topics to draw, so it needs --figure FILE.")
    topics = o.listed(topic, int, "--topic")
    o.check_outputs(output, figure, title)
    model = o.open_model(context, folder).add_metadata(**chosen_metadata(context))
    given = o.given(context, "of", "refits", "reposts")
    for number in topics:  # Before any refits, which take minutes.
        model._view.level(of).column(number)
    if by and compare:
        table = model.compare_groups(
            by, compare[0], compare[1], **given, **o.given(context, "period")
        )
    elif by:
        table = model.shares_by(by, **given, **o.given(context, "period"))
    elif over:
        table = model.shares_over_time(over, **given, **o.given(context, "period"))
    elif outcome:
        names = o.listed(covariates, str, "--covariates")
        table = model.regress_outcome(outcome, names, log=log, **given)
    else:
        table = model.regress(o.listed(covariates, str, "--covariates"), **given)
    write_result(table, output, for_spreadsheet=True)
    if figure:
        model.plot_shares(table, figure, topics=topics, title=title)
    view = model._view
    weak = [n for n, each in zip(view.numbers, view.recurrence, strict=True) if each < RECURS]
    for line in leading_findings(table, weak if of == "topics" else ()):
        model._runtime.progress.notice(line)


@with_options("label_column", *READS_TABLES, "n_jobs", "cache", "max_pixels", "verbose")
def audit(
    context: Context,
    folder: o.ModelFolder,
    output: o.OptionalOutput = None,
    as_json: o.Json = False,
    images: o.Images = None,
    predictions: Predictions = None,
) -> None:
    """Find marks, leaks, shortcuts, doubtful labels and a classifier's errors; -o saves them."""
    from pictopics.audit.printout import print_findings
    from pictopics.export.audit_folder import PAGE, tables_of

    model, chosen = o.open_model(context, folder), chosen_metadata(context)
    label_column = chosen.pop("label_column", None)
    audited = copy(model).add_metadata(**chosen)  # The tables are for this audit alone.
    before = audited._view.state
    try:
        findings = audited.audit(
            label_column, predictions=predictions, images=o.one_or_all(images), output=output
        )
    finally:
        if audited._view.state is not before:
            model._fitted.take_inspection(audited._view.state)
            _save_findings(model, folder)
    if as_json:
        notes = {
            "column": findings.column,
            "warning": reworded(findings.warning),
            "looked_for": {name: reworded(text) for name, text in findings.looked_for.items()},
            "unchecked": findings.unchecked,
            "not_looked_for": reworded(findings.not_looked_for),
        }
        records = {
            name: table.astype(object).where(table.notna(), None).to_dict("records")
            for name, table in tables_of(findings).items()
        }
        print_json(notes | records)
        return
    print_findings(findings)
    say(
        f"Open {output / PAGE} to see each finding's images. The full tables are beside it."
        if output
        else "Add -o FOLDER for the full tables, and a page with each finding's images."
    )


def _save_findings(model: "VisualTopicModel", folder: Path) -> None:
    """The audit of a folder that cannot be changed is still worth having."""
    from pictopics.base.files.atomic import check_writable
    from pictopics.base.files.guard import REPORT

    try:
        check_writable(folder, folder=True)
        model.save(folder, report=(folder / REPORT).exists())
    except (PictopicsError, OSError) as error:
        model._runtime.progress.notice(
            f"The next audit may have to read the images again: {first_line(error)}"
        )
