import struct
import zipfile
import zlib

import pytest

from pictopics.sources.collect import collect


@pytest.mark.parametrize(
    ("name", "code_page"), [("写真/表.png", "cp932"), ("фото.png", "cp866"), ("søn.png", "cp850")]
)
@pytest.mark.parametrize("renamed", [False, True])
def test_the_unicode_path_field_names_a_member(tmp_path, name, code_page, renamed):
    stored = name.encode(code_page)
    field = struct.pack("<BL", 1, zlib.crc32(stored)) + name.encode()
    member = zipfile.ZipInfo("x" * (len(stored) - 4) + ".png")
    member.extra = struct.pack("<HHBLHH", 0x5455, 5, 1, 0, 0x7075, len(field)) + field
    path = tmp_path / "photos.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(member, b"pixels")
    if not renamed:  # zipfile itself writes names only as ASCII or UTF-8.
        path.write_bytes(path.read_bytes().replace(member.filename.encode(), stored))
    (item,) = collect(path).items
    assert (item.id, item.read()) == (member.filename if renamed else name, b"pixels")
