"""The requests of the Validate view: drawing a sample, coding it, and its results."""

from dataclasses import replace
from typing import Any

from pictopics.base.errors import ConflictError, PictopicsError
from pictopics.base.files.atomic import check_writable
from pictopics.base.progress import KeptNotices
from pictopics.model.validating import Subject, new_sample, saved_validation
from pictopics.server.arguments import Arguments
from pictopics.server.workbench import RequestContext, Workbench
from pictopics.validation.concepts import KINDS, Concept
from pictopics.validation.samples import (
    ANSWERS,
    Sample,
    answers_of,
    answers_to,
    append_coding,
    codes_of,
    latest_samples,
    read_coding,
)

MOST_PERIODS = 8


def _subject(context: RequestContext) -> Subject:
    log = read_coding(context.caches.folder)
    return Subject(context.view, context.reviews, log, context.caches.runtime)


def _sample(subject: Subject, arguments: Arguments) -> Sample:
    wanted = arguments.text("sample")
    for each in subject.log:
        if isinstance(each, Sample) and each.id == wanted:
            return each
    raise PictopicsError("The model has no such sample.")


def questions(context: RequestContext, arguments: Arguments) -> list[dict[str, Any]]:
    subject = _subject(context)

    def described(sample: Sample) -> dict[str, Any]:
        rows = set(sample.rows_in(context.view.state).tolist()) - {-1}
        by_coder = answers_to(subject.log, sample.question, context.view.state)
        coders = [(name, len(own.keys() & rows)) for name, own in by_coder.items()]
        return {"id": sample.id, "question": sample.question, "size": len(rows), "coders": coders}

    return list(map(described, latest_samples(subject.log)))[::-1]


def sheet(context: RequestContext, arguments: Arguments) -> dict[str, Any]:
    """It holds nothing that the model thinks of the images, and no other coder's codes."""
    subject, state = _subject(context), context.view.state
    sample = _sample(subject, arguments)
    known = answers_of(arguments.text("coder"), subject.log, sample.question, state)
    images = [
        {"row": row, "key": context.caches.key_of(row), "code": known.get(row, "")}
        for row in sample.rows_in(state).tolist()
        if row >= 0
    ]
    return {"question": sample.question, "images": images}


def results(context: RequestContext, arguments: Arguments) -> dict[str, Any]:
    notices, columns = KeptNotices(), context.caches.columns
    subject = _subject(context)
    subject = replace(subject, runtime=replace(subject.runtime, progress=notices))
    sample, by = _sample(subject, arguments), arguments.choice("by", columns.filters, "")
    groups = columns.few_groups(by, MOST_PERIODS) if by else None
    try:
        found = context.caches.models.submit(
            saved_validation, subject, sample, population="population" in arguments
        ).result()
    except PictopicsError as error:
        return {"question": sample.question, "problem": str(error)}
    agreement = found.agreement.astype(object).where(found.agreement.notna(), None)
    return {
        "question": sample.question,
        "notes": [*notices.notices, *found.notes()],
        "agreement": agreement.to_dict("records"),
        "shares": found.shares(groups).to_dict("records"),
        "differences": found.differences().reset_index(names="row").to_dict("records"),
        "methods": found.paragraph(),
    }


def draw(bench: Workbench, arguments: Arguments) -> dict[str, Any]:
    """Without a `kind`, this draws again for an earlier question."""
    context, kind = bench.context(), arguments.choice("kind", KINDS, "")
    if arguments.text("seen") != context.snapshot.revision:
        raise ConflictError("The topics have changed meanwhile, so no sample was drawn.")
    concept = None
    if kind in ("topics", "motifs"):
        concept = Concept(kind, tuple(arguments.numbers("numbers")))
    elif kind:
        concept = Concept(kind, text=arguments.text("text").strip())
    if concept and not (concept.numbers or concept.text):
        raise PictopicsError("Choose what to check.")
    check_writable(bench.folder.path, folder=True)
    asked = concept, arguments.text("question", "") or None, arguments.number("size"), None
    sample = context.caches.models.submit(new_sample, _subject(context), *asked).result()
    append_coding(bench.folder.path, [sample])
    return {"id": sample.id}


def code(bench: Workbench, arguments: Arguments) -> dict[str, Any]:
    """Without an `answer`, the earlier one is withdrawn."""
    context = bench.context()
    row = context.caches.row_of_key.get(arguments.text("image"))
    if row is None:
        raise ConflictError("The model no longer has this image.")
    check_writable(bench.folder.path, folder=True)
    question, answer = (
        _sample(_subject(context), arguments).question,
        arguments.choice("answer", ANSWERS, ""),
    )
    given = codes_of(context.view.state, question, arguments.text("coder"), {row: answer})
    append_coding(bench.folder.path, [given])
    return {}
