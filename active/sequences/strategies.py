"""Which sentence to have tagged next.

Settles and Craven (2008), An analysis of active learning strategies for sequence labeling tasks,
EMNLP. Summed scores favour long sentences, which also cost more; normalised ones are per word.
"""

from dataclasses import dataclass

import numpy as np

import sims
from active.sequences.tagger import Reading, Sentences, Tagger
from active.strategies.entropy import Entropy
from active.strategies.margin import Margin
from active.strategies.random import Random
from sims import Floats, Ints
from sims.numerics.selection import highest

_ENTROPY, _MARGIN = Entropy().uncertainties, Margin().uncertainties


@dataclass(frozen=True)
class SentenceStrategy(sims.Policy):
    """Base of the strategies for sentences: write ``doubt``. It runs as plain Python.

    With ``normalise``, a sentence's score is its doubt over its length.
    """

    normalise: bool = True

    def doubt(self, reading: Reading) -> float:
        """The higher, the more the whole sentence is worth asking about."""
        raise NotImplementedError


@dataclass(frozen=True)
class LeastConfidentSequence(SentenceStrategy):
    """Asks about the sentence whose likeliest tagging is least likely: ``−log P(tags | words)``."""

    def doubt(self, reading: Reading) -> float:
        return -reading.log_confidence()


@dataclass(frozen=True)
class TokenEntropy(SentenceStrategy):
    """Sums ``active.Entropy`` over the words' marginal distributions."""

    def doubt(self, reading: Reading) -> float:
        return reading.summed(_ENTROPY)


@dataclass(frozen=True)
class TokenMargin(SentenceStrategy):
    """Sums ``active.Margin``, which is ``1 − (p₁ − p₂)``, over the words' marginals."""

    def doubt(self, reading: Reading) -> float:
        return reading.summed(_MARGIN)


def prioritise(
    strategy: SentenceStrategy | Random,
    tagger: Tagger | None,
    sentences: Sentences,
    rng: np.random.Generator,
) -> tuple[Ints, Floats]:
    """The sentences' places, best first, and their scores. With no tagger they are random."""
    if tagger is None or isinstance(strategy, Random):
        scores = rng.random(len(sentences))
    else:
        scores = np.array([*map(strategy.doubt, tagger.read_all(sentences))], float)
        if strategy.normalise:
            scores /= sentences.lengths
    places = highest(scores, len(scores), rng)
    return places, scores[places]
