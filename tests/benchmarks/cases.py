"""A timed case for every exported policy, rule, strategy, learner and ranker.

The sizes are none that a speed target names. Parts are written as in a study file.
"""

import functools
import importlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

import active
import bandits
import experts
import sims
from tests.benchmarks import plain, plain_contextual

BASES = {
    *("bandits.Policy", "bandits.Foreign", "bandits.IndexPolicy", "bandits.ContextualPolicy"),
    *("experts.Rule", "experts.RegretRule", "experts.VotingRule"),
    *("active.Strategy", "active.Uncertainty", "active.SentenceStrategy"),
    *("active.Learner", "active.Ranker"),
}
NEEDED = {
    "bandits.FirstArms": {"policy": {"use": "bandits.KLUCB"}},
    "bandits.GrowingArms": {"policy": {"use": "bandits.Thompson"}},
    "bandits.Doubling": {"policy": {"use": "bandits.MOSS"}},
    "bandits.UCBE": {"a": 10},
    "active.WithLearner": {"learner": {"use": "active.GaussianNB"}},
    "active.Estimator": {"estimator": LogisticRegression()},  # Python only
    **{
        f"active.{wrapper}": {"strategy": {"use": "active.Margin"}}
        for wrapper in ("ClusterStart", "DensityWeighted", "Diverse", "Subsample")
    },
}
SMALL, USUAL, LARGE = 1, 10, 100


@dataclass(frozen=True)
class Size:
    problem: dict
    policy: dict
    horizon: int
    text: str
    baseline: str | None = None
    time_baseline: Callable | None = None  # of the plain loops: a job, and the share that it does
    in_memory: Callable | None = None  # the problem for Python, where a study has to generate it


def exports():
    return [
        name
        for package in (bandits, experts, active)
        for short in sorted(package.__all__)
        if isinstance(kind := getattr(package, short), type)
        and issubclass(kind, sims.Policy | active.Learner)
        and (name := f"{package.__name__}.{short}") not in BASES
    ]


def kind_of(name):
    package, _, short = name.partition(".")
    return getattr(importlib.import_module(package), short)


def built(part):
    if not isinstance(part, dict):
        return part
    return kind_of(part["use"])(**{key: built(v) for key, v in part.items() if key != "use"})


def size_of(name, scale):
    kind, part = kind_of(name), {"use": name, **NEEDED.get(name, {})}
    for base, make in (
        (bandits.Policy, _bandit),
        (bandits.ContextualPolicy, _contextual),
        (experts.Rule, _panel),
        (active.Ranker, _ranking),
        (active.SentenceStrategy, _sentences),
    ):
        if issubclass(kind, base):
            return make(kind, part, scale)
    return _pool(kind, part, scale)


def _bandit(kind, policy, scale):
    horizon, arms = 7000 * scale, 7 if scale == SMALL else 70
    problem, text = {"use": "bandits.RandomArms", "arms": arms}, f"{arms} arms"
    if kind.works_on == "infinite":
        problem, text = {"use": "bandits.InfiniteArms", "beta": 1.5}, "β = 1.5"
        arms = built(problem).bind(built(policy), horizon).policy.sample or 10
    loop = "thompson" if "Thompson" in str(policy) else "ucb1"

    def baseline():
        means, rng = np.linspace(0, 1, arms), np.random.default_rng(0)
        unscanned = arms if loop == "ucb1" else 0  # its first pulls compare nothing
        pulls = 10**6 // arms
        return lambda: getattr(plain, loop)(means, unscanned + pulls, rng), pulls / horizon

    named = f"plain.{loop}, {arms:,} arms"
    return Size(problem, policy, horizon, f"{text}, {horizon:,} pulls", named, baseline)


def _contextual(kind, policy, scale):
    rounds, rng = 700 * scale, np.random.default_rng(0)
    law = "LinearArms" if kind().needs_rewards == "any" else "LogisticArms"
    problem = {"use": f"bandits.{law}", "arms": 7, "features": 17}

    def baseline():
        return lambda: plain_contextual.linear(*plain_contextual.draw(7, 17, rounds, rng)[:2]), 1

    text = f"7 arms, 17 features, {rounds:,} rounds"
    return Size(problem, policy, rounds, text, "plain LinUCB", baseline)


@functools.lru_cache(maxsize=3)
def _forecasts(rounds, width):
    rng = np.random.default_rng(0)
    outcomes = rng.uniform(0.3, 0.7, rounds)
    errors = rng.uniform(-0.3, 0.3, (rounds, width)) * rng.uniform(0.3, 1, width)
    return outcomes[:, None] + errors, outcomes


def _panel(kind, rule, scale):
    rounds, width = 700 * scale, 7 if scale == SMALL else 70
    text = f"{width} experts, {rounds:,} rounds"

    def baseline():
        return functools.partial(plain.ewa, *_forecasts(rounds, width), 0.1), 1

    if issubclass(kind, experts.VotingRule):
        problem = {"use": "experts.PerfectExpert", "experts": width}
        return Size(problem, rule, rounds, f"{text}, drawn as it goes", "plain.ewa", baseline)
    problem = {"use": "experts.NoisyForecasts", "experts": width}

    def table():
        return experts.Forecasts(*_forecasts(rounds, width))

    return Size(problem, rule, rounds, text, "plain.ewa", baseline, table)


def _ranking(kind, ranker, scale):
    items, queries = 14 * scale if scale > SMALL else 30, 300 * scale
    problem = {"use": "active.PlantedOrder", "items": items}

    def baseline():
        import choix

        pairs = np.random.default_rng(0).integers(items, size=(queries, 2))
        pairs = [(min(pair), max(pair)) for pair in pairs.tolist() if pair[0] != pair[1]]
        return lambda: choix.ilsr_pairwise(items, pairs, alpha=0.01), 1

    text = f"{items:,} items, {queries:,} queries"
    return Size(problem, ranker, queries, text, "choix's fit alone", baseline)


def _sentences(kind, strategy, scale):
    problem = {"use": "active.GeneratedSentences", "count": 40 * scale, "batch": 70}
    return Size(problem, strategy, 280, f"{40 * scale:,} sentences, 280 tokens")


def _pool(kind, part, scale):
    looks_ahead = kind in (active.ExpectedErrorReduction, active.ExpectedInformationGain)
    rows, queries = max((7 if looks_ahead else 200) * scale, 70), 30
    problem = {"use": "active.Gaussians", "rows": rows, "features": 12}
    strategy = part
    if issubclass(kind, active.Learner):
        problem["learner"], strategy = part, {"use": "active.Margin"}
    if kind in (active.BernoulliNB, active.MultinomialNB, active.SemiSupervised, active.Rocchio):
        problem = {"use": "active.Documents", "rows": rows, "learner": part}
    if kind is active.Ridge:
        strategy = {"use": "active.VarianceReduction"}
    if kind is active.MostRelevant:
        problem["relevant"] = 1

    def baseline():
        pool = np.random.default_rng(0).normal(size=(int(0.7 * rows), 12))
        labels = np.arange(len(pool)) % 2
        pool[:, 0] += labels
        return lambda: plain.margin(pool, labels, range(10), queries), 1

    text = f"{rows:,} rows, {queries} queries"
    return Size(problem, strategy, queries, text, "plain.margin", baseline)
