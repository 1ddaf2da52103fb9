from dataclasses import replace

import numpy as np

from pictopics.base.corpus import Corpus
from pictopics.metadata.tags import Tags
from pictopics.tagging.tag_index import TagIndex
from pictopics.tagging.trained import TrainedTagger
from pictopics.tagging.verdicts import suggested_tags, suggestion_table


def test_a_suggestion_is_likely_and_not_already_given(model):
    state = model._view.state
    assert suggestion_table(state).empty
    assert suggested_tags(state, 0) == []

    n = len(state.ids)
    tags = Tags(["cow", "grass", "sky"], Corpus.from_documents([[1], *[[]] * (n - 1)], 3))
    predictions = np.full((n, 3), 0.125)
    predictions[:2] = [0.625, 0.875, 0.25], [0.5, 0.25, 0.75]
    state = replace(state, tags=tags).with_part(
        TrainedTagger(None, TagIndex.build(predictions, n, 3))
    )
    assert suggestion_table(state).to_numpy().tolist() == [
        [0, state.ids[0], "cow", 0.625],
        [1, state.ids[1], "sky", 0.75],
        [1, state.ids[1], "cow", 0.5],
    ]
    assert suggested_tags(state, 1) == [("sky", 0.75), ("cow", 0.5)]
    assert suggested_tags(state, 2) == []
