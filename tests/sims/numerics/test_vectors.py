import numpy as np
import pytest
import scipy.stats

import sims
from sims.numerics.exponentials import exponentiate
from sims.numerics.matrices import inverse, inverse_root
from sims.numerics.normals import fill_normal
from sims.numerics.selection import highest
from sims.numerics.vectors import add_scaled, dot_at


def all_three(single, double, target, powers, length):
    add_scaled(0.5, single, 1, target, 2, length)
    exponentiate(powers, length)
    return dot_at(single, 1, double, 3, length)


@pytest.mark.parametrize("compiled", [True, False])
def test_vector_loops_match_numpy_at_every_length_and_touch_nothing_beyond(compiled):
    kernel, rng = sims.Kernel(all_three, compiled=compiled), np.random.default_rng(0)
    for length in range(27):
        single, double = rng.normal(size=30).astype(np.float32), rng.normal(size=30)
        target, powers = np.ones(30), rng.uniform(-590, 590, 30)
        wanted, part = powers.copy(), single[1 : 1 + length].astype(float)
        wanted[:length] = np.exp(powers[:length])
        assert kernel(single, double, target, powers, length) == pytest.approx(
            part @ double[3 : 3 + length], abs=1e-13
        )
        np.testing.assert_allclose(target, 1 + np.pad(part / 2, (2, 28 - length)))
        np.testing.assert_allclose(powers, wanted, rtol=2e-13)
    edges = np.array([-np.inf, -800, 0, np.inf, np.nan])
    kernel(single, double, target, edges, 5)
    np.testing.assert_allclose(edges, [0, 0, 1, 2.0**860, np.nan], rtol=1e-15)


def test_inverses():
    half = np.random.default_rng(0).normal(size=(19, 30))
    matrix = half @ half.T
    np.testing.assert_allclose(inverse(matrix), np.linalg.inv(matrix), atol=1e-12)
    np.testing.assert_allclose(
        inverse_root(matrix) @ np.linalg.cholesky(matrix), np.eye(19), atol=1e-12
    )


def test_highest_sorts_and_breaks_ties_evenly():
    rng = np.random.default_rng(0)
    for count in (1, 2, 7, 50):
        scores = rng.normal(size=50)
        assert highest(scores, count, rng).tolist() == np.argsort(-scores)[:count].tolist()
    tied = np.array([1.0, 0, 1, 1, 2, 1])
    seconds = np.bincount([highest(tied, 2, rng)[1] for _ in range(4000)])
    np.testing.assert_allclose(seconds, [1000, 0, 1000, 1000, 0, 1000], atol=100)


@pytest.mark.parametrize("place", [0, 2])
def test_a_nan_score_is_an_error(place):
    scores = np.arange(3.0)[::-1].copy()
    scores[place] = np.nan
    with pytest.raises(sims.PluginError, match="NaN"):
        highest(scores, 1, np.random.default_rng(0))


def test_filled_normals_have_the_normal_law_into_the_tails():
    values, fill, rng = np.empty((200, 100_000)), sims.Kernel(fill_normal), np.random.default_rng(0)
    for row in values:
        fill(row, rng)
    edges = np.array([-np.inf, *np.linspace(-4.4, 4.4, 221), np.inf])
    expected = np.diff(scipy.stats.norm.cdf(edges)) * values.size
    assert scipy.stats.chisquare(np.histogram(values, edges)[0], expected).pvalue > 1e-4
    assert abs(np.mean(values[:, 1:] * values[:, :-1])) < 4 / values.size**0.5
