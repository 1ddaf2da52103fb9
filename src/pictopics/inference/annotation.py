"""Tables of predicted tags, and XMP sidecars made from them."""

from pathlib import Path

import numpy as np
import pandas as pd

from pictopics.base.arrays import Array
from pictopics.base.files.guard import may_replace, writing
from pictopics.base.files.ownership import path_below
from pictopics.core.documents import Observation
from pictopics.core.tagger import Tagger
from pictopics.descriptions.xmp import is_untouched, sidecar
from pictopics.features.observations import Observations

# A sidecar holds no probabilities, so a tag needs this fraction of the best tag's to be in it.
MIN_IN_SIDECAR = 0.1


def annotate(
    tagger: Tagger, names: list[str], images: Observations, top: int, method: str
) -> pd.DataFrame:
    """The `top` likeliest tags of each image, or all of them for 0."""
    n = min(top or len(names), len(names))

    def best(image: Observation) -> tuple[Array, Array]:
        probabilities = tagger.predict(image, method)
        order = np.argsort(-probabilities, kind="stable")[:n].copy()
        return order, probabilities[order]

    tags, probabilities = zip(*images.map("Tagging images", best), strict=True)
    return pd.DataFrame(
        {
            "image": np.repeat(np.array(images.ids, object), n),
            "tag": np.array(names, object)[np.concatenate(tags)],
            "probability": np.concatenate(probabilities),
            "rank": np.tile(np.arange(1, n + 1), len(images)),
        }
    )


def write_sidecars(table: pd.DataFrame, folder: Path) -> list[Path]:
    """Write `a/b.jpg.xmp` for `a/b.jpg`, and return the sidecars that were left as they are.

    A sidecar can hold years of someone's edits, so one is replaced only if it is still exactly
    as pictopics wrote it.
    """
    kept = []
    for image, rows in table.groupby("image", sort=False):
        path = path_below(folder, f"{image}.xmp")
        if not may_replace(path, _is_our_sidecar):
            kept.append(path)
            continue
        likely = rows["probability"] >= MIN_IN_SIDECAR * rows["probability"].max()
        with writing(path, durable=False, is_ours=_is_our_sidecar) as temporary:
            temporary.write_bytes(sidecar(list(rows["tag"][likely])))
    return kept


def _is_our_sidecar(path: Path) -> bool:
    return is_untouched(path.read_bytes())
