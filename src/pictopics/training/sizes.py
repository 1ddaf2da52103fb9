"""The sizes of the main model, if the user does not give them."""

from pictopics.core.recipe import Recipe

MAX_DEFAULT_TOPICS = 150
WORDS_PER_TOPIC = 50
# A word must be seen in several images before it can link them.
SEGMENTS_PER_WORD = 30
PAPER_WORDS_PER_CLASS = 25


def choose_topics(n_images: int) -> int:
    """9 for 50 images, 24 for 1,000, 49 for 8,677 and 88 for 50,000."""
    return max(1, min(round(2.4 * n_images ** (1 / 3)), max(2, n_images // 3), MAX_DEFAULT_TOPICS))


def choose_words(n_segments: int, n_topics: int) -> int:
    return max(min(WORDS_PER_TOPIC * n_topics, n_segments // SEGMENTS_PER_WORD), 3 * n_topics)


def choose_sizes(
    recipe: Recipe, n_images: int, n_segments: int, n_classes: int, n_seeded: int
) -> tuple[int, int]:
    """The numbers of topics and of words.

    The preset "paper" derives them from the number of classes, if there are any.
    """
    by_class = recipe.preset == "paper" and n_classes > 1
    n_topics = recipe.n_topics
    if not isinstance(n_topics, int):
        # Leave room for a few topics besides the seeded ones.
        n_topics = n_classes // 2 if by_class else choose_topics(n_images)
        n_topics = max(n_topics, n_seeded + min(n_seeded, 3))
    n_words = PAPER_WORDS_PER_CLASS * n_classes if by_class else choose_words(n_segments, n_topics)
    return n_topics, recipe.n_words or max(n_words, n_topics)
