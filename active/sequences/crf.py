"""A linear-chain conditional random field, trained and run by CRFsuite."""

import math
import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

import sims
from sims import Floats


def word_features(words: Sequence[str]) -> list[list[str]]:
    """For each word: itself, its ends, its shape and its neighbours."""
    lower = ["<start>", *(word.lower() for word in words), "<end>"]
    return [
        [
            "bias",
            f"word={this}",
            f"prefix={this[:3]}",
            *(f"suffix{size}={this[-size:]}" for size in (1, 2, 3)),
            f"shape={_shape(word)}",
            f"before={before}",
            f"after={after}",
        ]
        for word, before, this, after in zip(words, lower, lower[1:], lower[2:], strict=False)
    ]


def _shape(word: str) -> str:
    """Paris is Aa, and 3.14 is 0.0."""
    kinds = (
        "A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in word
    )
    return re.sub(r"(.)\1+", r"\1", "".join(kinds))


def crfsuite() -> Any:
    try:
        import pycrfsuite
    except ImportError:
        raise sims.InputError(
            "sequence labelling needs the crf extra: pip install 'regretlab[crf]'"
        ) from None
    return pycrfsuite


class Reading:
    """A tagger's opinion of one sentence. It holds until the tagger reads another."""

    def __init__(self, tagger: Any, labels: list[str], length: int) -> None:
        self._tagger, self.labels, self.length = tagger, labels, length

    def tags(self) -> list[str]:
        """The likeliest sequence."""
        return list(self._tagger.tag())

    def log_confidence(self) -> float:
        """The log of that sequence's probability, which is taken to be at least 1e-300."""
        return math.log(max(self._tagger.probability(self.tags()), 1e-300))

    def marginals(self) -> Floats:
        """Words by ``labels``: the chance of each tag at each place."""
        places = np.arange(self.length).repeat(len(self.labels)).tolist()
        chances = map(self._tagger.marginal, self.labels * self.length, places)
        return np.fromiter(chances, float, len(places)).reshape(self.length, -1)


class Tagger:
    """A trained CRF."""

    def __init__(self, model: bytes) -> None:
        self._model = model  # CRFsuite reads it in place
        self._tagger = crfsuite().Tagger()
        self._tagger.open_inmemory(model)
        self.labels: list[str] = self._tagger.labels()

    def read(self, encoded: Any) -> Reading:
        self._tagger.set(encoded)
        return Reading(self._tagger, self.labels, len(encoded))


@dataclass(frozen=True)
class CRF(sims.Component):
    """Scores a sequence of tags by each word's features and by each pair of neighbouring tags.

    L-BFGS minimises ``−Σ log P(tags | words) + c1 ‖w‖₁ + c2 ‖w‖²`` for at most ``iterations``
    steps. ``features`` takes a sentence's words and gives, for each, a list of feature names or a
    dict of their values.

    >>> crf = CRF()
    >>> tagger = crf.fit([crf.encode(["the", "cat"])], [["DET", "NOUN"]])
    >>> tagger.read(crf.encode(["the", "dog"])).tags()
    ['DET', 'NOUN']

    Lafferty, McCallum and Pereira (2001), ICML.
    """

    c1: sims.NonNegative = 0.0
    c2: sims.NonNegative = 0.05
    iterations: Annotated[int, Field(ge=1, le=10_000)] = 30
    features: Callable[[Sequence[str]], Sequence[Any]] = word_features

    @property
    def label(self) -> str:
        return "CRF" if self == CRF() else super().label

    def encode(self, words: Sequence[str]) -> Any:
        """A sentence in the form that ``fit`` and ``read`` take."""
        features = self.features(words)
        if len(features) != len(words):
            raise sims.PluginError(f"features gave {len(features)} lists for {len(words)} words")
        return crfsuite().ItemSequence(features)

    def fit(self, encoded: Sequence[Any], tags: Sequence[Sequence[str]]) -> Tagger:
        if not encoded:
            raise sims.InputError("a CRF needs at least one tagged sentence")
        settings = {"c1": self.c1, "c2": self.c2, "max_iterations": self.iterations}
        settings["feature.possible_transitions"] = True
        trainer = crfsuite().Trainer("lbfgs", settings, verbose=False)
        for sentence, its_tags in zip(encoded, tags, strict=True):
            trainer.append(sentence, its_tags)
        with tempfile.TemporaryDirectory() as folder:  # CRFsuite writes models only to files
            path = Path(folder, "model")
            trainer.train(str(path))
            return Tagger(path.read_bytes())
