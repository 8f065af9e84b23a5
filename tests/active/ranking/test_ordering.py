import json

import numpy as np
import pandas as pd
import pytest

import active
import sims
from active.ranking import linear_ordering as ordering
from active.ranking.exact import reorder_exactly
from tests.active.ranking import naive


@pytest.mark.parametrize("items", range(2, 9))
def test_small_cases_equal_brute_force(items):
    rng = np.random.default_rng(items)
    for wins in (rng.normal(size=(items, items)), naive.tournament(items, 0.5, items)):
        assert naive.cost(wins, active.best_order(wins)) == pytest.approx(naive.least_cost(wins))


def test_the_search_finds_what_the_exact_method_does():
    for seed in range(3):
        wins, best = np.random.default_rng(seed).random((18, 18)), np.arange(18)
        sims.Kernel(reorder_exactly)(best, 0, wins - wins.T)
        assert naive.cost(wins, active.best_order(wins)) == pytest.approx(naive.cost(wins, best))


def test_lolib_input_output_tables(shared):
    folder, shares = shared / "ranking" / "lolib", []
    for name, optimum in json.loads((folder / "optima.json").read_text()).items():
        if not name.startswith(("N-r", "N-sgb")):
            wins = naive.lolib_table(folder / name)
            shares.append(naive.cost(wins, active.best_order(wins)[::-1]) / optimum)
    assert len(shares) == 50
    assert shares.count(1) >= 45
    assert 0.999 <= min(shares) <= max(shares) <= 1


@pytest.mark.parametrize("scale", [1e-300, 1e308])
def test_the_scale_of_the_weights_does_not_matter(scale):
    wins = naive.tournament(30, 0, seed=0)
    assert active.best_order(wins * scale).tolist() == list(range(30))


def test_ties_fall_at_random():
    assert {active.best_order(np.ones((3, 3)), seed)[0] for seed in range(20)} == {0, 1, 2}


def test_a_frame_is_aligned_and_its_diagonal_ignored():
    frame = pd.DataFrame([[1, np.nan], [np.nan, 5]], index=["a", "b"], columns=["b", "a"])
    assert active.best_order(frame).tolist() == [1, 0]


@pytest.mark.parametrize("items", [0, 1])
def test_too_few_items(items):
    assert active.best_order(np.zeros((items, items))).tolist() == list(range(items))


@pytest.mark.parametrize(
    ("wins", "message"),
    [
        ([[0, 1, 2]], "square"),
        ([["a"]], "numbers"),
        (pd.crosstab(pd.Series(["a", "b"]), pd.Series(["b", "c"])), "'a' on one side"),
        ([[0, np.inf], [1, 0]], r"wins\[0, 1\]"),
        (np.broadcast_to(0, (ordering.MOST_ORDERED + 1,) * 2), "at most"),
    ],
)
def test_bad_input_is_named(wins, message):
    with pytest.raises(sims.InputError, match=message):
        active.best_order(wins)
