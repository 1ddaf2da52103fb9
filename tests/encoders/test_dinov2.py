import numpy as np
import pytest
import torch
from PIL import Image
from skimage import data

from pictopics.base.settings import Settings
from pictopics.core.recipe import Recipe
from pictopics.encoders.assembly import open_encoder
from pictopics.encoders.dinov2 import Dinov2
from pictopics.encoders.hub import find_checkpoint
from pictopics.encoders.segment_encoders import PooledEncoder
from pictopics.encoders.segmenters import ace_segments
from pictopics.encoders.vit import VisionTransformer

LAYERS = {3, 12}
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.fixture(scope="module")
def pictures():
    cat, coffee = Image.fromarray(data.chelsea()), Image.fromarray(data.coffee())
    return [cat, coffee.resize((150, 400)), cat.resize((200, 200)), Image.new("RGB", (1, 1))]


def encode(pictures, device="cpu", **settings):
    with open_encoder(Recipe.of(Settings(**settings)).feature_spec(), LAYERS, device) as encoder:
        return [stack_of(each) for each in encoder(pictures)]


def stack_of(features):
    return np.vstack([part[n] for n in LAYERS for part in (features.whole, features.vectors)])


def cosines(first, second):
    return torch.cosine_similarity(*(torch.tensor(np.vstack(each)) for each in (first, second)))


@pytest.mark.parametrize("batch_size", [None, 5], ids=["alone", "padded as on CUDA"])
def test_our_pass_equals_that_of_transformers(pictures, batch_size):
    checkpoint = find_checkpoint("facebook/dinov2-small")
    assert Dinov2.can_read(checkpoint)
    ours = Dinov2(checkpoint, LAYERS, "cpu", "float32", 112, batch_size)
    stock = VisionTransformer(checkpoint, LAYERS, "cpu")
    found, expected = (PooledEncoder(ace_segments, each, 112)(pictures) for each in (ours, stock))
    for first, second in zip(found, expected, strict=True):
        assert np.abs(stack_of(first) - stack_of(second)).max() < 2e-3


@pytest.mark.parametrize("encoder", ["facebook/dinov2-small", "google/vit-base-patch16-224"])
def test_int8_is_close_and_owes_nothing_to_the_batch(pictures, encoder):
    settings = {"encoder": encoder, "image_size": 112}
    rough = encode(pictures[:2], precision="int8", **settings)
    assert 0.9 < cosines(rough, encode(pictures[:2], **settings)).mean() < 0.9999
    assert np.array_equal(rough[1], encode(pictures[1:2], precision="int8", **settings)[0])


@needs_cuda
def test_cuda_is_close_to_the_cpu(pictures):
    assert cosines(encode(pictures, "cuda"), encode(pictures)).min() > 0.999


@needs_cuda
def test_cuda_owes_nothing_to_the_batch(pictures):
    together = encode(pictures * 16, "cuda")
    for index, picture in enumerate(pictures):
        (alone,) = encode([picture], "cuda")
        assert all(np.array_equal(alone, each) for each in together[index :: len(pictures)])
