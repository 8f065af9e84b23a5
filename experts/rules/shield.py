"""Get a rule ready to play. A plug-in is shown a copy of each round, so it cannot change scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import sims
from experts import vectors
from experts.rounds import Round, new_round
from experts.rules.base import Rule, Setting
from sims.compiling.copies import can_keep_arrays
from sims.components import parts_of
from sims.plugins.wrappers import overrides, require_kept, with_held

_SEE_THE_ROUND = ("choose", "predict", "update")


def prepared(rule: Rule, setting: Setting) -> Rule:
    """``rule`` as it will play, with the rules that it holds prepared too."""
    ready = with_held(rule, Rule, lambda inner: prepared(inner, setting)).prepare(setting)
    if not overrides(rule, "prepare"):
        require_kept(rule, parts_of(ready), "start", *_SEE_THE_ROUND)
    return shielded(ready)


def shielded(rule: Rule) -> Rule:
    return Shielded(rule).having(setting=rule.setting) if overrides(rule, *_SEE_THE_ROUND) else rule


@dataclass(frozen=True)
class Shielded(Rule):
    """The state is a pair: the rule's own, and a round to copy into."""

    rule: Any

    @property
    def convex(self) -> bool:  # type: ignore[override]
        return bool(self.rule.convex)

    @property
    def has_own_predict(self) -> bool:
        return overrides(self.rule, "predict")

    def start(self, experts: int) -> tuple[Any, Round]:
        return self.rule.start(experts), new_round(experts)

    def vary(self, state: tuple[Any, Round], candidate: int) -> None:
        self.rule.vary(state[0], candidate)

    def choose(self, state: tuple[Any, Round], round: Round, rng: np.random.Generator) -> None:
        shown = _copy_of(round, state)
        self.rule.choose(state[0], shown, rng)
        if len(shown.weights) != len(round.weights):
            raise sims.PluginError("choose gave {} weights", len(shown.weights))
        is_changed = False
        for k in range(len(round.weights)):
            round.weights[k] = shown.weights[k]
            is_changed |= shown.forecasts[k] != round.forecasts[k]
        if is_changed:  # its weights may be for another order, or for other numbers
            raise sims.PluginError("choose changed round.forecasts: work on a copy of them")

    def predict(
        self, state: tuple[Any, Round], round: Round, mean: float, rng: np.random.Generator
    ) -> float:
        if self.has_own_predict:
            return float(self.rule.predict(state[0], _copy_of(round, state), mean, rng))
        return float(self.rule.predict(state[0], round, mean, rng))

    def update(self, state: tuple[Any, Round], round: Round) -> None:
        self.rule.update(state[0], _copy_of(round, state))

    def bound(self, state: tuple[Any, Round], rounds: int, best: float) -> float:
        return float(self.rule.bound(state[0], rounds, best))

    def has_bound(self) -> bool:
        return bool(self.rule.has_bound())

    def told(self) -> tuple[str, ...]:
        return tuple(self.rule.told())

    def memory(self) -> int:
        return int(self.rule.memory()) + 32 * self.setting.experts


def _copy_of(round: Round, state: tuple[Any, Round]) -> Round:
    shown = new_round(len(round.weights)) if can_keep_arrays(state[0]) else state[1]
    vectors.copy(shown.forecasts, round.forecasts)
    vectors.copy(shown.awake, round.awake)
    vectors.copy(shown.weights, round.weights)
    vectors.copy(shown.regrets, round.regrets)
    shown.prediction, shown.outcome, shown.own_loss = (
        round.prediction,
        round.outcome,
        round.own_loss,
    )
    shown.t, shown.sleepers = round.t, round.sleepers
    return shown
