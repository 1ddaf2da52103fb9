"""Writing the data set's folder: its JSON, its masks, and the images that have no usable file."""

import json
import shlex
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from pictopics.analysis.audit import Audit
from pictopics.base.execution.runtime import Runtime
from pictopics.base.files.guard import check_result_file, write_text, writing
from pictopics.base.files.ownership import check_output_folder, claim_folder, path_below
from pictopics.base.plurals import count_of
from pictopics.base.version import __version__
from pictopics.core.level import Level
from pictopics.core.reviews import Reviews
from pictopics.core.view import TopicView
from pictopics.exports.fiftyone import documents
from pictopics.exports.fiftyone.documents import Field
from pictopics.exports.fiftyone.fields import metadata_fields, topic_fields
from pictopics.exports.fiftyone.findings import (
    finding_fields,
    finding_tables,
    finding_views,
    records,
)
from pictopics.features.feature_set import FeatureSet
from pictopics.inference.originals import find_originals
from pictopics.inference.regions import Labeller, label_images
from pictopics.sources.collect import ImageSource
from pictopics.sources.decode import decoding
from pictopics.sources.items import FileItem

DATASET, SAMPLES = "metadata.json", "samples.json"
# FiftyOne shows images in a browser.
SHOWN = (".jpg", ".jpeg", ".png", ".webp", ".gif", ".bmp")
COPY_SIDE = 2048
# With every label switched on, they would hide the pictures.
SHOWN_AT_FIRST = ("main_topic", "topic_masks", "marks")


def write_dataset(
    view: TopicView,
    reviews: Reviews,
    audit: Callable[[], Audit],
    source: ImageSource | None,
    folder: Path,
    runtime: Runtime,
) -> None:
    """`audit` is called once it is clear that the folder can be written."""
    state = view.state
    check_output_folder(folder)
    for name in (DATASET, SAMPLES) if folder.exists() else ():
        check_result_file(folder / name)
    images, rows = find_originals(state, source, range(len(state.ids)), runtime)
    findings = audit()
    claim_folder(folder)
    fields = {
        "filepath": Field("String", "", dict(zip(rows, _files(images, folder), strict=True))),
        "metadata": Field("ImageMetadata", "", {}),
        "image_id": Field("String", "Its id in the model.", dict(enumerate(state.ids))),
    }
    targets = {}
    for level in filter(None, [view, view.motifs]):
        name = f"{level.noun}_masks"
        masks = dict(zip(rows, _masks(level, images, folder, f"fields/{name}"), strict=True))
        fields[name] = Field("Segmentation", f"Where each {level.noun} lies.", masks)
        targets[name] = {str(n + 1): level.title(k) for k, n in enumerate(level.numbers)}
    fields |= finding_fields(state, findings) | topic_fields(view, reviews)
    fields |= metadata_fields(state.metadata, fields)

    info = {"written_by": f"pictopics {__version__}", "topics": records(view.topic_table())}
    dataset = documents.dataset(
        fields,
        info=info | finding_tables(findings),
        mask_targets=targets,
        app_config={"active_fields": {"exclude": False, "paths": list(SHOWN_AT_FIRST)}},
        saved_views=finding_views(findings, fields["tags"]),
    )
    with writing(folder / SAMPLES) as temporary, temporary.open("w", encoding="ascii") as file:
        file.write('{"samples": [')
        for number, sample in enumerate(documents.samples(fields, sorted(rows), state.fingerprint)):
            file.write(",\n" * bool(number) + json.dumps(sample, allow_nan=False))
        file.write("]}\n")
    write_text(folder / DATASET, json.dumps(dataset, indent=1, allow_nan=False))
    runtime.progress.notice(
        f"To open the {count_of(len(rows), 'image')}: fiftyone app view --type "
        f"fiftyone.types.FiftyOneDataset --dataset-dir {shlex.quote(str(folder))}"
    )


def _files(images: FeatureSet, folder: Path) -> list[str]:
    """Each image's own file, or a copy if it has none that a browser can show."""
    runtime = images.runtime

    def file_of(index: int) -> str:
        item = images.records[index].item
        if isinstance(item, FileItem) and item.path.suffix.lower() in SHOWN:
            return str(item.path.absolute())
        name = f"data/{item.id}.copy.jpg"
        with writing(path_below(folder, name), durable=False) as temporary:
            images.require_picture(index, COPY_SIDE).save(temporary, "JPEG", quality=92)
        return name

    with decoding(runtime.max_pixels):
        files = runtime.executor.map(file_of, range(len(images)))
        return list(runtime.progress.track("Finding files", files, len(images)))


def _masks(level: Level, images: FeatureSet, folder: Path, below: str) -> list[documents.Document]:
    """FiftyOne leaves the value 0 blank, so a pixel holds its label's number plus one."""
    depth, masks = np.uint8 if max(level.numbers) < 255 else np.uint16, []
    for image in label_images(Labeller.of_level(level), images):
        name = f"{below}/{image.id}.labels.png"
        with writing(path_below(folder, name), durable=False) as temporary:
            Image.fromarray((image.labels + 1).astype(depth)).save(temporary, "PNG")
        masks.append(documents.segmentation(name))
    return masks
