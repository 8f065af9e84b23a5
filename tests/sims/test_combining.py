import numpy as np
import pytest
from scipy import stats

import sims
from tests.sims.results import cell, result_of
from tests.sims.toys import Coin, Guesser

HALF = np.random.default_rng(0).normal(size=20)
LUCK = np.r_[HALF, -HALF]


def test_runs_are_paired_only_where_the_seeds_agree():
    later = 1.01 * LUCK + 0.1
    results = {
        "A": result_of(cell("p", LUCK), seed=1),
        "B": result_of(cell("p", later), seed=1),
        "C": result_of(cell("p", later), seed=2),
    }
    table = sims.combine(results).compare(baseline="A: p")
    assert list(table["policy"]) == ["B: p", "C: p"]
    assert list(table["paired"]) == [True, False]
    assert list(table["verdict"]) == ["worse", "not distinguishable"]
    stderr = np.hypot(stats.sem(LUCK), stats.sem(later))
    assert table["high"][1] == pytest.approx(0.1 + stats.t.ppf(1 - 0.05 / 4, 39) * stderr)


def test_different_problems_under_one_label_are_kept_apart(tmp_path):
    def run(bias):
        return sims.run({"coin": Coin(bias)}, {"p": Guesser()}, horizon=9, runs=3, compiled=False)

    combined = sims.combine({"A": run(0.7), "B": run(0.7), "C": run(0.1)})
    assert list(combined.ranking()["problem"]) == ["coin in A, B", "coin in A, B", "coin in C"]
    assert "C: p" in combined.report(tmp_path / "report.html").read_text("utf-8")


def test_results_need_names():
    with pytest.raises(sims.InputError, match="by name"):
        sims.combine([result_of(cell("p", LUCK))])
