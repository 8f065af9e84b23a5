"""Play a rule over rows of forecasts, learning each outcome only once it would be known."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

import sims
from experts.binding import bound
from experts.loop import Game, play
from experts.panels.arrays import Places
from experts.panels.losses import Loss
from experts.protocol import Rule
from experts.rules.rounds import Round, new_round
from experts.rules.voting_rule import VotingRule
from experts.setting import Setting
from sims import Floats, Ints
from sims.compiling.copies import fresh_copy
from sims.compiling.primitives import read_only
from sims.compiling.run_kernels import RunKernel
from sims.numerics.fused import fused
from sims.numerics.memory import read_row
from sims.plugins.copies import following_the_seed, fresh
from sims.plugins.fallback import compiled_if_it_can_be
from sims.plugins.mistakes import refuse_mistakes
from sims.protocol import horizon_fact

_WORTH_FUSING = 10**8  # forecasts, for a plug-in


@dataclass
class History(sims.State):
    """Rows of forecasts, with what was made of them. It is the queue of their outcomes."""

    forecasts: Floats
    outcomes: Floats
    predictions: Floats  # NaN until issued
    weights: Floats
    lessons: Ints  # the rows in the order of learning; empty where each is due at the next
    due: Ints  # for each row, the one before which it is learnt
    learnt: int = 0
    loaded: int = -1  # the row that the round holds

    def push(self, t: int, round: Round) -> None:
        is_silent = round.sleepers == len(round.weights)
        if not math.isnan(self.predictions[t]):
            round.prediction = self.predictions[t]
        elif not is_silent:
            self.predictions[t] = round.prediction
        self.loaded, scale = t, math.nan if is_silent else 1.0
        _keep(self.weights[t], round.weights, round.awake, scale)

    def pop(self, game: Game, t: int, round: Round) -> bool:
        while self.learnt < (len(self.lessons) or t):
            row = self.lessons[self.learnt] if len(self.lessons) else self.learnt
            if len(self.lessons) and self.due[row] > t:
                break
            self.learnt += 1
            if math.isnan(self.outcomes[row]) or math.isnan(self.predictions[row]):
                continue
            if row != self.loaded:
                read_row(round.forecasts, self.forecasts, row)
                read_row(round.weights, self.weights, row)
                if game.may_sleep:
                    round.find_sleepers()
                round.prediction, self.loaded = self.predictions[row], row
            round.outcome = self.outcomes[row]
            return True
        return False

    def score(self, game: Game, t: int, round: Round) -> None:
        pass


@fused
def _keep(kept: Floats, weights: Floats, awake: Floats, scale: float) -> None:
    kept[:] = weights * awake * scale


@dataclass(frozen=True)
class Rows(sims.Component):
    """The panel whose state is a `History`. Outcomes come only through the queue."""

    def advise(self, state: History, t: int, forecasts: Floats, rng: Generator) -> None:
        read_row(forecasts, state.forecasts, t)

    def reveal(self, state: History, t: int, round: Round, rng: Generator) -> float:
        return math.nan


def bound_to_rows(
    rule: Rule, experts: int, loss: Loss, gradient: bool, horizon: int | None
) -> Rule:
    has_votes, facts = isinstance(rule, VotingRule), horizon_fact(horizon)
    ready = bound(rule, Setting(experts, loss, bool(gradient), has_votes=has_votes, facts=facts))
    refuse_mistakes(rule)
    return ready


@dataclass(frozen=True)
class Series:
    """Rows in the order in which they are forecast, group after group."""

    forecasts: Floats
    outcomes: Floats
    has_sleepers: bool
    edges: Ints  # where each group starts, and where the last one ends
    due: Ints | None  # the row before which each outcome is learnt; None for the next one
    issued: Floats | None = None  # predictions that are already out, NaN elsewhere
    is_whole: bool = True  # no more rows will come, so the horizon is known

    @property
    def horizon(self) -> int | None:
        return int(np.diff(self.edges).max()) if self.is_whole else None

    @property
    def groups(self) -> list[slice]:
        return list(map(slice, self.edges[:-1].tolist(), self.edges[1:].tolist()))


def replay(
    series: Series,
    rule: Rule,
    loss: Loss,
    gradient: bool,
    places: Places,
    seed: int = 0,
    compiled: bool | None = None,
) -> tuple[Floats, Floats, bool]:
    """The predictions, the weights, and whether the gradient trick was used."""
    forecasts, outcomes, groups = series.forecasts, series.outcomes, series.groups
    ready = bound_to_rows(fresh(rule), forecasts.shape[1], loss, gradient, series.horizon)
    for group in groups:
        rule.check(forecasts[group], outcomes[group], places.among(range(group.start, group.stop)))
    game = Game(Rows(), ready.setting.make_judge(), int(series.has_sleepers))
    work = functools.partial(
        play_groups, _play_rows, series, game, ready, rule.is_randomised(), seed
    )
    return *compiled_if_it_can_be(work, compiled, game, ready), ready.setting.uses_gradient


def play_groups(
    play_rows: Any, series: Series, game: Any, rule: Any, draws: bool, seed: int, compiled: bool
) -> tuple[Floats, Floats]:
    """Call ``play_rows(game, rule, arrays, rng)`` with the arrays of each group's `History`."""
    forecasts, outcomes = series.forecasts, series.outcomes
    kernel = RunKernel(play_rows, game, rule, compiled=compiled)
    predictions = (
        np.full(forecasts.shape[:-1], np.nan) if series.issued is None else series.issued.copy()
    )
    weights, rng = np.empty(forecasts.shape), np.random.default_rng(seed)
    first_state = rng.bit_generator.state
    for group in series.groups:
        if draws:  # a group's result does not depend on the others
            rng.bit_generator.state = first_state
        if series.due is None:
            lessons = due = np.zeros(0, np.int64)
        else:
            due = series.due[group] - group.start
            lessons = due.argsort(kind="stable")
        tables = read_only(forecasts[group]), read_only(outcomes[group])
        arrays = *tables, predictions[group], weights[group], lessons, due
        if kernel.is_compiled:
            call = kernel.prepared(arrays, rng, fused=forecasts.size > _WORTH_FUSING).call
        else:  # where a plug-in can change itself, or draw by itself
            call = following_the_seed(
                functools.partial(play_rows, game, fresh(rule, rng)), rule, rng
            )
        with np.errstate(all="ignore"):  # as in compiled code
            call(arrays, rng)
    return predictions, weights


def _play_rows(game: Game, rule: Rule, arrays: Any, rng: Generator) -> None:
    game, rule = fresh_copy(game), fresh_copy(rule)
    history, experts = History(*arrays), rule.setting.experts
    states = history, rule.start(experts), new_round(experts), history
    play(game, rule, states, 0, len(history.outcomes), rng, rng)
