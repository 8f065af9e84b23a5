"""Tag many sentences at once with a CRF that CRFsuite has trained.

CRFsuite's own tagger looks up each feature's name anew for every model, and gives one marginal a
call. Here Viterbi's algorithm and forward-backward take the t-th word of all sentences in one step.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from active.sequences.model_file import weights_in
from sims import Floats, Ints

_MOST_SCORES = 2**19  # words times tags, worked out at a time
_LEAST_LOG = math.log(1e-300)


@dataclass(frozen=True)
class Encoded:
    """A sentence's features: as CRFsuite trains on them, and as numbers."""

    items: Any
    keys: Ints  # of the features' names, word after word
    values: Floats
    counts: Ints  # of each word's features

    def __len__(self) -> int:
        return len(self.counts)


def keys_of(names: Iterable[str]) -> Ints:
    """A 64-bit hash of each name, which holds within one process."""
    return np.fromiter(map(hash, names), np.int64)


@dataclass(frozen=True)
class Sentences:
    """Encoded sentences as one table, so that a tagger looks up each feature's name only once."""

    features: Any  # a sparse matrix of words by features
    keys: Ints  # of its columns
    starts: Ints  # each sentence's first word
    lengths: Ints

    def __len__(self) -> int:
        return len(self.lengths)

    def take(self, which: Ints | slice) -> "Sentences":
        return Sentences(self.features, self.keys, self.starts[which], self.lengths[which])

    def words(self) -> Ints:
        """The rows of these sentences' words, one sentence after another."""
        shifts = self.starts - (self.lengths.cumsum() - self.lengths)
        words: Ints = np.arange(self.lengths.sum()) + np.repeat(shifts, self.lengths)
        return words


def stacked(encoded: Sequence[Encoded]) -> Sentences:
    keys, values, counts = (
        np.concatenate([np.zeros(0, np.int64), *(getattr(each, name) for each in encoded)])
        for name in ("keys", "values", "counts")
    )
    columns, keys = pd.factorize(keys)
    parts, shape = (values, columns, np.append(0, counts.cumsum())), (len(counts), len(keys))
    lengths = np.array([*map(len, encoded)], np.int64)
    return Sentences(sparse.csr_array(parts, shape), keys, lengths.cumsum() - lengths, lengths)


class Tagger:
    """A trained CRF."""

    def __init__(self, model: bytes) -> None:
        self.labels, names, features, self._transitions = weights_in(model)
        self._keys = pd.Index(keys_of(names))
        self._features = np.vstack([features, np.zeros(len(self.labels))])  # the last: unknown

    def read(self, encoded: Encoded) -> "Reading":
        return next(self.read_all(stacked([encoded])))

    def read_all(self, sentences: Sentences) -> Iterator["Reading"]:
        for lattice in self._lattices(sentences):
            for number, length in enumerate(lattice.lengths):
                yield Reading(self.labels, length, lattice, number)

    def tag_numbers(self, sentences: Sentences) -> Ints:
        """Each word's tag in its sentence's likeliest sequence, as a place in ``labels``."""
        return np.concatenate([lattice.tags for lattice in self._lattices(sentences)])

    def _lattices(self, sentences: Sentences) -> Iterator["_Lattice"]:
        lengths = sentences.lengths
        weights = self._features[self._keys.get_indexer(sentences.keys)]
        parts = (lengths.cumsum() - lengths) * len(self.labels) // _MOST_SCORES
        edges = np.flatnonzero(np.diff(parts, prepend=-1, append=-1)).tolist()
        for first, last in itertools.pairwise(edges):
            part = sentences.take(slice(first, last))
            yield _Lattice(part.features[part.words()] @ weights, self._transitions, part.lengths)


class _Lattice:
    """Some sentences' words, one after another, and the score of each tag at each."""

    def __init__(self, scores: Floats, transitions: Floats, lengths: Ints) -> None:
        self.lengths: list[int] = lengths.tolist()
        self.starts: list[int] = (lengths.cumsum() - lengths).tolist()
        self._owners = np.repeat(np.arange(len(lengths)), lengths)
        # Words are held by their place in the sentence, then longest sentence first. So the
        # sentences that go on past a place are the first ones there.
        firsts = np.array(self.starts)[np.argsort(-lengths, kind="stable")]
        counts = len(lengths) - np.bincount(lengths).cumsum()[:-1]  # of sentences at each place
        self._words = np.concatenate([firsts[:count] + k for k, count in enumerate(counts)])
        edges = np.append(0, counts.cumsum()).tolist()
        self._steps = [
            (slice(before, before + end - start), slice(start, end))
            for before, start, end in zip(edges, edges[1:], edges[2:], strict=False)
        ]
        self._scores = np.ascontiguousarray(scores.take(self._words, axis=0).T)  # tags by words
        self._scores -= self._scores.max(axis=0)
        self._transitions = transitions - transitions.max()
        self._sums: dict[Any, list[float]] = {}

    def _in_order(self, held: Any) -> Any:
        ordered = np.empty_like(held, order="C")
        ordered[self._words] = held
        return ordered

    @functools.cached_property
    def _path(self) -> Ints:
        best, transitions = self._scores.copy(), self._transitions
        for before, here in self._steps:
            arrivals = (
                best[tag, before] + transitions[tag, :, None] for tag in range(len(transitions))
            )
            best[:, here] += functools.reduce(np.maximum, arrivals)
        path: Ints = best.argmax(axis=0)
        for before, here in reversed(self._steps):
            path[before] = (best[:, before] + transitions[:, path[here]]).argmax(axis=0)
        return path

    @functools.cached_property
    def _forward(self) -> tuple[Floats, Floats]:
        """Each tag's chance given the words so far, times a factor; and that factor."""
        chances, links = np.exp(self._scores), np.exp(self._transitions).T
        factors = chances.sum(axis=0)
        for before, here in self._steps:
            chances[:, here] *= links @ (chances[:, before] / factors[before])
            factors[here] = chances[:, here].sum(axis=0)
        return chances, factors

    @functools.cached_property
    def tags(self) -> Ints:
        return np.asarray(self._in_order(self._path))

    @functools.cached_property
    def log_confidences(self) -> list[float]:
        path = self._path
        terms = self._scores[path, np.arange(len(path))] - np.log(self._forward[1])
        for before, here in self._steps:
            terms[here] += self._transitions[path[before], path[here]]
        sums = np.bincount(self._owners[self._words], terms, len(self.starts))
        return list(sums.clip(_LEAST_LOG, 0).tolist())

    @functools.cached_property
    def marginals(self) -> Floats:
        (chances, factors), links = self._forward, np.exp(self._transitions)
        backward, fits = np.ones_like(chances), np.exp(self._scores) / factors
        for before, here in reversed(self._steps):
            backward[:, before] = links @ (fits[:, here] * backward[:, here])
        return np.asarray(self._in_order((chances / factors * backward).T))

    def sums(self, measure: Callable[[Floats], Floats]) -> list[float]:
        if measure not in self._sums:
            values = measure(self.marginals)
            self._sums[measure] = np.bincount(self._owners, values, len(self.starts)).tolist()
        return self._sums[measure]


@dataclass(slots=True)
class Reading:
    """A tagger's opinion of one sentence."""

    labels: list[str]
    length: int
    _lattice: _Lattice
    _number: int

    def tags(self) -> list[str]:
        """The likeliest sequence."""
        start = self._lattice.starts[self._number]
        return [self.labels[k] for k in self._lattice.tags[start : start + self.length].tolist()]

    def log_confidence(self) -> float:
        """The log of that sequence's probability, which is taken to be at least 1e-300."""
        return self._lattice.log_confidences[self._number]

    def marginals(self) -> Floats:
        """Words by ``labels``: the chance of each tag at each place."""
        start = self._lattice.starts[self._number]
        return self._lattice.marginals[start : start + self.length].copy()

    def summed(self, measure: Callable[[Floats], Floats]) -> float:
        """``measure(marginals()).sum()``, for a measure that takes each word by itself."""
        return self._lattice.sums(measure)[self._number]
