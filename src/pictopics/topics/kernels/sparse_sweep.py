"""The exact sparse collapsed Gibbs sweep, for words and for tags.

Every model's conditional for a token of word v has the form

    p(k) is proportional to (alpha_k + excess_k) * phi_k(v),

where the excess is zero outside the few topics that the document holds. Only those are summed.
The rest, the sum of alpha_k * phi_k(v), is replaced by an upper bound. A draw that lands under
the bound pays for the full sum, and is drawn again if it lies past the true mass.
"""

import numpy as np

from pictopics.arrays import Array
from pictopics.jit import kernel, vector_kernel
from pictopics.topics.kernels.draws import uniform

# How the tokens being redrawn are tied to the document's other kind of token.
SHARED = 0  # Both draw on the document's topics: LDA, which has no other kind, and GM-LDA.
COPIED = 1  # The others copy these tokens' topics: Corr-LDA's regions.
COPYING = 2  # These tokens copy the others' topics: Corr-LDA's tags.

# An excess this large stands for infinity: the token must keep its topic.
MUST_STAY = 1e200


@kernel
def excess(link: int, own: int, other: int, alpha: float, bonus: float, smoothing: float) -> float:
    """A topic's document factor less its prior `alpha`, given the document's counts in it."""
    if link == COPYING:
        return float(other)
    if link == SHARED or other == 0:
        return own + other + bonus
    if own + smoothing == 0:
        return MUST_STAY
    coupling = (1.0 + 1.0 / (own + smoothing)) ** other
    return min((own + alpha + bonus) * coupling - alpha, MUST_STAY)


@vector_kernel
def _prior_mass(counts: Array, word: int, beta: float, alpha: Array, inverse: Array) -> float:
    mass = 0.0
    for k in range(len(alpha)):
        mass += alpha[k] * (counts[word, k] + beta) * inverse[k]
    return mass


@kernel
def sweep(
    words: Array,
    offsets: Array,
    topics: Array,
    counts: Array,
    topic_totals: Array,
    word_totals: Array,
    beta: float,
    alpha: Array,
    link: int,
    other_offsets: Array,
    other_topics: Array,
    smoothing: float,
    favoured: Array,
    bonus: float,
    state: Array,
) -> None:
    """Redraw the topic of every token, updating `topics`, `counts` and `topic_totals`.

    `counts` is (V, T). Document d adds `bonus` to the prior of topic `favoured[d]`, unless that
    is -1.
    """
    n_words, n_topics = counts.shape
    inverse = 1.0 / (topic_totals + n_words * beta)
    largest_inverse, largest_alpha = inverse.max(), alpha.max()
    # The document's topics, in slots. A topic keeps its slot until the document ends.
    slot_of = np.full(n_topics, -1, np.int64)
    held = np.empty(n_topics, np.uint32)
    own = np.zeros(n_topics, np.int64)
    other = np.zeros(n_topics, np.int64)
    extra = np.zeros(n_topics)
    weight = np.empty(n_topics)
    running = np.empty(n_topics)

    for d in range(len(offsets) - 1):
        n_held = 0
        if favoured[d] >= 0:
            held[0], slot_of[favoured[d]], extra[0], n_held = favoured[d], 0, bonus, 1
        for i in range(offsets[d], offsets[d + 1]):
            k = topics[i]
            if slot_of[k] < 0:
                held[n_held], slot_of[k] = k, n_held
                n_held += 1
            own[slot_of[k]] += 1
        for i in range(other_offsets[d], other_offsets[d + 1]):
            k = other_topics[i]
            if slot_of[k] < 0:
                held[n_held], slot_of[k] = k, n_held
                n_held += 1
            other[slot_of[k]] += 1
        for j in range(n_held):
            weight[j] = excess(link, own[j], other[j], alpha[held[j]], extra[j], smoothing)

        for i in range(offsets[d], offsets[d + 1]):
            v, k = words[i], topics[i]
            j = slot_of[k]
            without = excess(link, own[j] - 1, other[j], alpha[k], extra[j], smoothing)
            if without >= MUST_STAY:
                continue
            own[j] -= 1
            weight[j] = without
            counts[v, k] -= 1
            topic_totals[k] -= 1
            inverse[k] = 1.0 / (topic_totals[k] + n_words * beta)
            largest_inverse = max(largest_inverse, inverse[k])

            mass = 0.0
            for j in range(n_held):
                mass += weight[j] * (counts[v, held[j]] + beta) * inverse[held[j]]
                running[j] = mass
            bound = largest_alpha * (word_totals[v] + n_topics * beta) * largest_inverse
            draw = uniform(state) * (mass + bound)
            if draw >= mass:
                total = mass + _prior_mass(counts, v, beta, alpha, inverse)
                if draw >= total:
                    draw = uniform(state) * total

            if draw < mass:
                j = 0
                while running[j] <= draw:
                    j += 1
                k = np.int32(held[j])
            else:
                for k in range(n_topics):
                    mass += alpha[k] * (counts[v, k] + beta) * inverse[k]
                    if draw < mass:
                        break
                if slot_of[k] < 0:
                    held[n_held], slot_of[k] = k, n_held
                    n_held += 1
                j = slot_of[k]

            topics[i] = k
            own[j] += 1
            weight[j] = excess(link, own[j], other[j], alpha[k], extra[j], smoothing)
            counts[v, k] += 1
            topic_totals[k] += 1
            inverse[k] = 1.0 / (topic_totals[k] + n_words * beta)

        for j in range(n_held):
            slot_of[held[j]], own[j], other[j], extra[j] = -1, 0, 0, 0.0
