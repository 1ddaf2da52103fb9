import pytest

from pictopics import PictopicsError
from pictopics.base.errors import first_line


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("403, url='https://host/a.png?X-Amz-Signature=1&b=2'", "403, url='https://host/a.png'"),
        ("At ftp://me:p@ss@host:21/a (gone)", "At ftp://host:21/a (gone)"),
        ("At sftp://me:p/a?ss@host/a, too", "At sftp://host/a, too"),
        ("No file https:/me:word@host/a.txt?1234; check it", "No file https:/host/a.txt; check it"),
        ("az://box/a.png?sv=1&sig=2", "az://box/a.png"),
        ("http://host/a.png#access_token=1", "http://host/a.png"),
        ("zip://a.png::https://token@host/a.zip?sig=1", "zip://a.png::https://host/a.zip"),
        ("http://host:80/a@2x.png", None),
        ("http://[::1]:80/a@2x.png", None),
        ("s3://bucket/why?.png and hf://datasets/me/set@v1/a.zip", None),
        ("C:/photos/me@home/why?.png", None),
    ],
)
def test_no_message_holds_a_password_or_a_query(text, shown):
    found = str(PictopicsError(text)), first_line(ValueError(text)), first_line(OSError(5, text))
    assert set(found) == {shown or text}
