import numpy as np
import pytest

from sims.results.cells import Cells
from sims.results.exponents import exponent, over_horizons
from tests.sims.results import cell, result_of

HORIZONS = np.array([100, 1000, 30_000])


def test_luck_shared_across_horizons_cancels():
    luck = np.random.default_rng(0).lognormal(size=50)
    cells = [cell("a", luck * n**0.6, horizon=int(n), exponent=0.5) for n in HORIZONS]
    (row,) = result_of(*cells).exponents().itertuples()
    assert (row.low, row.exponent, row.high, row.optimal) == pytest.approx((0.6, 0.6, 0.6, 0.5))


def test_the_interval_covers_the_true_exponent():
    rng, covered = np.random.default_rng(1), 0
    result = result_of(*(cell("a", np.ones(100), horizon=int(n)) for n in HORIZONS))
    for _ in range(600):
        values = rng.gamma(2, size=100) * rng.gamma(4, size=(3, 100)) * HORIZONS[:, None] ** 0.5
        result.finals["value"], result.scores["mean"] = values.ravel(), values.mean(axis=1)
        low, high = exponent(over_horizons(Cells(result), "P")["a"]).interval()
        covered += low < 0.5 < high
    assert 0.925 < covered / 600 < 0.98


def test_a_score_that_is_not_positive_has_no_exponent():
    result = result_of(cell("a", [-1, -2], horizon=10), cell("a", [1, 2], horizon=100))
    assert result.exponents()["exponent"].isna().tolist() == [True]
