"""The steps at which curves are recorded."""

import functools

import numpy as np

from sims.components import Ints


@functools.lru_cache(maxsize=64)
def checkpoints(horizon: int, points: int = 100) -> Ints:
    """``points`` evenly spaced steps and as many log-spaced ones, so that either axis is smooth."""
    even = [-(-horizon * k // points) for k in range(1, points + 1)]
    logarithmic = np.geomspace(1, horizon, points)[:-1].round().astype(np.int64)
    return np.union1d(np.array(even, np.int64), logarithmic)
