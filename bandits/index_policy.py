"""Policies that pull the arm with the highest index."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from bandits.declarations import check_index
from bandits.policy import Plan, Policy
from bandits.shortcuts.lead import Lead
from bandits.shortcuts.shortlist import new_shortlist
from bandits.shortcuts.ties import new_ties
from bandits.tallies import Tallies, new_tallies
from bandits.untried import Untried, new_untried
from sims import Floats, Match, State


@dataclass
class IndexState(State):
    tallies: Tallies
    squares: Floats
    untried: Untried
    lead: Lead


@dataclass(frozen=True)
class IndexPolicy(Policy):
    """Pull each arm once, then always the arm with the highest ``index``; ties fall at random.

    A subclass writes ``index``. What it declares of that index unlocks exact shortcuts, and
    ``sims.check_policy`` tests each declaration. A subclass that replaces an inherited ``index``
    inherits no declarations.
    """

    rises_with_t: ClassVar[bool] = False  # it never falls as t grows: only a shortlist is scanned
    ignores_t: ClassVar[bool] = False  # it does not use t: it is worked out once for each pull
    is_monotone: ClassVar[bool] = False  # ``least_index`` holds: sure pulls are drawn at once
    has_costly_index: ClassVar[bool] = False  # it takes a loop: it is evaluated more sparingly

    takes_new_arms: ClassVar[bool] = True

    def __init_subclass__(cls) -> None:
        declared = vars(cls)
        if "index" in declared:
            for name in ("rises_with_t", "ignores_t", "is_monotone"):
                setattr(cls, name, declared.get(name, False))
        if cls.ignores_t:
            cls.rises_with_t = True

    def missing_method(self) -> str | None:
        has_index = type(self).index is not IndexPolicy.index
        return None if has_index else "index(self, pulls, mean, variance, t)"

    def index(self, pulls: float, mean: float, variance: float, t: float) -> float:
        """An arm's score after ``t`` pulls in all. ``variance`` has divisor ``pulls``."""
        raise NotImplementedError

    def least_index(
        self, pulls: float, mean: float, variance: float, t: float, more: float, worst: float
    ) -> float:
        """A lower bound on the index over the arm's next ``more`` rewards, each at least ``worst``.

        This one holds for an index that never rises with ``pulls``, and never falls with ``mean``
        or ``variance``: the summed squared deviations cannot shrink.
        """
        kept = pulls / (pulls + more)
        least_mean = mean * kept + min(worst, mean) * (1 - kept)
        safety = 1 - 1e-14  # a rounding error must not hide a tie
        return self.index(pulls + more, least_mean * safety, variance * kept * safety, t)

    @property
    def skips(self) -> bool:
        return self.is_monotone and not self.rewards_can_be_negative

    @property
    def sweeps(self) -> bool:
        is_plain = type(self).plan is IndexPolicy.plan and type(self).learn is IndexPolicy.learn
        return is_plain and self.skips and not (self.ignores_t or self.has_costly_index)

    def start(self, arms: int) -> IndexState:
        lead = Lead(new_shortlist(self, arms), new_ties(arms))
        return IndexState(new_tallies(arms), np.zeros(arms), new_untried(arms), lead)

    def open_arms(self, state: IndexState, arms: int) -> None:
        state.untried.open(arms)

    def close_arm(self, state: IndexState, arm: int) -> None:
        """Never choose this arm again. Its index must be -inf at a mean of -inf."""
        if state.tallies.pulls[arm] == 0:
            state.untried.remove(arm)
        state.lead.lists.write(self, arm, -1, 1.0, -math.inf, 0.0)
        state.lead.until = -1

    def plan(self, state: IndexState, t: int, limit: int, rng: Generator) -> Plan:
        if state.untried.left:
            return state.untried.pick(rng), 1, 0
        return state.lead.plan(self, t, limit, rng)

    def learn(
        self, state: IndexState, arm: int, pulls: int, total: float, squares: float, rng: Generator
    ) -> None:
        lead, tallies = state.lead, state.tallies
        if tallies.pulls[arm] == 0:
            state.untried.remove(arm)
            lead.lists.open(state.untried.opened)
            lead.place, lead.until = lead.lists.count() - 1, -1
        tallies.add(arm, pulls, total)
        state.squares[arm] += squares
        count = tallies.pulls[arm]
        mean = tallies.totals[arm] / count
        variance = max(state.squares[arm] / count - mean * mean, 0.0)
        if not lead.lists.write(self, arm, lead.place, count, mean, variance):
            lead.until = -1

    def check_declarations(self, match: Match, rng: Generator) -> list[str]:
        return check_index(self, rng)
