"""Fit a rule to a setting. A plug-in is shown a copy of each round, so it cannot change scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import sims
from experts.protocol import Rule, check_rule
from experts.rules.rounds import Round, new_round
from experts.setting import Setting
from sims.compiling.copies import can_keep_arrays
from sims.components import parts_of
from sims.numerics import vectors
from sims.plugins.wrappers import overrides, require_kept, with_held
from sims.protocol import call_bind

_SEE_THE_ROUND = ("choose", "predict", "update")


def bound(rule: Rule, setting: Setting) -> Rule:
    """``rule`` as it will play, with the rules that it holds bound too."""
    check_rule(rule)
    setting = for_rule(setting, rule)
    if rule.needs_forecasts and not setting.has_forecasts:
        raise sims.InputError(f"{rule.label} needs forecasts and outcomes, not only losses.")
    if not (rule.convex or setting.has_forecasts):
        raise sims.InputError(f"{rule.label} is not convex, so it cannot play on losses alone.")
    for name in ("start", "choose", "update"):
        if getattr(type(rule), name) is getattr(Rule, name):
            raise sims.PluginError(f"{type(rule).__name__} has no {name} method; write one.")
    holder = with_held(rule, Rule, lambda inner: bound(inner, setting))
    ready = call_bind(holder.having(setting=setting), setting)
    if not overrides(rule, "bind"):
        require_kept(rule, parts_of(ready), "start", *_SEE_THE_ROUND)
    return shielded(ready.having(setting=setting))


def for_rule(setting: Setting, rule: Rule) -> Setting:
    """``setting``, with the gradient trick only if the loss and the rule allow it."""
    takes = all(part.takes_gradient for part in parts_of(rule) if isinstance(part, Rule))
    is_allowed = takes and setting.scored_by.is_convex and setting.has_forecasts
    return setting.having(uses_gradient=bool(setting.uses_gradient and is_allowed))


def shielded(rule: Rule) -> Rule:
    return Shielded(rule).having(setting=rule.setting) if overrides(rule, *_SEE_THE_ROUND) else rule


@dataclass(frozen=True)
class Shielded(Rule):
    """The state is a pair: the rule's own, and a round to copy into."""

    rule: Rule

    @property
    def convex(self) -> bool:  # type: ignore[override]
        return bool(self.rule.convex)

    @property
    def has_own_predict(self) -> bool:
        return overrides(self.rule, "predict")

    def start(self, experts: int) -> tuple[Any, Round]:
        return self.rule.start(experts), new_round(experts)

    def vary(self, state: tuple[Any, Round], candidate: int) -> None:
        self.rule.vary(state[0], candidate)  # type: ignore[attr-defined]

    def choose(self, state: tuple[Any, Round], round: Round, rng: np.random.Generator) -> None:
        shown = self._copy_of(round, state)
        self.rule.choose(state[0], shown, rng)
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
            return float(self.rule.predict(state[0], self._copy_of(round, state), mean, rng))
        return float(self.rule.predict(state[0], round, mean, rng))

    def update(self, state: tuple[Any, Round], round: Round) -> None:
        self.rule.update(state[0], self._copy_of(round, state))

    def bound(self, state: tuple[Any, Round], rounds: int, best: float) -> float:
        return float(self.rule.bound(state[0], rounds, best))

    def has_bound(self) -> bool:
        return bool(self.rule.has_bound())

    def memory(self) -> int:
        return int(self.rule.memory()) + 32 * self.setting.experts

    def _copy_of(self, round: Round, state: tuple[Any, Round]) -> Round:
        can_keep = can_keep_arrays(state[0]) or can_keep_arrays(self.rule)
        return _copied(round, new_round(len(round.weights)) if can_keep else state[1])


def _copied(round: Round, shown: Round) -> Round:
    vectors.copy(shown.forecasts, round.forecasts)
    vectors.copy(shown.awake, round.awake)
    vectors.copy(shown.weights, round.weights)
    vectors.copy(shown.regrets, round.regrets)
    shown.prediction, shown.outcome = round.prediction, round.outcome
    shown.own_loss = round.own_loss
    shown.t, shown.sleepers = round.t, round.sleepers
    return shown
