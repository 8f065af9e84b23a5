"""Reference values for active learning, all of them closed forms."""

import math
from collections.abc import Iterator
from statistics import NormalDist

import active
import sims
from sims import Reproduced

_STANDARD_ERRORS = 4


def _final(result: sims.Result, metric: str) -> tuple[float, float]:
    row = result.summary().set_index("metric").loc[metric]
    return float(row["mean"]), float(row["stderr"])


def threshold() -> Iterator[Reproduced]:
    """Passive and active learning of a threshold, with the boundary midway between labels."""
    pool = active.Threshold(rows=10_000, learner=active.Logistic(C=1e12))
    for labels in (20, 80):
        mean, stderr = _final(sims.run(pool, active.Random(), labels, runs=400, seed=1), "error")
        source = "uniform spacings: 1 / (2 (labels + 1))"
        case = f"error after {labels} random labels"
        yield Reproduced(case, 0.5 / (labels + 1), mean, _STANDARD_ERRORS * stderr, source)
    # The gap between the classes starts at 2 / 11 on average and halves with each query, and
    # the error is a quarter of the gap.
    mean, _ = _final(sims.run(pool, active.Margin(), 16, runs=100, seed=1), "error")
    case, source = "halvings of the error in 6 margin queries", "bisection: one for each query"
    yield Reproduced(case, 6, math.log2(0.5 / 11 / mean), 0.6, source)


def bayes_error() -> Iterator[Reproduced]:
    """Given a large pool, logistic regression on two Gaussians nears the least possible error."""
    rows = 40_000
    for separation in (1, 3):
        pool = active.Gaussians(rows=rows, features=5, separation=separation)
        mean, _ = _final(sims.run(pool, active.Margin(), 1, runs=10, seed=1), "whole_pool_error")
        best = NormalDist().cdf(-separation / 2)
        tolerance = _STANDARD_ERRORS * math.sqrt(best * (1 - best) / rows)
        case = f"error on the whole pool, means {separation} apart"
        yield Reproduced(case, best, mean, tolerance, "Φ(−separation / 2)")


REPRODUCTIONS = {"threshold": threshold, "bayes-error": bayes_error}
