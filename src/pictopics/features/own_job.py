"""Filling the cache from a user's own encoder, or from features that they have computed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from pictopics.base.errors import PictopicsError
from pictopics.base.own_encoders import OWN, PatchEncoder, own_name
from pictopics.encoders.assembly import TrimmingEncoder, segmenter_of
from pictopics.encoders.own import OwnEncoder
from pictopics.encoders.spec import FeatureSpec
from pictopics.features.given_patches import GivenPatches
from pictopics.features.worker import BatchWorker, Failed, Job, Outcome, Worker, read_content
from pictopics.sources.content import Content
from pictopics.sources.decode import decoding
from pictopics.sources.items import Item


def check_own_encoder(spec: FeatureSpec, encoder: PatchEncoder) -> None:
    if (own_name(encoder), encoder.revision) != (spec.encoder, spec.revision):
        raise PictopicsError(
            f"The model was fitted with {_title(spec)}, and `encoder` is {encoder.name!r} at "
            f"revision {encoder.revision!r}; give the same one, or fit again."
        )


def own_job(job: Job, encoder: PatchEncoder | None) -> "OwnJob":
    """Without the encoder, the job can still find the images that are in the cache."""
    if encoder is not None:
        check_own_encoder(job.spec, encoder)
    if not isinstance(encoder, GivenPatches):
        return OwnJob(**vars(job), encoder=encoder)
    if job.spec.trim:
        raise PictopicsError("Your features span the whole image; leave out `trim`.")
    return GivenPatchesJob(**vars(job), encoder=encoder)


@dataclass(frozen=True)
class OwnJob(Job):
    encoder: PatchEncoder | None

    @contextmanager
    def open_worker(self, device: str | None = None) -> Iterator[BatchWorker]:
        if self.encoder is None:
            raise PictopicsError(
                f"To read these images the model needs {_title(self.spec)}, which a model's folder "
                "does not hold. In Python, open it with pictopics.load(folder, encoder=...)."
            )
        encoder = OwnEncoder(segmenter_of(self.spec, device or self.device), self.encoder.encode)
        with decoding(self.max_pixels):
            yield Worker(self, TrimmingEncoder(encoder) if self.spec.trim else encoder)


@dataclass(frozen=True)
class GivenPatchesJob(OwnJob):
    """An entry's key includes the digest of the patches, so that changed ones are never stale."""

    encoder: GivenPatches

    def content_of(self, item: Item) -> Content | Failed:
        content = read_content(item)
        if isinstance(content, Failed):
            return content
        if content.digest not in self.encoder.by_image:
            return Failed("no features were given for it")
        _, key = self.encoder.by_image[content.digest]
        return replace(content, cache_key=f"{content.cache_key}p{key}")

    @contextmanager
    def open_worker(self, device: str | None = None) -> Iterator[BatchWorker]:
        segmenter = segmenter_of(self.spec, device or self.device)

        def pool(item: Item) -> Outcome:
            found = self.look_up(item)
            if not isinstance(found, Content):
                return found
            patches, _ = self.encoder.by_image[found.digest]
            return Worker(self, OwnEncoder(segmenter, lambda _: patches))([item])[0]

        with decoding(self.max_pixels):
            yield _OneByOne(pool)


@dataclass(frozen=True)
class _OneByOne:
    work: Callable[[Item], Outcome]
    batch_size: int = 1

    def __call__(self, items: Sequence[Item]) -> list[Outcome]:
        return list(map(self.work, items))


def _title(spec: FeatureSpec) -> str:
    if not spec.is_own:
        return spec.encoder or spec.features
    return f"your own encoder {spec.encoder.removeprefix(OWN)!r} at revision {spec.revision!r}"
