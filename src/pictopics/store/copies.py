"""Packing and unpacking the copies that were found among a model's images."""

import numpy as np

from pictopics.core.copies import Copies
from pictopics.store.packing import Packer, Unpacker


def pack_copies(out: Packer, copies: Copies) -> None:
    for name, array in vars(copies).items():
        out.array(name, array)


def unpack_copies(source: Unpacker, n_images: int) -> Copies:
    pairs = source.array("pairs", np.int64, None, 2)
    source.require("pairs", ((pairs >= 0) & (pairs < n_images)).all(), "is out of range")
    return Copies(
        pairs,
        source.array("agreement", np.float64, len(pairs)),
        source.array("overlap", np.float64, len(pairs)),
        source.array("mirrored", np.bool_, len(pairs)),
    )
