"""Tag many sentences at once with a CRF that CRFsuite has trained.

CRFsuite's own tagger looks up each feature's name anew for every model, and gives one marginal a
call. Here the weights are read from its model file, and Viterbi's algorithm and forward-backward
take the t-th word of every sentence in one step.
"""

import functools
import itertools
import math
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from sims import Floats, Ints

_MOST_SCORES = 2**19  # words times tags, worked out at a time
_LEAST_LOG = math.log(1e-300)
_WEIGHT = np.dtype([("is_transition", "<u4"), ("source", "<u4"), ("tag", "<u4"), ("value", "<f8")])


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


class Tagger:
    """A trained CRF."""

    def __init__(self, model: bytes) -> None:
        weights_at, labels_at, names_at = struct.unpack_from("<3I", model, 28)
        (count,) = struct.unpack_from("<I", model, weights_at + 8)
        weights = np.frombuffer(model, _WEIGHT, count, weights_at + 12)
        self.labels = _strings(model, labels_at)
        self._keys = pd.Index(keys_of(_strings(model, names_at)))
        self._features = np.zeros((len(self._keys) + 1, len(self.labels)))  # the last: unknown
        self._transitions = np.zeros((len(self.labels),) * 2)
        for kind, table in enumerate((self._features, self._transitions)):
            own = weights[weights["is_transition"] == kind]
            table[own["source"], own["tag"]] = own["value"]

    def read(self, encoded: Encoded) -> "Reading":
        return next(self.read_all([encoded]))

    def read_all(self, sentences: Sequence[Encoded]) -> Iterator["Reading"]:
        lengths = np.array([len(each.counts) for each in sentences], np.int64)
        parts = (lengths.cumsum() - lengths) * len(self.labels) // _MOST_SCORES
        edges = np.flatnonzero(np.diff([-1, *parts, -1])).tolist()
        for first, last in itertools.pairwise(edges):
            scores, own = self._scores(sentences[first:last]), lengths[first:last]
            lattice = _Lattice(scores, self._transitions, own)
            for number, length in enumerate(own.tolist()):
                yield Reading(self.labels, length, lattice, number)

    def _scores(self, sentences: Sequence[Encoded]) -> Floats:
        """Words by tags: the summed weights of each word's features."""
        keys, values, counts = (
            np.concatenate([getattr(each, name) for each in sentences])
            for name in ("keys", "values", "counts")
        )
        columns = self._keys.get_indexer(keys)
        columns[columns < 0] = len(self._keys)
        shape = len(counts), len(self._features)
        words = sparse.csr_array((values, columns, np.append(0, counts.cumsum())), shape)
        return np.asarray(words @ self._features)


def _strings(model: bytes, start: int) -> list[str]:
    """The strings of one of CRFsuite's databases, in the order of their numbers."""
    count, index_at = struct.unpack_from("<2I", model, start + 16)
    records = np.frombuffer(model, "<u4", count, start + index_at).tolist()
    firsts = (start + record + 8 for record in records)
    return [model[first : model.index(0, first)].decode() for first in firsts]


class _Lattice:
    """Some sentences' words, one after another, and the score of each tag at each."""

    def __init__(self, scores: Floats, transitions: Floats, lengths: Ints) -> None:
        self.starts: list[int] = (lengths.cumsum() - lengths).tolist()
        self._owners = np.repeat(np.arange(len(lengths)), lengths)
        # Words are held by their place in the sentence, then longest sentence first. So the
        # sentences that go on past a place are the first ones there.
        places = np.arange(len(scores)) - np.repeat(self.starts, lengths)
        self._words = np.lexsort((-lengths[self._owners], places))
        edges = np.append(0, np.bincount(places).cumsum()).tolist()
        self._steps = [
            (slice(before, before + end - start), slice(start, end))
            for before, start, end in zip(edges, edges[1:], edges[2:], strict=False)
        ]
        self._scores = np.ascontiguousarray(scores[self._words].T)  # tags by words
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
    def tags(self) -> list[int]:
        return list(self._in_order(self._path).tolist())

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
        return [self.labels[tag] for tag in self._lattice.tags[start : start + self.length]]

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
