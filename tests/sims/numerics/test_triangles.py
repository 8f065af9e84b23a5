import numpy as np
import pytest

import sims
from sims.numerics.triangles import observe, pack, packed_size, project, tiled, unpacked

START = 3


def one_sight(runs, row, used, gains, noise):
    projection = np.zeros(len(row) + 1)
    variance = project(runs, START, row, projection, 1, used)
    observe(runs, START, gains, projection, 1, noise)
    return variance


@pytest.mark.parametrize("compiled", [True, False])
def test_factors_follow_the_dense_update_at_every_width_and_touch_nothing_beyond(compiled):
    kernel, rng = sims.Kernel(one_sight, compiled=compiled), np.random.default_rng(0)
    for features in range(15):
        width = tiled(features)
        runs, gains = np.full(packed_size(width) + 2 * START, 7.0), np.zeros(width)
        is_real = np.arange(width) < features
        runs[START : START + width], covariance = 2 * is_real, np.diag(2.0 * is_real)
        pack(runs[START:], np.eye(width))
        for noise in [0.5, 1, np.inf, 3] * 3:
            is_used = rng.random(width // 4) < 0.7
            row = rng.normal(size=width) * is_real * is_used.repeat(4)
            variance = kernel(runs, row, np.append(4 * np.flatnonzero(is_used), -1), gains, noise)
            assert variance == pytest.approx(row @ covariance @ row, rel=1e-12)
            np.testing.assert_allclose(gains, covariance @ row, atol=1e-12)
            covariance -= np.outer(gains, gains) / (noise + variance)
        diagonal, lower = unpacked(runs[START:], width)
        np.testing.assert_allclose(lower.T * diagonal @ lower, covariance, atol=1e-12)
        assert [*runs[:START], *runs[-START:]] == [7] * 2 * START
