"""A linear-chain conditional random field, trained by CRFsuite."""

import functools
import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

import sims
from active.sequences.tagger import Encoded, Tagger, keys_of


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


@functools.cache
def _quiet_trainer() -> Any:
    """CRFsuite's trainer, without the parsing of its log, which can take as long as a small fit."""
    return type("QuietTrainer", (crfsuite().Trainer,), {"message": lambda self, text: None})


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

    def encode(self, words: Sequence[str]) -> Encoded:
        """A sentence in the form that ``fit`` and ``read`` take."""
        features = self.features(words)
        if len(features) != len(words):
            raise sims.PluginError(f"features gave {len(features)} lists for {len(words)} words")
        items = crfsuite().ItemSequence(features)
        names = [name for word in features for name in word]
        values = np.ones(len(names))
        if {*map(type, features), *map(type, names)} - {list, str}:  # CRFsuite spells these out
            features = items.items()
            names = [name for word in features for name in word]
            values = np.array([value for word in features for value in word.values()], float)
        return Encoded(items, keys_of(names), values, np.array([*map(len, features)], np.int64))

    def fit(self, encoded: Sequence[Encoded], tags: Sequence[Sequence[str]]) -> Tagger:
        if not encoded:
            raise sims.InputError("a CRF needs at least one tagged sentence")
        settings = {"c1": self.c1, "c2": self.c2, "max_iterations": self.iterations}
        settings["feature.possible_transitions"] = True
        trainer = _quiet_trainer()("lbfgs", settings)
        for sentence, its_tags in zip(encoded, tags, strict=True):
            trainer.append(sentence.items, its_tags)
        with tempfile.TemporaryDirectory() as folder:  # CRFsuite writes models only to files
            path = Path(folder, "model")
            trainer.train(str(path))
            return Tagger(path.read_bytes())
