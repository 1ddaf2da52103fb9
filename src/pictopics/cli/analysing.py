"""`audit` and `align`."""

from typing import Annotated

from typer import Argument, Context

from pictopics.base.files.guard import check_result_file
from pictopics.base.progress import reworded
from pictopics.cli import options as o
from pictopics.cli.declared import READS_TABLES, chosen_metadata, takes
from pictopics.cli.printing import print_json, print_table, write_result

ROWS_PRINTED = 10
AUDIT_TITLES = {
    "marks": "Marks",
    "marked": "Images with marks",
    "shortcuts": "Topics that predict the label",
    "disagreements": "Images whose topics disagree with their label",
    "duplicates": "Near-duplicates",
    "outliers": "Images that the model explains worst",
}


@takes("label_column", *READS_TABLES, "n_jobs", "cache", "max_pixels", "verbose")
def audit(
    context: Context,
    folder: o.ModelFolder,
    output: o.OptionalOutput = None,
    as_json: o.Json = False,
    images: o.Images = None,
) -> None:
    """List shortcuts, doubtful labels, near-duplicates and odd images; -o writes them in full."""
    from pictopics.base.files.csv_files import write_csv
    from pictopics.base.files.ownership import claim_folder

    if images:
        with o.changing(context, folder) as model:
            model.inspect(o.one_or_all(images))
    model, chosen = o.open_model(context, folder), chosen_metadata(context)
    label_column = chosen.pop("label_column", None)
    findings = model.add_metadata(**chosen).audit(label_column)
    tables = {name: getattr(findings, name) for name in AUDIT_TITLES}
    if output:
        claim_folder(output)
        for name, table in tables.items():
            write_csv(table, output / f"{name}.csv", for_spreadsheet=True)
    if as_json:
        records = {
            name: table.astype(object).where(table.notna(), None).to_dict("records")
            for name, table in tables.items()
        }
        print_json({"column": findings.column, "warning": reworded(findings.warning)} | records)
        return
    for name, table in tables.items():
        shown = table[:ROWS_PRINTED]
        print_table(shown, f"{AUDIT_TITLES[name]} ({len(shown)} of {len(table):,})")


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
