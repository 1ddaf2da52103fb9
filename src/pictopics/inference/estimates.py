"""Estimating what an image-text model would say of every image, from the few that it has seen."""

import numpy as np

from pictopics.base.arrays import Array, unit_rows
from pictopics.core.meanings import Meanings
from pictopics.core.motifs import MotifView

RIDGE = 0.3
# How much of the likeness of two images is that of their motifs. The rest is the whole image's.
MOTIF_LIKENESS = 0.3
# An image is expected to match a query as its motifs do, with this weight, before any regression.
MOTIF_WEIGHT = 0.4
ROWS_AT_ONCE = 4096


class Estimator:
    """A ridge regression from the encoder's vector and the motifs, fitted on the sampled images."""

    def __init__(self, motifs: MotifView, meanings: Meanings) -> None:
        self._shares, self._rows = motifs.stored_shares, meanings.sample_rows
        self._sample = meanings.sample_vectors.astype(np.float32)
        self._motifs = meanings.motif_vectors.astype(np.float32)
        self._roots = self._shares.sqrt()
        whole = motifs.state.require_vision().whole
        centre = unit_rows(whole[self._rows].astype(np.float32)).mean(axis=0)
        self._looks = np.empty(whole.shape, np.float32)
        for start in range(0, len(whole), ROWS_AT_ONCE):
            block = slice(start, start + ROWS_AT_ONCE)
            self._looks[block] = unit_rows(unit_rows(whole[block].astype(np.float32)) - centre)
        roots = self._roots[self._rows].toarray()
        self._usual_roots = roots.mean(axis=0)
        known = np.hstack([self._looks[self._rows], roots - self._usual_roots])
        weighted = known * np.repeat(
            [1 - MOTIF_LIKENESS, MOTIF_LIKENESS], [whole.shape[1], len(motifs)]
        )
        self._solution = np.linalg.solve(weighted @ known.T + RIDGE * np.eye(len(known)), weighted)

    def cosines(self, query: Array) -> Array:
        """Each image's expected cosine with `query`, (images,)."""
        prior = MOTIF_WEIGHT * (self._roots @ self._above_mean(query))
        errors = self._sample @ query - prior[self._rows]
        slopes = (errors - errors.mean()) @ self._solution
        for_looks, for_motifs = np.split(slopes, [len(self._looks.T)])
        by_motifs = self._roots @ for_motifs - self._usual_roots @ for_motifs
        return prior + errors.mean() + self._looks @ for_looks.astype(np.float32) + by_motifs

    def settings(self) -> Array:
        """How the vectors of each motif's images are expected to differ from the usual, (M, d)."""
        weights = self._shares.T / np.maximum(self._shares.sum(axis=0), 1e-12)[:, None]
        roots = (weights @ self._roots).toarray() - self._usual_roots
        typical = np.hstack([weights @ self._looks, roots])
        return typical @ self._solution.T @ (self._sample - self._sample.mean(axis=0))

    def motif_matches(self, query: Array) -> Array:
        """How many standard deviations each motif's cosine is above the mean of them all."""
        above = self._above_mean(query)
        return above / max(float(above.std()), 1e-9)

    def _above_mean(self, query: Array) -> Array:
        cosines, is_shown = self._motifs @ query, self._motifs.any(axis=1)
        return (cosines - cosines.sum() / max(is_shown.sum(), 1)) * is_shown
