"""Semi-supervised naive Bayes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

import sims
from active.features.rows import Rows
from active.learners.labelled import Labelled
from active.learners.learner import Learner
from active.learners.multinomial_nb import MultinomialNB
from active.learners.naive_bayes import NaiveBayes, Tallies
from active.setting import Setting
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated
from sims.numerics.selection import first_numbers
from sims.numerics.vectors import add_scaled, fill


@dataclass(frozen=True)
class SemiSupervised(Learner):
    """Naive Bayes that also learns from the pool's unlabelled rows, by EM.

    From the fit to the labels alone, each iteration shares every unlabelled row among the classes
    by its present probabilities, and fits again. No iteration lowers ``log prior + Σ log p(x, y)
    over labelled rows + weight × Σ log p(x) over unlabelled ones``. It helps where classes are
    clusters of the model's shape, and can hurt where they are not.

    Parameters: ``learner``, any naive Bayes; ``weight`` of an unlabelled row; ``iterations``.

    >>> import active
    >>> labeller = active.Labeller([[4, 0, 0], [3, 3, 0], [0, 0, 4]], learner=SemiSupervised())
    >>> labeller.teach([0, 2], ["a", "b"]).predict([[0, 1, 0]]).tolist()
    ['a']

    Nigam, McCallum, Thrun and Mitchell (2000), Machine Learning 39.
    """

    learner: NaiveBayes = MultinomialNB()  # noqa: RUF009 (it is frozen)
    weight: sims.Probability = 1.0
    iterations: sims.Whole = 5

    has_posterior = True
    reads_unlabelled = True

    @property
    def takes_counts(self) -> bool:  # type: ignore[override]
        return self.learner.takes_counts

    def start(self, rows: Rows, classes: int, rng: np.random.Generator) -> Any:
        """The model of the labels alone, and the one in use."""
        return self.learner.start(rows, classes, rng), self.learner.start(rows, classes, rng)

    def update(self, model: Any, rows: Rows, labelled: Labelled, first: int) -> None:
        supervised, mixed = model
        self.learner.teach(supervised, rows, labelled, first)
        # EM only passes counts between classes, so the first class has what the others leave.
        # With two classes that halves the work. Gaussians keep means, which do not add up.
        skipped = 0 if self.learner.keeps_squares else 1
        counts = self._counts(mixed, rows, labelled, first) if skipped else np.zeros(0)
        _overwrite(mixed, supervised)
        unlabelled = _unlabelled(rows.count, labelled)
        for _ in range(self.iterations):
            shares = self.learner.ask(mixed, rows, unlabelled)
            _overwrite(mixed, supervised)
            which, labels, weights = _shared_out(unlabelled, shares, self.weight, skipped)
            self.learner.absorb(mixed, rows, which, labels, weights)
            if skipped:
                _give_first_class_the_rest(mixed, counts, shares, self.weight)
            self.learner.settle(mixed)

    def _counts(self, mixed: Tallies, rows: Rows, labelled: Labelled, first: int) -> Floats:
        """Each feature's weighted count over the pool, from the last update's. Spoils ``mixed``."""
        if first == 0:
            each, zeros = np.empty(rows.count), np.zeros(rows.count)
            fill(each, self.weight)
            self.learner.absorb(mixed, rows, first_numbers(rows.count), zeros, each)
        which, labels, weights = labelled.since(first)
        gained = np.empty(len(weights))
        for i in range(len(weights)):
            gained[i] = weights[i] - self.weight
        self.learner.absorb(mixed, rows, which, labels, gained)
        return _over_all_classes(mixed)

    def estimate(self, model: Any, rows: Rows, which: Ints) -> Floats:
        return self.learner.ask(model[1], rows, which)

    def draw(self, model: Any, posterior: Any, rng: np.random.Generator) -> Any:
        return model[0], self.learner.draw(model[1], posterior, rng)

    def bind(self, setting: Setting) -> Self:
        return self.having(learner=self.learner.bind(setting))

    def update_seconds(self, setting: Setting) -> float:
        return 2 * self.iterations * setting.rows * self.learner.estimate_seconds(setting)

    def estimate_seconds(self, setting: Setting) -> float:
        return self.learner.estimate_seconds(setting)


@accelerated
def _overwrite(target: Tallies, source: Tallies) -> None:
    for k in range(len(source.totals)):
        target.totals[k] = source.totals[k]
    for to, values in (
        (target.sums, source.sums),
        (target.squares, source.squares),
        (target.coefficients, source.coefficients),
    ):
        for at in range(values.size):
            to.flat[at] = values.flat[at]


@accelerated
def _unlabelled(count: int, labelled: Labelled) -> Ints:
    rows, kept = first_numbers(count), 0
    for i in range(labelled.count):
        rows[labelled.rows[i]] = -1
    for row in range(count):
        if rows[row] >= 0:
            rows[kept] = row
            kept += 1
    return rows[:kept]


@accelerated
def _shared_out(
    rows: Ints, shares: Floats, weight: float, first: int
) -> tuple[Ints, Floats, Floats]:
    """Each row once for each class from ``first`` on, with that class's share of its weight."""
    size, at = len(rows) * (shares.shape[1] - first), 0
    which, labels, weights = np.empty(size, np.int64), np.empty(size), np.empty(size)
    for k in range(first, shares.shape[1]):
        for i in range(len(rows)):
            which[at + i], labels[at + i], weights[at + i] = rows[i], k, weight * shares[i, k]
        at += len(rows)
    return which, labels, weights


@accelerated
def _over_all_classes(model: Tallies) -> Floats:
    classes, width = model.sums.shape
    counts = np.zeros(width)
    for k in range(classes):
        add_scaled(1.0, model.sums, k * width, counts, 0, width)
    return counts


@accelerated
def _give_first_class_the_rest(
    model: Tallies, counts: Floats, shares: Floats, weight: float
) -> None:
    given, share = _over_all_classes(model), 0.0
    for j in range(len(counts)):
        model.sums[0, j] += max(counts[j] - given[j], 0.0)
    for i in range(len(shares)):  # not by difference: a class with no label must stay at exactly 0
        share += shares[i, 0]
    model.totals[0] += weight * share
