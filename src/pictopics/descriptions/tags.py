"""A collection's tags, from a table, sidecar files or embedded keywords."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from pictopics.base.corpus import Corpus
from pictopics.base.errors import PictopicsError
from pictopics.base.execution.runtime import Runtime
from pictopics.base.limits import MAX_TAGS
from pictopics.base.plurals import count_of
from pictopics.descriptions import words
from pictopics.descriptions.sidecars import SidecarReader
from pictopics.sources.columns import column_key, find_column, require_column
from pictopics.sources.decode import decoding
from pictopics.sources.items import Collection

TAG_COLUMNS = ("tags", "keywords", "tag", "keyword", "annotation")
SENTENCE_COLUMNS = ("caption", "captions", "text", "description")
MANY_CAPTIONS = 2000


@dataclass(frozen=True)
class Tags:
    """Each image's tags, as ids of `names`. `column` is the metadata column they came from."""

    names: list[str]
    corpus: Corpus
    sentences: bool = False
    column: str = ""


@dataclass(frozen=True)
class Terms:
    """Each image's distinct terms, before they are numbered. `origin` is for messages."""

    documents: list[list[str]]
    sentences: bool
    origin: str
    column: str = ""

    def select(self, positions: Sequence[int]) -> "Terms":
        return replace(self, documents=[self.documents[position] for position in positions])

    def numbered(self, min_count: int | None = None) -> Tags:
        """Keep the commonest terms that are on `min_count` images or more."""
        counts = Counter(term for document in self.documents for term in document)
        if min_count is None:
            many = sum(map(bool, self.documents)) >= MANY_CAPTIONS
            min_count = (5 if many else 2) if self.sentences else 1
        common = sorted(counts, key=lambda term: (-counts[term], term))[:MAX_TAGS]
        names = sorted(term for term in common if counts[term] >= min_count)
        if not names:
            raise PictopicsError(
                f"No tag in {self.origin} is on {min_count} or more readable images; "
                "lower `min_count`, or fit with `tags=False`."
            )
        return Tags(names, self.in_vocabulary(names), self.sentences, self.column)

    def in_vocabulary(self, names: Sequence[str]) -> Corpus:
        ids = {name: number for number, name in enumerate(names)}
        known = [[ids[term] for term in terms if term in ids] for terms in self.documents]
        return Corpus.from_documents(known, len(names))


def terms_of(
    cells: Sequence[Sequence[str | list[str]]],
    sentences: bool | None,
    origin: str,
    column: str = "",
) -> Terms:
    """`cells` has a list for each image. If `sentences` is None, it is guessed from the text."""
    if sentences is None:
        sentences = words.look_like_sentences([cell for each in cells[:5000] for cell in each])
    if sentences:
        pieces = ([piece for cell in each for piece in words.pieces_of(cell)] for each in cells)
        documents = [words.tokenise(" ".join(each)) for each in pieces]
        stop = words.stop_words_for(documents)
        documents = [[token for token in tokens if token not in stop] for tokens in documents]
    else:
        documents = [[tag for cell in each for tag in words.split_tags(cell)] for each in cells]
    return Terms([sorted(set(terms)) for terms in documents], sentences, origin, column)


def terms_in_table(
    rows: pd.DataFrame, n_images: int, named: str | None, sentences: bool | None
) -> Terms | None:
    """From the column `named`, or else the first filled one named like tags or captions."""
    filled = [column for column in rows if any(rows[column])]
    usual = TAG_COLUMNS + SENTENCE_COLUMNS
    column = require_column(rows, named) if named else find_column(filled, usual)
    if column is None:
        return None
    if sentences is None and column_key(column) in TAG_COLUMNS[:-1] + SENTENCE_COLUMNS:
        sentences = column_key(column) in SENTENCE_COLUMNS
    cells: list[list[str | list[str]]] = [[] for _ in range(n_images)]
    for position, cell in rows[column].items():
        cells[position].append(cell)
    return terms_of(cells, sentences, f"the column {column!r}", column)


def terms_in_sidecars(
    collection: Collection, sentences: bool | None, runtime: Runtime
) -> Terms | None:
    """From sidecar files and embedded keywords."""
    read, notice = SidecarReader(collection), runtime.progress.notice
    with decoding(runtime.max_pixels):
        looked = runtime.executor.map(read, collection.items)
        found = list(runtime.progress.track("Looking for tags", looked, len(collection.items)))
    broken = [path for each in found if each for path in each.broken]
    if broken:
        notice(f"Ignored {count_of(len(broken), 'damaged XMP file')}, such as {broken[0]}.")
    if predicted := sum(each.predicted for each in found if each):
        notice(
            f"Warning: the tags in {count_of(predicted, 'XMP sidecar')} were predicted by "
            "pictopics and never edited. They are taken as true; move them away if they are not."
        )
    texts = [[each.text] if each and each.text else [] for each in found]
    keywords = [words.split_tags(each.keywords) if each else [] for each in found]
    kinds = [("sidecar text files", texts), ("XMP and IPTC keywords", keywords)]
    origin = " and ".join(name for name, values in kinds if any(values))
    if not origin:
        return None
    terms = terms_of(texts, sentences if any(texts) else False, origin)
    merged = [sorted({*a, *b}) for a, b in zip(terms.documents, keywords, strict=True)]
    return replace(terms, documents=merged)
