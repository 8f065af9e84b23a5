"""The loop that every rule runs in: take advice, forecast, and learn the outcomes that are due.

A simulation, a blend of a table and a live rule differ only in their panel and their queue.
"""

from dataclasses import dataclass
from typing import Any, Protocol

from numpy.random import Generator

import sims
from experts.protocol import Rule
from experts.rules.rounds import Judge, Round, issue
from sims import Floats
from sims.numerics.memory import fetch_ahead


class Advisers(Protocol):
    """What the loop asks of a panel."""

    def advise(self, state: Any, t: int, forecasts: Floats, rng: Generator) -> None: ...

    def reveal(self, state: Any, t: int, round: Round, rng: Generator) -> float: ...


@dataclass(frozen=True)
class Game(sims.Component):
    panel: Any  # `Advisers`
    judge: Judge
    may_sleep: int  # a number, so that one compiled loop serves both ways
    table: Any = None  # that the panel reads row by row, if it does


class Queue(Protocol):
    """The rounds that have been forecast, and not yet learnt."""

    def push(self, t: int, round: Round) -> None:
        """Take round ``t``, in which nobody may have been awake."""

    def pop(self, game: Game, t: int, round: Round) -> bool:
        """Put in ``round`` the next one that is due before round ``t``, if there is one."""

    def score(self, game: Game, t: int, round: Round) -> None:
        """Take the round that has just been learnt, at time ``t``."""


def play(
    game: Game,
    rule: Rule,
    states: tuple[Any, Any, Round, Queue],
    first: int,
    last: int,
    feedback: Generator,
    rng: Generator,
) -> None:
    """Play from round ``first`` up to ``last``. The states are the panel's and the rule's."""
    state, learnt, round, queue = sims.borrowed(states)
    game, rule, rng = sims.borrowed(game), sims.borrowed(rule), sims.borrowed(rng)
    panel: Advisers = game.panel
    for t in range(first, last):
        panel.advise(state, t, round.forecasts, feedback)
        if game.may_sleep:
            round.find_sleepers()
        if round.sleepers < len(round.forecasts):
            _fetch(game, t, 0)
            issue(rule, learnt, round, rng)
            _fetch(game, t, 1)
            round.outcome = panel.reveal(state, t, round, feedback)
        queue.push(t, round)
        learn(game, rule, learnt, round, queue, t + 1)


def learn(game: Game, rule: Rule, learnt: Any, round: Round, queue: Queue, t: int) -> None:
    """Learn every outcome that is due before round ``t``."""
    while queue.pop(game, t, round):
        slope = game.judge.settle(round)
        if rule._reads_regrets:
            game.judge.write_regrets(round, slope)
        rule.update(learnt, round)
        round.t += 1
        _fetch(game, t - 1, 2)
        queue.score(game, t - 1, round)


def _fetch(game: Game, t: int, third: int) -> None:
    if game.table is not None:
        fetch_ahead(game.table, t, third)
