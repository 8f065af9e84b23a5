"""Backtests of several horizons, in which a forecast is made long before its outcome is known."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import experts
import sims

EXPERTS, STATE, DAY = list("abc"), Path("state.parquet"), pd.Timedelta(days=1)
RULE = {"rule": "EWA(learning_rate=0.05)", "gradient": False}


def backtest(seed=0, horizons=(1, 2, 3), step=1, windows=6, series=("s", "t")):
    rng = np.random.default_rng(seed)
    grid = pd.MultiIndex.from_product([series, np.arange(windows) * step, horizons])
    names, made, ahead = (grid.get_level_values(k).to_numpy() for k in range(3))
    truth = 10 + rng.normal(size=(len(series), 60))
    y, start = truth[grid.codes[0], made + ahead + 1], pd.Timestamp("2024-01-10")
    table = pd.DataFrame({"unique_id": names, "ds": start + (made + ahead) * DAY})
    table = table.assign(cutoff=start + made * DAY, y=y)
    return table.assign(**{name: y + rng.normal(k, 1, len(y)) for k, name in enumerate(EXPERTS)})


def by_hand(table, is_known):
    """Exponential weights on the losses of the rows that ``is_known`` gives for each row."""
    losses = table[EXPERTS].sub(table["y"], axis=0) ** 2
    return [
        softmax(-0.05 * losses[is_known(row)].sum()) @ row[EXPERTS].to_numpy(float)
        for _, row in table.iterrows()
    ]


@pytest.mark.parametrize("step", [1, 2, 4])
@pytest.mark.parametrize(
    ("names", "options", "lag"),
    [
        ({}, {}, 0),
        ({}, {"date": ["cutoff"]}, 0),
        ({"ds": "target_end_date", "cutoff": "reference_date"}, {}, 1),
        ({"ds": "due", "cutoff": "made"}, {"issued": "made"}, 0),
        ({"ds": "date", "cutoff": "Forecast Date"}, {}, 1),
    ],
)
def test_a_row_learns_exactly_what_was_known_when_it_was_issued(feed, step, names, options, lag):
    table = backtest(step=step).sample(frac=1, random_state=0)
    expected = by_hand(
        table,
        lambda row: (
            (table["ds"] + lag * DAY <= row["cutoff"]) & (table["unique_id"] == row["unique_id"])
        ),
    )
    result = feed(table.rename(columns=names), by=["unique_id"], **options, **RULE)
    np.testing.assert_allclose(result["blend"], expected)


def test_a_delay_counts_from_the_column_named_as_the_date(feed):
    table = backtest(series=("s",), windows=9)
    late = by_hand(table, lambda row: table["ds"] + 2 * DAY <= row["cutoff"])
    np.testing.assert_allclose(feed(table, delay=2, **RULE)["blend"], late)
    fit = experts.blend(
        *(table[EXPERTS], table["y"], experts.EWA(0.05), "square", False),
        **{"delay": 2, "dates": table["ds"], "issued": table["cutoff"].astype(str)},
    )
    np.testing.assert_allclose(fit.predictions, late)
    whole = by_hand(table, lambda row: table["cutoff"] + 3 * DAY < row["cutoff"])
    np.testing.assert_allclose(feed(table, date=["cutoff"], delay=3, **RULE)["blend"], whole)


def test_a_days_outcome_is_not_known_during_that_day(feed):
    table = backtest(series=("s",))
    expected = by_hand(table, lambda row: table["ds"] < row["cutoff"])
    result = feed(table.assign(cutoff=table["cutoff"] + 9 * DAY / 24), **RULE)
    np.testing.assert_allclose(result["blend"], expected)


OPTIONS = [
    {},
    {"by": ["unique_id"]},
    {"by": ["unique_id,cutoff"]},
    {"by": ["ds"]},
    {"date": ["ds"], "delay": 1},
    {"date": ["cutoff"]},
    {"date": ["none"]},
    {"date": ["n"]},
    {"ignore": ["cutoff"]},
    {"ignore": ["ds"]},
    {"experts": ["a,b"], "rule": "BOA"},
    {"key": ["unique_id,ds,cutoff"], "state": STATE},
    {"by": ["unique_id"], "state": STATE},
]


@pytest.mark.parametrize("seed", range(3 * len(OPTIONS)))
def test_changing_an_outcome_never_moves_a_blend_issued_before_it_was_known(feed, seed):
    rng, options = np.random.default_rng(seed), OPTIONS[seed % len(OPTIONS)]
    horizons = [(1, 2, 3), (1, 4), (-1, 0, 1, 2)][seed // len(OPTIONS)]
    table = backtest(seed, horizons, step=rng.integers(1, 4)).sample(frac=0.9, random_state=seed)
    table["n"] = rng.permutation(len(table))
    date = rng.choice(table["ds"].sort_values()[: len(table) // 3])
    blends = []
    for shift in (0, 3):
        STATE.unlink(missing_ok=True)
        changed = table.assign(y=table["y"] + shift * (table["ds"] == date))
        blends.append(feed(changed, **{"ignore": ["n"], **options})["blend"].to_numpy())
    has_moved = blends[0] != blends[1]
    assert not has_moved[(table["cutoff"] < date) | (table["ds"] == date)].any()
    assert has_moved.any() or {"ds", "unique_id,cutoff"} & {*options.get("by", ())}


def test_daily_runs_equal_the_backtest(feed):
    """Each day brings its outcomes in one file, with no cutoff, and its forecasts in another."""
    table, options = backtest(), {"by": ["unique_id"], "state": STATE}
    expected, issued = feed(table, by=["unique_id"])["blend"], []
    for cutoff, rows in table.groupby("cutoff"):
        known = table.loc[table["ds"] == cutoff, ["unique_id", "ds", "y"]].drop_duplicates()
        if len(known):
            feed(known, **options)
        today = rows.drop(columns="y") if issued else rows.assign(y=np.nan)
        issued.append(feed(today, **options)["blend"].set_axis(rows.index))
    np.testing.assert_allclose(pd.concat(issued).sort_index(), expected)


def test_future_forecasts_need_neither_outcomes_nor_a_cutoff(feed):
    table, options = backtest(step=3), {"by": ["unique_id"], "state": STATE}
    is_last = table["cutoff"] == table["cutoff"].max()
    feed(table[~is_last], **options)
    expected = feed(table, by=["unique_id"])["blend"][is_last]
    for future in (
        table[is_last].drop(columns=["y", "cutoff"]),
        table[is_last].drop(columns="cutoff"),
    ):
        result = feed(future, **options)
        np.testing.assert_allclose(result["blend"], expected)
        assert list(result) == [*future, "blend"]


def test_a_state_of_version_1_stops_looking_ahead(feed):
    kept = Path(__file__).parents[2] / "sims" / "blend_state_1"
    rows = pd.read_csv(kept / "continued.csv", dtype={"shop": str}).drop(columns="blend")[14:]
    rows["cutoff"] = "07/03/2024"
    blends = []
    for shift in (0, 5):
        shutil.copy(kept / "state.parquet", STATE)
        today = rows.assign(y=rows["y"] + shift)
        blends.append(feed(today, state=STATE, by=["shop"], rule="BOA", delay=1)["blend"])
    np.testing.assert_array_equal(*blends)


TABLE = backtest(series=("s",))
ODD = TABLE.rename(columns={"ds": "date", "cutoff": "run"})


@pytest.mark.parametrize(
    ("table", "options", "said"),
    [
        (ODD, {}, "other dates in column 'run'.*--issued"),
        (ODD, {"date": ["run"]}, "other dates in column 'date'"),
        (
            ODD.drop(columns="run").assign(horizon=[1, 2, 3] * 6),
            {"by": ["horizon"]},
            "3 dates ahead",
        ),
        (ODD.rename(columns={"date": "forecast_date", "run": "date"}), {}, "line 2: .*comes after"),
        (
            TABLE.assign(cutoff=TABLE["cutoff"].mask(TABLE.index == 3)),
            {},
            "line 5, column 'cutoff'",
        ),
        (TABLE.assign(cutoff=7), {"issued": "cutoff"}, "both be dates"),
        (TABLE[["y", *EXPERTS]].assign(when=[f"KW{k}/24" for k in range(18)]), {}, "--date none"),
    ],
)
def test_a_doubt_about_time_is_a_question(feed, table, options, said):
    with pytest.raises(sims.InputError, match=said):
        feed(table, **options)


def test_a_race_refuses_to_look_ahead(tmp_path):
    backtest(horizons=(3,), series=("s",)).to_csv(file := tmp_path / "cv.csv")
    with pytest.raises(sims.InputError, match=r"line 3 .*would look ahead"):
        experts.ForecastFile(file).bind(experts.MLPoly(), None)
    assert experts.ForecastFile(file, issued="none").bind(experts.MLPoly(), None).horizon == 6
