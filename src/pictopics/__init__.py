"""Find the themes in a collection of images.

The classes are imported on first use, so that importing the package is fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pictopics.base.errors import PictopicsError
from pictopics.base.version import __version__

if TYPE_CHECKING:
    from pictopics.features.given_patches import patch_features
    from pictopics.model import VisualTopicModel, load
    from pictopics.server.running import serve
    from pictopics.topics.lda import LDA
    from pictopics.topics.tagged import GMLDA, CorrLDA, GaussianCorrLDA, GMMixture

_MODULES = {
    "VisualTopicModel": "model",
    "load": "model",
    "patch_features": "features.given_patches",
    "serve": "server.running",
    "LDA": "topics.lda",
    "CorrLDA": "topics.tagged",
    "GaussianCorrLDA": "topics.tagged",
    "GMLDA": "topics.tagged",
    "GMMixture": "topics.tagged",
}

__all__ = ["PictopicsError", "VisualTopicModel", "__version__", "load", "patch_features", "serve"]
__all__ += ["GMLDA", "LDA", "CorrLDA", "GMMixture", "GaussianCorrLDA"]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'pictopics' has no attribute {name!r}")
    return getattr(import_module(f"pictopics.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
