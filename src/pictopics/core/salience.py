"""How much each segment counts in the vocabulary, the topics and the motifs.

Backgrounds have most of a collection's area, so by area they would take most of its topics.
"""

import numpy as np

from pictopics.base.arrays import Array, unit_rows

# At this rate, a segment with a cosine of 0.86 to another counts as half a repeat of it.
LIKENESS_DECAY = 5.0
# Any lower, and blank paper takes several topics; any higher, and topics recur less often.
REPEATS_POWER = 2.5
# Earlier layers already give a subject many different parts, which would crowd out its settings.
REPEATS_POWER_FOR_PARTS = 1.0
# Segments at the very edge, such as frames and fill, must keep some weight for the audit.
EDGE_FLOOR = 0.03


def segment_salience(vectors: Array, places: Array, power: float = REPEATS_POWER) -> Array:
    """Weights for one image's segments that sum to 1.

    A segment weighs more the further it is from the edge, and the fewer segments look like it.
    """
    directions = unit_rows(vectors.astype(np.float32))
    repeats = np.exp(LIKENESS_DECAY * (directions @ directions.T - 1)).sum(axis=1)
    from_edge = np.minimum(places, 1 - places).min(axis=1)
    weights = (from_edge + EDGE_FLOOR) / repeats**power
    return weights / weights.sum()
