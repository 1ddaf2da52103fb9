"""The public interface. Its methods check their arguments and call the layers below.

It is imported on first use, so that `editable` can be had without the rest.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pictopics.model.visual_topic_model import VisualTopicModel, load

__all__ = ["VisualTopicModel", "load"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'pictopics.model' has no attribute {name!r}")
    return getattr(import_module("pictopics.model.visual_topic_model"), name)
