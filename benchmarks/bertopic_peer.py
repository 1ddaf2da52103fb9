"""BERTopic from files to topics, on whole-image embeddings from stock DINOv2-small.

python benchmarks/bertopic_peer.py FOLDER BATCH_SIZE
"""

import sys
from pathlib import Path

import numpy as np
import torch
from bertopic import BERTopic
from bertopic.backend import BaseEmbedder
from measuring import ENCODER
from PIL import Image, ImageOps
from transformers import AutoModel

MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def pixels_of(path: Path) -> np.ndarray:
    with Image.open(path) as image:
        square = ImageOps.fit(image.convert("RGB"), (224, 224), Image.Resampling.BICUBIC)
    return ((np.asarray(square, np.float32) / 255 - MEAN) / DEVIATION).transpose(2, 0, 1)


def main() -> None:
    paths, size = sorted(Path(sys.argv[1]).rglob("*.jpg")), int(sys.argv[2])
    model, embeddings = AutoModel.from_pretrained(ENCODER, dtype=torch.float32).eval(), []
    with torch.inference_mode():
        for first in range(0, len(paths), size):
            batch = np.stack([pixels_of(path) for path in paths[first : first + size]])
            embeddings.append(model(torch.from_numpy(batch)).pooler_output.numpy().copy())
    # It needs some text for each image. File names spare it the captioning that it would do.
    topics = BERTopic(embedding_model=BaseEmbedder())
    topics.fit([path.stem for path in paths], np.concatenate(embeddings))
    print(f"BERTopic found {len(topics.get_topic_info())} topics.")


if __name__ == "__main__":
    main()
