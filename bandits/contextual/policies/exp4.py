import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bandits.contextual.models.base import check_sizes
from bandits.contextual.protocol import Context, ContextualPolicy, new_context
from bandits.policies.bases.chances import count_of, normalised
from bandits.setting import Setting
from sims import (
    Count,
    Floats,
    InputError,
    Ints,
    PluginError,
    Positive,
    State,
    Whole,
    derived,
)
from sims.numerics.exponentials import exponential_weights
from sims.numerics.fused import fused
from sims.numerics.memory import aligned_zeros, zeros
from sims.numerics.padded import mix_rows, padded
from sims.numerics.selection import first_numbers
from sims.numerics.vectors import add_scaled, dot, fill


@dataclass
class Trust(State):
    """Experts are padded with some whose ``prior`` is 0."""

    log_weights: Floats
    weights: Floats
    prior: Floats
    advice: Floats  # arms by experts
    advised: Context  # the one that ``advice`` is for
    best_scores: Floats  # of the random rules
    rows: Ints
    shift: float = 0.0  # of the log weights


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
    rules: Floats = derived()  # by arm, feature and expert, padded; less arm 0's, to save its work
    arm_rules: Floats = derived()  # by arm feature and expert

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
        drawn_rules = rng.normal(size=(arms, features, padded(drawn)))
        rules = aligned_zeros(drawn_rules.size).reshape(drawn_rules.shape)
        return self.having(
            count=count,
            rate=self.learning_rate
            or math.sqrt(2 * math.log(count) / (arms * setting.tell("horizon"))),
            rules=np.subtract(drawn_rules, drawn_rules[0], out=rules),
            arm_rules=rng.normal(size=(setting.arm_features, drawn)),
        )

    def start(self, arms: int, features: int) -> Trust:
        width, advised = padded(self.count), new_context(arms, features, len(self.arm_rules))
        advised.offered[:] = False  # as in no round
        prior, advice = zeros(width), np.zeros((arms, width))
        fill(prior[: self.count], 1.0)
        return Trust(
            zeros(width),
            zeros(width),
            prior,
            advice,
            advised,
            zeros(width),
            first_numbers(features),
        )

    def choice_probabilities(self, state: Trust, context: Context, t: int) -> Floats:
        self._take_advice(state, context, 0)
        weights, chances = state.weights, np.zeros(len(context.offered))
        state.shift = exponential_weights(weights, state.log_weights, 1.0, state.prior, state.shift)
        for arm in range(len(chances)):
            chances[arm] = dot(weights, state.advice[arm])
        return normalised(chances)

    def update(self, state: Trust, context: Context, arm: int, reward: float) -> None:
        if reward < 1:
            self._take_advice(state, context, arm)
            step = self.rate * (1 - reward) / context.probability
            add_scaled(-step, state.advice[arm], 0, state.log_weights, 0, self.count)

    def _take_advice(self, state: Trust, context: Context, arm: int) -> None:
        advice, features = state.advice, context.features
        check_sizes(context, len(advice), len(state.rows), len(self.arm_rules), arm)
        if self.asks:
            table = self.experts(features)  # type: ignore[operator]
            if len(table) != self.count:
                raise PluginError("Exp4 should get advice from the same experts in every round")
            for expert in range(self.count):
                _restrict(table[expert], context, advice[:, expert])
        elif _copy_if_new(state.advised, context):
            self._back_best_arms(state, context)

    def _back_best_arms(self, state: Trust, context: Context) -> None:
        """Each rule backs the first of its highest arms."""
        count, (arms, features, width) = self.count, self.rules.shape
        fill(state.best_scores, -math.inf)
        for arm in range(arms):
            scores = state.advice[arm]
            if arm and context.offered[arm]:
                start = arm * features * width
                mix_rows(context.features, state.rows, features, self.rules, start, scores)
            else:
                fill(scores, 0.0 if context.offered[arm] else -math.inf)
            for k in range(len(self.arm_rules)):
                add_scaled(
                    context.arm_features[arm, k], self.arm_rules, k * count, scores, 0, count
                )
            _raise_to(state.best_scores, scores)
        for arm in range(arms):
            _back_if_best(state.advice[arm], state.best_scores)


@fused
def _raise_to(best: Floats, scores: Floats) -> None:
    best[:] = np.maximum(best, scores)


@fused
def _back_if_best(scores: Floats, best: Floats) -> None:
    """Turn an arm's ``scores`` into advice. No later arm can match a best that has been taken."""
    is_best = scores >= best
    scores[:] = np.where(is_best, 1.0, 0.0)
    best[:] = np.where(is_best, np.inf, best)


def _copy_if_new(kept: Context, context: Context) -> bool:
    """Make ``kept`` the same as ``context``, and say whether it differed."""
    differs = False
    for k in range(len(kept.features)):
        differs |= kept.features[k] != context.features[k]
        kept.features[k] = context.features[k]
    for arm in range(len(kept.offered)):
        differs |= kept.offered[arm] != context.offered[arm]
        kept.offered[arm] = context.offered[arm]
        for k in range(kept.arm_features.shape[1]):
            differs |= kept.arm_features[arm, k] != context.arm_features[arm, k]
            kept.arm_features[arm, k] = context.arm_features[arm, k]
    return differs


def _restrict(given: Any, context: Context, advice: Floats) -> None:
    """Keep an expert's advice to the arms on offer. One who backs none of them backs all."""
    total = kept = 0.0
    for arm in range(len(advice) if len(given) == len(advice) else 0):
        total += given[arm] if given[arm] >= 0 else math.nan
        kept += given[arm] * context.offered[arm]
    if not abs(total - 1) < 1e-6:
        raise PluginError("each expert of Exp4 should give the arms probabilities that sum to 1")
    for arm in range(len(advice)):
        share = given[arm] / kept if kept else 1 / count_of(context.offered)
        advice[arm] = share * context.offered[arm]
