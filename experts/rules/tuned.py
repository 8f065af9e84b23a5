"""Online tuning: play every setting of a grid, and follow the one that has lost least so far."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import sims
from experts.binding import shielded
from experts.protocol import Rule
from experts.rules.rounds import Judge, Round, issue, new_round
from sims import Floats
from sims.numerics import vectors


@dataclass
class Trials(sims.State):
    states: list[Any]
    totals: Floats
    scratch: Round
    leader: int


@dataclass(frozen=True)
class Tuned(Rule):
    """Runs ``candidates`` copies of a rule; ``rule.vary(state, n)`` makes a state the n-th.

    Each copy learns from its own predictions. Ties go to the lowest number, so a grid starts
    with its safest setting.
    """

    rule: Rule
    candidates: sims.Count
    judge: Judge

    @property
    def convex(self) -> bool:  # type: ignore[override]
        return self.rule.convex

    def memory(self) -> int:
        return self.candidates * self.rule.memory()

    def start(self, experts: int) -> Trials:
        rule: Any = self.rule
        states = [rule.start(experts) for _ in range(self.candidates)]
        for candidate in range(self.candidates):
            rule.vary(states[candidate], candidate)
        return Trials(states, np.zeros(self.candidates), new_round(experts), 0)

    def choose(self, state: Trials, round: Round, rng: np.random.Generator) -> None:
        rule: Any = self.rule
        rule.choose(state.states[state.leader], round, None)

    def update(self, state: Trials, round: Round) -> None:
        trial = state.scratch
        vectors.copy(trial.awake, round.awake)
        vectors.copy(trial.forecasts, round.forecasts)
        trial.outcome, trial.t, trial.sleepers = round.outcome, round.t, round.sleepers
        for candidate in range(self.candidates):
            state.totals[candidate] += self._try(state.states[candidate], trial)
        state.leader = leader_of(state.totals)

    def _try(self, state: Any, trial: Round) -> float:
        state = sims.borrowed(state)
        trial.stand_in(0.0)
        issue(self.rule, state, trial, None)
        slope = self.judge.settle(trial)
        self.judge.write_regrets(trial, slope)
        self.rule.update(state, trial)
        return self.judge.measure.value(trial.prediction, trial.outcome)


def leader_of(totals: Floats) -> int:
    leader, least = 0, totals[0] - 1e-12 * abs(totals[0])
    for candidate in range(1, len(totals)):
        if totals[candidate] < least:
            leader, least = candidate, totals[candidate] - 1e-12 * abs(totals[candidate])
    return leader


def tuned(rule: Rule, candidates: int) -> Tuned:
    """Tune a rule that is bound."""
    return Tuned(shielded(rule), candidates, rule.setting.make_judge()).having(setting=rule.setting)
