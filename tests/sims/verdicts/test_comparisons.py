import numpy as np
import pytest
from scipy import stats

import sims
from sims.results import verdicts
from sims.results.cells import Cells
from tests.sims.results import cell, result_of


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_ranking_is_paired_against_the_best(rng):
    luck, noise = 100 * rng.exponential(size=100), rng.normal(size=(2, 100))
    ranking = result_of(
        cell("slightly worse", luck + 1 + noise[0], told="horizon"),
        cell("broken", np.full(100, np.nan)),
        cell("best", luck),
        cell("as good", luck + noise[1] - noise[1].mean() + 0.01),
        cell("best", -luck, metric="another"),
    ).ranking()
    assert list(ranking["policy"]) == ["best", "as good", "slightly worse", "broken"]
    assert list(ranking["verdict"]) == ["best", "not distinguishable", "worse", "unknown"]
    assert list(ranking["told"]) == ["", "", "horizon", ""]
    assert ranking["low"][2] < ranking["high"][0]  # only pairing can tell these two apart
    assert (ranking["worst"][0], ranking["worst_run"][0]) == (luck.max(), luck.argmax())


def test_differences_are_bonferronis_paired_t_when_symmetric(rng):
    luck, noise = rng.normal(size=40), rng.normal(size=20)
    scores = {"a": luck, "b": luck + 0.5 + np.r_[noise, -noise], "c": luck + 9 + noise.repeat(2)}
    result = result_of(*(cell(*each) for each in scores.items()))
    peer = stats.ttest_rel(scores["a"], scores["b"])
    for table, pairs in [(result.compare(), 3), (result.compare(baseline="b"), 2)]:
        row = table.iloc[0]
        assert (len(table), row.policy, row.against, row.verdict) == (pairs, "a", "b", "better")
        assert row.p_value == pytest.approx(pairs * peer.pvalue)
        assert (row.low, row.high) == pytest.approx(peer.confidence_interval(1 - 0.05 / pairs))
    row = result.ranking().iloc[1]
    assert (-row.difference_high, -row.difference_low) == pytest.approx(
        peer.confidence_interval(1 - 0.05 / 3)
    )


def test_equal_policies_are_seldom_told_apart(rng):
    """Eight equal policies in each of 400 races; uncorrected, most races would name a winner."""
    template = result_of(*(cell(f"p{i}", np.zeros(100)) for i in range(8)))
    wrong = 0
    for _ in range(400):
        values = rng.lognormal(size=(8, 100))
        template.finals["value"], template.scores["mean"] = values.ravel(), values.mean(axis=1)
        wrong += "worse" in set(verdicts.ranking(Cells(template))["verdict"])
    assert wrong <= 0.05 * 400


def test_one_random_run_has_no_interval_and_says_so():
    result = result_of(cell("a", [1.0]), cell("b", [2.0]))
    ranking = result.ranking()
    assert ranking[["low", "high"]].isna().all(axis=None)
    assert list(ranking["verdict"]) == ["best", "unknown"]
    assert "one run" in repr(result)


@pytest.mark.parametrize(("runs", "verdict"), [(2, "not distinguishable"), (30, "better")])
def test_runs_that_all_agree_fall_back_on_the_sign_test(runs, verdict):
    result = result_of(cell("a", np.full(runs, 0.1)), cell("b", np.full(runs, 0.7)))
    assert list(result.compare()["verdict"]) == [verdict]
    assert result.compare()["p_value"][0] == pytest.approx(stats.binomtest(0, runs).pvalue)


def test_deterministic_cells_are_paired_over_blocks_of_rounds(rng):
    rounds, noise = rng.normal(size=1000), 0.01 * rng.normal(size=(11, 1000))
    result = result_of(
        cell("a", paths=[rounds.cumsum()], deterministic=True),
        cell("twin", paths=[rounds.cumsum()], deterministic=True),
        cell("b", paths=[(rounds + 0.005 + noise[0]).cumsum()], deterministic=True),
        cell("random", paths=(rounds + 0.01 + noise[1:]).cumsum(axis=1)),
    )
    ranking = result.ranking()
    assert list(ranking["verdict"]) == ["best", "not distinguishable", "worse", "worse"]
    assert list(ranking["interval"]) == ["blocks of rounds"] * 3 + ["runs"]
    assert result.summary()["stderr"][0] == pytest.approx(np.sqrt(1000), rel=0.35)
    assert result.summary()["stderr"][3] == result.scores["stderr"][3]
    assert not (result.compare()["low"] == result.compare()["high"]).any()


@pytest.mark.parametrize(
    ("path", "cumulative"), [(np.arange(1, 501) * 0.1, True), ([3], True), ([3, 1, 2, 1], False)]
)
def test_a_deterministic_cell_never_has_a_zero_width_interval(path, cumulative):
    result = result_of(cell("a", paths=[path], deterministic=True, cumulative=cumulative))
    assert np.isnan([result.summary()["stderr"][0], result.ranking()["low"][0]]).all()
    assert result.ranking()["interval"][0] == "none: deterministic"


def test_other_metrics_have_no_better_or_worse(rng):
    cells = [
        cell(policy, rng.random(20) + shift, metric=metric)
        for policy, shift in [("a", 0), ("b", 5)]
        for metric in ("regret", "accuracy")
    ]
    assert list(result_of(*cells).compare(metric="accuracy")["verdict"]) == ["lower"]


def test_mean_ranks_weigh_problems_equally_and_share_ties():
    means = {("P", 10): (1, 2), ("P", 20): (1, 2), ("P", 30): (1, 2), ("Q", 10): (5, 5)}
    cells = [
        cell(policy, [mean], problem, horizon)
        for (problem, horizon), pair in means.items()
        for policy, mean in zip("ab", pair, strict=True)
    ]
    assert result_of(*cells).mean_ranks().values.tolist() == [["a", 1.25, 2, 2], ["b", 1.75, 1, 2]]


@pytest.mark.parametrize("bad", [{"baseline": "z"}, {"metric": "z"}, {"level": 95}])
def test_bad_arguments_are_named(bad):
    with pytest.raises(sims.InputError, match=str(*bad.values())):
        result_of(cell("a", [1, 2])).compare(**bad)
