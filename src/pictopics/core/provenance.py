"""How a fit was made, beyond its settings: what is needed in order to cite it and to repeat it."""

from dataclasses import dataclass, field

# These arguments name files. A model holds a word that stands for each file, and never its path.
PLACEHOLDERS = {
    "source": "IMAGES",
    "metadata": "TABLE",
    "seed_words": "SEEDS",
    "counts": "COUNTS",
    "tag_counts": "TAG_COUNTS",
    "tag_names": "TAG_NAMES",
    "text_model_folder": "TEXT_MODEL",
}


@dataclass(frozen=True)
class Provenance:
    """`versions` are those of pictopics and its libraries at the time of the fit.

    `arguments` has the values that the fit was given, as text, by their Python names. It is None
    for a model saved before these were recorded. `objects` names the arguments that were Python
    objects, which no command can give. `device` is the kind that encoded the images, if known.
    """

    versions: dict[str, str] = field(default_factory=dict)
    arguments: dict[str, list[str]] | None = None
    objects: tuple[str, ...] = ()
    device: str = ""
