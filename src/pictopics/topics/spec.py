"""Which topic model to fit, and with what priors."""

from dataclasses import dataclass

from pictopics.base.checks import check_choice, check_positive, check_whole
from pictopics.base.errors import PictopicsError
from pictopics.base.limits import MAX_TOPICS

KINDS = ("lda", "corr-lda", "gaussian-corr-lda", "gm-lda", "gm-mixture")
SAMPLERS = ("blocks", "exact")


@dataclass(frozen=True, kw_only=True)
class TopicSpec:
    """`alpha`, `beta` and `eta` are the priors on a document's topics, a topic's words and a
    topic's tags. `smoothing` is GC-LDA's s, which lets a tag take a topic that no region has.
    Given a start, a topic's prior on a word rises by `tie` times the word's starting count in it.
    The `sampler` "blocks" is near-exact, and can use threads.
    """

    kind: str = "lda"
    n_topics: int
    alpha: float = 0.05
    beta: float = 0.005
    eta: float = 0.01
    smoothing: float = 0.0
    tie: float = 0.0
    n_sweeps: int = 300
    learn_priors: bool = False
    sampler: str = "exact"

    def __post_init__(self) -> None:
        check_choice("model", self.kind, KINDS)
        check_choice("sampler", self.sampler, SAMPLERS)
        check_whole("n_topics", self.n_topics, 1, MAX_TOPICS)
        check_whole("n_sweeps", self.n_sweeps, 1)
        for name in ("alpha", "beta", "eta"):
            check_positive(name, getattr(self, name))
        check_positive("smoothing", self.smoothing, or_zero=True)
        check_positive("tie", self.tie, or_zero=True)
        if self.tie > 100:
            raise PictopicsError(f"tie must be at most 100, not {self.tie}.")
