"""What a sample's codes say of a concept: the tables, and the same in words."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pictopics.audit.reposts import design_in_words
from pictopics.base.arrays import Array
from pictopics.base.errors import PictopicsError
from pictopics.base.plurals import count_of
from pictopics.base.progress import Progress
from pictopics.shares.groups import Groups
from pictopics.shares.intervals import FEWEST_IMAGES, LEVEL
from pictopics.shares.prevalence import MAX_GROUPS, survey_design
from pictopics.topics.view import TopicView
from pictopics.validation import agreement
from pictopics.validation.concepts import Concept, Measure, followed
from pictopics.validation.correction import Coded, CorrectedShare, Predictions, predictions_from
from pictopics.validation.samples import FEWEST_CODES, FEWEST_IN_A_STRATUM, Sample

OVERALL = "all"
SHARE_COLUMNS = ["group", "share", "low", "high"]


def concept_now(sample: Sample, view: TopicView, progress: Progress) -> Concept:
    """The sample's concept, in the numbers that the model has now."""
    concept, rows = sample.concept, sample.rows_in(view.state)
    if not concept.numbers or (rows >= 0).sum() < FEWEST_CODES:
        return concept
    now, likeness = followed(concept, view, rows[rows >= 0], np.array(sample.scores)[rows >= 0])
    if now is not concept:
        before, after = (",".join(map(str, each.numbers)) for each in (concept, now))
        progress.notice(
            f"The {concept.kind} have changed since the sample was drawn. The earlier {before} "
            f"is now checked as {after}, with a correlation of {likeness:.2f} between them; "
            f"`{concept.kind}` chooses others."
        )
    return now


@dataclass(frozen=True)
class Validation:
    """`answers` has each coder's, by row. Unless `population` is set, a share is of these images.

    The weights and clusters are those of the `view`. Clusters imply a `population`.
    """

    view: TopicView
    sample: Sample
    measure: Measure
    answers: Mapping[str, Mapping[int, str]]
    population: bool = False

    def __post_init__(self) -> None:
        n = len(self._codes)
        if self._given.empty:
            raise PictopicsError(
                f"None of the sample's {len(self.sample.images):,} images has a code yet."
            )
        if n < FEWEST_CODES:
            raise PictopicsError(
                f"Only {n} of the sample's {len(self.sample.images):,} images have a yes or a no, "
                f"and results need {FEWEST_CODES}. The codes are kept; code more of the images."
            )
        for stratum in np.unique(self._strata[self._weights > 0]):
            if (self._design.strata == stratum).sum() < FEWEST_IN_A_STRATUM:
                raise PictopicsError(
                    f"Too few of the {'likely' if stratum else 'unlikely'} members in the sample "
                    "have a yes or a no. The codes are kept; code more of the images."
                )

    @property
    def is_of_population(self) -> bool:
        return self.population or bool(self.view.state.metadata.cluster)

    @cached_property
    def _strata(self) -> Array:
        return self.sample.strata_in(self.view.state)

    @cached_property
    def _weights(self) -> Array:
        return survey_design(self.view.state.metadata, self._strata >= 0)[0]

    @cached_property
    def _clusters(self) -> Array:
        return survey_design(self.view.state.metadata)[1]

    @cached_property
    def _given(self) -> pd.DataFrame:
        """The answers to the images of the sample, with a column for each coder."""
        rows = np.unique(self.sample.rows_in(self.view.state))
        rows = rows[(rows >= 0) & (self._weights[rows] > 0)]
        table = pd.DataFrame(
            {name: pd.Series(own, dtype=object) for name, own in self.answers.items()}
        )
        return table.reindex(rows).dropna(how="all").dropna(how="all", axis=1)

    @cached_property
    def _codes(self) -> pd.DataFrame:
        given = self._given.to_numpy(object)
        values = np.select([given == "yes", given == "no"], [1.0, 0.0], np.nan)
        return pd.DataFrame(values, self._given.index, self._given.columns).dropna(how="all")

    @cached_property
    def _coded(self) -> Coded:
        """An image that was passed over counts as one that was not drawn."""
        rows, counted = self._codes.index.to_numpy(), self._weights > 0
        drawn, sizes = (np.bincount(self._strata[each], minlength=2) for each in (rows, counted))
        chances = (drawn / sizes.clip(min=1))[self._strata] * counted
        return Coded(rows, self._codes.mean(axis=1).to_numpy(), chances)

    @cached_property
    def _design(self) -> agreement.Design:
        rows = self._coded.rows
        weights = self._weights[rows] / self._coded.chances[rows]
        return agreement.Design(weights, self._strata[rows], self._clusters[rows])

    @cached_property
    def _predictions(self) -> Predictions:
        return predictions_from(self.measure.scores, self._coded)

    def _corrected(self, weights: Array) -> CorrectedShare:
        clusters = self._clusters if self.is_of_population else None
        return CorrectedShare(self._coded, self._predictions, weights, clusters)

    @cached_property
    def agreement(self) -> pd.DataFrame:
        rows, design = self._coded.rows, self._design
        of_model = self.measure.scores[rows], self.measure.says_yes[rows]
        table = agreement.with_the_model(self._coded.codes, *of_model, design)
        of_coders = agreement.between_coders(self._codes, design)
        return pd.concat([table, of_coders], ignore_index=True) if len(of_coders) else table

    def differences(self) -> pd.DataFrame:
        """The images on which some coder differs from the model, by row, the starkest first."""
        rows, codes = self._coded.rows, self._coded.codes
        says_yes, scores = self.measure.says_yes[rows], self.measure.scores[rows]
        given = self._given.loc[rows]

        def said(own: pd.Series) -> str:
            named = (f"{name}: {answer}" for name, answer in own.dropna().items())
            return "; ".join(named) if len(own) > 1 else str(own.iloc[0])

        table = pd.DataFrame(
            {
                "image": [self.view.state.ids[row] for row in rows],
                "model": np.where(says_yes, "yes", "no"),
                "code": [said(own) for _, own in given.iterrows()],
                "score": scores,
            },
            rows,
        )
        order = np.lexsort(
            [np.where(says_yes, -scores, scores), ~says_yes, -np.abs(codes - says_yes)]
        )
        return table.iloc[order[(codes != says_yes)[order]]]

    def shares(self, groups: Groups | None = None) -> pd.DataFrame:
        """A row for all the images, and then one for each group."""
        if groups and len(groups.names) > MAX_GROUPS:
            raise PictopicsError(f"That column makes over {MAX_GROUPS:,} groups; choose another.")

        def record(name: str, weights: Array) -> tuple[object, ...]:
            share = self._corrected(weights)
            by_model = np.average(self.measure.says_yes, weights=weights)
            counts = np.count_nonzero(weights), share.n_codes, share.n_codes < FEWEST_IMAGES
            return name, *share.interval(), by_model, *counts

        records = [record(OVERALL, self._weights)]
        for name, rows in (
            [(n, groups.rows(g)) for g, n in enumerate(groups.names)] if groups else ()
        ):
            weights = np.zeros(len(self._weights))
            weights[rows] = self._weights[rows]
            if weights.any():
                records.append(record(f'"{name}"' if name == OVERALL else name, weights))
        more = ["uncorrected", "n_images", "n_codes", "too_small"]
        return pd.DataFrame(records, columns=[*SHARE_COLUMNS, *more])

    @cached_property
    def codes_to_halve(self) -> int | None:
        return self._corrected(self._weights).codes_to_halve()

    def notes(self) -> list[str]:
        """What a reader of the tables needs to know."""
        notes = [
            f"{self.sample.question} This checks {self.measure.title}. The model says yes to an "
            f"image if {self.measure.rule}.",
            f"{len(self._codes):,} of the sample's {len(self.sample.images):,} images have a yes "
            f"or a no, from {', '.join(self._codes)}.",
        ]
        if n_unsure := len(self._given) - len(self._codes):
            notes[-1] += (
                f" Another {n_unsure:,} have only unsure, and are taken to be like the rest. If "
                "they are not, the shares are biased."
            )
        drawn = set(self.sample.rows_in(self.view.state).tolist())
        if unused := {row for own in self.answers.values() for row in own} - drawn:
            notes.append(
                f"Not used: the codes of {count_of(len(unused), 'image')} outside the latest "
                "sample. To use them, give their sheet in `codes`, or draw as before."
            )
        if n_later := int((self._strata < 0).sum()):
            notes.append(
                f"Left out: {count_of(n_later, 'image')} that joined after the sample was drawn. "
                "To cover them, draw again for the same question; most of the codes still count."
            )
        notes.append(f"The {LEVEL:.0%} intervals are for the share {self.scope}.")
        if self.codes_to_halve is not None:
            notes[-1] += f" About {self.codes_to_halve:,} more codes would halve the overall one."
        elif self.is_of_population:
            notes[-1] += " No number of codes would halve the overall one: that needs more images."
        return notes

    @property
    def scope(self) -> str:
        if self.is_of_population:
            return "in the population that the images were sampled from"
        return f"among these {np.count_nonzero(self._weights):,} images"

    def paragraph(self) -> str:
        """For the methods of a paper."""
        metadata, strata = self.view.state.metadata, self._design.strata
        rows = self.agreement.set_index(["between", "measure"])

        def stated(between: str, name: str) -> str:
            value, low, high = rows.loc[(between, name), ["value", "low", "high"]]
            return "undefined" if np.isnan(value) else f"{value:.2f} ({low:.2f} to {high:.2f})"

        auc, precision, recall, kappa = (stated(*key) for key in rows.index[:4])
        n_likely, n_others = (np.sum((self._strata == s) & (self._weights > 0)) for s in (1, 0))
        design = (
            f"{np.sum(strata == 1):,} from the {n_likely:,} likely members and "
            f"{np.sum(strata == 0):,} from the other {n_others:,}"
            if n_likely
            else f"from all {n_others:,}"
        )
        n_unsure, overall = len(self._given) - len(self._codes), self.shares().iloc[0]
        sentences = [
            f"To validate {self.measure.title}, {count_of(self._codes.shape[1], 'coder')} answered "
            f'the question "{self.sample.question}" for a random sample of {len(strata):,} images '
            f"({design}), which was presented in random order and without the model's scores.",
            f"That leaves out {count_of(n_unsure, 'further image')} of the sample, coded as unsure."
            * bool(n_unsure),
            f"The model classed an image as a member if {self.measure.rule}. Weighted for the "
            f"design, with {LEVEL:.0%} bootstrap intervals, the AUC of its scores was {auc}, its "
            f"precision {precision}, its recall {recall} and Cohen's kappa {kappa}.",
            f"Between the coders, Krippendorff's alpha was {stated('all coders', 'alpha')}."
            if "all coders" in rows.index
            else "",
            "Shares of images were estimated from the model's scores on all images and corrected "
            "with the codes, by prediction-powered inference (Angelopoulos et al., 2023)"
            + "".join(f", {each}" for each in design_in_words(metadata))
            + f". The share {self.scope} was {overall['share']:.1%} ({LEVEL:.0%} score interval "
            f"{overall['low']:.1%} to {overall['high']:.1%}).",
        ]
        return " ".join(filter(None, sentences))
