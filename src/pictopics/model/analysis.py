"""Metadata, shares by group and time, and the audit."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import pandas as pd

from pictopics.analysis import prevalence
from pictopics.analysis.audit import Audit, audit
from pictopics.analysis.footprints import footprints
from pictopics.core.view import TopicView
from pictopics.descriptions.describe import DescriptionOptions, with_tables
from pictopics.model.base import ModelBase


class AnalysisMethods(ModelBase):
    @property
    def metadata_(self) -> pd.DataFrame:
        """What is known of each image, as text, indexed by its id."""
        state = self.view_.state
        return state.metadata.table.set_axis(pd.Index(state.ids, name="image"))

    def add_metadata(
        self,
        metadata: Any = None,
        *,
        label_column: str | None = None,
        date_format: str | None = None,
        weights: str | None = None,
        cluster: str | None = None,
        covariates: Sequence[str] | None = None,
    ) -> Self:
        """Join files or DataFrames to the images, and say how the report should use the columns.

        None leaves a choice as it was, and an empty value drops it.
        """
        state = self.view_.state
        tables = DescriptionOptions(metadata=metadata).tables
        known = with_tables(state.metadata, state.ids, tables, self.runtime.progress)
        known = known.labelled(label_column).surveyed(weights, cluster)
        if date_format is not None:
            known = replace(known, date_format=date_format)
        if covariates is not None:
            known = replace(known, covariates=_as_tuple(covariates))
        # Try the choices now, so that a wrong one never gets saved.
        prevalence.survey_design(known)
        if known.covariates:
            trial = TopicView(replace(state, metadata=known), self.view_.edits)
            prevalence.regression(trial, known.covariates)
        self._update(metadata=known)
        return self

    def shares_by(
        self, column: str, *, weights: str | None = None, cluster: str | None = None
    ) -> pd.DataFrame:
        """Each topic's mean share in each group, with a 95% interval from `low` to `high`."""
        return prevalence.by_group(self._surveyed(weights, cluster), column)

    def shares_over_time(
        self,
        column: str | None = None,
        *,
        period: str | None = None,
        weights: str | None = None,
        cluster: str | None = None,
    ) -> pd.DataFrame:
        """The same for each "year", "month" or "day" of a date column."""
        return prevalence.over_time(self._surveyed(weights, cluster), column, period)

    def regress(
        self, covariates: Sequence[str], *, weights: str | None = None, cluster: str | None = None
    ) -> pd.DataFrame:
        """A linear regression of each topic's share on metadata columns, with 95% intervals."""
        return prevalence.regression(self._surveyed(weights, cluster), _as_tuple(covariates))

    def audit(self, column: str | None = None) -> Audit:
        """Tables of `shortcuts`, `disagreements`, `duplicates` and `outliers`, for a label."""
        findings = audit(self.view_, column, footprints(self.view_))
        if findings.warning:
            self.runtime.progress.notice(findings.warning)
        return replace(findings, duplicates=findings.duplicates.drop(columns=["row", "other_row"]))

    def _surveyed(self, weights: str | None, cluster: str | None) -> TopicView:
        state = self.view_.state
        metadata = state.metadata.surveyed(weights, cluster)
        return TopicView(replace(state, metadata=metadata), self.view_.edits)


def _as_tuple(columns: Sequence[str]) -> tuple[str, ...]:
    return (columns,) if isinstance(columns, str) else tuple(columns)
