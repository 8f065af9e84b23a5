import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bandits.contextual.models.base import check_sizes
from bandits.contextual.protocol import Context, ContextualPolicy
from bandits.policies.bases.chances import by_exponentials, count_of
from bandits.setting import Setting
from sims import (
    Count,
    Flags,
    Floats,
    InputError,
    Ints,
    PluginError,
    Positive,
    State,
    Whole,
    derived,
)
from sims.numerics.padded import mix_rows, padded
from sims.numerics.selection import first_numbers
from sims.numerics.vectors import add_scaled


@dataclass
class Trust(State):
    log_weights: Floats
    advice: Floats  # experts by arms
    everyone: Flags
    scores: Floats  # of the random rules
    rows: Ints


@dataclass(frozen=True)
class Exp4(ContextualPolicy):
    """Exponential weights on experts who each give the arms probabilities; play their mean.

    ``experts`` is a function from a round's features to a table of experts by arms. Or it is a
    number of random linear rules, drawn from ``seed``, each of which backs one arm. An expert's
    loss is its share of the played arm's probability, times ``1 - reward``. For M experts, K arms
    and n rounds the ``learning_rate`` is ``√(2 ln M / (n K))`` unless given, and regret against the
    best expert is at most ``√(2 n K ln M)``.

    Auer, Cesa-Bianchi, Freund and Schapire (2002), SIAM Journal on Computing 32(1), in the form of
    Lattimore and Szepesvári (2020), Bandit Algorithms, chapter 18.
    """

    experts: Count | Callable[[Floats], Any] = 100
    learning_rate: Positive | None = None
    seed: Whole = field(default=0, repr=False)
    count: int = derived()
    rate: float = derived()
    rules: Floats = derived()  # for each feature, a padded row of experts by arms
    arm_rules: Floats = derived()  # by expert and arm feature

    needs_rewards = "unit"
    weighs_rewards = True

    @property
    def asks(self) -> bool:
        return callable(self.experts)

    def bind(self, setting: Setting) -> ContextualPolicy:
        arms, features = setting.tell("arms"), setting.features
        if callable(self.experts):
            shape = np.shape(self.experts(np.ones(features)))
            if len(shape) != 2 or shape[1] != arms:
                raise InputError(f"Exp4: experts should give a table of experts by {arms} arms")
            count, drawn = shape[0], 0
        else:
            count = drawn = self.experts
        setting.reserve_numbers(arms * (count + drawn * features))
        rng = np.random.default_rng(self.seed)
        return self.having(
            count=count,
            rate=self.learning_rate
            or math.sqrt(2 * math.log(count) / (arms * setting.tell("horizon"))),
            rules=rng.normal(size=(features, padded(drawn * arms))),
            arm_rules=rng.normal(size=(drawn, setting.arm_features)),
        )

    def start(self, arms: int, features: int) -> Trust:
        everyone = np.ones(self.count, np.bool_)
        scores, rows = np.zeros(self.rules.shape[1]), first_numbers(features)
        return Trust(np.zeros(self.count), np.zeros((self.count, arms)), everyone, scores, rows)

    def choice_probabilities(self, state: Trust, context: Context, t: int) -> Floats:
        self._take_advice(state, context, 0)
        weights, arms = by_exponentials(state.log_weights, state.everyone), len(context.offered)
        chances = np.zeros(arms)
        for expert in range(self.count):
            add_scaled(weights[expert], state.advice, expert * arms, chances, 0, arms)
        return chances

    def update(self, state: Trust, context: Context, arm: int, reward: float) -> None:
        if reward < 1:
            self._take_advice(state, context, arm)
            step = self.rate * (1 - reward) / context.probability
            for expert in range(self.count):
                state.log_weights[expert] -= step * state.advice[expert, arm]

    def _take_advice(self, state: Trust, context: Context, arm: int) -> None:
        advice, features = state.advice, context.features
        check_sizes(context, advice.shape[1], len(self.rules), self.arm_rules.shape[1], arm)
        if self.asks:
            advice[:] = self.experts(features)  # type: ignore[operator]
            for row in advice:
                _restrict(row, context)
        else:
            mix_rows(features, state.rows, len(features), self.rules, 0, state.scores)
            for expert in range(self.count):
                self._back_one_arm(state, expert, context)

    def _back_one_arm(self, state: Trust, expert: int, context: Context) -> None:
        best, backed, arms = -math.inf, 0, len(context.offered)
        for arm in range(arms):
            score = state.scores[expert * arms + arm] if context.offered[arm] else -math.inf
            for k in range(self.arm_rules.shape[1]):
                score += self.arm_rules[expert, k] * context.arm_features[arm, k]
            state.advice[expert, arm] = 0.0
            best, backed = max(best, score), arm if score > best else backed
        state.advice[expert, backed] = 1.0


def _restrict(row: Floats, context: Context) -> None:
    """Keep an expert's advice to the arms on offer. One who backs none of them backs all."""
    total = kept = 0.0
    for arm in range(len(row)):
        total += row[arm] if row[arm] >= 0 else math.nan
        row[arm] *= context.offered[arm]
        kept += row[arm]
    if not abs(total - 1) < 1e-6:
        raise PluginError("each expert of Exp4 should give probabilities that sum to 1")
    for arm in range(len(row)):
        row[arm] = row[arm] / kept if kept else context.offered[arm] / count_of(context.offered)
