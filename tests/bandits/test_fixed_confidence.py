import math
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import optimize, stats

import bandits
import sims
from bandits.policies.bases.allocation import optimal_shares
from bandits.policies.bases.tallies import Tallies
from bandits.problems import families
from bandits.shortcuts.challengers import draw_challenger
from tests.bandits import naive, plain_twins

MEANS = np.array([0.2, 0.7, 0.45, 0.3])
SEARCHES = [
    bandits.SuccessiveElimination(),
    bandits.LUCB(),
    bandits.TopTwoThompson(),
    bandits.TrackAndStop(),
]
LAWS = {
    families.BernoulliFamily(): stats.bernoulli,
    families.GaussianFamily(0.5): lambda mean: stats.norm(mean, 0.5),
    families.PoissonFamily(): stats.poisson,
    families.ExponentialFamily(): lambda mean: stats.expon(scale=mean),
}


def name(part):
    return type(part).__name__


def scores(problem, policy, runs, horizon=None, **options):
    result = sims.run(problem, policy, horizon, runs=runs, seed=1, **options)
    return result.finals.pivot(index="run", columns="metric", values="value")


@pytest.mark.parametrize("family", LAWS, ids=name)
def test_divergences_and_their_inverses_match_the_laws(family):
    ours, theirs = LAWS[family](0.3), LAWS[family](0.65)
    log = "logpmf" if hasattr(ours.dist, "pmf") else "logpdf"
    expected = ours.expect(lambda x: getattr(ours, log)(x) - getattr(theirs, log)(x))
    assert family.divergence(0.3, 0.65) == pytest.approx(expected)
    assert family.variance(0.3) == pytest.approx(ours.var())
    for level in 1e-9, 0.01, 1, 9:
        upper = family.upper(0.3, level)
        assert upper > 0.3
        assert family.divergence(0.3, upper) == pytest.approx(level, rel=1e-5)


def test_the_optimal_shares_are_those_of_garivier_and_kaufmann():
    shares, _ = optimal_shares(families.BernoulliFamily(), np.array([0.5, 0.45, 0.43, 0.4]))
    np.testing.assert_allclose(shares, [0.417, 0.390, 0.136, 0.057], atol=1e-3)
    shares, time = optimal_shares(families.GaussianFamily(2.0), np.array([3.0, 3.5]))
    assert (*shares, time) == pytest.approx((0.5, 0.5, 8 * 2**2 / 0.5**2), rel=1e-5)


def evidence(family, means, shares):
    best = means.argmax()
    pooled = (shares[best] * means[best] + shares * means) / (shares[best] + shares)
    return np.array(
        [
            shares[best] * family.divergence(means[best], m) + share * family.divergence(mean, m)
            for mean, share, m in np.delete(np.column_stack([means, shares, pooled]), best, 0)
        ]
    )


@pytest.mark.parametrize("family", LAWS, ids=name)
def test_no_optimiser_finds_better_shares(family):
    rng = np.random.default_rng(0)
    for arms in 2, 3, 5, 12, 12:
        means = rng.random(arms) ** rng.choice([1, 4])
        shares, time = optimal_shares(family, means)
        found = optimize.minimize(
            lambda x: -x[-1],
            np.full(arms + 1, 1 / arms),
            bounds=[(1e-9, 1)] * arms + [(0, None)],
            constraints=[
                {"type": "eq", "fun": lambda x: x[:-1].sum() - 1},
                {
                    "type": "ineq",
                    "fun": lambda x, m=means, t=time: t * evidence(family, m, x[:-1]) - x[-1],
                },
            ],
        )
        np.testing.assert_allclose(time * evidence(family, means, shares), 1, rtol=1e-4)
        assert -found.fun == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    "means", [[0, 1, 0], [1, 0.999, 0], [0.5, 0.4999, 0.01, 0.3], [1e-4, 0, 0]]
)
def test_the_shares_are_found_at_the_edges(means):
    family, means = families.BernoulliFamily(), np.array(means, float)
    shares, time = optimal_shares(family, means)
    np.testing.assert_allclose(time * evidence(family, means, shares), 1, rtol=1e-3)


@pytest.mark.parametrize("family", LAWS, ids=name)
def test_a_challenger_has_the_law_of_drawing_until_another_arm_wins(family):
    pulls, totals = np.array([30.0, 9, 14, 3]), np.array([26.0, 3, 7, 1])
    rng, size = np.random.default_rng(0), (600_000, 4)
    draws = {
        "BernoulliFamily": lambda: rng.beta(1 + totals, 1 + pulls - totals, size),
        "GaussianFamily": lambda: rng.normal(totals / pulls, 0.5 / np.sqrt(pulls), size),
        "PoissonFamily": lambda: rng.gamma(1 + totals, 1 / pulls, size),
        "ExponentialFamily": lambda: totals / rng.gamma(pulls, 1, size),
    }[name(family)]()
    theirs = np.bincount(draws.argmax(axis=1))[1:]
    ours = [draw_challenger(family, Tallies(pulls, totals), 0, rng) for _ in range(4000)]
    assert stats.chi2_contingency([np.bincount(ours)[1:], theirs]).pvalue > 1e-3


@pytest.mark.parametrize(
    ("policy", "twin", "means", "runs"),
    [
        (SEARCHES[0], plain_twins.successive_elimination, MEANS, 2000),
        (SEARCHES[1], plain_twins.lucb, MEANS, 2000),
        (SEARCHES[2], plain_twins.top_two_thompson, MEANS[:3], 150),
        (SEARCHES[3], plain_twins.track_and_stop, MEANS, 300),
    ],
    ids=map(name, SEARCHES),
)
def test_the_pulls_have_the_law_of_a_plain_twin(policy, twin, means, runs):
    rng = np.random.default_rng(0)
    theirs = np.array([twin(means, 10**6, rng, 0.4) for _ in range(runs)])
    result = sims.run(bandits.FixedConfidence(bandits.BernoulliArms(means), 0.4), policy, runs=3000)
    ours = result.finals.query("metric == 'pulls'")["value"].to_numpy()
    assert naive.chance_of_same_law(ours, theirs.sum(axis=1)) > 1e-3
    shares = theirs / theirs.sum(axis=1, keepdims=True)
    assert (abs(result.charts["y"] - shares.mean(axis=0)) < 5 * stats.sem(shares)).all()


@pytest.mark.parametrize("cap", [151, 400, 10**6])
def test_lucb_ends_with_the_same_pulls_whether_or_not_it_puts_some_off(cap):
    problem = bandits.FixedConfidence(bandits.BoundedArms([0.1, 0.9, 0.5, 0.4]), 0.5)
    policy, rng = problem.bind(bandits.LUCB(), cap).policy, np.random.default_rng(0)

    def play(rewards, most):
        state, pulls, longest = policy.start(4), np.zeros(4, int), 0
        while pulls.sum() < cap and not policy.is_sure(state):
            arm, run, _ = policy.plan(state, pulls.sum(), min(most, cap - pulls.sum()), rng)
            policy.learn(state, arm, run, rewards[pulls[arm] :, arm][:run].sum(), 0.0, rng)
            pulls[arm], longest = pulls[arm] + run, max(longest, run)
        return pulls.tolist(), longest

    for _ in range(8):
        # The means move, so that leaders meet the worst and the best of luck.
        means = np.repeat([rng.choice([0.02, 0.5, 0.98], 4), [0.02, 0.98, 0.5, 0.4]], [40, 9000], 0)
        rewards = means + rng.uniform(-0.02, 0.02, means.shape)
        (quick, longest), (plain, _) = play(rewards, cap), play(rewards, 1)
        assert quick == plain
    assert longest > 1


@pytest.mark.parametrize("policy", [*SEARCHES, bandits.EpsilonGreedy(1)], ids=name)
def test_errors_stay_under_delta_where_arms_are_close(policy):
    problem = bandits.FixedConfidence(bandits.BernoulliArms([0.5, 0.56, 0.5]), delta=0.3)
    found = scores(problem, policy, 300)
    assert found["error rate"].mean() <= 0.3
    assert found["pulls"].max() < 10**7


@pytest.mark.parametrize(
    "rewards", [bandits.Gaussian([2, 1]), bandits.Poisson(), bandits.Exponential()], ids=name
)
def test_the_test_seldom_tells_equal_arms_apart(rewards):
    """Of two equal arms, either is named with a chance under δ, however long one looks."""
    problem = bandits.FixedConfidence(bandits.FixedArms([3, 3], rewards=rewards), delta=0.05)
    assert (scores(problem, bandits.EpsilonGreedy(1), 600, 3000)["pulls"] < 3000).mean() < 0.1
    problem = bandits.FixedConfidence(bandits.FixedArms([3, 6], rewards=rewards), delta=0.05)
    found = scores(problem, bandits.EpsilonGreedy(1), 100, 3000)
    assert (found["pulls"].max() < 3000, found["error rate"].max()) == (True, 0)


def test_track_and_stop_approaches_the_lower_bound_as_delta_falls():
    ratios = []
    for delta in 1e-2, 1e-8, 1e-32, 1e-128:
        problem = bandits.FixedConfidence(bandits.BernoulliArms(MEANS), delta)
        score = sims.run(problem, bandits.TrackAndStop(), runs=100).summary().iloc[0]
        shares = plain_twins.shares(MEANS, 40)
        bound = math.log(1 / delta) / evidence(families.BernoulliFamily(), MEANS, shares).min()
        assert score["lower_bound"] == pytest.approx(bound, rel=3 * delta + 1e-4)
        ratios.append(score["mean"] / bound)
    assert ratios == sorted(ratios, reverse=True)
    assert 1 < ratios[-1] < 1.06


def test_the_heuristic_threshold_stops_sooner():
    arms, policy = bandits.BernoulliArms(MEANS), bandits.TrackAndStop()
    quick, sure = (
        scores(bandits.FixedConfidence(arms, threshold=kind), policy, 50)["pulls"]
        for kind in ("heuristic", "proven")
    )
    assert (quick < sure).all()


def test_runs_that_reach_the_cap_are_pointed_out():
    problem = bandits.FixedConfidence(bandits.BernoulliArms([0.5, 0.5]))
    result = sims.run(problem, SEARCHES, 301, runs=5)
    assert set(result.summary().query("metric == 'pulls'")["mean"]) == {301}
    assert result.notes["note"].str.startswith("5 of 5 runs reached the cap").sum() == 4


@dataclass(frozen=True)
class Hasty(bandits.Policy):
    def start(self, arms):
        return np.zeros(1)

    def choose(self, state, t, rng):
        return 0

    def update(self, state, arm, reward):
        state[0] += 1

    def is_sure(self, state):
        return state[0] == 7


def test_a_plug_in_may_stop_itself_and_is_called_out_if_it_errs():
    result = sims.run(bandits.FixedConfidence(bandits.BernoulliArms(MEANS)), Hasty(), runs=20)
    assert result.summary()["mean"].tolist() == [7, 1]
    assert result.notes["note"].str.contains("wrong arm in 20 of 20 runs").any()


@pytest.mark.parametrize(
    "problem",
    [bandits.InfiniteArms(), bandits.DriftingArms(), bandits.Delayed(bandits.RandomArms(), 3)],
    ids=name,
)
def test_problems_with_no_such_test_are_refused(problem):
    with pytest.raises(sims.InputError, match="needs finitely many arms"):
        bandits.FixedConfidence(problem)
