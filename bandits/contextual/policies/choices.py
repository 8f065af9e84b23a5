"""Choose among the arms on offer, without working out each one's probability."""

import math

from numpy.random import Generator

from bandits.policies.bases.chances import count_of
from sims import Flags, Floats, PluginError, compile_options
from sims.numerics.draws import draw_below


def highest_arm(scores: Floats, offered: Flags, rng: Generator) -> int:
    """Ties fall at random."""
    best, second, chosen = -math.inf, -math.inf, 0
    for arm in range(len(offered)):
        score = scores[arm] if offered[arm] else -math.inf
        if math.isnan(score):
            raise PluginError("the score of arm {} is NaN", arm)
        chosen = arm if score > best else chosen
        best, second = max(best, score), max(second, min(best, score))
    return chosen if best > second else _break_tie(scores, offered, best, rng)


@compile_options(inline=False)
def _break_tie(scores: Floats, offered: Flags, best: float, rng: Generator) -> int:
    ties = 0
    for arm in range(len(offered)):
        ties += int(offered[arm] and scores[arm] == best)
    to_pass = draw_below(ties, rng)
    for arm in range(len(offered)):
        to_pass -= int(offered[arm] and scores[arm] == best)
        if to_pass < 0:
            return arm
    return 0


def random_arm(offered: Flags, rng: Generator) -> int:
    count = count_of(offered)
    place = draw_below(count, rng)
    if count < len(offered):
        for arm in range(len(offered)):
            place -= int(offered[arm])
            if place < 0:
                return arm
    return place
