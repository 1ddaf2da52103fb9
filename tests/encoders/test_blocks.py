import pytest
import torch

from pictopics.encoders.blocks import Block, SharedProducts

WIDTH = 16


def block_with(narrow):
    """Its layers work on each number alone, so only `narrow` can round by the shape."""

    def tripled(tokens):
        return torch.cat([tokens, tokens * 2, tokens + 1], dim=2)

    return Block(2, torch.neg, tripled, torch.abs, torch.neg, torch.zeros_like, narrow)


@pytest.fixture
def images():
    generator = torch.Generator().manual_seed(1)
    return [torch.randn(1, length, WIDTH, generator=generator) for length in (5, 9, 7)]


def test_each_image_attends_only_to_itself_and_under_its_own_mask(images):
    block = block_with(torch.neg)
    shared, masks = SharedProducts(block, WIDTH), [None, torch.arange(9.0)[None], None]
    assert shared.are_exact(images)
    for found, *alone in zip(shared.run(block, images, masks), images, masks, strict=True):
        assert torch.equal(found, block(*alone))


@pytest.mark.parametrize(
    "narrow",
    [
        lambda rows: rows + 1e-6 * (rows.shape[1] > 20),
        lambda rows: rows + 1e-6 * (rows.shape[1] == 9),
        lambda rows: rows + 1e-6 * (torch.arange(rows.shape[1]) == 4)[:, None],
    ],
    ids=["many rows", "one image's number of rows", "a row's place"],
)
def test_products_are_not_shared_if_the_rounding_would_change(images, narrow):
    assert not SharedProducts(block_with(narrow), WIDTH).are_exact(images)
