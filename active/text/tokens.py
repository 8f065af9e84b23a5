"""From documents to a number for each token, a chunk of documents at a time."""

import itertools
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

import sims
from sims import Ints
from sims.compiling.accelerated import accelerated

Words = NDArray[np.uint32]

# Documents and tokens at a time: the scratch arrays stay in the cache, and Ctrl-C gets in.
_CHUNK, _CHUNK_TOKENS = 2048, 16_384
_PRIME = np.uint64(0x100000001B3)


@dataclass(frozen=True)
class Tokeniser:
    """Its parameters, and what counts as a document, are those of `MinwiseHasher`."""

    analyzer: str
    ngram_range: tuple[int, int]
    lowercase: bool

    def chunks(self, X: Any) -> Iterator[tuple[Ints, Ints, tuple[int, int]]]:
        """A number for each token, where each document's tokens start, and the shingles' sizes."""
        if isinstance(X, str | bytes) or not isinstance(X, Iterable):
            raise sims.InputError("give a list of documents, not a single value")
        if len(getattr(X, "shape", ())) == 2:
            X = X if sparse.issparse(X) else np.asarray(X)
            if X.dtype.kind in "biuf":
                matrix = sparse.csr_matrix(X)
                for first in range(0, matrix.shape[0], _CHUNK):
                    part = matrix[first : first + _CHUNK] != 0
                    yield part.indices.astype(np.int64), part.indptr.astype(np.int64), (1, 1)
                return
            if X.shape[1] != 1:
                raise sims.InputError(f"give one column of text, not {X.shape[1]} columns")
            X = X[:, 0]
        documents, done, size = iter(X), 0, 16
        while chunk := list(itertools.islice(documents, size)):
            tokens, starts = self._tokens(chunk, done)
            yield tokens, starts, self.ngram_range
            done += len(chunk)
            size = min(_CHUNK_TOKENS * len(chunk) // (len(tokens) + 1) + 1, _CHUNK)

    def _tokens(self, documents: list[Any], done: int) -> tuple[Ints, Ints]:
        kind = str if isinstance(documents[0], str) else list | tuple | set | frozenset | np.ndarray
        for place, document in enumerate(documents):
            if not isinstance(document, kind):
                raise sims.InputError(
                    f"document {done + place} is a {type(document).__name__}: give all strings or "
                    "all lists of tokens, with '' or [] for a missing one"
                )
        if kind is not str:
            if self.ngram_range[1] > 1 and any(isinstance(d, set | frozenset) for d in documents):
                raise sims.InputError("a set has no order: give lists, or ngram_range=(1, 1)")
            tokens = list(itertools.chain.from_iterable(documents))
            try:
                letters, edges = _letters(tokens)
            except TypeError:  # numbers or bytes
                letters, edges = _letters(list(map(str, tokens)))
            return _hash_spans(letters, edges[:-1], edges[1:]), _edges(documents)
        letters, edges = _letters(list(map(str.lower, documents)) if self.lowercase else documents)
        if self.analyzer == "char":
            return letters.astype(np.int64), edges
        is_in_word = np.zeros(int(letters.max(initial=127)) + 1, bool)
        for code in [*range(128), *np.unique(letters[letters > 127]).tolist()]:
            is_in_word[code] = _is_in_word(chr(code))
        firsts, ends, starts = _find_words(letters, edges, is_in_word)
        return _hash_spans(letters, firsts, ends), starts


def _is_in_word(letter: str) -> bool:
    """Marks count, or a word of Hindi would fall apart at each vowel."""
    return letter.isalnum() or letter == "_" or unicodedata.category(letter).startswith("M")


def _letters(texts: list[str]) -> tuple[Words, Ints]:
    joined = "".join(texts).encode("utf-32-le", "surrogatepass")
    return np.frombuffer(joined, "<u4"), _edges(texts)


def _edges(parts: list[Any]) -> Ints:
    return np.cumsum(np.fromiter(itertools.chain([0], map(len, parts)), np.int64, len(parts) + 1))


@accelerated
def _find_words(letters: Words, edges: Ints, is_in_word: Any) -> tuple[Ints, Ints, Ints]:
    """Where each word starts and ends, and each document's first word."""
    room = len(letters) // 2 + len(edges)
    firsts, ends = np.empty(room, np.int64), np.empty(room, np.int64)
    starts, count = np.zeros(len(edges), np.int64), 0
    for document in range(len(edges) - 1):
        inside = 0
        # Without branches: a word's length cannot be predicted.
        for at in range(edges[document], edges[document + 1]):
            now = int(is_in_word[letters[at]])
            firsts[count + inside], ends[count] = at, at
            count += inside > now
            inside = now
        ends[count] = edges[document + 1]
        count += inside
        starts[document + 1] = count
    return firsts[:count], ends[:count], starts


@accelerated
def _hash_spans(letters: Words, firsts: Ints, ends: Ints) -> Ints:
    """FNV-1a, a character at a time."""
    tokens = np.empty(len(firsts), np.int64)
    for token in range(len(firsts)):
        word = np.uint64(0xCBF29CE484222325)
        for at in range(firsts[token], ends[token]):
            word = (word ^ np.uint64(letters[at])) * _PRIME
        tokens[token] = np.int64(word)
    return tokens
