import functools
import io
import time
from contextlib import redirect_stdout

import numpy as np
import pandas as pd
import pytest

import experts
import sims
from experts.commands.blend import blend
from sims.tables import write_table
from tests.benchmarks import plain
from tests.benchmarks.limits import within
from tests.benchmarks.test_commands import measured

RULES = {
    "EWA": experts.EWA(0.1),
    "Hedge": experts.Hedge(),
    "Fixed Share": experts.FixedShare(0.1, 0.01),
    "BOA": experts.BOA(),
    "ML-Poly": experts.MLPoly(),
}
TARGETS = [
    (name, width, target)
    for width in (10, 100, 317, 1000)
    for name, target in {
        **dict.fromkeys(("EWA", "Hedge", "Fixed Share"), 1.3 if width == 10 else 3),
        **({"BOA": 2, "ML-Poly": 1.5} if width > 10 else {}),
    }.items()
]


@functools.lru_cache(maxsize=1)
def table(rounds, width):
    rng = np.random.default_rng(0)
    y = rng.random(rounds)
    return y[:, None] + (rng.random((rounds, width)) - 0.5) * rng.uniform(0.3, 1, width), y


@pytest.mark.parametrize(("name", "width", "target"), TARGETS)
def test_a_rule_on_a_table(race, name, width, target):
    x, y = table(30_000_000 // width, width)
    panel = experts.Forecasts(x, y)
    theirs = plain.mlpoly if name == "ML-Poly" else functools.partial(plain.ewa, learning_rate=0.1)
    race(
        f"{name}, {width:,} experts, {len(y):,} rounds",
        lambda: sims.run(panel, RULES[name], jobs=1),
        f"plain numba {'ML-Poly' if name == 'ML-Poly' else 'EWA'}",
        lambda: theirs(x, y),
        target,
        rounds=30,
    )


@pytest.mark.parametrize(("name", "target"), [("EWA", 0.4), ("FixedShare", 0.11), ("Ridge", 0.04)])
def test_a_rule_that_tunes_itself(race, name, target):
    x, y = table(30_000, 83)
    panel = experts.Forecasts(x, y)
    race(
        f"{name}(), tuning itself, 83 experts, 30,000 rounds",
        lambda: sims.run(panel, getattr(experts, name)(), jobs=1),
        "plain numba EWA at one rate",
        lambda: plain.ewa(x, y, 0.1),
        target,
        rounds=30,
    )


@pytest.mark.parametrize("width", [10, 100, 1000])
def test_blend_with_all_weights(race, width):
    x, y = table(10_000_000 // width, width)
    race(
        f"experts.blend, keeping all weights, {width:,} experts, {len(y):,} rounds",
        lambda: experts.blend(x, y, RULES["EWA"]),
        "plain numba EWA, keeping none",
        lambda: plain.ewa(x, y, 0.1),
        1,
    )


def test_time_is_linear_in_the_rounds(race):
    x, y = table(1_000_000, 20)
    race(
        "experts.blend, 20 experts, 1,000,000 rounds",
        lambda: experts.blend(x, y),
        "10 times its time on a tenth",
        lambda: experts.blend(x[:100_000], y[:100_000]),
        0.6,
        scale=10,
    )


def test_the_best_sequence_is_linear_in_rounds_experts_and_switches(race):
    x = np.random.default_rng(0).random((40_000, 200))
    race(
        "best_sequence, 40,000 rounds, 200 experts, 39 switches",
        lambda: experts.best_sequence(x, switches=39),
        "8 times its time on half of each",
        lambda: experts.best_sequence(x[:20_000, :100], switches=19),
        0.6,
        scale=8,
    )


def test_the_command_on_a_million_rows(race, tmp_path):
    x, y = table(1_000_000, 20)
    frame = pd.DataFrame(x.round(4)).add_prefix("model ").assign(y=y.round(4))
    frame.insert(0, "date", pd.date_range("2020-01-01", periods=len(y), freq="min"))
    write_table(frame, tmp_path / "all.csv")
    write_table(frame[:50_000], tmp_path / "part.csv")
    weights = pd.DataFrame(experts.blend(x[:50_000], y[:50_000]).weights)

    def ours():
        with redirect_stdout(io.StringIO()):
            blend(tmp_path / "all.csv", "y", tmp_path / "out")

    def theirs():
        pd.read_csv(tmp_path / "part.csv").assign(blend=y[:50_000]).to_csv(tmp_path / "a.csv")
        weights.to_csv(tmp_path / "b.csv")

    case = "regretlab blend, 1,000,000 rows of 20 experts"
    race(case, ours, "pandas, reading and writing those CSVs", theirs, 1 / 3, scale=20, rounds=1)


def test_the_command_on_a_hub(benchmark, shared, tmp_path):
    """A whole process, with its start-up and its report."""
    folder = shared / "experts" / "quantiles"
    line = ["blend", folder / "covidhub.parquet", "--truth", folder / "covidhub.truth.csv"]
    case = "regretlab blend, 491,556 rows of a hub, with a warm cache"
    within(benchmark, case, 3, lambda: measured(line, tmp_path), time.perf_counter)
