"""Sentences in a made-up language."""

import functools
import itertools
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

import sims
from active.sequences.pools import Corpus, SentencePool

_SYLLABLES = ["".join(pair) for pair in itertools.product("bdgklmnprstv", "aeiou")]
_SMALLEST_VOCABULARY, _LARGEST_VOCABULARY = 4, 400


@dataclass(frozen=True)
class GeneratedSentences(SentencePool):
    """``count`` sentences of 3 to 25 words from a hidden Markov chain over ``tags`` tags.

    As in a real language, some tags have a few words and some have hundreds, a word's frequency
    follows Zipf's law, and most words end in one of their tag's suffixes. The ``seed`` fixes the
    sentences; each run splits them anew.

    >>> len(GeneratedSentences(count=50).load())
    50
    """

    count: Annotated[int, Field(ge=10, le=100_000)] = 500
    tags: Annotated[int, Field(ge=2, le=50)] = 8
    seed: sims.Whole = 0

    def load(self) -> Corpus:
        return _sentences(self.count, self.tags, self.seed)


@functools.lru_cache(maxsize=1)  # every strategy of a study loads them
def _sentences(count: int, kinds: int, seed: int) -> Corpus:
    rng = np.random.default_rng(seed)
    follows = rng.dirichlet(np.full(kinds, 0.5), kinds).cumsum(axis=1)[:, :-1]
    sizes = np.geomspace(_SMALLEST_VOCABULARY, _LARGEST_VOCABULARY, kinds).astype(int)
    vocabularies = [_vocabulary(size, rng) for size in sizes]
    sentences = []
    for length in rng.integers(3, 26, count):
        tags = [int(rng.integers(kinds))]
        for drawn in rng.random(length - 1):
            tags.append(int(follows[tags[-1]].searchsorted(drawn)))
        ranks = ((sizes[tags] + 1) ** rng.random(length)).astype(int) - 1
        words = (vocabularies[tag][rank] for tag, rank in zip(tags, ranks, strict=True))
        sentences.append((tuple(words), tuple(f"T{tag}" for tag in tags)))
    return tuple(sentences)


def _vocabulary(size: int, rng: np.random.Generator) -> list[str]:
    syllables = rng.choice(_SYLLABLES, (size, 3))
    is_regular = rng.random(size) < 0.6
    syllables[is_regular, -1] = rng.choice(rng.choice(_SYLLABLES, 3), is_regular.sum())
    return ["".join(word) for word in syllables]
