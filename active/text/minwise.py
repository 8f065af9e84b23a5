"""b-bit minwise hashing."""

import itertools
import math
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

import sims
from active.text.tokens import Tokeniser, Words
from sims import Ints
from sims.compiling.accelerated import accelerated
from sims.numerics.draws import GOLDEN, mixed

_MOST_HASHES, _MOST_BITS = 2**14, 16


class MinwiseHasher(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns each document's set of shingles into ``hashes × bits`` bits, fit for a linear model.

    For each of ``hashes`` random orders of all shingles, it keeps ``bits`` bits of the document's
    first shingle, and ``transform`` expands those to one of ``2**bits`` indicators. Two documents
    of resemblance R agree on a hash with chance ``2**-bits + (1 - 2**-bits) R``. Rows have unit
    length, so the product of two is their rate of agreement. An empty document gives zeros.

    A document is a string, a list of tokens, or a matrix row, which stands for its non-zero
    columns. A string's shingles are runs of ``ngram_range`` words or, with
    ``analyzer="char"``, characters; tokens are taken as they are. Nothing is learnt: the output
    depends on ``seed`` alone, in any process.

    >>> rows = MinwiseHasher().transform(["the cat sat", "Sat the cat!", "dogs bark"])
    >>> (rows @ rows[0].T).toarray().ravel().round(1).tolist()
    [1.0, 1.0, 0.0]

    Li, Shrivastava, Moore and König (2011), Hashing algorithms for large-scale learning, NIPS.
    """

    def __init__(
        self,
        hashes: int = 128,
        bits: int = 8,
        *,
        analyzer: str = "word",
        ngram_range: tuple[int, int] = (1, 1),
        lowercase: bool = True,
        seed: int = 0,
    ) -> None:
        self.hashes, self.bits, self.seed = hashes, bits, seed
        self.analyzer, self.ngram_range, self.lowercase = analyzer, ngram_range, lowercase

    def fit(self, X: Any = None, y: Any = None) -> Self:
        self._check()
        return self

    def transform(self, X: Any) -> sparse.csr_matrix:
        """Documents by ``hashes × 2**bits`` indicators."""
        codes, is_filled = self._hash(X)
        firsts = np.arange(self.hashes, dtype=np.int32) << self.bits
        columns = ((codes if is_filled.all() else codes[is_filled]) + firsts).ravel()
        starts = np.concatenate([[0], np.cumsum(is_filled) * self.hashes])
        values = np.full(len(columns), 1 / math.sqrt(self.hashes))
        return sparse.csr_matrix((values, columns, starts), (len(codes), self.hashes << self.bits))

    def signatures(self, X: Any) -> NDArray[Any]:
        """Documents by hashes, each below ``2**bits``: the compact form, for storage."""
        return self._hash(X)[0]

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        pairs = itertools.product(range(self.hashes), range(2**self.bits))
        return np.array([f"hash{number}={code}" for number, code in pairs], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def _check(self) -> None:
        sizes = self.ngram_range
        if not isinstance(sizes, tuple | list) or len(sizes) != 2:
            raise sims.InputError(f"ngram_range should be a pair such as (1, 2), not {sizes!r}")
        for name, value, low, high in [
            ("hashes", self.hashes, 1, _MOST_HASHES),
            ("bits", self.bits, 1, _MOST_BITS),
            ("seed", self.seed, 0, 2**64 - 1),
            ("the start of ngram_range", sizes[0], 1, 100),
            ("the end of ngram_range", sizes[1], sizes[0], 100),
        ]:
            if not (isinstance(value, Integral) and low <= value <= high):
                raise sims.InputError(
                    f"{name} should be a whole number from {low} to {high:,}, not {value!r}"
                )
        if self.analyzer not in ("word", "char"):
            raise sims.InputError(f"analyzer should be 'word' or 'char', not {self.analyzer!r}")

    def _hash(self, X: Any) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        self._check()
        # SeedSequence, unlike a Generator's methods, is promised to be the same in every release.
        keys = np.random.SeedSequence(self.seed).generate_state(2 * self.hashes).reshape(-1, 2)
        scales, shifts = (keys[:, 0] | 1).astype(np.uint32), keys[:, 1].astype(np.uint32)
        kind = np.uint8 if self.bits <= 8 else np.uint16
        codes, filled = [np.zeros((0, self.hashes), kind)], [np.zeros(0, bool)]
        tokeniser = Tokeniser(self.analyzer, self.ngram_range, self.lowercase)
        for tokens, starts, (shortest, longest) in tokeniser.chunks(X):
            least = _minima(tokens, starts, int(shortest), int(longest), scales, shifts)
            codes.append((least & np.uint32(2**self.bits - 1)).astype(kind))
            filled.append(np.diff(starts) > 0)
        return np.concatenate(codes), np.concatenate(filled)


@accelerated
def _minima(
    tokens: Ints, starts: Ints, shortest: int, longest: int, scales: Words, shifts: Words
) -> Words:
    """Shingles are first mixed well, so an odd multiple and a shift is order enough."""
    scales, shifts = sims.borrowed(scales), sims.borrowed(shifts)
    minima = np.empty((len(starts) - 1, len(scales)), np.uint32)
    least = np.empty(len(scales), np.uint32)
    for document in range(len(minima)):
        start, end = starts[document], starts[document + 1]
        for k in range(len(least)):
            least[k] = 0xFFFFFFFF
        for first in range(start, end):
            word = np.uint64(0)
            for last in range(first, min(first + longest, end)):
                word = mixed(word + np.uint64(tokens[last]) + GOLDEN)
                # A document too short for any shingle is its own.
                if last - first + 1 >= min(shortest, end - start):
                    shingle = np.uint32(word >> np.uint64(32))
                    for k in range(len(least)):
                        value = np.uint32(scales[k] * shingle + shifts[k])
                        least[k] = value if value < least[k] else least[k]
        # A product's low bits depend on few of the shingle's, so all hashes would agree at once.
        for k in range(len(least)):
            minima[document, k] = np.uint32(mixed(np.uint64(least[k])) >> np.uint64(32))
    return minima
