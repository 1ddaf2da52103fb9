"""Drawing a blind sample, taking in its codes, and gathering what they say.

The workbench calls `new_sample` and `saved_validation` too.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from pictopics.audit.reposts import design_in_words
from pictopics.base.errors import PictopicsError
from pictopics.base.plurals import count_of, in_words
from pictopics.base.progress import silent
from pictopics.base.runtime import Runtime
from pictopics.metadata.words import fold
from pictopics.model.working_copy import WorkingCopy
from pictopics.shares.groups import Groups
from pictopics.tagging.verdicts import Reviews
from pictopics.topics.view import TopicView
from pictopics.validation.concepts import Concept, measure_of
from pictopics.validation.results import Validation, concept_now
from pictopics.validation.samples import (
    Codes,
    Record,
    Sample,
    answers_of,
    answers_to,
    codes_of,
    draw,
    latest_samples,
    plain,
    sample_for,
)
from pictopics.validation.sheets import SheetSource, answers_in, likely_coder, read_sheet, sample_of


@dataclass(frozen=True)
class Subject:
    """A model as a validation needs it. The `view` has the weights and clusters to use."""

    view: TopicView
    reviews: Reviews
    log: Sequence[Record]
    runtime: Runtime


def new_sample(
    model: Subject, concept: Concept | None, question: str | None, size: int, seed: int | None
) -> Sample:
    """Without a `concept`, this draws again for an earlier question. Without a `question`, it keeps
    the one that was last asked of the concept. Without a `seed`, it keeps the question's."""
    if concept is None:
        if not latest_samples(model.log):
            raise PictopicsError("Say what to check, in `topics`, `motifs`, `tag` or `search`.")
        earlier = sample_for(model.log, question)
        concept, question = (
            concept_now(earlier, model.view, model.runtime.progress),
            earlier.question,
        )
    measure = measure_of(concept, model.view, model.reviews, None, model.runtime)
    asked = (
        s.question
        for s in latest_samples(model.log)[::-1]
        if concept_now(s, model.view, silent()) == concept
    )
    question = question or next(asked, f"Does this image show {measure.subject[:150]}?")
    question, state = plain("The question", question), model.view.state
    if seed is None:
        seeds = (s.seed for s in latest_samples(model.log) if fold(s.question) == fold(question))
        seed = next(seeds, 0)
    sample = draw(state, concept, measure, question, size, seed)
    coded = {row for own in answers_to(model.log, question, state).values() for row in own}
    if outside := coded - set(sample.rows_in(state).tolist()):
        model.runtime.progress.notice(
            f"This sample takes the place of the question's earlier one, and lacks {len(outside):,}"
            f" of its {len(coded):,} coded images. Those codes are kept, and count again if you "
            "draw as before."
        )
    return sample


def blank_sheet(model: Subject, sample: Sample, coder: str | None) -> pd.DataFrame:
    """A `coder` gets their own earlier codes, and nobody else's."""
    state = model.view.state
    known = answers_of(coder, model.log, sample.question, state) if coder else {}
    codes = [known.get(row, "") for row in sample.rows_in(state).tolist()]
    done = f" {coder} has coded {sum(map(bool, codes)):,} of them." if coder else ""
    model.runtime.progress.notice(
        f'Drew {count_of(len(codes), "image")} for the question "{sample.question}"{done}'
    )
    sheet = pd.DataFrame({"image": list(sample.images), "code": pd.Series(codes, dtype=object)})
    sheet.attrs["question"] = sample.question
    return sheet


def take_sheets(
    working: WorkingCopy,
    sources: Sequence[SheetSource],
    coders: Sequence[str],
    question: str | None,
    encoding: str | None,
    runtime: Runtime,
) -> tuple[Sample, dict[str, dict[int, str]]]:
    """Log the codes of all the sheets, or of none. Return their sample, and each coder's by row."""
    if coders and len(coders) != len(sources):
        raise PictopicsError("Give one `coder` for each sheet of `codes`, or none.")
    state, log = working.state, working.coding_log()
    sheets = [read_sheet(source, encoding, runtime.progress) for source in sources]
    samples = [sample_of(sheet, log, question, state) for sheet in sheets]
    sample = sample_for(sorted(samples, key=log.index), None)
    records, stems = list[Codes](), [sheet.stem for sheet in sheets]
    saved = answers_to(log, sample.question, state)
    for n, (sheet, own) in enumerate(zip(sheets, samples, strict=True)):
        stem = sheet.stem + f" {n + 1}" * (stems.count(sheet.stem) > 1)
        images = list(own.images.items())
        for named, answers in answers_in(sheet, own, state).items():
            given = [(*images[place], answer) for place, answer in answers.items()]
            name = named or (coders[n] if coders else "")
            codes = Codes(sample.question, plain("A coder's name", name or stem), given)
            if saved and not (name or sheets[1:]):
                (by_row,) = answers_to([codes], sample.question, state).values() or [{}]
                codes = replace(codes, coder=likely_coder(sheet, by_row, saved, runtime.progress))
            records.append(codes)
    found = answers_to(records, sample.question, state)
    earlier = {fold(name): own for name, own in saved.items()}
    is_known = {
        fold(name): own.items() <= earlier.get(fold(name), {}).items()
        for name, own in found.items()
    }
    working.log_coding([each for each in records if not is_known.get(fold(each.coder))])
    if others := [name for name in saved if fold(name) not in is_known]:
        runtime.progress.notice(
            f"The model also has codes by {', '.join(others)}. Leave out `codes` to use them all."
        )
    return sample, found


def withdrawn(model: Subject, coder: str, question: str | None) -> Codes:
    """A record that takes back all of a coder's answers to a question."""
    state, asked = model.view.state, sample_for(model.log, question).question
    if not (own := answers_of(coder, model.log, asked, state)):
        names = in_words(list(answers_to(model.log, asked, state)) or ["nobody"])
        raise PictopicsError(f'{coder!r} has no codes for "{asked}" It was coded by {names}.')
    model.runtime.progress.notice(f"Withdrew {count_of(len(own), 'code')} by {coder}.")
    return codes_of(state, asked, coder, dict.fromkeys(own, ""))


def saved_validation(
    model: Subject,
    sample: Sample,
    concept: Concept | None = None,
    *,
    answers: dict[str, dict[int, str]] | None = None,
    min_share: float | None = None,
    population: bool = False,
) -> Validation:
    """Without `answers`, those of every coder in the log count."""
    view, runtime = model.view, model.runtime
    concept = concept or concept_now(sample, view, runtime.progress)
    measure = measure_of(concept, view, model.reviews, min_share, runtime)
    if answers is None:
        answers = answers_to(model.log, sample.question, view.state)
    return Validation(view, sample, measure, answers, population)


def results_table(validation: Validation, column: str, groups: Groups | None) -> pd.DataFrame:
    """See `VisualTopicModel.validate`."""
    table = validation.shares(groups)
    table.attrs = {
        "question": validation.sample.question,
        "column": column,
        "scope": ", ".join([validation.scope, *design_in_words(validation.view.state.metadata)]),
        "agreement": validation.agreement.to_dict("records"),
        "differences": validation.differences().to_dict("records"),
        "codes_to_halve": validation.codes_to_halve,
        "notes": validation.notes(),
        "methods": validation.paragraph(),
    }
    return table


def methods_paragraphs(model: Subject) -> Iterator[str]:
    """One for each question that has enough codes."""
    for sample in latest_samples(model.log):
        try:
            yield saved_validation(model, sample).paragraph()
        except PictopicsError as error:
            model.runtime.progress.notice(f'The methods leave out "{sample.question}" {error}')
