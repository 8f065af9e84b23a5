import math
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import bandits
import sims
from sims.compiling.frozen import freeze
from tests.bandits import naive


@dataclass(frozen=True)
class Always(bandits.Policy):
    arm: float = 0

    works_on = "both"

    def choose(self, state, t, rng):
        return self.arm


def curve(problem, policy, horizon=None, runs=1, compiled=False):
    result = sims.run(problem, policy, horizon, runs=runs, jobs=1, compiled=compiled)
    return result.curves.set_index("step")["mean"]


def draws(source, count=20_000):
    rng = np.random.default_rng(0)
    return np.array([source(rng) for _ in range(count)])


@pytest.mark.parametrize(
    ("reservoir", "law", "beta", "alpha"),
    [
        (bandits.Power(2.5, 0.8), stats.beta(1, 2.5, scale=0.8), 2.5, 0.8**-2.5),
        (bandits.Distribution(stats.beta(2, 3)), stats.beta(2, 3), 3, 4),
        (bandits.Distribution("uniform", [0.2, 0.5]), stats.uniform(0.2, 0.5), 1, 2),
        (bandits.Distribution("beta", {"a": 1, "b": 0.5}), stats.beta(1, 0.5), 0.5, 1),
        (bandits.Distribution(stats.Uniform(a=0, b=0.5)), stats.uniform(0, 0.5), 1, 2),
    ],
)
def test_reservoirs_draw_their_law_and_know_its_tail(reservoir, law, beta, alpha):
    assert stats.kstest(draws(reservoir.draw), law.cdf).pvalue > 1e-3
    assert reservoir.best_mean == law.support()[1]
    assert reservoir.tail(None)["beta"].value == pytest.approx(beta, rel=0.03)
    assert reservoir.tail(beta)["alpha"].value == pytest.approx(alpha, rel=0.03)


def test_a_discrete_distribution_gives_only_its_own_values():
    means = draws(bandits.Distribution(stats.bernoulli(0.3)).draw)
    assert set(means) == {0, 1}
    assert means.mean() == pytest.approx(0.3, abs=0.012)


def test_an_estimated_tail_is_close_and_says_so():
    means = 1 - np.sqrt(np.linspace(0, 1, 200_000))  # exact quantiles, so no noise hides a bias
    match = bandits.InfiniteArms(reservoir=bandits.Empirical(means)).bind(bandits.UCBF(), 100)
    assert float(match.told[1].split()[2]) == pytest.approx(2, rel=0.02)
    assert match.told[1].endswith("(estimated)")


def test_regret_is_against_the_reservoirs_best():
    problem = bandits.InfiniteArms(reservoir=bandits.Empirical([0.1, 0.5, 0.1]))
    regrets = naive.finals(problem, Always(), 10, 600, compiled=False)
    assert set(regrets.round(9)) == {0, 4}
    assert regrets.mean() == pytest.approx(4 * 2 / 3, abs=0.3)


def test_a_reservoir_has_one_compiled_loop_whether_or_not_beta_is_given():
    problems = bandits.InfiniteArms(), bandits.InfiniteArms(2)
    bound = [problem.bind(bandits.KFailure(), 9).problem for problem in problems]
    left_out, given = freeze({"source", "beta"}, bound)
    assert left_out._numba_type_ == given._numba_type_


def test_every_policy_meets_the_same_arms():
    first = [
        sims.run(bandits.InfiniteArms(), policy, 1, runs=5, compiled=False).finals["value"]
        for policy in (bandits.KFailure(), bandits.CBT(), bandits.UCBAIR())
    ]
    assert first[0].nunique() == 5
    assert list(first[0]) == list(first[1]) == list(first[2])


@pytest.mark.parametrize(
    ("law", "mean", "variance"),
    [
        (bandits.Bernoulli(), 0.3, 0.21),
        (bandits.BetaRewards(4, -1, 3), 0, 16 * 0.25 * 0.75 / 5),
        (bandits.Gaussian(2), 5, 4),
    ],
)
@pytest.mark.parametrize("pulls", [1, 20])
def test_sums_of_rewards_have_the_right_moments(law, mean, variance, pulls):
    totals, squares = draws(lambda rng: law.draw_many(mean, pulls, rng), 5000).T
    assert totals.mean() == pytest.approx(pulls * mean, abs=4 * stats.sem(totals))
    assert totals.var() == pytest.approx(pulls * variance, rel=0.08)
    assert squares.mean() == pytest.approx(pulls * (variance + mean**2), abs=4 * stats.sem(squares))


def test_bounded_rewards_are_rescaled_from_their_stated_range():
    means = np.array([0.2, 0.5, 0.6])
    unit = curve(bandits.BoundedArms(means), bandits.UCBV(0.1), 400)
    wide = curve(bandits.BoundedArms(means * 8 - 4, -4, 4), bandits.UCBV(0.1), 400)
    np.testing.assert_allclose(wide, 8 * unit)


def test_thompson_rounds_bounded_rewards_to_bernoulli_ones():
    means = [0.3, 0.6]
    rounded = naive.finals(bandits.BoundedArms(means), bandits.Thompson(), 200, 3000)
    coins = naive.finals(bandits.BernoulliArms(means), bandits.Thompson(), 200, 3000, seed=2)
    assert naive.chance_of_same_law(rounded, coins) > 1e-4


def test_changing_arms_are_scored_against_each_rounds_best():
    switching = bandits.SwitchingArms([[0.9, 0.1], [0.2, 0.5]], switches=[30])
    assert curve(switching, Always(), 100)[[30, 100]].tolist() == pytest.approx([0, 70 * 0.3])


def test_drifting_means_stay_uniform():
    regrets = naive.finals(bandits.DriftingArms(3, step=0.1), Always(), 100, 300, compiled=False)
    assert regrets.mean() == pytest.approx(100 * (3 / 4 - 1 / 2), abs=4 * stats.sem(regrets))


def test_drifting_means_take_steps_of_the_size_given_and_are_reflected():
    rng, arms = np.random.default_rng(0), SimpleNamespace(count=4000, means=np.full(4000, 0.5))
    bandits.DriftingArms(step=0.1).change(arms, 1, rng)
    assert arms.means.std() == pytest.approx(0.1, rel=0.03)
    arms.means[:] = 1
    bandits.DriftingArms(step=0.1).change(arms, 1, rng)
    assert stats.kstest(1 - arms.means, stats.uniform(0, 0.1 * 3**0.5).cdf).pvalue > 1e-3


def test_a_skip_never_crosses_a_switch():
    problem = bandits.SwitchingArms([[1, 0], [0, 1]])
    assert curve(problem, bandits.ExploreThenCommit(1), 1000)[[500, 1000]].tolist() == [1, 501]


def test_a_reward_table_is_scored_against_the_best_fixed_arm_so_far():
    table = np.random.default_rng(0).random((40, 3))
    totals = table.cumsum(axis=0)
    expected = totals.max(axis=1) - totals[:, 1]
    np.testing.assert_allclose(curve(bandits.RewardTable(table), Always(1)), expected, atol=1e-12)


def test_lai_robbins_bound():
    steps = np.array([100])
    [bernoulli] = bandits.BernoulliArms([0.5, 0.2]).references(steps).values()
    [gaussian] = bandits.GaussianArms([1, 0, 1], sd=2).references(steps).values()
    assert bernoulli == pytest.approx(0.3 * math.log(100) / stats.entropy([0.2, 0.8], [0.5, 0.5]))
    assert gaussian == pytest.approx(8 * math.log(100))
    assert bandits.BoundedArms([0.5, 0.2]).references(steps) == {}


def test_sharp_lower_bound_is_given_only_where_it_holds():
    assert bandits.InfiniteArms().bind(bandits.CBT(), 5000).lower_bound == pytest.approx(100)
    assert bandits.InfiniteArms(best_mean=0.9).bind(bandits.CBT(), 5000).lower_bound is None


def test_shares_of_random_arms_are_by_rank():
    result = sims.run(bandits.RandomArms(3), bandits.Thompson(), 2000, runs=100, jobs=1)
    assert list(result.charts["series"]) == ["best", "no. 2", "no. 3"]
    assert result.charts["y"].iloc[0] > 0.85


@pytest.mark.parametrize(
    "text",
    [
        "name,mean\na,0.25\nb,0.5\n",
        "Ad;Clicks;Impressions\na;1;4\nb;5;10\n",
        "Spring tests\n\nname;score\na;0,25\n\nb;0,5\n",
        ",name,Rate\n0,a,25%\n1,b,50%\n",
    ],
)
def test_arms_from_a_file(tmp_path, text):
    (file := tmp_path / "arms.csv").write_text(text)
    assert bandits.TableArms(file).arm_names() == ["a (0.25)", "b (0.5)"]
    assert list(bandits.Empirical(file=file).values) == [0.25, 0.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,mean\na,0.2\nb,1.5\n", r"line 3: mean is outside \[0, 1\]"),
        ("name,mean\na,0.2\nb,\n", "line 3: mean has no value"),
        ("wins,trials\n5,4\n1,9\n", "line 2: wins must be from 0 to trials"),
        ("wins,trials\n1,4\n0,0\n", "line 3: trials must be above 0"),
        ("x,y\n0.1,0.3\n0.2,0.9\n", "say which"),
        ("0.1\n0.3\n0.2\n", "header"),
        ("mean\n", "no rows"),
        ("click\n0\n1\n0\n", "every reward is 0 or 1.*arm='none'"),
        ("colour,pay\nr,0.1\nb,0.4\nr,0.3\n", "'colour' repeat.*with arm="),
        ("day,variant,clicks,views\n1,a,1,9\n1,b,2,9\n2,a,3,9\n", "'variant' repeat"),
    ],
)
def test_bad_arm_files_name_the_line(tmp_path, text, message):
    (file := tmp_path / "arms.csv").write_text(text)
    with pytest.raises(sims.InputError, match=message):
        bandits.Empirical(file=file)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("item_id,click\n10,1\n9,0\n10,0\n9,0\n9,1\n9,0\n", {}),
        ("user,colour,paid\na,s,1\nb,r,0\nc,s,0\nd,r,0\ne,r,1\nf,r,0\n", {}),
        (
            "day,page,converted\n1,x,True\n2,y,True\n3,y,False\n" + "4,x,False\n" * 3,
            {"arm": "page"},
        ),
        ("arm;clicks;views\n9;1;1\n10;1;2\n9;0;3\n", {"arm": "arm"}),
        ("9;0,25\n10;0,5\n", {"header": False, "column": "2", "decimal": ","}),
    ],
)
def test_a_log_of_events_is_grouped_by_arm(tmp_path, text, options):
    (file := tmp_path / "log.csv").write_text(text)
    problem = bandits.TableArms(file, **options)
    assert problem.means.tolist() == [0.25, 0.5]
    notes = sims.run(problem, Always(), 5, runs=1, compiled=False).notes["note"]
    assert notes[0].startswith("Columns of log.csv")


def test_a_reward_file_leaves_out_its_index_and_dates(tmp_path):
    (file := tmp_path / "r.csv").write_text("id,day,a,b\n1,2024-01-01,0,1\n2,2024-01-02,0.5,1\n")
    assert bandits.RewardTable(file=file).arm_names() == ["a", "b"]


def test_failure_counting_is_flagged_on_the_captions(shared):
    reservoir = bandits.Empirical(file=shared / "bandits" / "captions.csv")
    assert reservoir.best_mean == pytest.approx(0.50, abs=0.005)
    assert (
        "drops good arms" in bandits.InfiniteArms(1, reservoir).bind(bandits.KFailure(), 9).notes[0]
    )


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: bandits.InfiniteArms(beta=0), "beta should be greater than 0"),
        (lambda: bandits.InfiniteArms(beta=math.nan), "beta should be a finite number"),
        (lambda: bandits.InfiniteArms(best_mean=1.2), "best_mean should be at most 1"),
        (lambda: bandits.InfiniteArms(reservoir=stats.norm()), r"must lie in \[0, 1\]"),
        (lambda: bandits.Distribution("nonesuch"), "not a scipy.stats distribution"),
        (lambda: bandits.BernoulliArms([0.5, 1.1]), "arm 1 has 1.1"),
        (lambda: bandits.BernoulliArms([0.5, math.nan]), "should be finite"),
        (lambda: bandits.BernoulliArms([]), "non-empty"),
        (lambda: bandits.Empirical([-0.1]), r"should be in \[0, 1\]"),
        (lambda: bandits.RewardTable([[0, 2]]), "arm 1 pays 2"),
        (lambda: bandits.UCBV("cubic"), "exploration"),
    ],
)
def test_bad_parameters(build, message):
    with pytest.raises(sims.InputError, match=message):
        build()


@pytest.mark.parametrize(
    ("problem", "policy", "message"),
    [
        (bandits.InfiniteArms(), bandits.UCB1(), r"use FirstArms\(UCB1\(\)\)"),
        (bandits.RandomArms(), bandits.CBT(), "needs infinitely many arms"),
        (bandits.InfiniteArms(rewards=bandits.BetaRewards()), bandits.MRun(), "needs Bernoulli"),
        (bandits.InfiniteArms(reservoir=bandits.Empirical([0.1, 0.2])), bandits.UCBF(), "needs β"),
        (bandits.GaussianArms([0, 1]), bandits.Exp3(), "known range"),
        (bandits.InfiniteArms(20), bandits.UCBF(), "more than memory holds"),
        (bandits.RandomArms(10**10), bandits.UCB1(), "more than memory holds"),
    ],
)
def test_pairs_that_cannot_work_are_refused_with_the_reason(problem, policy, message):
    with pytest.raises(sims.InputError, match=message):
        sims.run(problem, policy, 10**12, runs=1)


@dataclass(frozen=True)
class NotANumber(bandits.IndexPolicy):
    def index(self, pulls, mean, variance, t):
        return math.nan if pulls > 3 and mean < 1 else -pulls


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (Always(2), "chose arm 2; the arms are 0 to 1"),
        (Always(-1), "chose arm -1"),
        (Always(0.5), "not a whole number"),
        (NotANumber(), "index is NaN"),
    ],
)
def test_a_broken_plugin_gets_one_clear_error(policy, message, compiled):
    with pytest.raises(sims.PluginError, match=message):
        curve(bandits.BernoulliArms([1, 0]), policy, 50, compiled=compiled)


@pytest.mark.parametrize("declaration", ["rises_with_t", "ignores_t", "is_monotone"])
def test_a_false_declaration_is_caught(declaration):
    def index(self, pulls, mean, variance, t):
        return mean - variance + (0 if declaration == "is_monotone" else 1 / t)

    members = {"index": index, "rises_with_t": declaration != "ignores_t", declaration: True}
    with pytest.raises(sims.PluginError, match="is declared, but"):
        sims.run(bandits.RandomArms(), type("Liar", (bandits.IndexPolicy,), members)(), 10)


def test_a_new_index_inherits_no_declarations():
    class Mine(bandits.UCB1):
        def index(self, pulls, mean, variance, t):
            return mean + 1 / t

    assert not Mine.rises_with_t
    assert not Mine.is_monotone


@pytest.mark.parametrize("compiled", [False, True])
def test_a_policy_on_a_sample_cannot_choose_past_it(compiled):
    with pytest.raises(sims.PluginError, match="chose arm 3; the arms are 0 to 2"):
        curve(bandits.InfiniteArms(), bandits.FirstArms(Always(3), arms=3), 9, compiled=compiled)


@pytest.mark.parametrize("compiled", [False, True])
def test_doubling_inside_first_arms_keeps_the_sample(compiled):
    doubled = bandits.FirstArms(bandits.Doubling(Always(2), first_horizon=4), arms=3)
    plain = bandits.FirstArms(Always(2), arms=3)
    ours = curve(bandits.InfiniteArms(), doubled, 50, compiled=compiled)
    np.testing.assert_allclose(ours, curve(bandits.InfiniteArms(), plain, 50))


@pytest.mark.parametrize(
    ("base", "name"), [(bandits.Policy, "choose"), (bandits.IndexPolicy, "index")]
)
def test_a_missing_method_is_named_before_compiling(base, name):
    with pytest.raises(sims.PluginError, match=rf"Mine needs a method {name}\(self"):
        bandits.BernoulliArms([0.5]).bind(type("Mine", (base,), {})(), 9)


def test_rotting_arms_are_scored_against_the_most_that_can_be_earned():
    means, pulls = np.array([[0.9], [0.5], [0.2]]), np.arange(2000)
    offers = means * 0.5 ** (pulls / 200)
    most = np.sort(offers, axis=None)[::-1][:2000].cumsum()
    assert most[-1] == pytest.approx(423.9, abs=0.05)
    regrets = curve(bandits.RottingArms(means.ravel(), half_life=200), Always(1), 2000)
    np.testing.assert_allclose(regrets, (most - offers[1].cumsum())[regrets.index - 1])


@dataclass(frozen=True)
class Rising(bandits.ChangingArms):
    arms: int = 2

    def mean(self, arm, t, pulls):
        return 0.5 if arm == 0 else min(pulls / 10, 1.0)


def test_rising_arms_are_scored_against_the_most_that_can_be_earned():
    earned = [
        [sum(Rising().mean(arm, 0, k) for k in range(n)) for n in range(31)] for arm in (0, 1)
    ]
    most = [max(earned[0][k] + earned[1][n - k] for k in range(n + 1)) for n in range(1, 31)]
    np.testing.assert_allclose(
        curve(Rising(), Always(0), 30), np.subtract(most, earned[0][1:]), atol=1e-9
    )


class Heavy(bandits.Rewards):
    bounds = 0.0, math.inf


def test_the_advice_for_unbounded_rewards_works():
    problem = bandits.FixedArms([1.0, 2.0], rewards=Heavy())
    with pytest.raises(sims.InputError, match="try EpsilonGreedy or ExploreThenCommit"):
        problem.bind(bandits.UCB1(), 10)
    for policy in bandits.EpsilonGreedy(), bandits.ExploreThenCommit():
        assert problem.bind(policy, 10).horizon == 10
