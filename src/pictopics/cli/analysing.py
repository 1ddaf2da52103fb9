"""`audit` and `shares`."""

from typing import Annotated

from typer import Context, Option

from pictopics.base.errors import PictopicsError
from pictopics.base.files.atomic import check_writable
from pictopics.base.progress import reworded
from pictopics.cli import options as o
from pictopics.cli.declared import chosen_metadata, takes
from pictopics.cli.printing import print_json, print_table, write_result

ROWS_PRINTED = 10
AUDIT_TITLES = {
    "shortcuts": "Topics that predict the label",
    "disagreements": "Images whose topics disagree with their label",
    "duplicates": "Near-duplicates",
    "outliers": "Images that the model explains worst",
}


@takes("label_column", "metadata", "verbose")
def audit(
    context: Context,
    folder: o.ModelFolder,
    output: o.OptionalOutput = None,
    as_json: o.Json = False,
) -> None:
    """List shortcuts, doubtful labels, near-duplicates and odd images; -o writes them in full."""
    from pictopics.base.files.csv_files import write_csv
    from pictopics.base.files.ownership import claim_folder

    model, chosen = o.open_model(context, folder), chosen_metadata(context)
    findings = model.add_metadata(chosen.get("metadata")).audit(chosen.get("label_column"))
    tables = {name: getattr(findings, name) for name in AUDIT_TITLES}
    if output:
        claim_folder(output)
        for name, table in tables.items():
            write_csv(table, output / f"{name}.csv", for_spreadsheet=True)
    if as_json:
        records = {name: table.to_dict("records") for name, table in tables.items()}
        print_json({"column": findings.column, "warning": reworded(findings.warning)} | records)
        return
    for name, table in tables.items():
        shown = table[:ROWS_PRINTED]
        print_table(shown, f"{AUDIT_TITLES[name]} ({len(shown)} of {len(table):,})")


@takes("metadata", "weights", "cluster", "date_format", "verbose")
def shares(
    context: Context,
    folder: o.ModelFolder,
    by: Annotated[str | None, Option(help="Compare the groups of this column.")] = None,
    over: Annotated[str | None, Option(help="Follow this date column, such as exif_date.")] = None,
    period: Annotated[str | None, Option(help="With --over: year, month or day.")] = None,
    covariates: Annotated[str | None, Option(help="Regress on these columns, as a,b.")] = None,
    output: o.OptionalOutput = None,
) -> None:
    """Topic shares by group or over time, or a regression, with 95% intervals."""
    if sum(map(bool, (by, over, covariates))) != 1:
        raise PictopicsError("Give one of --by COLUMN, --over COLUMN or --covariates A,B.")
    if output:
        check_writable(output)
    model = o.open_model(context, folder).add_metadata(**chosen_metadata(context))
    if by:
        table = model.shares_by(by)
    elif over:
        table = model.shares_over_time(over, **o.given(context, "period"))
    else:
        table = model.regress(o.listed(covariates, str, "--covariates"))
    write_result(table, output, for_spreadsheet=True)
