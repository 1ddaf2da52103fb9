import pytest

from pictopics.report.texts import shown


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/home/someone/My Photos/a.jpg", "a.jpg"),
        ("from /data/a.jpg today", "from a.jpg today"),
        ("C:\\Users\\someone\\scans", "scans"),
        ("/r/aww", "/r/aww"),
        ("black/white and/or grey", "black/white and/or grey"),
    ],
)
def test_absolute_paths_lose_their_folders_and_other_text_stays(text, expected):
    assert shown(text) == expected
