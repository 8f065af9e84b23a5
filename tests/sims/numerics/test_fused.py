import math

import numpy as np
import pytest
from scipy import special

import sims
from sims.numerics.error_function import erfcx
from sims.numerics.exponentials import exp
from sims.numerics.fused import fused


@fused
def arithmetic(kept, written, given, number) -> tuple[float, float, float]:
    kept -= number * given
    written[:] = np.where(given > 0, np.sqrt(abs(kept)), -(kept * given) + 1 / number)
    return (kept * written).sum(), np.maximum(-1.0, given).min(), np.minimum(1.0, kept).max()


@fused
def functions(powers, logarithms, scaled, exponents, positive) -> None:
    powers[:], logarithms[:], scaled[:] = np.exp2(exponents), np.log(positive), erfcx(positive)


def call_arithmetic(kept, written, given):
    return arithmetic(kept, written, given, 3)


def call_functions(results, exponents, positive):
    functions(results[0], results[1], results[2], exponents, positive)
    return exp(exponents[0])


def test_a_formula_means_what_numpy_makes_of_it_at_every_length():
    rng, kernel = np.random.default_rng(0), sims.Kernel(call_arithmetic)
    for length in range(1, 70):
        ours = rng.normal(size=(3, length + 20))
        plain = ours.copy()
        totals = kernel(*(row[:length] for row in ours))
        assert totals == pytest.approx(call_arithmetic(*plain[:, :length]), rel=1e-12)
        np.testing.assert_allclose(ours, plain, rtol=1e-12)


def test_equal_numbers_give_equal_results_wherever_they_stand():
    rng, results = np.random.default_rng(0), np.empty((3, 31))
    for number in rng.uniform(0, 5, 200):
        sims.Kernel(call_functions)(results, np.full(31, number), np.full(31, number))
        assert not np.ptp(results, axis=1).any()


def test_the_functions_are_right_to_the_last_digits():
    rng, results = np.random.default_rng(0), np.empty((3, 30_000))
    exponents = rng.uniform(-1000, 1000, 30_000)
    positive = np.r_[np.geomspace(1e-300, 1e300, 10_000), rng.uniform(0, 9, 20_000)]
    sims.Kernel(call_functions)(results, exponents, positive)
    wanted = np.exp2(exponents), np.log(positive), special.erfcx(positive)
    np.testing.assert_allclose(results, wanted, rtol=3e-15)


def test_what_is_not_a_number_stays_so():
    results, missing = np.empty((3, 5)), np.full(5, np.nan)
    assert math.isnan(sims.Kernel(call_functions)(results, missing, missing))
    assert np.isnan(results).all()
    assert math.isnan(exp(math.nan))


def test_arrays_of_different_lengths_are_refused():
    with pytest.raises(ValueError, match="differ in length"):
        sims.Kernel(call_arithmetic)(np.zeros(9), np.zeros(3), np.zeros(9))
