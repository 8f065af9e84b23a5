import numpy as np
import pytest

import sims
from sims.numerics import vectors
from sims.numerics.exponentials import exponential_weights
from sims.numerics.maxima import extremes


def everything(values, awake, weights):
    shift = exponential_weights(weights, values, 1.0, awake, 0.0)
    mass = vectors.total(weights)
    sums = vectors.weighted_sums(values, awake)
    return mass, shift, sums, extremes(values, awake)


@pytest.mark.parametrize("spread", [1, 30, 2000])
def test_compiled_helpers_agree_with_numpy_at_every_length(spread):
    rng, kernel = np.random.default_rng(0), sims.Kernel(everything)
    for length in [*range(1, 42), 1000]:
        values, awake = spread * rng.normal(size=length), rng.integers(2, size=length) * 1.0
        awake[0], guarded = 1, np.full(length + 8, 7.0)
        mass, shift, sums, extremes = kernel(values, awake, guarded[:length])
        wanted = np.exp(np.where(awake, values - shift, -np.inf))
        np.testing.assert_allclose(guarded[:length], wanted, rtol=3e-13, atol=1e-255)
        assert (guarded[length:] == 7).all()
        assert mass == pytest.approx(wanted.sum(), rel=1e-13)
        assert sums[:2] == pytest.approx((values.sum(), values @ awake))
        assert sums[2] == values.min()
        assert extremes == (values[awake > 0].min(), values[awake > 0].max())
