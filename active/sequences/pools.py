"""Pools of sentences whose tags are all known, and are sold by the token."""

import functools
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Field

import sims
from active.pools.report import savings_tables
from active.pools.scores import METRICS, Examiner, errors
from active.pools.split import split
from active.sequences.conll import MOST_WORDS, read_sentences
from active.sequences.crf import CRF, crfsuite
from active.sequences.entities import are_entity_tags, entity_f1
from active.sequences.strategies import SentenceStrategy, prioritise
from active.sequences.tagger import Encoded, Sentences, Tagger, stacked
from active.strategies.random import Random
from sims import InputError
from sims.protocol import call_bind, horizon_fact
from sims.tables.options import keep_notes

if TYPE_CHECKING:
    import pandas as pd

Strings = tuple[str, ...]
Corpus = tuple[tuple[Strings, Strings], ...]  # each sentence's words and tags

_METRICS = ("regret", "error", "balanced_error", "area", "whole_pool_error", "labels")
_ROUNDS, _MOST_ROUNDS, _MOST_TAGS = 20, 1000, 500
_Text = Annotated[str, Field(min_length=1)]
_Tagged = Annotated[list[tuple[_Text, _Text]], Field(min_length=1, max_length=MOST_WORDS)]


@dataclass(frozen=True, kw_only=True)
class SentencePool(sims.Problem):
    """Base of the pools of sentences: write ``load``. The horizon counts tokens.

    Each run holds out a share ``test`` of the tokens, keeping repeated sentences together. A round
    adds ``batch`` tokens to the purse (by default a twentieth of the horizon) and buys whole
    sentences, best first, until the next is too long; the first round's are random. ``error`` is
    the share of test tokens tagged wrongly. ``regret`` sums, over the tokens, its excess over that
    of the same ``learner`` given the whole pool. ``target`` is for the table of labels saved.
    Tags such as B-PER and O are also scored by ``entity_f1``, where more is better.
    """

    learner: CRF = field(default_factory=CRF)
    test: sims.OpenProbability = 0.3
    batch: sims.Count | None = None
    target: sims.NonNegative | None = None
    corpus: str = sims.derived("")  # as JSON: the engine would search tuples word by word
    quota: int = sims.derived(0)

    def load(self) -> Corpus:
        """Each sentence's words and tags, as tuples."""
        raise NotImplementedError

    def bind(self, policy: sims.Policy, horizon: int | None) -> sims.Match:
        if not isinstance(policy, SentenceStrategy | Random):
            raise InputError(
                f"{self.label} needs a strategy for sentences, not {policy.label}: use "
                "LeastConfidentSequence, TokenEntropy, TokenMargin or Random"
            )
        crfsuite()
        text, tags, sizes = _described(tuple((tuple(a), tuple(b)) for a, b in self.load()))
        check_tags(tags, self.label)
        quota = round(self.test * sizes.sum())
        if sizes.min() > quota:
            raise InputError(f"{self.label} has too few different sentences to hold any out")
        if horizon is None or horizon > sizes.sum() - quota:
            raise InputError(
                f"{self.label} needs a horizon of at most {sizes.sum() - quota:,}: the tokens in "
                "its pool, once the test sentences are held out"
            )
        batch = self.batch or -(-horizon // _ROUNDS)
        if horizon > _MOST_ROUNDS * batch:
            raise InputError(
                f"batch={batch} would train over {_MOST_ROUNDS:,} CRFs a run: raise it"
            )
        setting = sims.Setting(facts=horizon_fact(horizon))
        return sims.Match(
            self.having(corpus=text, quota=quota),
            call_bind(policy, setting) if isinstance(policy, SentenceStrategy) else policy,
            horizon,
            metrics=(*_METRICS, *["entity_f1"] * are_entity_tags(tags)),
            unit="tokens",
            told=tuple(setting.told.values()),
            steps=np.append(np.arange(batch, horizon, batch), horizon),
            compilable=False,
            memory=2000 * int(sizes.sum()),
        )

    def simulate(self, policy: Any, run: sims.Run) -> None:
        corpus = _encoded(self.corpus, self.learner)
        sentences, lengths = corpus.sentences, corpus.sentences.lengths
        owners = np.repeat(np.arange(len(sentences)), lengths)
        sides = split(corpus.groups, np.bincount(corpus.groups), self.quota, run.instance)
        pool, test = (tuple(np.unique(owners[side]).tolist()) for side in sides)
        shown, nothing = np.array([METRICS.index(name) for name in _METRICS]), np.zeros(0)
        examiner = Examiner(None, shown[:0], nothing, nothing, shown, 0)  # type: ignore[arg-type]
        examiner.reference = _whole_pool_error(self.corpus, self.learner, pool, test)
        examiner.error = examiner.balanced_error = 1.0  # with no tagger, no tag is right
        waiting, tagger, f1 = np.array(pool), None, 0.0
        bought: list[int] = []
        for point, step in enumerate(run.steps.tolist()):
            run.tick(step)
            examiner.record(step - 1, run.steps, run.scores)
            rng = run.rng if bought else run.instance  # every strategy starts alike
            order = waiting[prioritise(policy, tagger, sentences.take(waiting), rng)[0]]
            count = np.searchsorted(lengths[order].cumsum(), step - examiner.spent, "right")
            if count:
                bought, waiting = bought + order[:count].tolist(), order[count:]
                tagger = corpus.fit(self.learner, bought)
                examiner.spent = int(lengths[bought].sum())
                examiner.error, examiner.balanced_error, f1 = corpus.errors(tagger, test)
            examiner.record(step, run.steps, run.scores)
            run.scores[len(_METRICS) :, point] = f1
            for sentence in order[: count * run.is_traced()]:
                run.record((step, sentence, int(lengths[sentence]), examiner.error))

    def trace_table(self, policy: Any, log: sims.Floats, cuts: sims.Ints) -> "pd.DataFrame":
        import pandas as pd

        table = pd.DataFrame(log[:, :4], columns=["step", "sentence", "tokens", "error"])
        return table.astype({"step": int, "sentence": int, "tokens": int})

    def tables(self, curves: "pd.DataFrame") -> dict[str, "pd.DataFrame"]:
        return savings_tables(curves, self.target)


@dataclass(frozen=True)
class TaggedSentences(SentencePool):
    """A user's sentences: a CoNLL-style ``file``, or ``sentences`` as lists of (word, tag).

    >>> TaggedSentences(sentences=[[("cats", "NOUN"), ("purr", "VERB")]]).load()
    ((('cats', 'purr'), ('NOUN', 'VERB')),)
    """

    file: sims.File | None = None
    sentences: Annotated[list[_Tagged], Field(min_length=1)] | None = field(
        default=None, repr=False
    )
    encoding: str | None = field(default=None, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.file is None) == (self.sentences is None):
            raise InputError("TaggedSentences: give either a file or sentences")

    def load(self) -> Corpus:
        if self.file is None:
            return tuple(
                (tuple(word for word, _ in pairs), tuple(tag for _, tag in pairs))
                for pairs in self.sentences or ()
            )
        notes: list[str] = []
        sentences = read_sentences(self.file, self.encoding, notes)
        keep_notes(self, notes)
        for sentence in sentences:
            if not sentence.is_tagged:
                raise InputError(
                    f"{self.file.name}, the sentence at line {sentence.line}: "
                    f"{sentence.words[sentence.tags.index('')]!r} has no tag, and a simulation "
                    "needs them all; to choose sentences to tag, use regretlab suggest"
                )
        return tuple((sentence.words, sentence.tags) for sentence in sentences)


def check_tags(tags: set[str], source: str, least: int = 2) -> None:
    if not least <= len(tags) <= _MOST_TAGS:
        raise InputError(
            f"{source} has {len(tags):,} different tags, and a CRF takes {least} to {_MOST_TAGS}: "
            "check that the last column holds the tags"
        )


def _token_groups(corpus: Corpus) -> sims.Ints:
    """For each token, a number that it shares with its sentence and that sentence's repeats."""
    numbers: dict[Strings, int] = {}
    groups = [numbers.setdefault(words, len(numbers)) for words, _ in corpus]
    return np.repeat(groups, [len(words) for words, _ in corpus])


@functools.lru_cache(maxsize=1)  # every strategy of a study is bound to the same corpus
def _described(corpus: Corpus) -> tuple[str, set[str], sims.Ints]:
    """The corpus as JSON, its tags, and the tokens in each group of repeats."""
    tags = {tag for _, own in corpus for tag in own}
    return json.dumps(corpus), tags, np.bincount(_token_groups(corpus))


@dataclass(frozen=True)
class _EncodedCorpus:
    encoded: list[Encoded]
    tags: list[Strings]
    sentences: Sentences
    groups: sims.Ints
    truths: sims.Ints  # each token's tag, as a place in ``tag_names``
    tag_names: list[str]

    def fit(self, learner: CRF, which: Sequence[int]) -> Tagger:
        return learner.fit([self.encoded[k] for k in which], [self.tags[k] for k in which])

    def errors(self, tagger: Tagger, test: tuple[int, ...]) -> tuple[float, float, float]:
        """The error, the balanced error, and the entities' F1."""
        tested, names, f1 = self.sentences.take(np.array(test)), self.tag_names, 0.0
        given = np.array([*map(names.index, tagger.labels)])[tagger.tag_numbers(tested)]
        if are_entity_tags(names):
            predicted = np.split(np.array(names, object)[given], tested.lengths.cumsum()[:-1])
            f1 = entity_f1([self.tags[k] for k in test], [each.tolist() for each in predicted])
        return *errors(np.eye(len(names))[given], self.truths[tested.words()].astype(float)), f1


@functools.lru_cache(maxsize=1)
def _encoded(text: str, learner: CRF) -> _EncodedCorpus:
    corpus = tuple((tuple(words), tuple(tags)) for words, tags in json.loads(text))
    encoded, tags = [learner.encode(words) for words, _ in corpus], [own for _, own in corpus]
    numbers: dict[str, int] = {}
    truths = np.array([numbers.setdefault(tag, len(numbers)) for own in tags for tag in own])
    groups = _token_groups(corpus)
    return _EncodedCorpus(encoded, tags, stacked(encoded), groups, truths, list(numbers))


@functools.lru_cache(maxsize=128)  # every strategy meets the same split
def _whole_pool_error(
    text: str, learner: CRF, pool: tuple[int, ...], test: tuple[int, ...]
) -> float:
    corpus = _encoded(text, learner)
    return corpus.errors(corpus.fit(learner, pool), test)[0]
