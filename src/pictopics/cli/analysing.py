"""`audit` and `shares`."""

from typing import Annotated

from typer import Context, Option

from pictopics.base.errors import PictopicsError
from pictopics.base.files.atomic import check_writable
from pictopics.cli import options as o
from pictopics.cli.declared import takes
from pictopics.cli.printing import print_json, print_table, write_result

ROWS_PRINTED = 10
AUDIT_TITLES = {
    "shortcuts": "Topics that give the label away",
    "disagreements": "Images whose topics disagree with their label",
    "duplicates": "Near-duplicates",
    "outliers": "Images explained worst",
}


@takes("verbose")
def audit(
    context: Context,
    folder: o.ModelFolder,
    label_column: o.LabelColumn = None,
    metadata: o.Metadata = None,
    output: o.OptionalOutput = None,
    as_json: o.Json = False,
) -> None:
    """List shortcuts, doubtful labels, near-duplicates and odd images; -o writes them in full."""
    from pictopics.base.files.csv_files import write_csv
    from pictopics.base.files.ownership import claim_folder

    findings = o.open_model(context, folder).add_metadata(metadata).audit(label_column)
    tables = {name: getattr(findings, name) for name in AUDIT_TITLES}
    if output:
        claim_folder(output)
        for name, table in tables.items():
            write_csv(table, output / f"{name}.csv", for_spreadsheet=True)
    if as_json:
        records = {name: table.to_dict("records") for name, table in tables.items()}
        print_json({"column": findings.column, "warning": findings.warning} | records)
        return
    for name, table in tables.items():
        shown = table[:ROWS_PRINTED]
        print_table(shown, f"{AUDIT_TITLES[name]} ({len(shown)} of {len(table):,})")


@takes("verbose")
def shares(
    context: Context,
    folder: o.ModelFolder,
    by: Annotated[str | None, Option(help="Compare the groups of this column.")] = None,
    over: Annotated[str | None, Option(help="Follow this date column, such as exif_date.")] = None,
    period: Annotated[str | None, Option(help="With --over: year, month or day.")] = None,
    covariates: Annotated[str | None, Option(help="Regress on these columns, as a,b.")] = None,
    metadata: o.Metadata = None,
    weights: o.Weights = None,
    cluster: o.Cluster = None,
    date_format: o.DateFormat = None,
    output: o.OptionalOutput = None,
) -> None:
    """Topic shares by group or over time, or a regression, with 95% intervals."""
    if sum(map(bool, (by, over, covariates))) != 1:
        raise PictopicsError("Give one of --by COLUMN, --over COLUMN or --covariates A,B.")
    if output:
        check_writable(output)
    model = o.open_model(context, folder)
    model.add_metadata(metadata, date_format=date_format, weights=weights, cluster=cluster)
    if by:
        table = model.shares_by(by)
    elif over:
        table = model.shares_over_time(over, period=period)
    else:
        table = model.regress(o.listed(covariates, str, "--covariates"))
    write_result(table, output, for_spreadsheet=True)
