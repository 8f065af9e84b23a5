import numpy as np
import pytest
from numba import njit
from scipy import integrate, stats

import bandits
import sims
from bandits.shortcuts import quadrature
from tests.bandits.naive import chance_of_same_law, finals
from tests.bandits.test_policies import POLICIES, name

MEANS = np.array([0.3, 0.5, 0.6])
ARMS = bandits.BernoulliArms(MEANS)
SEEN = []


class Notes(bandits.Policy):
    """Arm t in round t, so that each reward names its round."""

    def choose(self, state, t, rng):
        SEEN.append(None)
        return t

    def update(self, state, arm, reward):
        SEEN.append(arm)


def waits(horizon, **timing):
    """For each round whose reward came, the first round that knew it."""
    SEEN.clear()
    problem = bandits.Delayed(bandits.BernoulliArms(np.ones(horizon)), **timing)
    sims.run(problem, Notes(), horizon, runs=1, compiled=False)
    seen = SEEN[
        len(SEEN) - 1 - [i for i, each in enumerate(SEEN[::-1]) if each is None][horizon - 1] :
    ]
    choices = np.cumsum([each is None for each in seen])
    return {arm: made for arm, made in zip(seen, choices, strict=True) if arm is not None}


@pytest.mark.parametrize(("delay", "batch"), [(3, 1), (0, 4), (5, 4), (4, 4), (99, 1)])
def test_a_reward_is_learnt_at_the_first_update_after_it_arrives(delay, batch):
    dues = {t: -(-(t + delay + 1) // batch) * batch for t in range(30)}
    assert waits(30, delay=delay, batch=batch) == {t: due for t, due in dues.items() if due <= 30}


def test_random_delays_have_their_law():
    delays = [due - t - 1 for t, due in waits(3000, delay=10, random=True).items() if t < 2800]
    assert len(delays) == 2800
    assert min(delays) == 1
    assert np.mean(delays) == pytest.approx(1 / (1 - np.exp(-0.1)), abs=4 * 10 / 2800**0.5)
    listed = [due - t - 1 for t, due in waits(900, delay=[0, 7, 7]).items()]
    assert set(listed) == {0, 7}
    assert np.mean(listed) == pytest.approx(14 / 3, abs=0.5)


@njit
def late_regrets(rule, means, horizon, runs, delay, batch, rng):
    regrets, arms = np.zeros(runs), len(means)
    for run in range(runs):
        pulls, wins, logs, learnt = np.zeros(arms), np.zeros(arms), np.zeros(arms), 0
        chosen, chances = np.zeros(horizon, np.int64), np.zeros(horizon)
        for t in range(horizon):
            while t % batch == 0 and learnt + delay < t:
                arm = chosen[learnt]
                reward = rng.random() < means[arm]
                pulls[arm], wins[arm] = pulls[arm] + 1, wins[arm] + reward
                logs[arm] += 0.2 * reward / (chances[learnt] * arms)
                learnt += 1
            scores, weights = 1e-9 * rng.random(arms), np.exp(logs - logs.max())
            weights = 0.8 * weights / weights.sum() + 0.2 / arms
            for arm in range(arms):
                if rule == "Thompson":
                    scores[arm] = rng.beta(1 + wins[arm], 1 + pulls[arm] - wins[arm])
                elif rule == "Exp3":
                    scores[arm] = weights[arm] / rng.exponential()
                elif pulls[arm] == 0:
                    scores[arm] += 99
                elif rule == "UCB1":
                    scores[arm] += wins[arm] / pulls[arm] + np.sqrt(2 * np.log(t) / pulls[arm])
                else:
                    scores[arm] += wins[arm] / pulls[arm]
            chosen[t] = scores.argmax()
            if rule == "EpsilonGreedy" and pulls.min() > 0 and rng.random() < 0.1:
                chosen[t] = int(rng.random() * arms)
            chances[t] = weights[chosen[t]]
            regrets[run] += means.max() - means[chosen[t]]
    return regrets


@pytest.mark.parametrize(("delay", "batch"), [(60, 1), (0, 25), (0, 150), (200, 130)])
@pytest.mark.parametrize(
    "policy",
    [bandits.Thompson(), bandits.UCB1(), bandits.Exp3(0.2), bandits.EpsilonGreedy()],
    ids=name,
)
def test_regret_has_the_law_of_a_plain_loop(policy, delay, batch):
    ours = finals(bandits.Delayed(ARMS, delay, batch), policy, 700, 3000)
    theirs = late_regrets(name(policy), MEANS, 700, 1000, delay, batch, np.random.default_rng(0))
    assert chance_of_same_law(ours, theirs) > 1e-4


@pytest.mark.parametrize(
    ("problem", "policy"),
    [
        (ARMS, bandits.Thompson(prior=(0.5, 0.5))),
        (ARMS, bandits.ABTest(240, 0.2)),
        (bandits.GaussianArms([0, 0.1, 0.3]), bandits.GaussianThompson()),
    ],
    ids=name,
)
def test_whole_batches_have_the_law_of_single_rounds(problem, policy, monkeypatch):
    problem = bandits.Delayed(problem, 40, 130)
    assert problem.bind(policy, 900).problem.takes_batches
    whole = finals(problem, policy, 900, 3000)
    monkeypatch.setattr("bandits.contextual.problems.contextless.is_worth_it", lambda *_: False)
    assert chance_of_same_law(whole, finals(problem, policy, 900, 3000, seed=2)) > 1e-4


def test_a_trillion_visitors_in_a_thousand_batches():
    problem = bandits.Delayed(bandits.BernoulliArms([0.02, 0.021]), batch=10**9)
    assert finals(problem, bandits.Thompson(), 10**12, 2) == pytest.approx(5e5, rel=1e-3)


@pytest.mark.parametrize("policy", POLICIES, ids=name)
def test_every_policy_takes_late_rewards(policy):
    problem = bandits.InfiniteArms() if policy.works_on == "infinite" else ARMS
    at_once = finals(problem, policy, 400, 3, compiled=False)
    assert (
        finals(bandits.Delayed(problem), policy, 400, 3, compiled=False).tolist()
        == at_once.tolist()
    )
    late = finals(bandits.Delayed(problem, 2, 3, random=True), policy, 400, 3, compiled=False)
    blind = finals(bandits.Delayed(problem, 400), policy, 400, 3, compiled=False)
    assert late.mean() != blind.mean()


@pytest.mark.parametrize(("delay", "batch"), [(4, 1), (0, 5)])
def test_a_policy_that_keeps_turns_sees_the_stream_that_it_would_at_once(delay, batch):
    """1-failure pulls an arm until it fails, and then for as long as that news takes."""
    arms = bandits.InfiniteArms(reservoir=bandits.Empirical([0.5, 0.9]))
    result = sims.run(bandits.Delayed(arms, delay, batch), bandits.KFailure(), 20_000, 40)
    stays = batch / (1 - np.array([0.5, 0.9]) ** batch) + delay
    score = result.summary().iloc[0]
    assert score["mean"] == pytest.approx(8000 * stays[0] / stays.sum(), abs=4 * score["stderr"])
    assert any("repeats its arm" in note for note in result.notes["note"])


@pytest.mark.parametrize(
    "problem",
    [
        bandits.SwitchingArms([[0.2, 0.8], [0.8, 0.2]]),
        bandits.RewardTable(np.tile([0.2, 0.8], (300, 1))),
        bandits.BoundedArms([12, 18], 10, 20),
        bandits.RottingArms([0.2, 0.8]),
    ],
    ids=name,
)
def test_with_a_delay_of_none_drawn_a_problem_is_as_it_was(problem):
    late = bandits.Delayed(problem, delay=[0] * 10**4 + [1])
    ours, theirs = (
        finals(each, bandits.Thompson(), 60, 80, compiled=False) for each in (late, problem)
    )
    assert chance_of_same_law(ours, theirs) > 1e-4


def test_the_best_arm_is_named_from_the_rewards_that_came():
    def errors(problem):
        summary = sims.run(
            problem, bandits.ExploreThenCommit(999), 600, 300, compiled=False
        ).summary()
        return summary.set_index("metric")["mean"]["error rate"]

    arms = bandits.BernoulliArms([0.1, 0.9])
    assert errors(bandits.Delayed(bandits.BestArm(arms), 500)) == 0
    assert errors(bandits.BestArm(bandits.Delayed(arms, 600))) == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize("significance", [None, 0.05])
def test_an_ab_test_ships_what_a_z_test_would(significance):
    problem = bandits.Delayed(bandits.BernoulliArms([0.02, 0.022]), batch=10_000)
    regrets = finals(problem, bandits.ABTest(40_000, significance), 100_000, 4000)
    shift = 0.002 / np.sqrt(2 * 0.021 * 0.979 / 20_000)
    misses = stats.norm.cdf((1.96 if significance else 0) - shift)
    assert regrets.mean() == pytest.approx(40 + 120 * misses, abs=4 * stats.sem(regrets))


@pytest.mark.parametrize(
    "shapes",
    [
        [(1, 1), (1, 1), (2, 1)],
        [(0.5, 0.5), (0.5, 30.5), (4.5, 0.5)],
        [(200, 9800), (21_000, 979_000), (3, 90)],
        [(1, 5000), (1, 100), (2, 3000)],
    ],
)
def test_the_chance_of_the_highest_draw(shapes):
    laws, theirs = quadrature.new_betas(3), [stats.beta(*each) for each in shapes]
    for arm, (a, b) in enumerate(shapes):
        laws.put(arm, a, b)

    def chance(arm):
        def below(u):
            return np.prod(
                [law.cdf(theirs[arm].ppf(u)) for law in theirs if law is not theirs[arm]]
            )

        return integrate.quad(below, 0, 1, points=[1e-6, 0.01, 0.99, 1 - 1e-6], epsabs=1e-9)[0]

    ours = quadrature.chances_of_highest(laws, np.ones(3, bool))
    np.testing.assert_allclose(ours, [*map(chance, range(3))], atol=1e-7)
