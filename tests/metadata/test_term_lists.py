import json

import pandas as pd
import pytest

from pictopics import PictopicsError
from pictopics.base.progress import silent
from pictopics.metadata.word_lists import read_terms

TERMS = ["Bridges, Iron", "Cafés", "Label", "Class, Working"]
LIST = "\n".join(TERMS)
TABLE = pd.DataFrame({"id": range(4), "Subject heading": TERMS, "note": "a, b"})


def read(folder, name, text, column=None):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return list(read_terms(folder / name, column, None, silent()))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.txt", LIST),
        ("t.csv", LIST),
        ("t.csv", f"```csv\nterm\n{LIST}\n```\n"),
        ("t.txt", f"# Ours\n\n{LIST}\n\n  cafe\u0301s \n".replace("\n", "\r\n").encode("utf-16")),
        ("t.txt", f"Terms\n{LIST}".encode("cp1252")),
        ("t.csv", f"Our thesaurus\n\nterm\n{LIST}"),
        ("t.csv", "".join(f'"{term}",,\n' for term in TERMS)),
        ("t.csv", TABLE.to_csv()),
        ("t.csv", "Subjects\n" + TABLE.to_csv(sep=";", index=False)),
        ("t.txt", TABLE.to_csv(sep="\t", index=False)),
        ("t.json", json.dumps(TERMS)),
        ("t.json", TABLE.to_json(orient="records")),
        ("t.parquet", TABLE.to_parquet()),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_heading_keeps_its_commas_and_its_spelling(name, text, tmp_path):
    assert read(tmp_path, name, text) == TERMS


def test_a_workbook_may_have_a_header_or_none(tmp_path):
    TABLE.to_excel(tmp_path / "table.xlsx", startrow=2)
    pd.Series(TERMS).to_excel(tmp_path / "list.xlsx", header=False, index=False)
    for given in (tmp_path / "table.xlsx", tmp_path / "list.xlsx", TABLE, iter([*TERMS, None])):
        assert list(read_terms(given, None, None, silent())) == TERMS


def test_a_column_that_cannot_be_told_must_be_named(tmp_path):
    text = TABLE.rename(columns={"Subject heading": "Begriff"}).to_csv(index=False)
    with pytest.raises(PictopicsError, match=r"which column .*'id', 'Begriff', 'note'"):
        read(tmp_path, "t.csv", text)
    assert read(tmp_path, "t.csv", text, "begriff") == TERMS
    with pytest.raises(PictopicsError, match="has no column 'Wort'; choose one of 'id'"):
        read(tmp_path, "t.csv", text, "Wort")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no terms"),
        (" \n# None yet\n,,\n", "holds no terms"),
        ("id,term\n", "holds no terms"),
        ("id,term\n1,Bridges, Iron\n", "line 2: 3 cells under a header of 2"),
        ("cow " * 100, "put each term on a line of its own"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, message, tmp_path):
    with pytest.raises(PictopicsError, match=message):
        read(tmp_path, "t.csv", text)


@pytest.mark.parametrize(
    "text",
    [
        "term,prompt\nSoldados,soldiers\nMar,\n",
        "Prompt;id;Heading\nsoldiers;1;Soldados\n;2;Mar\n",
        "Materia\tEnglish\nSoldados\tsoldiers\nMar\n",
    ],
)
def test_a_term_can_have_a_prompt(text, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    found = read_terms(tmp_path / "t.csv", None, None, silent())
    assert found == {"Soldados": "soldiers", "Mar": "Mar"}
