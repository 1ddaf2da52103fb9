import numpy as np
import pytest
from pictopics.training.start import choose_start

from pictopics.base.corpus import Corpus
from pictopics.base.settings import Settings
from pictopics.core.recipe import Recipe
from tests.states import vision_of

# Word 0 looks most like word 2, but shares its image with word 1.
CORPUS = Corpus.from_documents([[0, 1], [2, 3]], 4)
LOOKS = np.array([[4, 3], [-4, 3], [4, -3], [-4, -3]])


def start_by(method):
    vision = vision_of(whole=[[5, 2], [1, 2]], word_vectors=LOOKS + 10)
    return choose_start(Recipe.of(Settings(start=method)), vision, CORPUS)


def test_a_words_vector_joins_its_look_to_the_images_that_it_occurs_in():
    context = [[0.7, 0], [0.7, 0], [-0.7, 0], [-0.7, 0]]
    assert start_by("context").vectors == pytest.approx(np.hstack([LOOKS / 5, context]))


@pytest.mark.parametrize(("method", "partner"), [("context", 1), ("words", 2)])
def test_context_decides_which_words_start_together(method, partner):
    groups = start_by(method).groups(CORPUS, n_topics=2, seed=0)
    assert np.flatnonzero(groups == groups[0]).tolist() == [0, partner]
