import math

import numpy as np
import pytest
from scipy import stats

import bandits
import sims
from tests.bandits import naive

MEANS = np.array([0.6, 0.5, 0.5, 0.45, 0.4, 0.3, 0.1])


def halving_by_hand(rng, horizon):
    left = np.arange(len(MEANS))
    for _ in range(3):
        wins = rng.binomial(horizon // (len(left) * 3), MEANS[left]) + rng.random(len(left))
        left = left[np.argsort(-wins)[: math.ceil(len(left) / 2)]]
    return left[0]


def rejects_by_hand(rng, horizon):
    arms, done = len(MEANS), 0
    left, wins = np.arange(arms), np.zeros(arms)
    harmonic = 0.5 + sum(1 / i for i in range(2, arms + 1))
    for k in range(1, arms):
        pulls = math.ceil((horizon - arms) / (harmonic * (arms + 1 - k)))
        wins[left] += rng.binomial(pulls - done, MEANS[left])
        left, done = np.delete(left, np.argmin(wins[left] + rng.random(len(left)))), pulls
    return left[0]


def ucbe_by_hand(rng, horizon):
    gaps = np.maximum(0.6 - MEANS, 0.1)
    a, pulls = 25 * (horizon - 7) / (36 * np.sum(gaps**-2)), np.ones(7)
    wins = (rng.random(7) < MEANS).astype(float)
    for _ in range(horizon - 7):
        arm = np.argmax(wins / pulls + np.sqrt(a / pulls) + 1e-12 * rng.random(7))
        pulls[arm], wins[arm] = pulls[arm] + 1, wins[arm] + (rng.random() < MEANS[arm])
    return np.argmax(wins / pulls + 1e-12 * rng.random(7))


@pytest.mark.parametrize(
    ("policy", "by_hand", "horizon"),
    [
        (bandits.SuccessiveHalving(), halving_by_hand, 200),
        (bandits.SuccessiveRejects(), rejects_by_hand, 200),
        (bandits.SuccessiveRejects(), rejects_by_hand, 20),
        (bandits.UCBE(), ucbe_by_hand, 60),
    ],
)
def test_simple_regret_and_error_rate_match_a_plain_twin(policy, by_hand, horizon):
    rng = np.random.default_rng(0)
    gaps = 0.6 - MEANS[[by_hand(rng, horizon) for _ in range(3000)]]
    problem = bandits.BestArm(bandits.BernoulliArms(MEANS))
    scores = sims.run(problem, policy, horizon, runs=30_000, jobs=1).summary().set_index("metric")
    for metric, theirs in (("regret", gaps), ("error rate", gaps > 0)):
        assert scores["mean"][metric] == pytest.approx(theirs.mean(), abs=4 * stats.sem(theirs))


def siri_by_hand(rng, horizon):
    arms = math.ceil(0.3 * math.sqrt(horizon))
    means, pulls = rng.random(arms), np.ones(arms)
    wins = rng.binomial(1, means).astype(float)
    while pulls.sum() < horizon:
        level = np.log(4 ** math.floor(math.log2(arms)) / (pulls * 0.01)).clip(0) / pulls
        arm = np.argmax(wins / pulls + 2 * np.sqrt(level) + 2 * level)
        more = min(pulls[arm], horizon - pulls.sum())
        pulls[arm], wins[arm] = pulls[arm] + more, wins[arm] + rng.binomial(int(more), means[arm])
    return 1 - means[np.argmax(pulls + rng.random(arms))]


def test_siri_matches_a_plain_twin():
    rng = np.random.default_rng(0)
    theirs = [siri_by_hand(rng, 3000) for _ in range(600)]
    result = sims.run(bandits.BestArm(bandits.InfiniteArms()), bandits.SiRI(), 3000, 3000, jobs=1)
    assert stats.ks_2samp(result.finals["value"], theirs).pvalue > 1e-3


def test_the_bonuses_are_those_of_the_papers():
    ucbe = bandits.BestArm(bandits.BernoulliArms(MEANS)).bind(bandits.UCBE(), 60).policy
    a = 25 * (60 - 7) / (36 * np.sum(np.maximum(0.6 - MEANS, 0.1) ** -2))
    assert ucbe.index(4, 0.5, 0, 9) == pytest.approx(0.5 + math.sqrt(a / 4))
    siri = bandits.BestArm(bandits.InfiniteArms()).bind(bandits.SiRI(), 3000).policy
    level = math.log(4**4 / (8 * 0.01)) / 8
    assert siri.binding.sample == math.ceil(0.3 * math.sqrt(3000))
    assert siri.index(8, 0.5, 0, 9) == pytest.approx(0.5 + 2 * math.sqrt(level) + 2 * level)


def test_too_few_pulls_and_changing_arms_are_refused():
    with pytest.raises(sims.InputError, match="raise the horizon"):
        bandits.BestArm(bandits.BernoulliArms(MEANS)).bind(bandits.SuccessiveHalving(), 20)
    with pytest.raises(sims.InputError, match="no one best arm"):
        bandits.BestArm(bandits.DriftingArms()).bind(bandits.UCB1(), 100)


def test_the_most_pulled_arm_is_named_even_if_it_was_dropped():
    rng, by_hand = np.random.default_rng(0), []
    for _ in range(2000):
        means = rng.random(300)
        ends = np.minimum(rng.geometric(1 - means).cumsum(), 300)
        by_hand.append(1 - means[np.argmax(np.diff(ends, prepend=0) + rng.random(300))])
    ours = naive.finals(bandits.BestArm(bandits.InfiniteArms()), bandits.KFailure(), 300, 4000)
    assert naive.chance_of_same_law(ours, by_hand) > 1e-4
