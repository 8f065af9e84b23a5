import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import Field

from bandits.binding import informed, sampling
from bandits.policies.bases.index_policy import IndexState
from bandits.policies.bases.untried import Untried, new_untried
from bandits.policies.moss import MOSS
from bandits.protocol import UNTIL_FAILURE, Plan, Policy
from bandits.setting import Setting
from sims import Floats, Ints, State, derived
from sims.components import padded_parts


@dataclass
class Rounds(State):
    """The options of all rounds lie end to end: a round's real arms, then its virtual ones."""

    moss: IndexState
    arms: Ints  # each real option's arm
    summed_pulls: Floats  # along each finished round's options
    guides: Ints  # see ``_replay``
    undrawn: Untried
    round: int = -1
    option: int = 0
    # MOSS plans several pulls of a virtual arm. They are replayed singly, and learnt together.
    owed: int = 0
    stops_at_failure: bool = False
    pulls: int = 0
    total: float = 0.0
    squares: float = 0.0


@dataclass(frozen=True)
class MOSSPlusPlus(Policy):
    """MOSS for very many arms of which an unknown share is good.

    With ``p = ⌈log₂ n^hardness⌉`` for n pulls, round i runs MOSS for ``2^(p+i)`` pulls on
    ``2^(p+2-i)`` arms drawn at random, and on a virtual arm for each earlier round, which replays
    that round's choices at random. ``hardness`` is the paper's β: 1/2 suits the easiest problems.

    Zhu and Nowak (2020), Advances in Neural Information Processing Systems 33.
    """

    hardness: Annotated[float, Field(ge=0.5, le=1)] = 0.5
    rounds: tuple[MOSS, ...] = derived()
    real_arms: Ints = derived()
    firsts: Ints = derived()  # each round's first option
    starts: Ints = derived()  # the pulls before each round
    pool: int = derived()  # the arms to draw from; 0 for a reservoir

    works_on = "both"
    needs_rewards = "sub-gaussian"
    follows_its_own_choices = True

    def bind(self, setting: Setting) -> Policy:
        horizon, pool = setting.tell("horizon"), setting.arms or 0
        p = max(math.ceil(self.hardness * math.log2(horizon) - 1e-12), 1)
        real_arms = [min(2 ** (p + 1 - i), pool or 2**62) for i in range(p)]
        options = [arms + i for i, arms in enumerate(real_arms)]
        lengths = [min(2 ** (p + 1 + i), horizon) for i in range(p)]
        setting.reserve(sum(options))
        moss = informed(MOSS(), setting)
        rounds = [moss.having(horizon=n, arms=k) for n, k in zip(lengths, options, strict=True)]
        return sampling(self, sum(options)).having(
            rounds=padded_parts(rounds, 16),
            real_arms=np.array(real_arms),
            firsts=np.cumsum([0, *options]),
            starts=np.append(np.cumsum([0, *lengths[:-1]]), 2**62),
            pool=pool,
        )

    def start(self, arms: int) -> Rounds:
        options = self.firsts[-1]
        moss = self.rounds[0].start(options)
        real, guides = np.zeros(options, np.int64), np.zeros(options, np.int64)
        return Rounds(moss, real, np.zeros(options), guides, new_untried(self.pool))

    def plan(self, state: Rounds, t: int, limit: int, rng: Generator) -> Plan:
        if not state.pulls:
            if t >= self.starts[state.round + 1]:
                self._begin_round(state, rng)
            limit = min(limit, self.starts[state.round + 1] - t)
            state.option, pulls, flags = self.rounds[state.round].plan(state.moss, t, limit, rng)
            if state.option < self.firsts[state.round] + self.real_arms[state.round]:
                state.owed = 0
                return state.arms[state.option], pulls, flags
            state.owed, state.stops_at_failure = pulls, flags == UNTIL_FAILURE
        number, option = state.round, state.option
        while option >= self.firsts[number] + self.real_arms[number]:
            number = option - self.firsts[number] - self.real_arms[number]
            option = self._replay(state, number, rng)
        return state.arms[option], 1, 0

    def learn(
        self, state: Rounds, arm: int, pulls: int, total: float, squares: float, rng: Generator
    ) -> None:
        state.pulls += pulls
        state.total += total
        state.squares += squares
        if state.pulls >= state.owed or (state.stops_at_failure and total == 0):
            moss = self.rounds[state.round]
            moss.learn(state.moss, state.option, state.pulls, state.total, state.squares, rng)
            state.pulls, state.total, state.squares = 0, 0.0, 0.0

    def _begin_round(self, state: Rounds, rng: Generator) -> None:
        moss, summed = self.rounds[0], 0.0
        first, end = self.firsts[max(state.round, 0)], self.firsts[state.round + 1]
        for option in range(first, end):
            summed += state.moss.tallies.pulls[option]
            state.summed_pulls[option] = summed
            moss.close_arm(state.moss, option)
        option = first
        for part in range(end - first):
            while option < end - 1 and state.summed_pulls[option] * (end - first) <= part * summed:
                option += 1
            state.guides[first + part] = option
        state.round += 1
        moss.open_arms(state.moss, self.firsts[state.round + 1])
        state.undrawn.left = self.pool
        for option in range(end, end + self.real_arms[state.round]):
            state.arms[option] = state.undrawn.pick(rng) if self.pool else option
            state.undrawn.left -= 1

    def _replay(self, state: Rounds, number: int, rng: Generator) -> int:
        """An option of a finished round, drawn in proportion to its pulls.

        The pulls are cut into equal parts, and each part's first option is its guide: the search
        starts there (Chen and Asau, 1974).
        """
        first, end, share = self.firsts[number], self.firsts[number + 1], rng.random()
        option = state.guides[first + int(share * (end - first))]
        mass = share * state.summed_pulls[end - 1]
        while state.summed_pulls[option] <= mass and option < end - 1:
            option += 1
        return int(option)
