"""What a ranker is, and how its rounds are driven."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from active.ranking.answers import Answers
from active.ranking.newton import most_probable
from sims import Ints, PluginError, Policy, Setting, compile_options
from sims.numerics.selection import order_by

PATIENCE = 200  # rounds on end that a ranker may spend on pairs whose answers it has
_PRECISION = 0.1  # a weak prior: pairs chosen for being close understate how far strengths spread


@dataclass(frozen=True)
class RankerSetting(Setting):
    """It can ``tell`` the horizon, which is the budget of queries."""

    items: int


@dataclass(frozen=True)
class Ranker(Policy):
    """Base of every ranker. It works in rounds, and only ``choose`` must be written.

    Items are numbered at random, so their numbers tell nothing and may break ties.
    """

    def start(self, answers: Answers) -> Any:
        """Whatever the ranker keeps between rounds: an array, a ``sims.State``, or None."""
        return None

    def choose(self, state: Any, answers: Answers, rng: np.random.Generator) -> None:
        """Call ``answers.request(i, j)`` for each pair of the next round, or for none to stop."""
        raise PluginError("a ranker needs a method choose(self, state, answers, rng)")

    def update(self, state: Any, answers: Answers, rng: np.random.Generator) -> None:
        """Learn from a round's answers. The budget may have cut the round short."""

    def order(self, state: Any, answers: Answers) -> Ints:
        """The items, best first. It may be called within a round."""
        return fitted_order(answers)


@compile_options(inline=False)
def fitted_order(answers: Answers) -> Ints:
    """The items by their Bradley-Terry strengths, best first."""
    winners, losers = answers.winners[: answers.count], answers.losers[: answers.count]
    # With winners and losers swapped, the best item has the lowest key.
    return order_by(most_probable(answers.items, losers, winners, _PRECISION))


def next_round(
    ranker: Ranker, state: Any, answers: Answers, rng: np.random.Generator, patience: int
) -> None:
    """Let the ranker learn, then request new pairs. It has finished if it leaves none waiting."""
    before = answers.items, answers.budget, answers.count
    for _ in range(patience):
        if answers.calls > 0:
            ranker.update(state, answers, rng)
        answers.calls = 0
        if answers.count < answers.budget:
            ranker.choose(state, answers, rng)
        if (answers.items, answers.budget, answers.count) != before:
            raise PluginError("a ranker may change its answers only through request")
        if answers.calls == 0 or answers.requested > answers.count:
            break


def checked_order(ranker: Ranker, state: Any, answers: Answers) -> Ints:
    given, items = ranker.order(state, answers), answers.items
    order, seen = np.zeros(items, np.int64), np.zeros(items, np.int64)
    if len(given) != items:
        raise PluginError("the ranker's order has {} items, not {}", len(given), items)
    for place in range(items):
        item = order[place] = given[place]
        if item < 0 or item >= items or seen[item]:
            raise PluginError("the ranker's order repeats or makes up item {}", item)
        seen[item] = 1
    return order
