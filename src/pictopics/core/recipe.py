"""Every setting that shapes a model, its default, and the presets."""

import secrets
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any

import numpy as np

from pictopics.base.checks import check_choice, check_whole
from pictopics.base.errors import PictopicsError
from pictopics.base.limits import MAX_DOCUMENTS, MAX_TOPICS, MAX_WORDS, check_table_size
from pictopics.encoders.hub import find_checkpoint
from pictopics.encoders.spec import FOCUS_DEPTH, FeatureSpec, focus_layer
from pictopics.topics.spec import TopicSpec

SAM_MODEL = "facebook/sam-vit-base"
# A large collection gets as good an NPMI at the smaller size, which takes a quarter less time.
# A small one does not, and tags need the detail.
IMAGE_SIZE, SMALLER_IMAGE_SIZE, LARGE_COLLECTION = 224, 196, 600
STARTS = ("context", "words", "random")

DEFAULTS: dict[str, Any] = {
    "focus": "objects",
    "encoder": "facebook/dinov2-small",
    "segmenter": "slic",
    "features": "pooled",
    "precision": "auto",
    "n_segments": 60,
    "crop_mode": "resize",
    "n_dimensions": 32,
    "start": "context",
    "tie": 0.3,
    "alpha": 0.05,
    "beta": 0.005,
    "eta": 0.01,
    "smoothing": 0.0,
    "n_sweeps": 300,
    "learn_priors": False,
    "sampler": "blocks",
    "sample_size": 1_000_000,
}

# Few dimensions keep colour and texture, and drop the detail that tells one class from another.
FOCUS_DEFAULTS: dict[str, dict[str, Any]] = {
    "textures": {"n_dimensions": 5, "start": "words", "tie": 0.2}
}

PRESETS: dict[str, dict[str, Any]] = {
    # Its sizes follow from the number of classes: see `training.sizes`.
    "paper": {
        "model": "lda",
        "features": "crop",
        "encoder": "google/vit-base-patch16-224",
        "n_segments": 50,
        "n_dimensions": 0,
        "start": "random",
        "n_sweeps": 2000,
    },
    "corr-lda-paper": {
        "model": "corr-lda",
        "features": "sift",
        "n_topics": 120,
        "n_words": 1000,
        "n_dimensions": 0,
        "start": "random",
        "alpha": 0.5,
        "smoothing": 0.5,
        "n_sweeps": 10_000,
        "n_chains": 0,
    },
}


@dataclass(eq=False, repr=False)
class Settings:
    """None means the preset's value, or else the default. docs/reference.md describes each."""

    n_topics: int | str | None = None
    _: KW_ONLY
    n_words: int | None = None
    focus: str | None = None
    preset: str | None = None
    model: str | None = None
    encoder: str | None = None
    segmenter: str | None = None
    features: str | None = None
    precision: str | None = None
    image_size: int | None = None
    n_segments: int | None = None
    crop_mode: str | None = None
    n_dimensions: int | None = None
    start: str | None = None
    tie: float | None = None
    alpha: float | None = None
    beta: float | None = None
    eta: float | None = None
    smoothing: float | None = None
    n_sweeps: int | None = None
    learn_priors: bool | None = None
    sampler: str | None = None
    sample_size: int | None = None
    n_chains: int | None = None
    tagger_topics: int | None = None
    tagger_words: int | None = None
    random_state: int | None = 0


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Settings with the defaults filled in and checked. What is still None is picked by the fit."""

    n_topics: int | str | None
    n_words: int | None
    focus: str
    preset: str | None
    model: str | None
    encoder: str
    segmenter: str
    features: str
    precision: str
    image_size: int | None
    n_segments: int
    crop_mode: str
    n_dimensions: int
    start: str
    tie: float
    alpha: float
    beta: float
    eta: float
    smoothing: float
    n_sweeps: int
    learn_priors: bool
    n_chains: int | None
    tagger_topics: int | None
    tagger_words: int | None
    random_state: int
    # A manifest that lacks one of these was fitted with the value here.
    sampler: str = "exact"
    sample_size: int = MAX_DOCUMENTS

    @classmethod
    def of(cls, settings: Settings) -> "Recipe":
        values = {field.name: getattr(settings, field.name) for field in fields(Settings)}
        given = {
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in values.items()
            if value is not None
        }
        if "encoder" in given:
            given["encoder"] = str(given["encoder"])
        if settings.preset is not None:
            check_choice("preset", settings.preset, PRESETS)
        fallback: dict[str, Any] = dict.fromkeys(values) | DEFAULTS
        fallback["random_state"] = secrets.randbits(32)
        fallback |= FOCUS_DEFAULTS.get(str(settings.focus), {})
        return cls(**(fallback | PRESETS.get(settings.preset or "", {}) | given))

    def __post_init__(self) -> None:
        check_choice("focus", self.focus, FOCUS_DEPTH)
        check_choice("start", self.start, STARTS)
        check_whole("The seed", self.random_state, 0)
        check_whole("n_dimensions", self.n_dimensions, 0, 4096)
        for name, low, high in (
            ("sample_size", 1, MAX_DOCUMENTS),
            ("n_topics", 1, MAX_TOPICS),
            ("n_words", 1, MAX_WORDS),
            ("n_chains", 0, 64),
            ("tagger_topics", 1, MAX_TOPICS),
            ("tagger_words", 1, MAX_WORDS),
        ):
            value = getattr(self, name)
            if value is not None and (name, value) != ("n_topics", "auto"):
                check_whole(name, value, low, high)
        if isinstance(self.n_topics, int) and self.n_words is not None:
            check_table_size(self.n_words, self.n_topics)
            if self.n_topics > self.n_words:
                raise PictopicsError(
                    f"{self.n_topics} topics cannot be made of {self.n_words} words; "
                    "ask for more words or fewer topics."
                )
        self.topic_spec(1)
        self._unresolved_features()

    @property
    def presence(self) -> bool:
        """Whether a word counts once in an image, however often it occurs."""
        return self.features == "sift"

    @property
    def detrend(self) -> bool:
        """Whether a segment's place in the image is taken out of its vector."""
        return self.features == "pooled" and self.focus != "objects"

    def topic_spec(self, n_topics: int) -> TopicSpec:
        return TopicSpec(
            kind=self.model or "lda",
            n_topics=n_topics,
            alpha=self.alpha,
            beta=self.beta,
            eta=self.eta,
            smoothing=self.smoothing,
            tie=self.tie,
            n_sweeps=self.n_sweeps,
            learn_priors=bool(self.learn_priors),
            sampler=self.sampler,
        )

    def sized_for(self, n_images: int) -> "Recipe":
        """With an image size, once the model is chosen."""
        smaller = (self.model, self.features) == ("lda", "pooled") and n_images >= LARGE_COLLECTION
        usual = SMALLER_IMAGE_SIZE if smaller else IMAGE_SIZE
        return replace(self, image_size=self.image_size or usual)

    def feature_spec(self) -> FeatureSpec:
        """Downloads the models if need be, to pin their revisions."""
        if self.features == "sift":
            return FeatureSpec(features="sift")
        checkpoint = find_checkpoint(self.encoder)
        spec = replace(
            self._unresolved_features(),
            encoder=checkpoint.name,
            revision=checkpoint.revision,
            n_layers=checkpoint.n_layers,
        )
        if self.segmenter == "sam":
            spec = replace(
                spec, sam_model=SAM_MODEL, sam_revision=find_checkpoint(SAM_MODEL).revision
            )
        return spec

    def layer(self, spec: FeatureSpec) -> int:
        return focus_layer(self.focus, spec.n_layers) if spec.n_layers else 0

    def rng(self, *stream: int) -> np.random.Generator:
        """Each use has its own stream, so that no stage's draws disturb another's."""
        return np.random.default_rng([self.random_state, *stream])

    def _unresolved_features(self) -> FeatureSpec:
        return FeatureSpec(
            features=self.features,
            precision=self.precision,
            image_size=IMAGE_SIZE if self.image_size is None else self.image_size,
            segmenter=self.segmenter,
            n_segments=self.n_segments,
            crop_mode=self.crop_mode,
        )
