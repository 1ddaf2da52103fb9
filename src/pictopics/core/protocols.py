"""What the layers below the public class may ask of a fitted model."""

from typing import Protocol

from pictopics.base.execution.runtime import Runtime
from pictopics.core.view import TopicView


class FittedModel(Protocol):
    @property
    def view_(self) -> TopicView: ...

    @property
    def runtime(self) -> Runtime: ...
