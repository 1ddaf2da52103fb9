"""A saved model that can only be edited and saved, and so needs few imports."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from pictopics.exports.model_folder import load_view
from pictopics.model.base import as_path
from pictopics.model.curation import CurationMethods
from pictopics.model.saving import SavingMethods


class EditableModel(CurationMethods, SavingMethods):
    """To import all of `VisualTopicModel`, with scikit-learn, takes longer than most edits."""

    @classmethod
    def load(cls, folder: Path, **runtime: Any) -> Self:
        view = load_view(folder := as_path(folder))
        model = cls(**asdict(view.state.recipe), **runtime)
        model._take_up(view, folder)
        return model
