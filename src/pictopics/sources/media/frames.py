"""A video's frame at any time, from decoders that are kept where they stopped.

Frames are asked for nearly in order, so a decoder seldom has far to go.
"""

from threading import Lock

from pictopics.sources.decode import Picture, after_decoding
from pictopics.sources.media.files import Version
from pictopics.sources.media.video import Video

# Threads overtake each other, so some decoders are kept behind. The oldest is closed first.
MOST_IDLE = 16
# Going back is cheap if keyframes are no further apart than this, in milliseconds.
CHEAP_GAP = 30_000

_idle: list[Video] = []
_lock = Lock()


def frame_of(version: Version, time: int, longest_side: int, max_pixels: int) -> Picture:
    video = _take(version, time, max_pixels) or Video(version, max_pixels)
    try:
        picture = video.picture(time, longest_side)
    except BaseException:
        video.close()
        raise
    with _lock:
        _idle.append(video)
        if len(_idle) > MOST_IDLE:
            _idle.pop(0).close()
    return picture


def _take(version: Version, time: int, max_pixels: int) -> Video | None:
    """The idle decoder that is nearest before `time`, or else one for which going back is cheap."""
    with _lock:
        own = [each for each in _idle if (each.version, each.max_pixels) == (version, max_pixels)]
        own.sort(key=lambda each: each.position, reverse=True)
        suitable = [each for each in own if each.position <= time]
        suitable += [each for each in own[1:] if each.longest_gap <= CHEAP_GAP]
        if suitable:
            _idle.remove(suitable[0])
            return suitable[0]
        if other := next((each for each in _idle if each not in own), None):
            _idle.remove(other)  # A new decoder takes its place.
            other.close()
    return None


def _close_all() -> None:
    with _lock:
        while _idle:
            _idle.pop().close()


after_decoding(_close_all)
