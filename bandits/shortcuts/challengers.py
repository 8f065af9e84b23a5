"""Draw the winner among posteriors, given that it is not the leader, however unlikely that is.

Drawing until another arm wins takes about 1/δ tries by the time a search is sure. But an arm beats
the leader with a chance under ``E[exp(tilt (its draw - the leader's))]``, for any tilt ≥ 0. Propose
an arm in proportion to that bound, and draw both from the posteriors so weighted, which are those
of totals moved until their means meet. Undo the weight by rejection, and keep the arm if it also
beats all others. Each arm then comes out in proportion to its chance of winning.
"""

import math

import numpy as np
from numpy.random import Generator

from bandits.policies.bases.chances import by_exponentials
from bandits.policies.bases.tallies import Tallies
from bandits.problems.families import Family
from sims import compile_options
from sims.numerics.draws import draw_weighted

_MOST_TRIES = 10**6  # reached only by a posterior with no spread, as of an arm that always pays 0


@compile_options(inline=False)
def draw_leader(family: Family, tallies: Tallies, rng: Generator) -> int:
    best, leader = -math.inf, 0
    for arm in range(len(tallies.pulls)):
        draw = family.draw_natural(tallies.pulls[arm], tallies.totals[arm], rng)
        if draw > best:
            best, leader = draw, arm
    return leader


def draw_challenger(family: Family, tallies: Tallies, leader: int, rng: Generator) -> int:
    pulls, totals, arms = tallies.pulls, tallies.totals, len(tallies.pulls)
    tilts, bounds, others = np.zeros(arms), np.zeros(arms), np.ones(arms, np.bool_)
    for arm in range(arms):
        gap = max(tallies.mean(leader) - tallies.mean(arm), 0.0)
        tilts[arm] = gap * pulls[leader] * pulls[arm] / (pulls[leader] + pulls[arm])
        bounds[arm] = family.log_moment(pulls[arm], totals[arm], tilts[arm])
        bounds[arm] += family.log_moment(pulls[leader], totals[leader], -tilts[arm])
    others[leader] = False
    chances = by_exponentials(bounds, others)
    for _ in range(_MOST_TRIES):
        arm = draw_weighted(chances, rng)
        draw = family.draw_natural(pulls[arm], totals[arm] + tilts[arm], rng)
        margin = draw - family.draw_natural(pulls[leader], totals[leader] - tilts[arm], rng)
        is_kept = margin >= 0 and rng.standard_exponential() >= tilts[arm] * margin
        for other in range(arms):
            if is_kept and other != arm and other != leader:
                is_kept = family.draw_natural(pulls[other], totals[other], rng) <= draw
        if is_kept:
            break
    return arm
