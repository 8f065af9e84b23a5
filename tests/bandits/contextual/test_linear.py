"""The linear policies against dense algebra, and their shortcuts against full scans."""

import numpy as np
import pytest
from scipy import stats

import bandits
from tests.bandits.contextual import naive
from tests.bandits.naive import chance_of_same_law, finals

FORMS = ["disjoint", "shared", "hybrid"]


def rounds_of(count, arms, features, own, rng, density=1.0):
    x = rng.normal(size=(count, features)) * (rng.random((count, features)) < density)
    z, truth = rng.normal(size=(count, arms, own)), rng.normal(size=(arms, features))
    return x, z, x @ truth.T / np.sqrt(features) + z.sum(axis=2) + rng.normal(size=(count, 1))


@pytest.mark.parametrize(
    ("form", "arms", "features", "density"),
    [*((form, 4, 3, 1) for form in FORMS), ("disjoint", 37, 2, 1), ("disjoint", 3, 61, 0.2)],
)
def test_lin_ucb_makes_the_choices_of_a_full_scan(form, arms, features, density):
    x, z, rewards = rounds_of(2500, arms, features, 2, np.random.default_rng(0), density)
    live = bandits.Live(bandits.LinUCB(1.5, 0.7, form), arms, features=features, arm_features=2)
    size = len(naive.joined(x[0], z[0], 0, form))
    inverse, sums = np.eye(size) / 0.7, np.zeros(size)
    for t in range(len(x)):
        rows = np.array([naive.joined(x[t], z[t], arm, form) for arm in range(arms)])
        gains = rows @ inverse
        scores = gains @ sums + 1.5 * np.sqrt((gains * rows).sum(axis=1))
        arm = live.choose(x[t], arm_features=z[t])
        assert scores[arm] > scores.max() - 1e-8
        live.update(arm, rewards[t, arm])
        inverse -= np.outer(gains[arm], gains[arm]) / (1 + gains[arm] @ rows[arm])
        sums += rewards[t, arm] * rows[arm]


@pytest.mark.parametrize("form", FORMS)
def test_oful_has_the_papers_optimism(form):
    rng = np.random.default_rng(1)
    x, z, rewards = rounds_of(40, 3, 4, 2, rng)
    policy = bandits.OFUL(delta=0.1, norm=2, penalty=0.5, form=form)
    policy = bandits.LinearArms(3, 4, 0.7, arm_features=2).bind(policy, 9).policy
    state, rounds = policy.start(3, 4), [(x[t], z[t], t % 3, rewards[t, t % 3]) for t in range(40)]
    for features, own, arm, reward in rounds:
        policy.update(state, bandits.Context(features, own, np.ones(3, bool)), arm, reward)
    matrix = naive.posterior(rounds, form, 0.5)[1] / 0.5
    matrix, delta = (matrix[:4, :4], 0.1 / 3) if form == "disjoint" else (matrix, 0.1)
    expected = 0.7 * np.sqrt(np.linalg.slogdet(matrix)[1] - 2 * np.log(delta)) + 2 * np.sqrt(0.5)
    assert policy.optimism(state.fit, 0) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("form", FORMS)
def test_linear_thompson_draws_from_the_joint_posterior(form):
    rng = np.random.default_rng(2)
    x, z, rewards = rounds_of(21, 4, 3, 2, rng)
    policy = bandits.LinearThompson(2, form=form)
    live = bandits.Live(policy, 4, features=3, arm_features=2, seed=0)
    rounds = [(x[t], z[t], t % 4, rewards[t, t % 4] / 3) for t in range(20)]
    for features, own, arm, reward in rounds:
        live.update(arm, reward, features, arm_features=own)
    weights, matrix = naive.posterior(rounds, form, 1)
    draws = rng.multivariate_normal(weights, 4 * np.linalg.inv(matrix), 40_000)
    theirs = (
        draws @ np.transpose([naive.joined(x[20], z[20], arm, form) for arm in range(4)])
    ).argmax(1)
    ours = [live.choose(x[20], arm_features=z[20]) for _ in range(20_000)]
    counts = np.array([np.bincount(each, minlength=4) for each in (ours, theirs)])
    assert stats.chi2_contingency(counts[:, counts.any(axis=0)]).pvalue > 1e-4


def test_an_arm_that_needs_a_rare_draw_wins_as_rarely_as_it_should():
    live = bandits.Live(bandits.LinearThompson(), 41, features=1, seed=0)
    for _ in range(2000):
        live.update(0, 3.1, [1.0])
    wins = sum(live.choose([1.0]) > 0 for _ in range(20_000))
    assert stats.binomtest(wins, 20_000, 1 - stats.norm.cdf(3.1 * 2000 / 2001) ** 40).pvalue > 1e-4


@pytest.mark.parametrize(
    ("rule", "arms", "delay", "batch"),
    [
        (naive.UCB, 5, 0, 50),
        (naive.UCB, 5, 50, 1),
        (naive.UCB, 5, 13, 20),
        (naive.THOMPSON, 20, 0, 1),
    ],
)
def test_regret_has_the_law_of_a_plain_loop(rule, arms, delay, batch):
    policy = bandits.LinUCB() if rule == naive.UCB else bandits.LinearThompson()
    ours = finals(bandits.Delayed(bandits.LinearArms(arms, 3), delay, batch), policy, 300, 3000)
    theirs = naive.linear_regrets(rule, arms, 3, 300, 600, delay, batch, np.random.default_rng(0))
    assert chance_of_same_law(ours, theirs) > 1e-4


WILD = [
    *(bandits.LinUCB(), bandits.OFUL(), bandits.LinearThompson(), bandits.LogisticThompson()),
    *(
        bandits.SquareCB(),
        bandits.Bagging(),
        bandits.ContextualGreedy(model=bandits.LogisticModel()),
    ),
]


@pytest.mark.parametrize("policy", WILD, ids=lambda policy: type(policy).__name__)
@pytest.mark.parametrize("size", [1.7e9, 1.7e18, 1e99, 1e-200])
def test_features_on_wild_scales(policy, size):
    rng, right = np.random.default_rng(0), []
    live = bandits.Live(policy, 2, features=4, seed=0, rewards=bandits.Bernoulli())
    for t in range(1500):
        x = [1, rng.normal(), size * (1 + t * 6e-8), 1e-12 * rng.normal()]
        if t % 50 == 0:
            assert live.probabilities(x).sum() == pytest.approx(1)
        right.append(live.choose(x) == (x[1] > 0))
        live.update(int((x[1] > 0) == right[-1]), right[-1])
    assert np.mean(right[-500:]) > 0.85 or size > 1e15
