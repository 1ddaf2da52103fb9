"""The public interface. Its methods check their arguments and call the layers below."""

from pictopics.model.visual_topic_model import VisualTopicModel, load

__all__ = ["VisualTopicModel", "load"]
