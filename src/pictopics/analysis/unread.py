"""What an audit could not look for, because it lacked the images."""

from pictopics.core.state import ModelState


def not_looked_for(state: ModelState) -> str:
    """A note for the user, or "" if every image was inspected."""
    n_unread, n_images = len(state.uninspected), len(state.ids)
    if not n_unread:
        return ""
    which = "the" if n_unread == n_images else f"{n_unread:,} of the {n_images:,}"
    return (
        f"The pixels of {which} images have not been read, so marks and cropped or mirrored copies "
        "were not looked for in them, and their near-duplicates rest on the encoder alone. Set "
        "`images` to the folder or archive that was fitted."
    )
