"""Each arm's probability of being chosen, among the arms that are ``offered``."""

import math

import numpy as np

from sims import Flags, Floats, PluginError
from sims.numerics.exponentials import exp
from sims.numerics.vectors import scale


def on_the_highest(scores: Floats, offered: Flags) -> Floats:
    """Equal shares for the arms with the highest score."""
    best, chances = _highest(scores, offered), np.zeros(len(offered))
    for arm in range(len(offered)):
        chances[arm] = offered[arm] and scores[arm] == best
    return normalised(chances)


def by_exponentials(scores: Floats, offered: Flags) -> Floats:
    """Shares in proportion to ``exp(score)``."""
    best, chances = _highest(scores, offered), np.zeros(len(offered))
    for arm in range(len(offered)):
        chances[arm] = exp(scores[arm] - best) if offered[arm] else 0.0
    return normalised(chances)


def with_exploration(chances: Floats, rate: float, offered: Flags) -> Floats:
    """``chances``, after giving this share of them to all arms equally."""
    share = rate / count_of(offered)
    for arm in range(len(offered)):
        chances[arm] = (1 - rate) * chances[arm] + share * offered[arm]
    return chances


def untried_first(pulls: Floats, offered: Flags) -> tuple[Floats, bool]:
    """Equal shares for the arms with no pulls, and whether there are any."""
    chances, count = np.zeros(len(offered)), 0
    for arm in range(len(offered)):
        chances[arm] = offered[arm] and pulls[arm] == 0
        count += int(chances[arm])
    scale(chances, 1 / max(count, 1))
    return chances, count > 0


def normalised(weights: Floats) -> Floats:
    total = 0.0
    for weight in weights:
        total += weight
    scale(weights, 1 / total)
    return weights


def count_of(offered: Flags) -> int:
    count = 0
    for is_offered in offered:
        count += int(is_offered)
    return count


def _highest(scores: Floats, offered: Flags) -> float:
    best = -math.inf
    for arm in range(len(offered)):
        if offered[arm]:
            if math.isnan(scores[arm]):
                raise PluginError("the score of arm {} is NaN", arm)
            best = max(best, scores[arm])
    return best
