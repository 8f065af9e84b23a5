"""Play a rule over one series of rows, learning each outcome only once it would be known."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

import sims
from experts.checks import Places
from experts.losses import Loss
from experts.memory import read_row
from experts.rounds import Judge, Round, issue, new_round
from experts.rules.base import Rule, Setting, check_rule
from experts.rules.shield import prepared
from experts.rules.voting import VotingRule
from sims import Floats, Ints
from sims.compiling.primitives import read_only
from sims.plugins.copies import following_the_seed, fresh
from sims.slips import refuse_slips


@dataclass(frozen=True)
class Series:
    """Rows in the order in which they are forecast, group after group."""

    forecasts: Floats
    outcomes: Floats
    has_sleepers: bool
    edges: Ints  # where each group starts, and where the last one ends
    due: Ints | None  # the row before which each outcome is learnt; None for the next one
    issued: Floats | None = None  # predictions that are already out, NaN elsewhere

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
    compiled: bool = True,
) -> tuple[Floats, Floats, bool]:
    """The predictions, the weights, and whether the gradient trick was used."""
    check_rule(rule)
    forecasts, outcomes, groups = series.forecasts, series.outcomes, series.groups
    for group in groups:
        rule.check(forecasts[group], outcomes[group], places.among(range(group.start, group.stop)))
    has_votes = isinstance(rule, VotingRule)
    setting = Setting(forecasts.shape[1], loss, bool(gradient), has_votes=has_votes).for_rule(rule)
    refuse_slips(rule)
    judge, ready = setting.make_judge(), prepared(fresh(rule), setting)
    kernel: Any = sims.Kernel(_start, judge, ready, compiled=compiled)
    predictions = np.full(len(outcomes), np.nan) if series.issued is None else series.issued.copy()
    weights = np.empty(forecasts.shape)
    rng, draws = np.random.default_rng(seed), rule.is_randomised()
    first_state = rng.bit_generator.state
    for group in groups:
        if draws:  # a group's result does not depend on the others
            rng.bit_generator.state = first_state
        if not compiled:  # where a plug-in can change itself, or draw by itself
            plain = functools.partial(_start, judge, fresh(ready, rng))
            kernel = following_the_seed(plain, ready, rng)
        if series.due is None:
            lessons = due = np.zeros(0, np.int64)
        else:
            due = series.due[group] - group.start
            lessons = due.argsort(kind="stable")
        tables = read_only(forecasts[group]), read_only(outcomes[group])
        outputs = predictions[group], weights[group]
        with np.errstate(all="ignore"):  # as in compiled code
            kernel((*tables, lessons, due, *outputs), int(series.has_sleepers), rng)
    return predictions, weights, setting.uses_gradient


def _start(judge: Judge, rule: Any, arrays: Any, may_sleep: int, rng: Any) -> None:
    experts = rule.setting.experts
    _play(judge, rule, (rule.start(experts), new_round(experts)), arrays, may_sleep, rng)


def _play(judge: Judge, rule: Any, states: Any, arrays: Any, may_sleep: int, rng: Any) -> None:
    judge, rule, rng = sims.borrowed(judge), sims.borrowed(rule), sims.borrowed(rng)
    state, round = sims.borrowed(states)
    forecasts, outcomes, lessons, due, predictions, weights = sims.borrowed(arrays)
    experts, learnt, loaded = len(round.weights), 0, -1
    for t in range(len(outcomes)):
        while learnt < t:
            row = lessons[learnt] if len(lessons) else learnt
            if len(lessons) and due[row] > t:
                break
            learnt += 1
            if math.isnan(outcomes[row]) or math.isnan(predictions[row]):
                continue
            if row != loaded:
                _load(round, forecasts, row, may_sleep)
                for k in range(experts):
                    round.weights[k] = weights[row, k]
                round.prediction, loaded = predictions[row], row
            round.outcome = outcomes[row]
            judge.settle(round)
            rule.update(state, round)
            round.t += 1
        _load(round, forecasts, t, may_sleep)
        round.outcome, loaded = math.nan, t
        if round.sleepers == experts:
            for k in range(experts):
                weights[t, k] = math.nan
            continue
        issue(rule, state, round, rng)
        if math.isnan(predictions[t]):
            predictions[t] = round.prediction
        else:
            round.prediction = predictions[t]
        for k in range(experts):
            weights[t, k] = round.weights[k] * round.awake[k]


def _load(round: Round, forecasts: Floats, row: int, may_sleep: int) -> None:
    read_row(round.forecasts, forecasts, row)
    if may_sleep:
        round.find_sleepers()
