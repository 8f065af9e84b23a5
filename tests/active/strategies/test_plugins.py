"""A user's strategy, learner or ranker can neither crash the process nor change its own score."""

from dataclasses import dataclass

import numpy as np
import pytest

import active
import sims

DENSE = active.Gaussians(rows=120, features=20)
SPARSE = active.Documents(rows=120)


def errors(strategy, pool=DENSE, compiled=False):
    result = sims.run(pool, strategy, 20, 2, jobs=1, compiled=compiled)
    return result.curves.query("metric == 'error'")["mean"].to_numpy()


@dataclass(frozen=True)
class Astray(active.Strategy):
    slip: int

    def rate(self, state, view, candidates, rng):
        rows, wide = view.rows, np.zeros(view.rows.width)
        if self.slip == 0:
            view.estimate(candidates + 10**9)
        if self.slip == 1:
            view.learner.estimate(view.model, rows, -candidates - 10**9)
        if self.slip == 2:
            rows.add(0, 1.0, np.zeros(2))
        if self.slip == 3:
            rows.dot(0, wide, 1)
        if self.slip == 4:
            rows.dot(rows.count, wide)
        if self.slip == 5:
            rows.entry(0, rows.entries(0))
        if self.slip == 6:
            rows.squared_length(-5)
        return np.zeros(len(candidates))


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("pool", [DENSE, SPARSE], ids=["dense", "sparse"])
def test_a_bad_index_is_an_error_at_the_users_line(pool, compiled):
    for slip in range(7):
        with pytest.raises(sims.PluginError, match=r"test_plugins.py, line \d+: IndexError"):
            errors(Astray(slip), pool, compiled)


@dataclass(frozen=True)
class Vandal(active.Margin):
    def update(self, state, view, first, rng):
        view.model.coefficients[:] = 0.0
        view.labelled.labels[:] = 0.0
        view.unlabelled()[:] = 0
        view.labelled.count = view.rows.count = 1


@pytest.mark.parametrize("compiled", [True, False])
def test_a_strategy_cannot_change_the_model_or_the_labels(compiled):
    expected = errors(active.Diverse(active.Margin()))
    np.testing.assert_allclose(errors(active.Diverse(Vandal()), compiled=compiled), expected)


class Scribbling(active.Strategy):
    def rate(self, state, view, candidates, rng):
        view.rows.values[0] *= 2


class Shuffling(active.Strategy):
    def rate(self, state, view, candidates, rng):
        rng.shuffle(candidates)
        return candidates * 1.0


class Sorting(active.Ranker):
    def choose(self, state, answers, rng):
        answers.winners.sort()


@pytest.mark.parametrize(
    ("problem", "plugin", "message"),
    [
        (DENSE, Scribbling(), "read-only"),
        (DENSE, Shuffling(), "rate changed candidates"),
        (active.PlantedOrder(5), Sorting(), "read-only"),
    ],
)
def test_writing_on_what_is_scored_is_an_error(problem, plugin, message):
    with pytest.raises(sims.PluginError, match=message):
        sims.run(problem, plugin, 20, 1, compiled=False)


@dataclass(frozen=True)
class Signs(active.Logistic):
    def update(self, model, rows, labelled, first):
        active.Logistic.update(self, model, rows, labelled, first)
        labelled.labels[:] = 2 * labelled.labels - 1

    def estimate(self, model, rows, which):
        estimates = active.Logistic.estimate(self, model, rows, which)
        which[:] = 0
        return estimates


def test_a_learner_cannot_change_the_labels_or_the_test_rows():
    pool = active.Gaussians(rows=120, features=20, learner=Signs())
    np.testing.assert_allclose(errors(active.Margin(), pool), errors(active.Margin()))
