import pandas as pd
import pytest

from pictopics import PictopicsError
from pictopics.metadata.word_lists import read_names

NAMES = {"Soldados": "soldiers", "Niños, jugando": "children playing", "taxi": "taxi"}
TABLE = pd.DataFrame({"Label": list(NAMES), "Prompt": ["soldiers", "children playing", None]})


@pytest.mark.parametrize(
    "save",
    [
        lambda path: TABLE.to_csv(path, index=False),
        lambda path: TABLE.to_csv(path, index=False, sep=";", encoding="utf-8-sig"),
        lambda path: TABLE.iloc[:, ::-1].to_csv(path, index=False, sep="\t", encoding="utf-16"),
        lambda path: TABLE.set_axis(["etiqueta", "inglés"], axis=1).to_csv(path, index=False),
        lambda path: TABLE.to_excel(path, index=False, engine="openpyxl"),
        lambda path: TABLE.to_parquet(path),
    ],
)
def test_a_table_gives_each_label_its_prompt_however_it_was_saved(save, tmp_path):
    with (tmp_path / "names.csv").open("wb") as file:
        save(file)
    assert read_names(tmp_path / "names.csv") == NAMES


def test_python_takes_a_table_a_mapping_or_a_list():
    assert read_names(TABLE) == read_names(NAMES) == NAMES
    assert read_names(TABLE.set_index("Label")["Prompt"]) == NAMES
    assert read_names({"taxi": pd.NA}) == {"taxi": "taxi"}
    assert read_names([" cat", "cat", ""]) == {"cat": "cat"}


def test_a_plain_list_stays_a_list(tmp_path):
    (tmp_path / "words.txt").write_text(
        "# Mine\nfrench,english,german\nlabel, bottle\nprompt\ncat, dog\n"
    )
    assert list(read_names(tmp_path / "words.txt"))[3:] == [
        "label",
        "bottle",
        "prompt",
        "cat",
        "dog",
    ]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("label,prompt\n,soldiers\n", "'soldiers' has no label"),
        ("label,prompt\nGato,cat\nGato,jack\n", "'Gato' has two prompts"),
        ("id,nombre,prompt\n1,Gato,cat\n", "needs the columns 'label' and 'prompt'"),
        ("etiqueta;traducción\nIglesia, interior;church\n", "add the header label,prompt"),
        ("etiqueta,traducción\nGato,cat\nPerro,dog\n", "add the header label,prompt"),
    ],
)
def test_an_ambiguous_table_is_refused(tmp_path, text, complaint):
    (tmp_path / "names.csv").write_text(text, "utf-8")
    with pytest.raises(PictopicsError, match=complaint):
        read_names(tmp_path / "names.csv")
