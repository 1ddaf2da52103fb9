"""Scores on images that the tagger has not seen: its cross-validation, and a check of test sets."""

import pandas as pd

from pictopics.base.plurals import count_of
from pictopics.base.progress import LOGGER, Progress, printable, reworded
from pictopics.core.state import ModelState
from pictopics.core.tag_index import LIKELY
from pictopics.features.feature_set import FeatureSet
from pictopics.features.observations import Observations


def cross_validation(state: ModelState, progress: Progress) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The scores of each tag, the commonest first, and the calibration, as the fit found them."""
    tagger, tags = state.require_tagger()
    if "tag_scores" not in state.findings:
        cause = "only one image has any" if tagger.calibration else "the model is of release 0.1.0"
        progress.notice(f"The tags were not cross-validated, as {cause}; a new fit does that.")
        return pd.DataFrame(), pd.DataFrame()
    found = pd.DataFrame(state.findings["tag_scores"])
    table = found[["n_images", "n_suggested"]].assign(
        precision=100 * found["n_right"] / found["n_suggested"],
        recall=100 * found["n_right"] / found["n_images"],
        average_precision=found["average_precision"].astype(float),
    )
    table.insert(0, "tag", pd.Series(tags.names))
    right, suggested, given = found[["n_right", "n_suggested", "n_images"]].sum()
    progress.notice(
        f"With each tagged image held out in turn, {right:,} of {count_of(suggested, 'tag')} with "
        f"a probability of {LIKELY} or more were right. They found {right / given:.0%} of yours."
    )
    by_size = table.sort_values("n_images", ascending=False, kind="stable", ignore_index=True)
    return by_size, pd.DataFrame(state.findings["calibration"])


def warn_of_training_images(state: ModelState, images: Observations) -> None:
    """Images are recognised by their contents, whatever their names."""
    if state.vision is None or not isinstance(images, FeatureSet):
        return
    fitted = state.vision.digests[: state.n_fitted]
    lengths = state.tags.corpus.lengths if state.tags else [1] * len(fitted)
    trained = {digest for digest, n_tags in zip(fitted, lengths, strict=False) if n_tags}
    seen = [record.item.id for record in images.records if record.digest in trained]
    if seen:
        message = (
            f"Warning: {len(seen):,} of the {count_of(len(images), 'test image')} trained the "
            f"model, such as {seen[0]}, so these scores are too good. Leave out `on` to score "
            "images that were held out."
        )
        LOGGER.warning("%s", printable(reworded(message)))
