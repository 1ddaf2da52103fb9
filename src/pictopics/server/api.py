"""The page's requests, one for each method of the source in its sources/live.js.

A valid question that has no answer, such as a chart of a column without dates, gets
`{"problem": why}`, which the page shows instead. A request that changes the model gives `seen`,
the revision that the page was showing.
"""

from collections.abc import Callable
from copy import copy
from typing import Any, TypeAlias, cast, get_args

import numpy as np

from pictopics.audit.errors import predictions_in
from pictopics.audit.findings import Audit
from pictopics.audit.findings import audit as audit_of
from pictopics.base.errors import ConflictError, PictopicsError
from pictopics.base.plurals import count_of
from pictopics.report.queries.audit import audit_data
from pictopics.report.queries.charts import (
    difference_chart,
    group_chart,
    outcome_chart,
    regression_chart,
    time_chart,
)
from pictopics.report.queries.details import PARTS, words_of_topics
from pictopics.report.queries.images import image_facts, picture_data
from pictopics.report.queries.map import colouring, image_map
from pictopics.report.queries.summary import filtered_cards, rounded
from pictopics.report.texts import named, shown
from pictopics.server import coding
from pictopics.server.arguments import Arguments
from pictopics.server.pictures import MissingError
from pictopics.server.search import NoAnswerError, find_images, tag_counts, tag_names
from pictopics.server.workbench import RequestContext, Workbench
from pictopics.tagging.verdicts import Reviews, Verdict
from pictopics.topics.edits import Edit
from pictopics.topics.footprints import footprints
from pictopics.topics.splitting import Half, propose_split
from pictopics.topics.view import TopicView

Answer: TypeAlias = Callable[[RequestContext, Arguments], Any]

PAGE, LARGEST_PAGE = 48, 480
# The images listed for each finding of an audit.
MOST_EXHIBITS = 2400

# An edit of the topics returns the revision that it made.
Change: TypeAlias = Callable[[Workbench, Arguments], dict[str, Any]]

EDITS = ("rename", "rename-motif", "merge", "hide", "show")


def model(context: RequestContext, arguments: Arguments) -> dict[str, Any]:
    is_known = arguments.text("unless", "") == context.version
    answer = {"unchanged": True} if is_known else context.summary()
    return answer | {"nLogged": context.reviews.n_logged}


def part(context: RequestContext, arguments: Arguments) -> Any:
    name = arguments.choice("name", PARTS)
    return context.answers.get(name, lambda: context.analyse(PARTS[name]))


def values(context: RequestContext, arguments: Arguments) -> list[tuple[str, int]]:
    columns = context.caches.columns
    return columns.values(arguments.choice("column", columns.filters), context.passing(arguments))


def cards(context: RequestContext, arguments: Arguments) -> dict[str, Any]:
    passing = context.passing(arguments)
    passing = np.ones(context.n_images, bool) if passing is None else passing
    return filtered_cards(context.view, passing, context.caches.has_picture)


def chart(context: RequestContext, arguments: Arguments) -> dict[str, Any]:
    columns, among = context.caches.columns, context.passing(arguments)
    kind = arguments.choice("kind", ("groups", "time", "difference", "regression", "outcome"))
    period = arguments.text("period", "")
    names = arguments.choices("columns", columns.names)

    def draw(view: TopicView) -> dict[str, Any]:
        if kind == "groups":
            return group_chart(view, columns, names[0], among)
        if kind == "time":
            return time_chart(view, columns, names[0], period, among)
        if kind == "difference":
            pair = arguments.text("one"), arguments.text("other")
            return difference_chart(view, columns, names[0], period, pair, among)
        if kind == "outcome":
            return outcome_chart(view, names[0], names[1:], "log" in arguments, among)
        return regression_chart(view, names, among)

    try:
        return context.analyse(draw)
    except PictopicsError as error:
        return {"problem": str(error)}


def audit(context: RequestContext, arguments: Arguments) -> dict[str, Any]:
    # It can take minutes, so it does not wait its turn with the other analyses.
    view, among = copy(context.view), context.passing(arguments)
    column, predicted = (
        arguments.choice(name, context.caches.columns.names, "")
        for name in ("column", "predictions")
    )

    # While the pixels are being read, the page asks only for the findings that do not need them.
    is_final = "meanwhile" not in arguments

    def compute() -> Audit:
        predictions = predictions_in(view.state.metadata, predicted) if predicted else None
        return audit_of(view, column, footprints(view), predictions, was_asked_for=is_final)

    try:
        findings = context.answers.get(("audit", column, predicted, is_final), compute)
    except PictopicsError as error:
        return {"problem": str(error)}
    return audit_data(view, findings, among, MOST_EXHIBITS)


def images(context: RequestContext, arguments: Arguments) -> list[dict[str, Any]]:
    rows, passing = arguments.numbers("rows", context.n_images), context.passing(arguments)
    return context.entries([row for row in rows if passing is None or passing[row]])


def image(context: RequestContext, arguments: Arguments) -> dict[str, Any]:
    """A page that has shown the image also gives its `key`, since a new fit changes the rows.

    The tags and suggestions come apart from their verdicts, which the page can then take back.
    """
    caches, key = context.caches, arguments.text("key", "")
    row = caches.row_of_key.get(key) if key else row_of(context, arguments)
    if row is None:
        return {"problem": "This image is no longer in the model"}
    groups = {name: caches.columns.choices(name) for name in caches.columns.filters}
    has_images = context.view.state.vision is not None
    return {
        **context.entries([row])[0],
        **image_facts(Reviews(context.view.state), caches.columns, row, np.inf),
        "values": [(n, [shown(g.names[i]) for i in g.of_row(row)]) for n, g in groups.items()],
        "reviews": list(context.reviews.of(row).items()),
        "hasOriginal": has_images and caches.pictures.originals.read(row) is not None,
    }


def picture(context: RequestContext, arguments: Arguments) -> dict[str, Any]:
    row, state = row_of(context, arguments), context.view.state
    asked = {"encode": "encode" in arguments, "plain": "plain" in arguments}
    thumbnail = context.caches.pictures.thumbnail(state, row, **asked)
    return {"id": state.ids[row], "picture": thumbnail and picture_data(thumbnail)}


def search(context: RequestContext, arguments: Arguments) -> dict[str, Any]:
    start, n = arguments.number("start", default=0), arguments.number("n", LARGEST_PAGE + 1, PAGE)
    try:
        ranking = find_images(context, arguments)
    except NoAnswerError as error:
        return {"problem": str(error)}
    entries = context.entries(ranking.rows[start : start + n])
    return ranking.facts | {
        "total": len(ranking.rows),
        "nPictured": context.caches.has_picture[ranking.rows].sum(),
        "images": [entry | ranking.detail(entry["row"]) for entry in entries],
    }


def ids(context: RequestContext, arguments: Arguments) -> list[str]:
    return [context.view.state.ids[row] for row in find_images(context, arguments).rows.tolist()]


def rows(context: RequestContext, arguments: Arguments) -> dict[str, Any]:
    try:
        ranking = find_images(context, arguments)
    except NoAnswerError as error:
        return {"problem": str(error)}
    rejecting = context.reviews.rejecting([arguments.text("unless_rejected", "")])
    return ranking.facts | {"rows": ranking.rows[~np.isin(ranking.rows, list(rejecting.by_row))]}


def identities(context: RequestContext, arguments: Arguments) -> dict[str, list[str]]:
    """For changes to more images than a page shows."""
    keys = list(map(context.caches.key_of, range(context.n_images)))
    return {"ids": context.view.state.ids, "keys": keys}


def colours(context: RequestContext, arguments: Arguments) -> dict[str, Any]:
    columns = context.caches.columns
    return colouring(columns, arguments.choice("column", columns.filters))


def words(context: RequestContext, arguments: Arguments) -> Any:
    column = arguments.choice("column", context.caches.columns.with_text)
    return context.answers.get(("words", column), lambda: words_of_topics(context.view, column))


def halves(context: RequestContext, arguments: Arguments) -> dict[str, Any]:
    topic = context.view.numbers[context.view.column(arguments.number("topic"))]
    motifs = arguments.numbers("motifs") if "motifs" in arguments else None
    try:
        proposal = propose_split(context.view, topic, motifs)
    except PictopicsError as error:
        return {"problem": str(error)}
    return {"halves": [_half(proposal.view, half) for half in (proposal.kept, proposal.new)]}


def row_of(context: RequestContext, arguments: Arguments) -> int:
    """The image that an address names."""
    row = arguments.number("row")
    if row >= context.n_images:
        raise MissingError(f"There is no image {row}; they go from 0 to {context.n_images - 1:,}.")
    return row


def _half(view: TopicView, half: Half) -> dict[str, Any]:
    return named(view, view.column(half.number)) | {
        "motifs": rounded(half.motifs),
        "share": half.share,
        "nImages": half.n_images,
        "examples": half.examples,
    }


ANSWERS: dict[str, Answer] = {
    "model": model,
    "parts/{name}": part,
    "values": values,
    "cards": cards,
    "charts/{kind}": chart,
    "audit": audit,
    "images": images,
    "images/{row}": image,
    "pictures/{row}": picture,
    "search": search,
    "ids": ids,
    "rows": rows,
    "identities": identities,
    "map": lambda context, _: context.answers.get("map", lambda: image_map(context.view)),
    "colours": colours,
    "words": words,
    "questions": coding.questions,
    "sheet": coding.sheet,
    "validation": coding.results,
    "halves": halves,
    "tags": lambda context, arguments: tag_counts(context, context.passing(arguments)),
    "tag-names": lambda context, _: tag_names(context),
}


def edit(bench: Workbench, arguments: Arguments) -> dict[str, Any]:
    action, topics = arguments.choice("action", EDITS), tuple(arguments.numbers("topics"))
    wanted = Edit(action, topics, arguments.text("name", ""))
    return {"revision": bench.folder.edit(wanted, arguments.text("seen")).revision}


def undo(bench: Workbench, arguments: Arguments) -> dict[str, Any]:
    return {"revision": bench.folder.undo(arguments.text("seen")).revision}


def split(bench: Workbench, arguments: Arguments) -> dict[str, Any]:
    topic, motifs = arguments.number("topic"), arguments.numbers("motifs")
    return {"revision": bench.folder.split(topic, motifs, arguments.text("seen")).revision}


def review(bench: Workbench, arguments: Arguments) -> dict[str, Any]:
    """`images` are keys. Without a verdict, the earlier one is withdrawn.

    The answer has each image's verdict `before`, with which the page can undo the review.
    """
    keys, tag, context = arguments.texts("images"), arguments.text("tag"), bench.context()
    verdict = cast(Verdict, arguments.choice("verdict", get_args(Verdict), "")) or None
    rows = context.caches.row_of_key
    if gone := sum(key not in rows for key in keys):
        raise ConflictError(f"The model no longer has {count_of(gone, 'image')} that you chose.")
    bench.folder.review([rows[key] for key in keys], tag, verdict, context.snapshot.contents)
    return {"before": [context.reviews.verdict_on(rows[key], tag) for key in keys]}


CHANGES: dict[str, Change] = {
    "edit": edit,
    "undo": undo,
    "split": split,
    "review": review,
    "draw": coding.draw,
    "code": coding.code,
}
