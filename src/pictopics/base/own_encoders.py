"""What a user implements in order to bring an encoder of their own."""

from typing import TYPE_CHECKING, Protocol, TypeGuard

from pictopics.base.errors import PictopicsError

if TYPE_CHECKING:  # The settings import this module, and `--help` must not wait for NumPy.
    from pictopics.base.arrays import Array

# A saved model knows such an encoder only by its name, which this sets apart from any on the Hub.
OWN = "own:"


class PatchEncoder(Protocol):
    """Gives a vector for each patch of an image.

    Features are cached under `name` and `revision`, so change the revision whenever the output
    would change. A model saves those two, and never the encoder itself.
    """

    @property
    def name(self) -> str: ...

    @property
    def revision(self) -> str: ...

    def encode(self, pixels: "Array") -> "Array":
        """From upright RGB pixels, (height, width, 3) of uint8, to floats, (rows, columns, d).

        The grid spans the whole image. Calls come one at a time, but not always from one thread.
        """


def is_own(encoder: object) -> TypeGuard[PatchEncoder]:
    """Whether the setting `encoder` is an object, and not a model's name or folder."""
    return not (encoder is None or isinstance(encoder, str) or hasattr(encoder, "__fspath__"))


def own_name(encoder: PatchEncoder) -> str:
    """The name that a model saves. This also checks that the encoder follows the protocol."""
    labels = [getattr(encoder, each, None) for each in ("name", "revision")]
    if not (callable(getattr(encoder, "encode", None)) and all(isinstance(x, str) for x in labels)):
        raise PictopicsError(
            f"`encoder` is a {type(encoder).__name__}; give a model's name, or an object with the "
            "strings `name` and `revision` and the method `encode(pixels)`."
        )
    return OWN + encoder.name
