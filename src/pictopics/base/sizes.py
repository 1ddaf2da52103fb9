"""Picture sizes that keep their proportions."""


def shrunk(size: tuple[int, int], longest_side: int) -> tuple[int, int]:
    """Like `scaled`, but never larger than `size`."""
    return scaled(size, min(longest_side, max(size)))


def scaled(size: tuple[int, int], longest_side: int) -> tuple[int, int]:
    width, height = (max(1, round(side * longest_side / max(size))) for side in size)
    return width, height
