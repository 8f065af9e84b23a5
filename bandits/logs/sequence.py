"""A 95% interval that holds at every length of any log at once, with no bound on its weights.

Waudby-Smith, Wu, Ramdas, Karampatziakis and Mineiro (2022), arXiv:2210.10768.
"""

import math

import numpy as np

from sims import Floats

HIGHEST_GUESS = 1.0  # the proof needs no term to fall more than 1 below its guess


def confidence_sequence(
    rewards: Floats, weights: Floats, bounds: tuple[float, float]
) -> tuple[float, float]:
    low, span = bounds[0], bounds[1] - bounds[0]
    shares = (rewards - low) / (span or 1)
    ends = _lower_end(weights * shares), 1 - _lower_end(weights * (1 - shares))
    return low + span * min(ends), low + span * max(ends)


def _lower_end(terms: Floats) -> float:
    from scipy import optimize, special

    rows, total = len(terms), terms.sum()
    guesses = np.minimum((0.5 + terms.cumsum() - terms) / np.arange(1, rows + 1), HIGHEST_GUESS)
    spread = np.square(terms - guesses).sum()

    def excess(mean: float) -> float:
        """The log of a mixture of bets against this mean, less what would rule it out."""
        shape, end = spread + 1, total - rows * mean + spread + 1
        integral = special.gammaln(shape) + math.log(special.gammainc(shape, end))
        log_wealth = end - 1 - shape * math.log(end) + integral - math.log(1 - 1 / math.e)
        return float(log_wealth - math.log(2 / 0.05))

    if total == 0 or excess(0) <= 0:
        return 0.0
    return min(float(optimize.brentq(excess, 0, total / rows, xtol=1e-16)), 1.0)
