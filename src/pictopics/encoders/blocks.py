"""A transformer's block, and running one for several images at once on a CPU."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import torch
from torch import Tensor
from torch.nn import functional

from pictopics.encoders.devices import laid_out

Layer = Callable[[Tensor], Tensor]

# Each new number of rows costs a trial, and kernels that the library keeps in memory.
ROWS_PADDED_TO = 16


@dataclass(frozen=True)
class Block:
    """Tokens have the shape (images, length, width). Only `attention` mixes different tokens."""

    n_heads: int
    before_attention: Layer
    queries_keys_values: Layer
    after_attention: Layer
    before_mlp: Layer
    widen: Layer
    narrow: Layer

    def __call__(self, tokens: Tensor, mask: Tensor | None) -> Tensor:
        return self.feed_forward(self.attend(tokens, mask))

    def attend(self, tokens: Tensor, mask: Tensor | None) -> Tensor:
        return self.after_attention(self.attention(self.project(tokens), mask)).add_(tokens)

    def project(self, tokens: Tensor) -> Tensor:
        return self.queries_keys_values(self.before_attention(tokens))

    def attention(self, projected: Tensor, mask: Tensor | None) -> Tensor:
        n, length, _ = projected.shape
        by_head = projected.view(n, length, 3, self.n_heads, -1).permute(2, 0, 3, 1, 4)
        queries, keys, values = map(laid_out, by_head)
        attended = functional.scaled_dot_product_attention(queries, keys, values, mask)
        return attended.transpose(1, 2).flatten(2)

    def feed_forward(self, tokens: Tensor) -> Tensor:
        wide = self.widen(self.before_mlp(tokens))
        return self.narrow(torch.ops.aten.gelu_(wide)).add_(tokens)


class SharedProducts:
    """Multiplies the tokens of several images in one product, where that changes no bit.

    For one image, a CPU spends much of a product's time in fetching the weights. But a library may
    round a row's sums differently by the number of rows, or by the row's place among them. That
    depends on the shapes and not on the values, so each number of rows is tried once.
    """

    def __init__(self, block: Block, width: int) -> None:
        """`block` is the one that is tried. Any other must have the same shapes."""
        row = torch.randn(width, generator=torch.Generator().manual_seed(0))
        self._rounding = cache(partial(_rounding, block, row))

    def run(
        self, block: Block, images: Sequence[Tensor], masks: Sequence[Tensor | None]
    ) -> Sequence[Tensor]:
        """`block(tokens, mask)` for each image."""
        lengths = [tokens.shape[1] for tokens in images]

        def apart(joined: Tensor) -> Sequence[Tensor]:
            return torch.split(joined[:, : sum(lengths)], lengths, dim=1)

        tokens = _joined(images)
        attended = _joined(list(map(block.attention, apart(block.project(tokens)), masks)))
        return apart(block.feed_forward(block.after_attention(attended).add_(tokens)))

    def are_exact(self, images: Sequence[Tensor]) -> bool:
        """Whether there are several images, and `run` gives just what each would get alone."""
        lengths = [tokens.shape[1] for tokens in images]
        if len(lengths) < 2:
            return False
        roundings = set(map(self._rounding, [*lengths, _padded(sum(lengths))]))
        return len(roundings) == 1 and None not in roundings


def _padded(n_rows: int) -> int:
    return n_rows + -n_rows % ROWS_PADDED_TO


def _joined(images: Sequence[Tensor]) -> Tensor:
    n_rows = sum(tokens.shape[1] for tokens in images)
    padding = images[0].new_zeros(1, _padded(n_rows) - n_rows, images[0].shape[2])
    return torch.cat([*images, padding], dim=1)


def _rounding(block: Block, row: Tensor, length: int) -> bytes | None:
    """What a block's products give for a repeated `row`, or None if the repeats come out unlike."""
    rows = row.repeat(1, length, 1)
    parts = [block.project(rows), block.after_attention(rows), block.feed_forward(rows)]
    results = torch.cat(parts, dim=2)[0]
    return results[0].numpy().tobytes() if (results == results[0]).all() else None
