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
from bandits.untried import Untried, new_untried
from sims import Floats, Match, PluginError, State


@dataclass
class IndexState(State):
    pulls: Floats
    totals: Floats
    squares: Floats
    untried: Untried
    lead: Lead
    listed: int = 0  # the arms that the lists know of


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

    def index(self, pulls: float, mean: float, variance: float, t: float) -> float:
        """An arm's score after ``t`` pulls in all. ``variance`` has divisor ``pulls``."""
        raise PluginError("an index policy needs an index method")

    def least_index(
        self, pulls: float, mean: float, variance: float, t: float, more: float
    ) -> float:
        """A lower bound on the index over the arm's next ``more`` rewards, each at least 0.

        This one holds for an index that never rises with ``pulls``, and never falls with ``mean``
        or ``variance``: neither the total nor the summed squared deviations can shrink.
        """
        shrink = pulls / (pulls + more) * (1 - 1e-14)  # a rounding error must not hide a tie
        return self.index(pulls + more, mean * shrink, variance * shrink, t)

    @property
    def skips(self) -> bool:
        return self.is_monotone and not self.rewards_can_be_negative

    def start(self, arms: int) -> IndexState:
        lead = Lead(new_shortlist(self, arms), new_ties(arms))
        return IndexState(np.zeros(arms), np.zeros(arms), np.zeros(arms), new_untried(arms), lead)

    def open_arms(self, state: IndexState, arms: int) -> None:
        state.untried.open(arms)

    def plan(self, state: IndexState, t: int, limit: int, rng: Generator) -> Plan:
        if state.untried.left:
            return state.untried.pick(rng), 1, 0
        arm, pulls = state.lead.plan(self, t, limit, rng)
        return arm, pulls, 0

    def learn(
        self, state: IndexState, arm: int, pulls: int, total: float, squares: float, rng: Generator
    ) -> None:
        lead = state.lead
        if state.pulls[arm] == 0:
            state.untried.remove(arm)
            for new in range(state.listed, state.untried.opened):
                lead.lists.add(new)
            state.listed = state.untried.opened
            lead.place, lead.until = lead.lists.count() - 1, -1
        state.pulls[arm] += pulls
        state.totals[arm] += total
        state.squares[arm] += squares
        count = state.pulls[arm]
        mean = state.totals[arm] / count
        variance = max(state.squares[arm] / count - mean * mean, 0.0)
        if not lead.lists.write(self, arm, lead.place, count, mean, variance):
            lead.until = -1

    def best_mean_arm(self, state: IndexState, rng: Generator) -> int:
        """The arm with the highest observed mean, for a ``recommend`` that wants it."""
        best, chosen, ties = -math.inf, -1, 0
        for arm in range(len(state.pulls)):
            mean = state.totals[arm] / state.pulls[arm]  # NaN, and so never best, if untried
            if mean >= best:
                best, ties = mean, ties + 1 if mean == best else 1
                if rng.random() * ties < 1:
                    chosen = arm
        return chosen

    def check_declarations(self, match: Match, rng: Generator) -> list[str]:
        return check_index(self, rng)
