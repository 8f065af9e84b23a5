"""The shares of pulls that find the best arm soonest, and how soon that is.

Let x be an arm's pulls for each pull of the best, and m their pooled mean. At the optimum all arms
have the same evidence ``KL(best, m) + x KL(mean, m)``, and the ratios ``KL(best, m) / KL(mean, m)``
sum to 1 (Garivier and Kaufmann 2016, Conference on Learning Theory, theorem 5). Newton's method
solves these together. One more reward moves them little, so a warm start needs a step or two.
"""

import math

import numpy as np

from bandits.problems.families import Family
from sims import Floats
from sims.numerics.maxima import argmax

MEAN, FIRST_LOG, SECOND_LOG, RATIO, _EVIDENCE, _SLOPE = range(6)
_TIED = 1e-10  # means are tied if their squared gap is under this share of the variance


def new_allocation(arms: int) -> Floats:
    return np.ones((6, arms))


def put_mean(family: Family, rows: Floats, arm: int, mean: float) -> None:
    rows[MEAN, arm] = mean
    rows[FIRST_LOG, arm], rows[SECOND_LOG, arm] = family.logs(mean)


def allocate(family: Family, rows: Floats) -> float:
    """Fill ``rows[RATIO]`` with each x, and give the evidence. With a tie, that is 0."""
    best, arms, ties = argmax(rows[MEAN]), rows.shape[1], 0
    top, top_logs = rows[MEAN, best], (rows[FIRST_LOG, best], rows[SECOND_LOG, best])
    tied = top - math.sqrt(_TIED * family.variance(top))
    for arm in range(arms):
        ties += rows[MEAN, arm] >= tied
    if ties > 1 or arms == 1:
        for arm in range(arms):
            rows[RATIO, arm] = rows[MEAN, arm] >= tied
        return 0.0
    rows[RATIO, best], evidence = 1.0, 0.0
    for _ in range(200):
        excess, weight, weighted = -1.0, 0.0, 0.0
        for arm in range(arms):
            if arm != best:
                mean, x = rows[MEAN, arm], min(max(rows[RATIO, arm], 1e-12), 1e3)
                gap = (top - mean) / (1 + x)
                pooled, own = mean + gap, (rows[FIRST_LOG, arm], rows[SECOND_LOG, arm])
                logs, variance = family.logs(pooled), max(family.variance(pooled), 1e-300)
                upper = family.apart(top, top_logs, pooled, logs)
                lower = max(family.apart(mean, own, pooled, logs), 1e-300)
                if (x * gap) ** 2 < _TIED * variance:
                    upper = (x * gap) ** 2 / (2 * variance)
                rise = gap * gap * (x * lower + upper) / ((1 + x) * variance * lower**3 + 1e-300)
                rows[RATIO, arm], rows[_SLOPE, arm] = x, lower
                rows[_EVIDENCE, arm] = upper + x * lower
                excess, weight = excess + upper / lower, weight + rise
                weighted += rise * rows[_EVIDENCE, arm]
        evidence, change = (weighted - excess) / weight, 0.0
        for arm in range(arms):
            if arm != best:
                step = (evidence - rows[_EVIDENCE, arm]) / (rows[_SLOPE, arm] * rows[RATIO, arm])
                rows[RATIO, arm] *= min(max(1 + step, 0.25), 2.0)
                change = max(change, abs(step))
        if change < 1e-3:  # so the next step would be about its square
            break
    return evidence


def optimal_shares(family: Family, means: Floats) -> tuple[Floats, float]:
    """The shares, and the time T*: any policy needs ``T* KL(δ, 1 - δ)`` pulls on average."""
    rows = new_allocation(len(means))
    for arm, mean in enumerate(means):
        put_mean(family, rows, arm, mean)
    evidence, total = allocate(family, rows), rows[RATIO].sum()
    return rows[RATIO] / total, total / evidence if evidence else math.inf
