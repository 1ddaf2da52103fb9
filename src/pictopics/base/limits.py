"""Size limits, far above real use, so that a mistake is refused before it fills memory."""

import io
import zipfile

from pictopics.base.errors import PictopicsError

MAX_PIXELS = 120_000_000
MAX_FILE_BYTES = 4 * 2**30
# The largest unpacked size of an archive member or a Parquet row group.
MAX_MEMBER_BYTES = 2**30
MAX_MEMBERS = 5_000_000
MAX_PICTURES_IN_FILE = 200_000
MAX_VIDEO_HOURS = 1_000
MAX_TABLE_BYTES = 2**30
MAX_CAPTION_CHARACTERS = 100_000
MAX_TAGS = 5_000
MAX_DOCUMENTS = 100_000_000
MAX_TOPICS = 5_000
MAX_WORDS = 1_000_000
MAX_TOKENS = 2**31 - 1
# The samplers keep a dense words x topics table.
MAX_TABLE_CELLS = 500_000_000


def check_table_size(n_words: int, n_topics: int) -> None:
    if n_words * n_topics > MAX_TABLE_CELLS:
        raise PictopicsError(
            f"{n_words:,} words times {n_topics:,} topics is over the limit of "
            f"{MAX_TABLE_CELLS:,}; use fewer of either."
        )


def check_unpacked_size(zipped: bytes, limit: int) -> None:
    """Check a zip-based format such as xlsx. zipfile never reads more than the index states."""
    with zipfile.ZipFile(io.BytesIO(zipped)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limit:
            raise ValueError(f"it unpacks to more than {limit:,} bytes")
