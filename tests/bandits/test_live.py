import numpy as np
import pytest

import bandits
import sims


def drive(live, means, steps, seed=0):
    rng, arms = np.random.default_rng(seed), []
    for _ in range(steps):
        arms.append(live.choose())
        live.update(arms[-1], rng.random() < means[arms[-1]])
    return arms


@pytest.mark.parametrize("policy", [bandits.UCB1(), bandits.Thompson()], ids=["UCB1", "Thompson"])
def test_live_regret_is_that_of_the_simulation_compiled_or_not(policy):
    means = np.array([0.2, 0.7, 0.5])
    chosen = [
        drive(bandits.Live(policy, 3, seed=seed), means, 300, seed + 999) for seed in range(100)
    ]
    regrets = (0.7 - means[chosen]).sum(axis=1)
    simulated = sims.run(bandits.BernoulliArms(means), policy, 300, runs=2000).summary()["mean"][0]
    assert regrets.mean() == pytest.approx(simulated, abs=4 * regrets.std() / 10)
    assert drive(bandits.Live(policy, 3, seed=0, compiled=False), means, 300, 999) == chosen[0]


def test_updates_may_come_late_and_for_any_arm():
    live, rng = bandits.Live(bandits.UCB1(), 200, seed=0), np.random.default_rng(0)
    pulls, wins = np.zeros(200), np.zeros(200)
    for step in range(4000):
        chosen = [live.choose() for _ in range(1 + step % 3)]
        with np.errstate(all="ignore"):
            indices = np.where(pulls, wins / pulls + np.sqrt(2 * np.log(step) / pulls), np.inf)
        assert (indices[chosen] == indices.max()).all()
        arm = chosen[0] if step % 7 else int(rng.integers(200))
        reward = rng.random() < arm / 200
        live.update(arm, reward)
        pulls[arm], wins[arm] = pulls[arm] + 1, wins[arm] + reward


def test_new_arms_get_new_numbers():
    live = bandits.Live(bandits.KFailure(2), compiled=False)
    assert drive(live, [0, 0, 1], 7) == [0, 0, 1, 1, 2, 2, 2]


def test_doubling_starts_afresh():
    policy = bandits.Doubling(bandits.Greedy(), first_horizon=5)
    arms = drive(bandits.Live(policy, ["a", "b"], compiled=False), {"a": 0, "b": 1}, 35)
    assert [arms[:5].count("a"), arms[5:15].count("a"), arms[15:].count("a")] == [1, 1, 1]


@pytest.mark.parametrize(
    ("policy", "arm", "reward", "message"),
    [
        (bandits.UCB1(), "c", 1, "not one of the arms"),
        (bandits.UCB1(), "a", 3, r"not a number in \[0, 1\]"),
        (bandits.UCB1(), "a", float("nan"), "not a number"),
        (bandits.UCB1(), "a", 0.5, "not 0 or 1"),
        (bandits.Exp3(0.1), "a", 1, "has just chosen"),
        (bandits.MOSS(), "a", 1, "needs horizon"),
    ],
)
def test_bad_updates_are_refused(policy, arm, reward, message):
    with pytest.raises(sims.InputError, match=message):
        bandits.Live(policy, ["a", "b"], compiled=False).update(arm, reward)


def test_doubling_inside_first_arms_keeps_the_sample():
    policy = bandits.FirstArms(bandits.Doubling(bandits.Greedy(), first_horizon=5), arms=2)
    arms = drive(bandits.Live(policy, compiled=False), [0, 1], 35)
    assert arms.count(0) == 3


@pytest.mark.parametrize("names", [{"a", "b"}, {"a": 1, "b": 2}.keys(), [(1, 2), (3,)]])
def test_any_collection_names_the_arms(names):
    assert bandits.Live(bandits.UCB1(), names, compiled=False).choose() in names


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"policy": bandits.UCB1}, "UCB1 is not a bandit policy, but a class"),
        ({"arms": "ab"}, "arms should be a whole number"),
        ({"horizon": 0}, "horizon should be a whole number"),
        ({"rewards": (0, 5)}, "rewards should be a law"),
        ({}, "the reward '1' is not a number"),
    ],
)
def test_slips_are_named(given, message):
    arguments = {"policy": bandits.UCB1(), "arms": 2, "compiled": False} | given
    with pytest.raises(sims.InputError, match=message):
        bandits.Live(**arguments).update(0, "1")
