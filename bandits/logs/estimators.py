"""Estimates of a target policy's mean reward, from a log that another policy wrote.

IPS: Horvitz and Thompson (1952). SNIPS: Swaminathan and Joachims (2015). Doubly robust: Dudík,
Langford and Li (2011). Switching: Wang, Agarwal and Dudík (2017). Shrinkage: Su, Dimakopoulou,
Krishnamurthy and Dudík (2020).
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from bandits.logs.sequence import confidence_sequence
from bandits.logs.sums import CORRECTION, DIRECT, ONE, WEIGHT, WEIGHTED, Sums, summed
from sims import Floats

Interval: TypeAlias = Literal["robust", "normal", "sequence"]
_Z = NormalDist().inv_cdf(0.975)


class Estimate(NamedTuple):
    estimator: str
    estimate: float
    low: float
    high: float
    stderr: float


@dataclass(frozen=True)
class Overlap:
    """How much of what the target would do was tried in the log."""

    rows: int
    effective_rows: float
    mean_weight: float  # near 1, if the log is right and tries all that the target does
    weight_stderr: float
    largest_weight: float
    unseen_weight: float  # what one row that the log happens to lack could weigh
    reward_deviation: float


def estimates(
    rewards: Floats,
    logged: Floats,
    target: Floats,
    model: tuple[Floats, Floats] | None,
    bounds: tuple[float, float],
    cap: float | None,
    interval: Interval,
) -> tuple[list[Estimate], Overlap]:
    """Clipped IPS borrows the interval of IPS; switch DR and shrunk DR borrow that of DR."""
    sums = summed(rewards, logged, target, model, cap or math.sqrt(len(rewards)))
    overlap, rows = _overlap(sums, logged, target), len(rewards)
    sequence = (
        confidence_sequence(rewards, target / logged, bounds) if interval == "sequence" else None
    )

    def with_interval(name: str) -> Estimate:
        value, stderr = _estimate(name, sums.products, sums.centre)
        ends = []
        for side, reward in zip((-1, 1), bounds, strict=True):
            products = sums.with_row(overlap.unseen_weight, reward)
            middle, spread = (
                _estimate(name, products, sums.centre) if interval == "robust" else (value, stderr)
            )
            ends.append(middle + side * _Z * spread)
        if interval == "robust":
            ends = np.clip(np.where(np.isnan(ends), bounds, ends), *bounds)  # type: ignore[assignment]
        low, high = sequence or ends
        return _like(Estimate(name, value, low, high, stderr), name, value)

    ips = with_interval("IPS")
    found = [ips, with_interval("SNIPS"), _like(ips, "clipped IPS", sums.clipped / rows)]
    if model is not None:
        direct, robust = sums.centre + sums.products[ONE, DIRECT] / rows, with_interval("DR")
        found += [
            Estimate("DM", direct, math.nan, math.nan, math.nan),
            robust,
            with_interval("SNDR"),
        ]
        found.append(_like(robust, "switch DR", direct + sums.switched / rows))
        found.append(_like(robust, "shrunk DR", direct + sums.shrunk / rows))
    return found, overlap


def _like(parent: Estimate, name: str, value: float) -> Estimate:
    low, high = float(np.fmin(parent.low, value)), float(np.fmax(parent.high, value))
    return Estimate(name, float(value), low, high, parent.stderr if name == parent[0] else math.nan)


def _estimate(name: str, products: Floats, centre: float) -> tuple[float, float]:
    """The value and its standard error, by the delta method for a ratio."""
    rows, means, mix = products[ONE, ONE], products[ONE] / products[ONE, ONE], np.zeros(5)
    if name in ("SNIPS", "SNDR") and means[WEIGHT] == 0:
        return math.nan, math.nan
    if name == "IPS":
        mix[[WEIGHT, WEIGHTED]] = centre, 1
        value = mix @ means
    elif name == "DR":
        mix[[DIRECT, CORRECTION]] = 1
        value = centre + mix @ means
    else:
        term, mix[DIRECT] = (WEIGHTED, 0) if name == "SNIPS" else (CORRECTION, 1)
        ratio = means[term] / means[WEIGHT]
        mix[[term, WEIGHT]] = 1 / means[WEIGHT], -ratio / means[WEIGHT]
        value = centre + ratio + mix[DIRECT] * means[DIRECT]
    squares = max(mix @ products @ mix - rows * (mix @ means) ** 2, 0.0)
    return float(value), math.sqrt(squares / rows / (rows - 1)) if rows > 1 else math.inf


def _overlap(sums: Sums, logged: Floats, target: Floats) -> Overlap:
    rows, total, squares = sums.rows, sums.products[ONE, WEIGHT], sums.products[WEIGHT, WEIGHT]
    spread = math.sqrt(max(squares - total * total / rows, 0.0))
    shortfall = rows - total - 4 * spread
    unseen = _untaken_weight(logged, target, max(sums.largest_weight, shortfall, 1.0))
    effective = total * total / squares if squares else 0.0
    facts = effective, total / rows, spread / rows, sums.largest_weight, unseen, sums.deviation
    return Overlap(rows, *map(float, facts))


def _untaken_weight(logged: Floats, target: Floats, known: float) -> float:
    """At least ``known``: the largest weight w such that choices that heavy make up w rows' worth.

    Of the arms that a row did not take, one has a weight of at least (1 - target) / (1 - logged).
    """
    if logged.max() <= 1 - 1 / known:
        return known
    rows = np.flatnonzero((1 - logged) * known < 1 - target)
    masses = 1 - target[rows]
    weights = masses / np.maximum(1 - logged[rows], 1e-300)
    order = np.argsort(-weights)
    return float(np.minimum(weights[order], masses[order].cumsum()).max(initial=known))
