import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import experts
import sims
from tests.experts import samples
from tests.experts.samples import sales


@pytest.mark.parametrize("delay", [0, 1, 3])
def test_dates_groups_and_delay_match_the_definition(delay):
    x, y = samples.forecasts(90, 3)
    rng = np.random.default_rng(delay)
    dates, shops = 3 * rng.integers(15, size=90), rng.choice(["a", "b", "c"], 90)
    y[rng.random(90) < 0.2] = np.nan
    expected = np.full(90, np.nan)
    for row in dates.argsort():
        own = shops == shops[row]
        steps = np.unique(dates[own]).searchsorted(dates)
        past = own & (steps < steps[row] - delay) & ~np.isnan(y)
        regrets = (2 * (expected - y))[past] @ (expected[:, None] - x)[past]
        expected[row] = softmax(0.05 * regrets) @ x[row]
    fit = experts.blend(x, y, experts.EWA(0.05), delay=delay, dates=dates, by=shops)
    np.testing.assert_allclose(fit.predictions, expected)
    np.testing.assert_allclose((fit.weights * x).sum(axis=1), expected)


def test_a_newest_first_frame_is_taken_in_date_order():
    x, y = samples.forecasts()
    dates = pd.date_range("2024-01-01", periods=30).repeat(2)
    forwards = experts.blend(x, y, experts.BOA(), dates=dates).predictions
    backwards = experts.blend(pd.DataFrame(x, dates)[::-1], y[::-1], experts.BOA()).predictions
    np.testing.assert_array_equal(backwards[::-1], forwards)


def test_a_groups_draws_do_not_depend_on_other_groups():
    x, y = samples.forecasts()
    rule, options = experts.FollowThePerturbedLeader(), {"compiled": False}
    together = experts.blend(x, y, rule, by=np.arange(60) % 2, **options).predictions
    alone = experts.blend(x[1::2], y[1::2], rule, **options).predictions
    np.testing.assert_array_equal(together[1::2], alone)


def test_a_row_with_nobody_awake_is_skipped():
    x, y = samples.forecasts()
    fit = experts.blend(np.insert(x, 5, np.nan, axis=0), np.insert(y, 5, 99))
    assert np.isnan(fit.predictions[5])
    np.testing.assert_array_equal(np.delete(fit.predictions, 5), experts.blend(x, y).predictions)


def test_each_expert_is_compared_on_the_rows_where_it_was_awake():
    x, y = samples.forecasts(absence=0.3)
    fit, awake = experts.blend(x, y), ~np.isnan(x[:, 1])
    row = fit.summary(switches=2).set_index("name").loc["expert 1"]
    assert row["rows"] == awake.sum()
    assert row["loss"] == pytest.approx(np.mean((x[:, 1] - y)[awake] ** 2))
    assert row["blend_loss"] == pytest.approx(np.mean((fit.predictions - y)[awake] ** 2))


@pytest.mark.parametrize(
    ("arguments", "options", "said"),
    [
        (([[1, 2], [3, "x"]], [1, 2]), {}, "row 1, column 1: 'x' is not a number"),
        ((pd.DataFrame({"a": [1, "x"]}), [1, 2]), {}, "row 1, column 'a'"),
        ((pd.DataFrame({"a": [1, np.inf]}), [1, 2]), {}, "row 1, column 'a': the value is inf"),
        ((pd.DataFrame({"a": [1], "order_id": [7]}), [1]), {}, "'order_id' looks like an id"),
        ((pd.DataFrame({"at": pd.to_datetime(["2024"])}), [1]), {}, "'at' looks like a date"),
        ((pd.DataFrame({"a": [1, 2]}), pd.Series([1, 2])[::-1]), {}, "different orders"),
        (([[1], [2]], [1, -np.inf]), {}, "row 1: the outcome is -inf"),
        (([[1], [2]], [1]), {}, "each of the 2 rows"),
        (([1, 2], [1, 2]), {}, "a column for each expert"),
        (([[1], [2]], [1, 0]), {"loss": "percentage"}, "row 1: the outcome is 0"),
        (([[1.5]], [1]), {"loss": "log"}, "from 0 to 1"),
        (([[1]], [1]), {"loss": "squared"}, "did you mean 'square'"),
        (([[1]], [1], experts.BOA), {}, r"write BOA\(\)"),
        (([[1, 0], [1, 0]], [1, 0], experts.Halving()), {}, "row 1: every expert"),
        (([[1], [2]], [1, 2]), {"dates": ["1/2/24", "2/1/24"]}, "to_datetime"),
        (([[1], [2]], [1, 2]), {"delay": -1}, "delay"),
    ],
)
def test_bad_input(arguments, options, said):
    with pytest.raises(sims.InputError, match=said):
        experts.blend(*arguments, **options)


def test_an_index_of_dates_left_as_text_gives_the_order():
    table = sales(8)
    expected = experts.blend(table[list("abc")], table["y"]).predictions
    iso, other = (
        table.set_index(table["date"].dt.strftime(form))[::-1] for form in ("%Y-%m-%d", "%d/%m/%Y")
    )
    for dated in (iso, other):
        fit = experts.blend(dated[list("abc")], dated["y"])
        np.testing.assert_array_equal(fit.predictions, expected[::-1])
    with pytest.raises(sims.InputError, match="to_datetime"):  # none of these days is over 12
        experts.blend(other[list("abc")][4:], other["y"][4:])
