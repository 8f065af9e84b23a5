"""Each baseline of the survey does the job of the policy that it is timed against."""

import numpy as np
import pytest
from scipy import stats

import sims
from tests.benchmarks.survey.bandit_cases import CASES, policy_of
from tests.benchmarks.survey.cases import exports
from tests.benchmarks.survey.size import SMALL, built

# The horizon and the runs of the slow loops, and of those whose last pulls matter.
USUAL = 700, 2000
SIZES = {
    "bandits.BayesUCB": (200, 400),
    "bandits.InformationDirected": (40, 400),
    "bandits.FirstArms": (300, 600),
    "bandits.GLRKLUCB": (700, 400),
    "bandits.KLUCB": (700, 600),
    "bandits.TopTwoThompson": (None, 40),
    "bandits.TrackAndStop": (None, 150),
    "bandits.LUCB": (None, 500),
    "bandits.SuccessiveElimination": (None, 500),
    "bandits.Bagging": (300, 1000),
    "bandits.Exp4": (700, 500),
    "bandits.SquareCB": (700, 6000),
    "bandits.Delayed, in batches of 1,700": (3500, 400),
    "bandits.Delayed, an A/B test in batches": (7000, 1000),
}


def chance_of_same_mean(name, **changes):
    case, (horizon, runs), rng = CASES[name], SIZES.get(name, USUAL), np.random.default_rng(1)
    job, policy = case.job(case.loop, SMALL), built(policy_of(name) | changes)
    result = sims.run(built(job.problem), policy, horizon or job.horizon, runs=runs, jobs=1)
    ours = result.finals.query("metric == @job.metric")["value"]
    theirs = [job.score(horizon or job.horizon, rng) for _ in range(runs)]
    return stats.ttest_ind(ours, theirs, equal_var=False).pvalue


def test_every_policy_has_a_baseline():
    assert {name for name in exports() if name.startswith("bandits.")} <= set(CASES)


@pytest.mark.parametrize("name", CASES)
def test_the_baseline_scores_as_the_policy_does(name):
    assert chance_of_same_mean(name) > 1e-3


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("UCB1", {"exploration": 1.9}),
        ("Boltzmann", {"temperature": 0.11}),
        ("SlidingWindowUCB", {"xi": 0.55}),
        ("LUCB", {"delta": 0.01}),
        ("TwoTarget", {"targets": (2, 28)}),
        ("SquareCB", {"scale": 8}),
    ],
)
def test_another_setting_is_told_apart(name, changes):
    assert chance_of_same_mean(f"bandits.{name}", **changes) < 1e-3
