"""Linear rewards: weights for each arm, weights that all arms share, or both.

With both, an arm's own model on the context x also learns to predict the arm's features z. The
shared model learns from what is left of z and of the reward. By the Schur complement, that is one
ridge regression on z joined with x in the arm's block, at the cost of two small ones.
"""

import math
from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

import numpy as np
from pydantic import Field

from bandits.contextual.models.base import RewardModel, check_sizes
from bandits.contextual.models.ridges import Ridges, new_ridges
from bandits.contextual.protocol import Context
from bandits.setting import Setting
from sims import Floats, InputError, Ints, State, derived
from sims.numerics.padded import padded
from sims.numerics.triangles import packed_size, tiled
from sims.numerics.vectors import add_scaled, copy, dot

Form: TypeAlias = Literal["disjoint", "shared", "hybrid"]
Penalty: TypeAlias = Annotated[float, Field(ge=1e-30, le=1e30)]


@dataclass
class Regressions(State):
    own: Ridges  # one for each arm, on the context's features
    shared: Ridges  # one, on what is left of an arm's features
    links: Floats  # by arm, feature and arm feature: the weights that predict z from x
    leftovers: Floats  # by arm, for the context last shown
    shared_weights: Floats


@dataclass(frozen=True)
class LinearModel(RewardModel):
    """Ridge regression with this ``penalty``, and no intercept unless the context has a constant.

    ``form`` is "disjoint" for weights of each arm's own on the context, "shared" for one set on
    the arms' features, or "hybrid" for both. By default it uses whatever features there are.
    """

    penalty: Penalty = 1.0
    form: Form | None = None
    has_own: bool = derived(True)
    has_shared: bool = derived(False)
    arm_features: int = derived(0)
    keeps_growths: bool = derived(False)

    def bind(self, setting: Setting) -> "LinearModel":
        has_own = setting.features > 0 if self.form is None else self.form != "shared"
        has_shared = setting.arm_features > 0 if self.form is None else self.form != "disjoint"
        if (has_own and not setting.features) or (has_shared and not setting.arm_features):
            lack = "arm_features" if has_shared and not setting.arm_features else "features"
            raise InputError(f"a {self.form} model needs {lack}, and there are none")
        own, shared = setting.features * has_own, setting.arm_features * has_shared
        each = packed_size(tiled(own)) + (own + 1) * (shared + 2)
        setting.reserve_numbers(setting.tell("arms") * each + packed_size(tiled(shared)))
        return self.having(
            has_own=has_own, has_shared=has_shared, arm_features=setting.arm_features
        )

    def start(self, arms: int, features: int) -> Regressions:
        own, shared = features * self.has_own, self.arm_features * self.has_shared
        ridges = new_ridges(arms, own, self.penalty), new_ridges(1, shared, self.penalty)
        links, leftovers = np.zeros((arms, own, shared)), np.zeros((arms, shared))
        return Regressions(ridges[0], ridges[1], links, leftovers, np.zeros(shared))

    def predict(self, state: Regressions, context: Context) -> Floats:
        """Padded, and -inf for an arm that is not on offer."""
        self._check(state, context, 0)
        if self.has_own:
            state.own.show(context.features)
        state.own.predict()
        means, arms = state.own.means, len(context.offered)
        if self.has_shared:
            state.own.predicted_at = 0  # ``means`` are no longer its own
            for arm in range(arms):
                if context.offered[arm]:
                    means[arm] += dot(self._leftover(state, context, arm), state.shared_weights)
        if context.is_limited:
            for arm in range(arms):
                means[arm] = means[arm] if context.offered[arm] else -math.inf
        return means

    def width(self, state: Regressions, arm: int) -> float:
        """√(xᵀA⁻¹x), for the context last predicted."""
        variance = state.own.variance(arm)
        if self.has_shared:
            state.shared.show(state.leftovers[arm])
            variance += state.shared.variance(0)
        return math.sqrt(variance)

    def widest(self, state: Regressions, arm: int) -> float:
        """A cheap upper bound on ``width``, once the context has been measured."""
        own = state.own.norms[arm] * state.own.length
        if self.has_shared:
            leftover = state.leftovers[arm]
            return math.sqrt(own * own + state.shared.norms[0] ** 2 * dot(leftover, leftover))
        return float(own)

    def note_waste(self, state: Regressions, arm: int, times: int) -> None:
        if self.has_own:
            state.own.note_waste(arm, times)
        if self.has_shared:
            state.shared.note_waste(0, times)

    def learn(
        self, state: Regressions, context: Context, arm: int, reward: float, weight: float
    ) -> None:
        own, shared = state.own, state.shared
        self._check(state, context, arm)
        if self.has_own:
            own.show_again(context.features)
        error = reward - own.mean(arm)
        noise = own.learn(arm, error, 1 / weight)
        if self.keeps_growths:
            own.log_growths[arm] += math.log(noise * weight)
        if self.has_shared:
            leftover, size = self._leftover(state, context, arm), self.arm_features
            for k in range(len(own.features)):
                add_scaled(own.gains[k] / noise, leftover, 0, state.links[arm], k * size, size)
            shared.show(leftover)
            total = shared.learn(0, error - shared.mean(0), noise)
            shared.log_growths[0] += math.log(total * weight)
            for k in range(size):
                state.shared_weights[k] = shared.weights[k * padded(1)]

    def carry_over(self, old: Regressions, new: Regressions, arms: Ints) -> None:
        new.own.take_over(old.own, arms)
        new.shared, new.shared_weights = old.shared, old.shared_weights
        new.links[: len(arms)] = old.links[arms]

    def _check(self, state: Regressions, context: Context, arm: int) -> None:
        features = len(state.own.features) if self.has_own else len(context.features)
        check_sizes(context, len(state.own.norms), features, self.arm_features, arm)

    def _leftover(self, state: Regressions, context: Context, arm: int) -> Floats:
        own, size = state.own, self.arm_features
        leftover: Floats = state.leftovers[arm]
        copy(leftover, context.arm_features[arm])
        for k in range(len(own.features)):
            if own.row[k]:
                add_scaled(-own.row[k], state.links[arm], k * size, leftover, 0, size)
        return leftover
