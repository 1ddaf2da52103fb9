"""No command destroys a user's file or a model's, whatever `-o` names."""

import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook
from typer.main import get_command

import pictopics
from pictopics import PictopicsError
from pictopics.base.files.guard import path_below
from pictopics.cli.main import app
from tests.pictures import encoded, halves

# Every way to write one file, with a name that suits it. The folder holds `model` and `photos`.
FILE_WRITERS = {
    "transform model photos": "csv xlsx",
    "transform model photos --of motifs": "csv",
    "annotate model photos": "csv",
    "search model red": "csv",
    "shares model --by ground": "csv xlsx",
    "shares model --covariates ground": "csv",
    "shares model --by ground --compare night snow": "csv",
    "validate model --topic 0 --sample 20": "csv xlsx",
    "align model model": "csv",
    "report model": "html",
    "export model --to files": "csv txt",
    "export model --to figure": "png",
    "export model --to csv --tags": "csv",
    "export model --to lda-c --tags": "ldac",
    **{f"export model --to {form}": form for form in "npz parquet xlsx uci hvecs csv".split()},
}
FOLDER_WRITERS = (
    "demo",
    "fit photos",
    "regions model photos",
    "audit model",
    "evaluate model --seeds 0",
    "intrusion model",
    "sweep photos",
    "export model --to masks --images photos",
    "export model --to fiftyone --images photos",
)
MODEL_FILES = ("manifest.json", "topics.csv", "motifs.csv", "image_topics.csv", "skipped.csv")


@pytest.fixture
def home(saved, new_photos, tmp_path, monkeypatch):
    shutil.copytree(saved / "tagged", tmp_path / "model")
    shutil.copytree(new_photos / "red", tmp_path / "photos")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_command_with_an_output_is_tried_here():
    commands = get_command(app).commands.items()
    with_output = {name for name, each in commands if any("-o" in p.opts for p in each.params)}
    assert with_output == {command.split()[0] for command in (*FILE_WRITERS, *FOLDER_WRITERS)}


def test_only_the_guard_the_cache_and_the_model_folder_write_unguarded():
    root = Path(pictopics.__file__).parent
    unguarded = re.compile(r"files\.atomic import .*\b(replacing|write_file)\b")
    found = (path for path in root.rglob("*.py") if unguarded.search(path.read_text("utf-8")))
    # These two write only to the cache.
    others = set(found) - {root / "export/catalogue.py", root / "encoders/graphs.py"}
    assert {path.relative_to(root).parts[0] for path in others} <= {"base", "features", "folder"}


@pytest.mark.parametrize("command", FILE_WRITERS)
def test_a_result_replaces_only_an_empty_file_or_an_earlier_result(command, run, home):
    (home / "photos/Katalog 2024.csv").write_text("image,topic_0,outlet\n120.png,1,Times\n")
    (home / "photos/keep.txt").write_text("120.png\n")
    (home / "model/mine.png").write_bytes(encoded(halves(0)[0]))
    pd.DataFrame({"image": ["120.png"]}).to_excel(home / "list.xlsx", sheet_name="results")
    pd.DataFrame({"image": ["120.png"]}).to_parquet(home / "list.parquet")
    np.savez(home / "arrays.npz", counts=np.eye(2))
    (home / "link.csv").symlink_to("model/topics.csv")
    theirs = "photos/Katalog 2024.csv", "photos/keep.txt", "photos/120.png", "model/mine.png"
    theirs += "list.xlsx", "list.parquet", "arrays.npz", "link.csv"
    ours = [*(f"model/{name}" for name in MODEL_FILES), *home.glob("model/*.npz")]
    before = contents(home)
    for target in (*theirs, *ours, *["model/report.html"] * (command != "report model")):
        said = run(*command.split(), "-o", target, status=2).err
        assert "would be lost" in said or "must end in" in said
    assert contents(home) == before

    for suffix in FILE_WRITERS[command].split():
        (target := home / f"out.{suffix}").touch()
        run(*command.split(), "-o", target)
        assert target.stat().st_size
        run("edit", "model", "--hide", len(suffix) % 2)
        run(*command.split(), "-o", target)


@pytest.mark.parametrize("command", FOLDER_WRITERS)
def test_a_folder_of_results_never_goes_into_a_users_folder(command, run, home):
    before = contents(home)
    assert "did not write" in run(*command.split(), "-o", "photos", status=2).err
    assert contents(home) == before


@pytest.mark.parametrize("command", ["transform model photos", "fit photos"])
def test_a_url_is_not_taken_for_a_local_folder(command, run, home):
    said = run(*command.split(), "-o", "http://127.0.0.1/shares.csv", status=2).err
    assert said == "pictopics: Cannot write to a URL (http://); name a local path.\n"
    assert sorted(path.name for path in home.iterdir()) == ["model", "photos"]


def test_a_result_that_a_user_has_worked_on_is_theirs(model, tmp_path):
    model.export("files", tmp_path / "list.csv")
    pd.read_csv(tmp_path / "list.csv").assign(checked="yes").to_csv(tmp_path / "list.csv")
    model.export("xlsx", tmp_path / "book.xlsx")
    book = load_workbook(tmp_path / "book.xlsx")
    book.properties.lastModifiedBy = "A spreadsheet"
    book.save(tmp_path / "book.xlsx")
    for form, name in (("files", "list.csv"), ("xlsx", "book.xlsx")):
        with pytest.raises(PictopicsError, match="would be lost"):
            model.export(form, tmp_path / name)


@pytest.mark.parametrize("form", ["files", "xlsx", "npz", "parquet", "csv"])
def test_tables_from_another_machine_are_recognised(form, model, tmp_path, monkeypatch):
    model.export(form, tmp_path / "result")
    before = (tmp_path / "result").read_bytes()
    monkeypatch.setenv("PICTOPICS_CACHE", str(tmp_path / "another cache"))
    model.export(form, tmp_path / "result")
    model.hide(0).report(tmp_path / "result")
    assert (tmp_path / "result").read_bytes() != before


@pytest.mark.skipif(sys.platform == "win32", reason="this stands in for Windows")
def test_the_prefix_that_windows_may_leave_on_a_path_is_no_escape(monkeypatch):
    def resolve(path):
        return Path(("\\\\?\\" if path.suffix else "") + f"C:/{path}")

    monkeypatch.setattr(Path, "resolve", resolve)
    assert path_below(Path("out"), "a/b.png") == Path("out/a/b.png")


def test_an_input_that_looks_like_a_result_is_spared(run, home):
    run("export", "model", "--to", "csv", "-o", "documents.csv")
    run("fit", "--counts", "documents.csv", "--sweeps", 2, "-o", "counted")
    said = run("transform", "counted", "documents.csv", "-o", "./documents.csv", status=2).err
    assert "is also an input" in said


@pytest.mark.parametrize(
    "text", ["image,topic_1\na.png,protest\n", "image,reason\na.png,blurred\n"]
)
def test_a_catalogue_with_headings_like_ours_is_spared(text, model, tmp_path):
    (tmp_path / "coded.csv").write_text(text)
    with pytest.raises(PictopicsError, match="would be lost"):
        model.export("files", tmp_path / "coded.csv")


def test_a_table_in_a_folder_of_results_is_replaced_unless_it_has_gained_a_column(run, home):
    run("audit", "model", "-o", "found")
    table = pd.read_csv(home / "found/outliers.csv")
    table[:3].to_csv(home / "found/outliers.csv", index=False)
    run("audit", "model", "-o", "found")
    table.assign(verdict="fine").to_csv(home / "found/outliers.csv", index=False)
    assert "would be lost" in run("audit", "model", "-o", "found", status=2).err


@pytest.mark.parametrize("suffix", ["png", "pdf", "svg"])
def test_a_figure_from_another_machine_is_recognised(suffix, model, tmp_path, monkeypatch):
    model.export("figure", path := tmp_path / f"topics.{suffix}", topics=[0])
    before = path.read_bytes()
    monkeypatch.setenv("PICTOPICS_CACHE", str(tmp_path / "another cache"))
    model.export("figure", path, topics=[1])
    assert path.read_bytes() != before
