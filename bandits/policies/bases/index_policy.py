"""Policies that pull the arm with the highest index."""

import math
from dataclasses import dataclass
from inspect import getattr_static
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from bandits.policies.bases.chances import on_the_highest, untried_first
from bandits.policies.bases.tallies import Tallies, new_tallies
from bandits.policies.bases.untried import Untried, new_untried
from bandits.protocol import Plan, Policy
from bandits.shortcuts.declarations import check_defined, check_index
from bandits.shortcuts.descent import Descent
from bandits.shortcuts.lead import Lead
from bandits.shortcuts.shortlist import MEAN, PULLS, VALUE, VARIANCE, new_shortlist
from bandits.shortcuts.stacks import STREAKY, Stack, next_failure, reward_at
from bandits.shortcuts.ties import new_ties
from sims import Flags, Floats, Ints, Run, State, compile_options
from sims.numerics.maxima import take_highest, with_padding
from sims.plugins.promises import Promising

_PROMISES = ("rises_with_t", "ignores_t", "is_monotone")


@dataclass
class IndexState(State):
    tallies: Tallies
    squares: Floats  # summed squared deviations from the mean; unused where rewards are 0 or 1
    untried: Untried
    lead: Lead


@dataclass(frozen=True)
class IndexPolicy(Promising, Policy):
    """Pull each arm once, then always the arm with the highest ``index``; ties fall at random.

    A subclass writes ``index``. What it declares of that index unlocks exact shortcuts, and is
    tested before they are used. A subclass that replaces anything which an inherited ``index``
    may call inherits no declarations.
    """

    rises_with_t: ClassVar[bool] = False  # it never falls as t grows: only a shortlist is scanned
    ignores_t: ClassVar[bool] = False  # it does not use t: it is worked out once for each pull
    is_monotone: ClassVar[bool] = False  # ``least_index`` holds: sure pulls are drawn at once
    has_costly_index: ClassVar[bool] = False  # it takes a loop: it is evaluated more sparingly

    takes_new_arms: ClassVar[bool] = True

    def __init_subclass__(cls) -> None:
        for name in _PROMISES:
            maker = next(each for each in cls.__mro__ if name in vars(each))
            if not issubclass(maker, IndexPolicy):  # a mixin speaks for the class that takes it
                setattr(cls, name, getattr(cls, name))
            elif getattr(cls, name) and not _is_unchanged(cls, maker):
                setattr(cls, name, False)
        if cls.ignores_t:
            cls.rises_with_t = True

    def _missing_method(self) -> str | None:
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

    @compile_options(is_linked=True)
    def _indices(
        self, pulls: Floats, means: Floats, variances: Floats, t: float, values: Floats, count: int
    ) -> None:
        for place in range(count):
            values[place] = self.index(pulls[place], means[place], variances[place], t)

    @compile_options(is_linked=True)
    def _pulls_down(
        self, stack: Stack, pulls: float, total: float, t: float, level: float, most: int
    ) -> tuple[int, float, int]:
        """Read a stack to under ``level``, or past ``most`` pulls. Gives what ``read`` does."""
        made, won, failure = 0, 0.0, stack[3]
        while made <= most:
            if stack[1] < STREAKY:
                won += reward_at(stack, made)
            else:
                failure = next_failure(stack, made, failure)
                sure, count = min(failure - stack[2], most) - made, pulls + made
                mean = (total + won) / count
                variance = mean - mean * mean
                while sure and self.least_index(count, mean, variance, t, float(sure), 1.0) < level:
                    sure //= 2
                made += sure
                won += sure + (stack[2] + made < failure)
            made += 1
            mean = (total + won) / (pulls + made)
            if not self.index(pulls + made, mean, mean - mean * mean, t) >= level:
                break
        return made, won, failure

    @property
    def skips(self) -> bool:
        return self.is_monotone and self.rises_with_t and not self.binding.rewards_can_be_negative

    @property
    def _outlasts_streaks(self) -> bool:
        """Whether ``least_index`` is close even for the longest run of successes."""
        return False

    @property
    def descends(self) -> bool:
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
        state.lead.lists.drop_lists(1)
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
        count = tallies.pulls[arm]
        mean = tallies.totals[arm] / count
        if self.binding.rewards_are_binary:
            variance = mean - mean * mean
        else:  # Chan, Golub and LeVeque's (1979) update, which keeps its digits far from zero
            within = max(squares - total * total / pulls, 0.0) if pulls > 1 else 0.0
            between = (total / pulls - mean) ** 2 * pulls * count / max(count - pulls, 1.0)
            state.squares[arm] += within + between
            variance = state.squares[arm] / count
        is_leader = lead.lists.write(self, arm, lead.place, count, mean, variance)
        if not (is_leader or (self.ignores_t and lead.still_bounds(arm))):
            lead.until = -1

    def choice_probabilities(self, state: IndexState, t: int, offered: Flags) -> Floats:
        chances, has_untried = untried_first(state.tallies.pulls, offered)
        if has_untried:
            return chances
        rows = state.lead.lists.copies[0]
        for arm in range(len(offered)):
            if offered[arm]:
                pulls, mean, variance = rows[PULLS, arm], rows[MEAN, arm], rows[VARIANCE, arm]
                chances[arm] = self.index(pulls, mean, variance, float(t))
        return on_the_highest(chances, offered)

    def choose_several(self, state: IndexState, t: int, chosen: Ints, rng: Generator) -> None:
        lists, state.lead.until = state.lead.lists, -1
        if not state.untried.left and lists.holds_highest(self, t, len(chosen)):
            state.lead.choose_several(self, t, chosen, rng)
            return
        rows, arms = lists.copies[0], len(state.squares)
        if not state.untried.left:
            lists.evaluate(self, 0, t)
        indices = np.empty(with_padding(arms))
        for arm in range(arms):
            indices[arm] = rows[VALUE, arm]
            if state.tallies.pulls[arm] == 0:
                indices[arm] = math.inf
            elif state.untried.left:
                pulls, mean, variance = rows[PULLS, arm], rows[MEAN, arm], rows[VARIANCE, arm]
                indices[arm] = self.index(pulls, mean, variance, float(t))
        take_highest(indices, arms, chosen, rng)

    def carry_over(self, old: IndexState, new: IndexState, arms: Ints) -> None:
        for place, arm in reversed(list(enumerate(arms))):
            if pulls := int(old.tallies.pulls[arm]):
                total, new.squares[place] = old.tallies.totals[arm], old.squares[arm]
                self.learn(new, place, pulls, total, total * total / pulls, None)  # type: ignore[arg-type]

    @property
    def _takes_batches(self) -> bool:
        return self.ignores_t

    def descend(
        self, state: IndexState, descent: Descent, first: int, t: int, room: int, run: Run
    ) -> int:
        """Make up to ``room`` pulls out of order, and give how many. See descent.py."""
        return descent.advance(self, state, first, t, room, run)

    @property
    def makes_promises(self) -> bool:
        return self.rises_with_t

    def check_defined(self, horizon: int) -> list[str]:
        check_defined(self, horizon)
        return ["the index is never NaN"]

    def check_declarations(self, horizon: int, compiled: bool) -> list[str]:
        return check_index(self, horizon, compiled)


def _is_unchanged(cls: type, maker: Any) -> bool:
    """Whether ``cls`` has the very index that ``maker`` has. Parameters may differ."""
    apart = {*dir(IndexPolicy), *maker.__dataclass_fields__} - {"index", "least_index"}
    names = {name for name in dir(maker) if name[:2] != "__"} - apart
    return all(getattr_static(cls, name) is getattr_static(maker, name) for name in names)
