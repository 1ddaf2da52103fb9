"""The images that a model explains worst."""

import numpy as np
import pandas as pd

from pictopics.core.state import ModelState

# An image with this score is worth a look.
UNUSUAL = 4


def outliers(state: ModelState) -> pd.DataFrame:
    """Every image, starting with those that the model explains worst.

    `surprise` is the mean of -ln p(word) under the image's topics. `distance` is the mean squared
    distance from its segments to their words' centroids. `score` is the sum of their z-scores.
    """
    phi, documents = state.topics.topic_word.T, zip(state.corpus, state.image_topics, strict=True)
    surprise = np.array(
        [-np.log(phi[words] @ theta).mean() if len(words) else 0.0 for words, theta in documents]
    )
    distance = state.vision.misfit if state.vision else np.zeros(len(surprise))
    score = sum((each - each.mean()) / (each.std() or 1) for each in (surprise, distance))
    columns = {"image": state.ids, "score": score, "surprise": surprise, "distance": distance}
    return pd.DataFrame(columns).sort_values("score", ascending=False, kind="stable")
