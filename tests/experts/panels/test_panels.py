import tracemalloc

import numpy as np
import pandas as pd
import pytest

import experts
import sims
from experts.reproductions import REPRODUCTIONS
from tests.experts import samples
from tests.experts.samples import curves


@pytest.mark.parametrize("name", REPRODUCTIONS)
def test_reproductions(name):
    assert [row for row in REPRODUCTIONS[name]() if not row.is_met] == []


@pytest.mark.parametrize("gradient", [True, False])
@pytest.mark.parametrize("absence", [0, 0.5])
def test_a_race_scores_the_blends_true_loss(gradient, absence):
    x, y = samples.forecasts(absence=absence)
    x = np.column_stack([x, y * np.nan]) if absence else x
    panel = experts.Forecasts(x, y, gradient=gradient)
    result = sims.run(panel, experts.MLPoly())
    own = (experts.blend(x, y, gradient=gradient).predictions - y) ** 2
    regret = np.nansum(own[:, None] - (x[:, :4] - y[:, None]) ** 2, axis=0).max()
    summary = result.summary().set_index("metric")
    assert summary["mean"].to_dict() == pytest.approx({"regret": regret, "loss": np.nansum(own)})
    assert summary["runs"].tolist() == [1, 1]
    assert ("gradient trick" in summary["told"].iloc[0]) == gradient
    table = result.tables[0][-1].set_index("name")
    assert table.loc["MLPoly", "loss"] == pytest.approx(np.nanmean(own))
    assert table.loc["best convex mix", "loss"] == pytest.approx(experts.best_convex(x, y).loss)
    np.testing.assert_allclose(result.charts.groupby("x")["y"].sum(), 1)


def test_hedge_on_losses_and_regret_against_a_sequence():
    losses = np.random.default_rng(0).normal(size=(50, 3))
    past = losses.cumsum(axis=0) - losses
    weights = np.exp(-0.4 * past) / np.exp(-0.4 * past).sum(axis=1, keepdims=True)
    total = (weights * losses).sum()
    for switches in (0, 3):
        final = curves(experts.Losses(losses, switches), experts.Hedge(0.4)).iloc[-1]
        best = 50 * experts.best_sequence(losses, switches=switches).loss
        assert (final["loss"], final["regret"]) == pytest.approx((total, total - best))


def test_a_majority_plays_on_losses_of_0_and_1():
    final = curves(experts.Losses([[1, 1, 0]] * 4), experts.WeightedMajority(0.4)).iloc[-1]
    assert (final["loss"], final["regret"]) == (1, 1)


def test_generated_panels_have_their_stated_rates():
    noisy = curves(experts.NoisyExperts(5, 0.1, 0.4), experts.Uniform(), 3000).iloc[-1] / 3000
    assert noisy["mistakes"] == pytest.approx(0.34, abs=0.02)
    assert noisy["mistakes"] - noisy["regret"] == pytest.approx(0.1, abs=0.02)
    switching = experts.SwitchingExperts(5, 0, 0.5, switches=3)
    final = curves(switching, experts.Uniform(), 200).iloc[-1]
    assert final["mistakes"] == pytest.approx(final["regret"])
    final = curves(experts.Adversary(8, mistakes=3), experts.WeightedMajority(), 60).iloc[-1]
    assert final["mistakes"] - final["regret"] == 3


def test_the_best_expert_switches_at_even_intervals():
    panel, rng = experts.SwitchingExperts(5, 0, 1, switches=3), np.random.default_rng(0)
    state, votes, right = panel.start(200, rng), np.zeros(5), []
    for t in range(200):
        panel.advise(state, t, votes, rng)
        right += np.flatnonzero(votes == panel.reveal(state, t, None, rng)).tolist()
    assert (np.flatnonzero(np.diff(right)) + 1).tolist() == [50, 100, 150]


def test_a_generated_panel_is_never_in_memory_whole():
    panel, rule = experts.NoisyForecasts(3000), experts.MLPoly()
    sims.run(panel, rule, horizon=10, runs=1)
    tracemalloc.start()
    sims.run(panel, rule, horizon=3000, runs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3000 * 3000 * 8 / 10


def test_a_file_is_read_in_date_order_without_its_ids(tmp_path):
    x, y = samples.forecasts(20, 2)
    dates = pd.date_range("2024-01-01", periods=20)
    table = pd.DataFrame({"date": dates, "y": y, "a": x[:, 0], "b": x[:, 1]})
    table[::-1].to_csv(path := tmp_path / "f.csv")
    expected = curves(experts.Forecasts(x, y), experts.BOA())
    pd.testing.assert_frame_equal(curves(experts.ForecastFile(path), experts.BOA()), expected)
    assert experts.LossFile(path).bind(experts.Hedge(), None).problem.panel.names == ("y", "a", "b")
    table.assign(date=dates[0]).to_csv(path)
    with pytest.raises(sims.InputError, match="line 3 shares its date"):
        experts.ForecastFile(path).bind(experts.BOA(), None)


@pytest.mark.parametrize(
    ("attempt", "said"),
    [
        (lambda: experts.Forecasts([[1, 2]], [np.nan]), "row 0: the outcome is nan"),
        (lambda: experts.Forecasts([[1, 2]], [1]).bind(experts.BOA(), 2), "has 1 rows"),
        (lambda: experts.Losses([[1, np.nan]]), "row 0, column 'expert 1'"),
        (lambda: experts.Losses([[1, 2]]).bind(experts.Ridge(), 1), "needs forecasts"),
        (lambda: experts.Losses([[1, 2]]).bind(experts.Halving(), 1), "votes of 0 or 1"),
        (lambda: experts.NoisyForecasts().bind(experts.Winnow(), 5), "0 or 1"),
        (lambda: experts.NoisyExperts().bind(experts.Ridge(), 5), "needs square loss"),
        (lambda: experts.NoisyExperts().bind(experts.BOA(), None), "no horizon"),
        (lambda: experts.Subcommittee(5, 2, 3), "quorum ≤ members"),
        (lambda: experts.AggregatingAlgorithm(low=1), "low below high"),
        (
            lambda: curves(experts.NoisyExperts(3), experts.Halving(), 99),
            r"round \d+: every expert",
        ),
    ],
)
def test_bad_input(attempt, said):
    with pytest.raises(sims.InputError, match=said):
        attempt()


def test_a_wide_panels_weights_are_charted_at_fewer_rounds_up_to_the_last():
    rng, rule = np.random.default_rng(0), experts.EWA(5.0)
    x, y = rng.random((101, 1000)), rng.random(101)
    result = sims.run(experts.Forecasts(x, y), rule, compiled=False)
    weights = experts.blend(x, y, rule, compiled=False).weights
    named = result.charts[result.charts["series"] != "all others"]
    rounds, who = named["x"].astype(int), named["series"].str.removeprefix("expert ").astype(int)
    assert rounds.max() == 101
    assert rounds.nunique() <= 40
    np.testing.assert_allclose(named["y"], weights[rounds - 1, who], atol=1e-12)
