"""The steps that a fit on images and a fit on counts share, once there are documents."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pictopics.base.errors import PictopicsError
from pictopics.core.recipe import Recipe
from pictopics.core.state import ModelState, Vision
from pictopics.core.term_matcher import TermMatcher
from pictopics.descriptions.metadata import Metadata
from pictopics.descriptions.tags import Tags
from pictopics.features.observations import Observations
from pictopics.topics.seeding import Seeds
from pictopics.topics.training_data import TrainingData
from pictopics.training.main_model import fit_main_model
from pictopics.training.predicted_tags import index_tags
from pictopics.training.tagger import fit_tagger


def choose_model(recipe: Recipe, has_tags: bool, n_seeded: int) -> Recipe:
    """Fill in the topic model: by default Corr-LDA if there are tags, and otherwise LDA.

    Raises an error if the model does not suit the tags or the seed words.
    """
    model = recipe.model or ("corr-lda" if has_tags else "lda")
    if not has_tags and (model != "lda" or n_seeded):
        needs = "Seed words need" if n_seeded else f"The model {model} needs"
        raise PictopicsError(
            f"{needs} tags or captions, and none were found; add them with `metadata` "
            "(or with `tag_counts`, if you use `fit_counts`)."
        )
    if n_seeded and model in ("lda", "gm-mixture"):
        raise PictopicsError(f"The model {model} takes no seed words; use corr-lda.")
    if isinstance(recipe.n_topics, int) and n_seeded > recipe.n_topics:
        raise PictopicsError(
            f"The seed words name {n_seeded} topics, but `n_topics` is {recipe.n_topics}; raise it."
        )
    return replace(recipe, model=model)


def seeds_of(groups: Mapping[str, list[int]]) -> Seeds | None:
    return Seeds(list(groups.values())) if groups else None


def assemble(
    images: Observations,
    all_data: TrainingData,
    data: TrainingData,
    recipe: Recipe,
    metadata: Metadata,
    tags: Tags | None,
    seed_names: list[str],
    vision: Vision | None = None,
    matcher: TermMatcher | None = None,
) -> ModelState:
    """Fit the main model to `data`, a sample of `all_data`, and the tagger if there are tags."""
    fit = fit_main_model(recipe, all_data, data, images, vision)
    numbers = np.argsort(fit.order)
    state = ModelState(
        recipe,
        fit.topics,
        fit.trace,
        images.ids,
        all_data.words,
        fit.image_topics,
        metadata,
        vision,
        images.skipped,
        seed_names={int(numbers[group]): name for group, name in enumerate(seed_names)},
    )
    if tags is None:
        return state
    tagger, findings = fit_tagger(
        images, tags.corpus, state.reader, recipe, all_data.seeds, matcher
    )
    index = index_tags(images, tagger)
    return replace(state, tags=tags, tagger=tagger, tag_index=index, findings=findings)
