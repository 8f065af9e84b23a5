"""Every exported strategy and learner is tested by being exported."""

import dataclasses
from dataclasses import dataclass

import numpy as np
import pytest

import active
import sims
from active.strategies.wrapper import Wrapper
from tests.active.tables import run


def exported(base):
    members = [getattr(active, name) for name in active.__all__]
    bases = (base, active.Uncertainty, active.Estimator)
    return [m for m in members if isinstance(m, type) and issubclass(m, base) and m not in bases]


@pytest.mark.parametrize("cls", exported(active.Strategy))
def test_strategies_follow_the_protocol(cls):
    strategy = cls(active.Margin()) if issubclass(cls, Wrapper) else cls()
    if hasattr(strategy, "disagreement"):
        strategy = dataclasses.replace(strategy, size=3)
    assert sims.check_policy(strategy, compiled=False)


@pytest.mark.parametrize("cls", exported(active.Learner))
def test_learners_learn_from_a_cold_start(cls):
    pool = active.Documents(rows=120, vocabulary=50, emphasis=20, learner=cls(), initial=0, batch=4)
    if cls in (active.GaussianNB, active.Ridge) or "Network" in cls.__name__:
        pool = active.Gaussians(rows=120, separation=6, learner=cls(), initial=0, batch=4)
    error = run(pool, active.Random(), 40).curves.query("metric == 'error'")["mean"]
    assert error.iloc[0] > 0.3
    assert error.iloc[-1] < 0.15


@dataclass(frozen=True)
class Both(active.Strategy):
    """Sums two strategies' scores, so that one compilation covers both."""

    first: active.Strategy
    second: active.Strategy

    def start(self, view, rng):
        return self.first.start(view, rng), self.second.start(view, rng)

    def rate(self, state, view, candidates, rng):
        scores = self.first.rate(state[0], view, candidates, rng)
        others = self.second.rate(state[1], view, candidates, rng)
        for i in range(len(scores)):
            scores[i] += others[i]
        return scores

    def update(self, state, view, first, rng):
        self.first.update(state[0], view, first, rng)
        self.second.update(state[1], view, first, rng)

    def bind(self, setting):
        return Both(self.first.bind(setting), self.second.bind(setting))


def points(learner, **options):
    return active.Gaussians(rows=40, features=3, learner=learner, initial=4, **options)


def texts(learner, **options):
    return active.Documents(rows=40, vocabulary=30, learner=learner, initial=4, **options)


COMPILED = {
    "logistic": (points(active.Logistic(), classes=3, noise=0.1), active.Margin()),
    "designs": (
        points(active.Ridge()),
        Both(
            Both(active.AOptimal(), active.DOptimal()),
            Both(
                active.VarianceReduction(), Both(active.ExpectedModelChange(), active.Committee(3))
            ),
        ),
    ),
    "wrappers": (
        points(active.GaussianNB(smoothing=0.1), batch=2),
        active.Diverse(
            active.Subsample(
                active.DensityWeighted(
                    Both(active.ExpectedErrorReduction(judged=9), active.ExpectedInformationGain())
                ),
                size=8,
            )
        ),
    ),
    "committees": (
        texts(active.SemiSupervised(iterations=1)),
        Both(active.Bagging(3, "js"), active.Boosting(3)),
    ),
    "stream": (
        active.Stream(points(active.NearestNeighbours(3, by_distance=True)), budget=8),
        Both(Both(active.Entropy(), active.LeastConfident()), active.Random()),
    ),
    "search": (texts(active.Rocchio(pseudo=2), relevant=1), active.MostRelevant()),
    "core set": (
        points(active.BernoulliNB(), batch=3),
        active.WithLearner(active.Perceptron(), active.KCentre()),
    ),
}


@pytest.mark.parametrize("name", COMPILED)
def test_the_compiled_loop_gives_the_same_numbers(name):
    pool, strategy = COMPILED[name]
    assert pool.bind(strategy, 12).compilable
    fast = sims.run(pool, strategy, 12, runs=2, seed=0, jobs=1).curves["mean"]
    np.testing.assert_allclose(fast, run(pool, strategy, 12).curves["mean"], atol=1e-7)
