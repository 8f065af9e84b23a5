"""Gibbs sampling of the order, if each answer is wrong with one unknown chance.

Independent uniform positions make every order equally likely. Given the others, an item's
likelihood is constant between neighbouring opponents, so its next position is drawn exactly: a gap
by its width times ``odds ** contradictions``, then a point in the gap. The chance of a wrong answer
is estimated after each sweep from the answers that the sample contradicts (stochastic EM).
"""

from dataclasses import dataclass

import numpy as np

from active.ranking.opponents import Opponents, no_opponents
from active.ranking.orders import order_along, space_evenly
from sims import Floats, State, borrowed, compile_options
from sims.numerics.selection import first_numbers

_GUESSED_FLIPS = 0.15  # worth a quarter of an answer an item
_MOST_FLIPS = 0.4  # at a half, answers would count for nothing and the estimate would stay there
_MEMORY = 0.35  # the earlier rounds' share in the mean
_LEVELS = 128
_LAST_LEVEL = np.uint64(_LEVELS - 1)


@dataclass
class Chain(State):
    opponents: Opponents
    positions: Floats  # the current sample
    means: Floats  # each item's mean position
    flips: float

    @compile_options(inline=False)
    def advance(self, sweeps: int, rng: np.random.Generator) -> None:
        self, items = borrowed(self), len(self.positions)
        totals, masses, powers = np.zeros(items), np.zeros(items), np.zeros(_LEVELS)
        for _ in range(sweeps):
            power, agreement = 1.0, 0
            for level in range(_LEVELS):
                powers[level] = power
                power = max(power * self.flips / (1 - self.flips), 1e-200)
            for item in range(items):
                agreement += self._redraw(item, masses, powers, rng)
                totals[item] += self.positions[item]
            wrong = (self.opponents.count - agreement / 2) / 2  # each answer was met at both ends
            share = (wrong + _GUESSED_FLIPS * items / 4) / (self.opponents.count + items / 4)
            self.flips = min(share, _MOST_FLIPS)
        # Only the order matters, and even gaps leave every item room to move.
        space_evenly(self.positions, order_along(self.positions, items))
        space_evenly(totals, order_along(totals, sweeps * items))
        for item in range(items):
            self.means[item] = _MEMORY * self.means[item] + (1 - _MEMORY) * totals[item]

    def _redraw(self, item: int, masses: Floats, powers: Floats, rng: np.random.Generator) -> int:
        """Draw an item's position. Gives its answers that agree there, less those that do not."""
        opponents, end = self.opponents, float(len(self.positions))
        opponents.line_up(item, self.positions)
        size, last, top = opponents.sizes[item], 0, 0
        for k in range(size):
            last += opponents.gain(item, k)
            top = max(top, last)
        level, left, total = 0, 0.0, 0.0
        for k in range(size):
            total += (opponents.spots[k] - left) * powers[min(np.uint64(top - level), _LAST_LEVEL)]
            masses[k], left = total, opponents.spots[k]
            level += opponents.gain(item, k)
        total += (end - left) * powers[min(np.uint64(top - level), _LAST_LEVEL)]
        drawn, gap, level = total * rng.random(), 0, 0
        while gap < size and masses[gap] < drawn:
            level += opponents.gain(item, gap)
            gap += 1
        left = opponents.spots[gap - 1] if gap > 0 else 0.0
        right = opponents.spots[gap] if gap < size else end
        self.positions[item] = left + (right - left) * rng.random()
        return 2 * level - last


def new_chain(items: int, budget: int) -> Chain:
    chain = Chain(no_opponents(items, budget), np.zeros(items), np.zeros(items), _GUESSED_FLIPS)
    space_evenly(chain.positions, first_numbers(items))
    space_evenly(chain.means, first_numbers(items))
    return chain
