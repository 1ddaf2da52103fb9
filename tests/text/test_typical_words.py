import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

from pictopics import PictopicsError
from pictopics.text.typical_words import text_columns


@pytest.fixture
def captioned(model):
    ids, rng = model.image_topics_["image"], np.random.default_rng(0)
    others = [f"word{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    captions = [f"The {id_.split('/')[0].upper()} {' '.join(rng.choice(others, 3))}" for id_ in ids]
    return model.add_metadata(pd.DataFrame({"image": ids, "note": captions, "n": range(36)}))


def test_a_topic_gets_the_word_of_its_images_and_none_by_chance(captioned):
    table = captioned.typical_words("note")
    assert set(table["word"]) == {"red", "green", "blue"}
    first = table.iloc[0]
    members = captioned.image_topics_[f"topic_{first['topic']}"] >= 0.1
    has = captioned.image_topics_["image"].str.startswith(first["word"])
    expected = chi2_contingency(pd.crosstab(members, has), False, "log-likelihood").statistic
    assert first["score"] == pytest.approx(expected)
    assert first["share"] == has[members].mean()


def test_only_a_column_of_text_has_typical_words(captioned):
    metadata = captioned._view.state.metadata
    assert text_columns(metadata, list(metadata.table)) == ["note"]
    with pytest.raises(PictopicsError, match="No word occurs in 3 cells of the column 'n'"):
        captioned.typical_words("n")
    with pytest.raises(PictopicsError, match="There is no column 'title'"):
        captioned.typical_words("title")
