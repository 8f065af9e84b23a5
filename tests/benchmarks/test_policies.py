"""Policies against plain loops of their own rules, and UCB-F at its longest."""

import numpy as np
import pytest

import bandits
from tests.bandits import plain_twins
from tests.benchmarks import plain
from tests.benchmarks.test_bandits import TEN, UNIFORM, loop, ours, runs_of


@pytest.mark.parametrize(("power", "budget"), [(11, 3e7), (12, 2e8)])
def test_ucbf_far_enough_for_its_slope_to_settle(race, power, budget):
    simulate, theirs = ours(UNIFORM, bandits.UCBF(), 10**power), loop(plain.ucb1, TEN, 10**7)
    baseline = f"{budget:.0e} P".replace("e+0", "e")
    race(f"UCB-F, β = 1, 1e{power} pulls", simulate, baseline, theirs, 1, budget / 1e7, rounds=1)


@pytest.mark.parametrize("arms", [10, 100])
@pytest.mark.parametrize(
    ("policy", "twin", "horizon", "runs"),
    [
        ("IMED", plain_twins.imed, 10**4, 30),
        ("PerturbedHistory", plain_twins.perturbed_history, 10**4, 5),
        ("RobustUCB", plain_twins.robust_ucb, 10**5, 10),
        ("GLRKLUCB", lambda *given: plain_twins.glr_klucb(*given, 10**18, 10, 5), 10**4, 3),
        ("InformationDirected", plain_twins.information_directed, 200, 1),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_policies_against_their_own_plain_loops(race, policy, twin, horizon, runs, arms):
    means = np.linspace(0.05, 0.95, arms)
    simulate = ours(bandits.BernoulliArms(means), getattr(bandits, policy)(), horizon, runs)
    case = f"{policy}, {arms} arms, {runs_of(runs)}{horizon:,} pulls"
    race(case, simulate, "its plain loop", loop(twin, means, horizon, runs), 2)


@pytest.mark.parametrize("arms", [4, 30])
@pytest.mark.parametrize(
    ("policy", "twin", "runs", "timed", "target"),
    [
        ("SuccessiveElimination", plain_twins.successive_elimination, 1000, 1000, 2),
        ("LUCB", plain_twins.lucb, 1000, 1000, 2),
        ("TopTwoThompson", plain_twins.top_two_thompson, 30, 3, 2),
        ("TrackAndStop", plain_twins.track_and_stop, 100, 5, 2),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_fixed_confidence(race, policy, twin, runs, timed, target, arms):
    if (policy, arms) == ("TopTwoThompson", 30):
        pytest.skip("the plain loop draws again until the leader changes, for many minutes")
    means = np.append(np.linspace(0.1, 0.5, arms - 1), 0.65)
    problem = bandits.FixedConfidence(bandits.BernoulliArms(means))
    simulate = ours(problem, getattr(bandits, policy)(), None, runs)
    case = f"{policy}, {arms} arms, {runs} runs to δ = 0.05"
    theirs = loop(twin, means, 10**7, timed)
    is_slow = policy == "TopTwoThompson"  # so it is timed once, after a short call that compiles it
    simulate(), loop(twin, means, 2 * arms)()
    race(
        case,
        simulate,
        "its plain loop",
        theirs,
        target,
        runs / timed,
        1 if is_slow else 3,
        is_warm=True,
    )


def test_several_plays(race):
    simulate = ours(bandits.MultiplePlays(bandits.BernoulliArms(TEN)), bandits.Thompson(), 10**5, 3)
    theirs = loop(plain_twins.several_thompson, TEN, 10**5, 3)
    race(
        "Thompson, 2 plays of 10 arms, 3 runs of 1e5 rounds", simulate, "its plain loop", theirs, 2
    )
