import numpy as np
import pandas as pd

from pictopics.cli.printing import print_table


def test_text_is_printed_as_it_is(capsys):
    names = ["007", "1e5", "1.50", "True", "nan", "  indented", "long" * 100]
    print_table(pd.DataFrame({"name": names}))
    assert capsys.readouterr().out.splitlines() == ["name", *names]


def test_control_characters_are_escaped(capsys):
    print_table(pd.DataFrame({"a\x07": ["\x1b[31m", "two\nlines", "\x01"]}), "title\r")
    lines = capsys.readouterr().out.splitlines()
    assert lines == [r"title\r", r"a\x07", r"\x1b[31m", r"two\nlines", r"\x01", ""]


def test_numbers_align_right_and_missing_ones_are_blank(capsys):
    print_table(pd.DataFrame({"tag": ["sea", "sand"], "n": [7, 1200], "share": [0.5, np.nan]}))
    assert capsys.readouterr().out.splitlines() == [
        "tag       n    share",
        "sea       7    0.500",
        "sand   1200",
    ]


def test_an_empty_table_keeps_its_header(capsys):
    print_table(pd.DataFrame({"image": [], "score": []}))
    assert capsys.readouterr().out.split() == ["image", "score"]
