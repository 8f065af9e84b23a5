import math

import numpy as np
import pytest
from scipy import optimize, special, stats

import bandits
import sims
from bandits.policies.bases.divergences import beta_upper_quantile, kl_upper
from bandits.policies.bases.elimination import Elimination
from bandits.reproductions import finite_arms, reference_rows, reproduce_row
from sims.numerics.powers import ceil_power, floor_power
from tests.bandits import naive

NEEDS_A_POLICY = (bandits.FirstArms, bandits.GrowingArms, bandits.Doubling)
POLICIES = [
    kind(bandits.UCB1()) if kind in NEEDS_A_POLICY else kind()
    for kind in (getattr(bandits, name) for name in bandits.__all__)
    if isinstance(kind, type)
    and issubclass(kind, bandits.Policy)
    and kind not in (bandits.Policy, bandits.IndexPolicy, bandits.Foreign)
]
FINITE = [policy for policy in POLICIES if policy.works_on == "finite"]


def name(policy):
    return type(policy).__name__


def mean_regret(problem, policy, horizon, runs, **options):
    return naive.finals(problem, policy, horizon, runs, **options).mean()


@pytest.mark.parametrize("policy", POLICIES, ids=name)
def test_conforms_compiled_and_not(policy):
    assert sims.check_policy(policy)


def share_of_chance(policy, is_growing, horizon=600, runs=4):
    """Regret, over that expected of uniform pulls among the very arms that each run meets."""
    problem = bandits.InfiniteArms(1, bandits.Empirical([0.05, 0.95]))
    wrapped = bandits.GrowingArms(policy) if is_growing else bandits.FirstArms(policy, arms=6)
    rounds = np.arange(1, horizon + 1)
    in_play = np.ceil(np.sqrt(rounds)).astype(int) if is_growing else np.full(horizon, 6)
    chance = 0.0
    for run in range(runs):
        gaps = 0.9 * (sims.run_streams(1, run)[0].random(in_play[-1]) < 0.5)
        chance += (gaps.cumsum()[in_play - 1] / in_play).sum() / runs
    return mean_regret(problem, wrapped, horizon, runs, compiled=False) / chance


@pytest.mark.parametrize("policy", FINITE, ids=name)
def test_finite_policies_beat_chance_inside_the_wrappers(policy):
    bolder = {"UCBE": bandits.UCBE(2), "RobustUCB": bandits.RobustUCB(exploration=2)}
    policy = bolder.get(name(policy), policy)
    assert share_of_chance(policy, is_growing=False) < 0.8
    if policy.takes_new_arms:
        assert share_of_chance(policy, is_growing=True) < 0.8
    else:
        with pytest.raises(sims.InputError, match="cannot take new arms"):
            bandits.InfiniteArms().bind(bandits.GrowingArms(policy), 600)


@pytest.mark.parametrize("is_growing", [False, True])
def test_uniform_pulls_do_not_beat_chance(is_growing):
    assert share_of_chance(bandits.EpsilonGreedy(1), is_growing) == pytest.approx(1, abs=0.08)


@pytest.mark.parametrize("policy", FINITE, ids=name)
def test_no_arm_is_favoured_for_its_position(policy):
    problem = bandits.BernoulliArms([0.5, 0.5, 0.5, 0.5, 0.0])
    policy = bandits.UCBE(2) if name(policy) == "UCBE" else policy
    # A long run hides the order of the first pulls and of early ties. A schedule needs a long one.
    for horizon in (60,) if isinstance(policy, Elimination) else (2, 7, 60):
        result = sims.run(problem, policy, horizon, runs=20_000, seed=1, jobs=1)
        shares = result.charts["y"].to_numpy()
        assert shares.sum() == pytest.approx(1)
        # No share in [0, 1] with a mean of 1/4 has a variance above 3/16.
        np.testing.assert_allclose(shares[:4], shares[:4].mean(), atol=4 * (3 / 16 / 20_000) ** 0.5)


@pytest.mark.parametrize(
    "row",
    [row for row in reference_rows() if int(row["horizon"]) <= 10_000],
    ids=lambda row: f"{row['reservoir']}-{row['policy']}-{row['horizon']}",
)
def test_infinite_arms_reference(row):
    assert reproduce_row(row).is_met


def test_bundled_reference_is_the_original(shared):
    original = (shared / "bandits" / "infinite_arms.csv").read_text().splitlines()
    assert [",".join(row.values()) for row in reference_rows()] == original[1:]


def test_finite_arms_reference():
    assert [row.is_met for row in finite_arms()] == [True] * 3


def test_powers_are_exact_at_whole_numbers():
    assert (floor_power(1000, 1 / 3), floor_power(999, 1 / 3)) == (10, 9)
    assert (ceil_power(10**12, 2 / 3), ceil_power(10**12 + 1, 1 / 2)) == (10**8, 10**6 + 1)


@pytest.mark.parametrize(
    ("problem", "arms"),
    [
        (bandits.InfiniteArms(1), 1000),
        (bandits.InfiniteArms(2), 10_000),
        (bandits.InfiniteArms(0.5), 100),
        (bandits.InfiniteArms(0.5, best_mean=0.8), 32),
    ],
)
def test_first_arms_draws_the_papers_number(problem, arms):
    assert problem.bind(bandits.UCBF(), 10**6).policy.binding.sample == arms


def test_defaults_match_the_reference_settings():
    sine = bandits.InfiniteArms(2, bandits.Power(), alpha=math.pi**2 / 4)
    two_target = sine.bind(bandits.TwoTarget(6), 100_000).policy
    assert (two_target.first_target, two_target.second_target) == (16, 260)
    assert sine.bind(bandits.CBT(), 1000).policy.goal == pytest.approx(0.106732, rel=1e-5)
    assert sine.bind(bandits.NonRecallingMRun(), 1000).policy.streak == 10
    assert bandits.InfiniteArms().bind(bandits.MLearning(), 1000).policy.learning_pulls == 218


def test_growing_arms_follows_the_arm_increasing_rule():
    live, seen = bandits.Live(bandits.UCBAIR(beta=2), horizon=400, compiled=False), set()
    for round_ in range(1, 401):
        seen.add(arm := live.choose())
        live.update(arm, 1)
        assert (len(seen) - 1) ** 3 < round_**2 <= len(seen) ** 3


@pytest.mark.parametrize("mean", [0, 1e-9, 0.01, 0.5, 0.93, 1 - 1e-6])
@pytest.mark.parametrize("level", [1e-11, 1e-4, 0.05, 1, 12])
def test_kl_upper_matches_a_root_finder(mean, level):
    def excess(q):
        return special.rel_entr(mean, q) + special.rel_entr(1 - mean, 1 - q) - level

    top = 1 - 2**-53
    root = optimize.brentq(excess, mean, top, xtol=1e-16) if excess(top) > 0 else 1
    assert kl_upper(mean, level) == pytest.approx(root, abs=1e-10)


@pytest.mark.parametrize(("a", "b"), [(1, 2), (2, 1), (7.5, 3.5), (1, 900), (900, 1), (4e6, 1e6)])
@pytest.mark.parametrize("tail", [0.5, 0.01, 1e-12])
def test_beta_quantile_matches_scipy(a, b, tail):
    assert beta_upper_quantile(a, b, tail) == pytest.approx(stats.beta.isf(tail, a, b), abs=1e-9)


def test_exp3_stays_finite_and_within_its_bound_for_1e8_rounds():
    problem, horizon = bandits.BernoulliArms([0.9, 0.5]), 10**8
    regret = mean_regret(problem, bandits.Exp3(0.1), horizon, runs=1)
    assert regret == pytest.approx(0.1 / 2 * 0.4 * horizon, rel=0.01)  # exploration alone


def chances_of(policy, rewards, draws=4000):
    """How often each of three arms is chosen after the arms are given these rewards in turn."""
    bound = bandits.BernoulliArms([0.5] * 3).bind(policy, 100).policy
    state, rng = bound.start(3), np.random.default_rng(0)
    for t, (arm, reward) in enumerate(rewards):
        bound.choose(state, t, rng)
        bound.update(state, arm, reward)
    return np.bincount([bound.choose(state, len(rewards), rng) for _ in range(draws)]) / draws


HISTORY = [(0, 1.0), (1, 0.0), (2, 0.5), (0, 0.9), (1, 0.2), (0, 1.0)]


def exp3_by_hand():
    weights = np.ones(3)
    for arm, reward in HISTORY:
        weights[arm] *= math.exp(0.4 * reward / (0.6 * weights[arm] / weights.sum() + 0.4 / 3) / 3)
    return 0.6 * weights / weights.sum() + 0.4 / 3


def exp3_ix_by_hand():
    losses = np.zeros(3)
    for arm, reward in HISTORY:
        losses[arm] += (1 - reward) / (special.softmax(-0.4 * losses)[arm] + 0.2)
    return special.softmax(-0.4 * losses)


def tsallis_chances(losses, t):
    def at(x):
        return 4 / (2 / math.sqrt(t) * (losses - x)) ** 2

    return at(optimize.brentq(lambda x: at(x).sum() - 1, -1e3, losses.min() - 1e-9))


def tsallis_by_hand():
    losses = np.zeros(3)
    for t, (arm, reward) in enumerate(HISTORY, 1):
        losses[arm] += (1 - reward) / tsallis_chances(losses, t)[arm]
    return tsallis_chances(losses, len(HISTORY) + 1)


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        (bandits.Exp3(0.4), exp3_by_hand),
        (bandits.Exp3IX(0.4), exp3_ix_by_hand),
        (bandits.TsallisINF(), tsallis_by_hand),
        (bandits.Boltzmann(0.5), lambda: special.softmax(np.array([2.9 / 3, 0.1, 0.5]) / 0.5)),
    ],
    ids=["Exp3", "Exp3IX", "TsallisINF", "Boltzmann"],
)
def test_random_choices_have_the_papers_probabilities(policy, expected):
    np.testing.assert_allclose(chances_of(policy, HISTORY, 20_000), expected(), atol=0.012)


def test_boltzmanns_probabilities_do_not_depend_on_its_caps(monkeypatch):
    monkeypatch.setattr("bandits.policies.boltzmann._SLACK", 0.9)
    policy, expected = bandits.Boltzmann(0.5), special.softmax(np.array([2.9 / 3, 0.1, 0.5]) / 0.5)
    np.testing.assert_allclose(chances_of(policy, HISTORY, 20_000), expected, atol=0.012)
    state = policy.start(3)
    for arm, reward in HISTORY:
        policy.update(state, arm, reward)
    np.testing.assert_allclose(policy.choice_probabilities(state, 6, np.ones(3, bool)), expected)


@pytest.mark.parametrize("arms", [2, 16, 27])
def test_tsallis_inf_makes_the_pulls_of_a_root_finder(arms):
    policy, means, losses = bandits.TsallisINF(), np.linspace(0.1, 0.9, arms), np.zeros(arms)
    state, (ours, theirs, coins) = policy.start(arms), map(np.random.default_rng, (0, 0, 1))
    for t in range(400):
        chances = tsallis_chances(losses, t + 1)
        arm = policy.choose(state, t, ours)
        assert arm == np.searchsorted(chances.cumsum(), theirs.random())
        reward = float(coins.random() < means[arm])
        losses[arm] += (1 - reward) / chances[arm]
        policy.update(state, arm, reward)


@pytest.mark.parametrize("windowed", [True, False])
def test_forgetting_policies_pick_the_highest_index_of_the_whole_history(windowed):
    policy = bandits.SlidingWindowUCB(20) if windowed else bandits.DiscountedUCB(0.9)
    live = bandits.Live(policy, 3, rewards=bandits.BetaRewards(), seed=0, compiled=False)
    rng, arms, rewards = np.random.default_rng(0), [], []
    for t in range(500):
        ages = np.arange(t)[::-1]
        weights = (ages < 20) if windowed else 0.9**ages
        pulls = np.bincount(arms, weights, 3)
        arm = live.choose()
        if pulls.all():
            bonus = np.sqrt(0.5 * math.log(pulls.sum()) / pulls) * (1 if windowed else 2)
            assert arm == np.argmax(np.bincount(arms, weights * np.array(rewards)) / pulls + bonus)
        else:
            assert pulls[arm] == 0
        arms.append(arm)
        rewards.append(rng.beta(1 + arm, 2))
        live.update(arm, rewards[-1])


def test_explore_then_commit_matches_its_closed_form():
    regrets = naive.finals(
        bandits.BernoulliArms([0.6, 0.4]), bandits.ExploreThenCommit(5), 110, 8000
    )
    good, bad = stats.binom(5, 0.6).pmf(range(6)), stats.binom(5, 0.4).pmf(range(6))
    wrong = (np.triu(np.outer(good, bad), 1).sum() + good @ bad / 2) * 100
    assert regrets.mean() == pytest.approx(0.2 * (5 + wrong), abs=4 * stats.sem(regrets))
    assert set(regrets.round(9)) == {1, 21}  # the mean alone hardly moves with one round more


def test_doubling_is_the_sum_of_fresh_starts():
    problem = bandits.BernoulliArms([0.3, 0.6])
    stages = sum(
        naive.finals(problem, bandits.MOSS(), n, 3000, seed=n) for n in (50, 100, 200, 400)
    )
    doubled = naive.finals(problem, bandits.Doubling(bandits.MOSS(), 50), 750, 3000)
    assert naive.chance_of_same_law(doubled, stages) > 1e-4
    assert problem.bind(bandits.Doubling(bandits.MOSS()), 750).told == ()


def moss_plus_plus_by_hand(means, horizon, rng):
    p, t, regret, earlier = math.ceil(math.log2(horizon) / 2), 0, 0.0, []
    for i in range(1, p + 1):
        # A virtual arm pays, and costs, the mean of its round's pulls on average.
        drawn = rng.choice(means, min(2 ** (p + 2 - i), len(means)), replace=False)
        options, length = rng.permutation([*drawn, *earlier]), min(2 ** (p + i), horizon)
        pulls, wins = np.full(len(options), 1e-9), np.zeros(len(options))
        for _ in range(min(length, horizon - t)):
            bonus = np.sqrt(np.log(np.maximum(length / len(options) / pulls, 1)) / pulls)
            k = np.argmax(wins / pulls.round().clip(1) + bonus + 1e-12 * rng.random(len(pulls)))
            pulls[k], t, regret = round(pulls[k] + 1), t + 1, regret + means.max() - options[k]
            wins[k] += rng.random() < options[k]
        earlier.append(pulls @ options / pulls.sum())
    return regret


def test_moss_plus_plus_matches_a_plain_twin():
    means, rng = np.linspace(0, 0.9, 40), np.random.default_rng(0)
    theirs = [moss_plus_plus_by_hand(means, 500, rng) for _ in range(200)]
    ours = naive.finals(bandits.BernoulliArms(means), bandits.MOSSPlusPlus(), 500, 2000)
    assert stats.ttest_ind(ours, theirs, equal_var=False).pvalue > 1e-3


@pytest.mark.parametrize("best", [0.5, 0.95])  # a good arm's runs last until it fails
def test_moss_plus_plus_replays_a_run_as_it_would_single_pulls(best):
    means, horizon = best * np.linspace(0, 1, 100) ** 20, 12_000
    policy = bandits.BernoulliArms(means).bind(bandits.MOSSPlusPlus(), horizon).policy

    def play(longest):
        rng, coins = np.random.default_rng(0), np.random.default_rng(1).random(horizon)
        state, played, held_back = policy.start(100), [], 0
        while (t := len(played)) < horizon:
            arm, pulls, flags = policy.plan(state, t, min(longest, horizon - t), rng)
            wins = coins[t : t + pulls] < means[arm]
            wins = wins[: wins.argmin() + 1] if flags and not wins.all() else wins
            policy.learn(state, arm, len(wins), float(wins.sum()), float(wins.sum()), rng)
            played += [arm] * len(wins)
            held_back += state.pulls > 0
        return played, held_back

    (singly, _), (in_runs, held_back) = play(1), play(horizon)
    assert in_runs == singly
    assert held_back > 500


@pytest.mark.parametrize(("exploration", "agrees"), [(None, True), (1.9, False), (2.1, False)])
def test_ucb1_index_agrees_with_river(exploration, agrees):
    """River plays, so that the pulls grow uneven and the bonus decides."""
    river = pytest.importorskip("river.bandit")
    peer, rng, rewards = river.UCB(delta=1, seed=0), np.random.default_rng(0), [[], [], []]
    policy, ours, theirs = bandits.UCB1(exploration) if exploration else bandits.UCB1(), [], []
    for t in range(200):
        arm = peer.pull([0, 1, 2])
        if t >= 3:
            indices = [policy.index(len(own), np.mean(own), np.var(own), t) for own in rewards]
            ours.append(np.argmax(indices))
            theirs.append(arm)
        rewards[arm].append(rng.beta(1 + arm, 2))
        peer.update(arm, rewards[arm][-1])
    assert (ours == theirs) == agrees


def test_ucb1_index_agrees_with_mabwiser():
    mab = pytest.importorskip("mabwiser.mab")
    rng = np.random.default_rng(0)
    arms, rewards = rng.integers(3, size=60), rng.random(60)
    peer = mab.MAB([0, 1, 2], mab.LearningPolicy.UCB1(alpha=1))
    peer.fit(arms, rewards)
    for arm, theirs in peer.predict_expectations().items():
        own = rewards[arms == arm]
        assert bandits.UCB1().index(len(own), own.mean(), own.var(), 60) == pytest.approx(theirs)


# Computed with SMPyBandits 0.9.7's computeIndex, on 4 arms: UCB, UCBV, MOSS, MOSSH(horizon=1000),
# klUCB(tolerance=1e-12) and BayesUCB. The keys are an arm's pulls and successes, and t.
SMPYBANDITS = {
    (1, 0, 4): [1.66510922, 4.15888308, 0.0, 2.34977891, 0.75, 0.5527864],
    (1, 1, 4): [2.66510922, 5.15888308, 1.0, 3.34977891, 1.0, 0.89442719],
    (7, 3, 50): [1.48579461, 2.62834251, 0.71637555, 1.14326924, 0.8740869, 0.7686766],
    (40, 38, 200): [1.46469978, 1.45955002, 1.02468995, 1.16404331, 0.99863066, 0.99160227],
    (150, 20, 400): [0.41597479, 0.34924225, 0.13333333, 0.19169003, 0.24749656, 0.22672248],
    (600, 300, 900): [0.65058104, 0.60930249, 0.5, 0.5, 0.57486573, 0.56212463],
}


@pytest.mark.parametrize(("pulls", "successes", "t"), SMPYBANDITS)
def test_indices_agree_with_smpybandits(pulls, successes, t):
    policies = [bandits.UCB1(), bandits.UCBV(1), bandits.AnytimeMOSS(), bandits.MOSS()]
    policies += [bandits.KLUCB(), bandits.BayesUCB()]
    problem, mean = bandits.BernoulliArms([0.5] * 4), successes / pulls
    bound = [problem.bind(policy, 1000).policy for policy in policies]
    ours = [policy.index(pulls, mean, mean * (1 - mean), t) for policy in bound]
    assert ours == pytest.approx(SMPYBANDITS[pulls, successes, t], abs=1e-7)
