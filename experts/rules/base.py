"""The protocol of a rule, and what a rule is told before it plays."""

import math
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

import sims
from experts.checks import Places
from experts.losses import FaceValue, Loss
from experts.rounds import Judge, Round
from sims import Floats
from sims.components import parts_of
from sims.plugins.copies import draws_apart
from sims.plugins.dependencies import reads_argument
from sims.plugins.wrappers import overrides, own_members


@dataclass(frozen=True)
class Setting(sims.Component):
    """What is known of a panel before play. Most of it only decides which bounds hold."""

    experts: int
    scored_by: Loss
    uses_gradient: bool = False
    has_sleepers: bool = False
    has_votes: bool = False  # every forecast and outcome is 0 or 1
    switches: int = 0  # allowed to the sequence of experts that regret is measured against
    span: float = 0.0  # no two experts' losses in a round differ by more; 0 if not known
    value_range: tuple[float, float] | None = None  # of the forecasts and outcomes
    # A vote of `quorum` out of `members` experts is always right; both are 0 if none is known.
    members: int = 0
    quorum: int = 0

    @property
    def has_forecasts(self) -> bool:
        return not isinstance(self.scored_by, FaceValue)

    @property
    def log_experts(self) -> float:
        return math.log(self.experts)

    @property
    def is_classical(self) -> bool:
        """Whether the usual bounds apply: a convex loss, no sleepers, one best expert."""
        mixes = self.scored_by.is_convex and not self.has_sleepers
        return mixes and not self.switches and self.members < 2

    def for_rule(self, rule: "Rule") -> "Setting":
        """This setting, with the gradient trick only if the loss and the rule allow it."""
        takes = all(part.takes_gradient for part in parts_of(rule) if isinstance(part, Rule))
        allowed = takes and self.scored_by.is_convex and self.has_forecasts
        return self.having(uses_gradient=bool(self.uses_gradient and allowed))

    def make_judge(self) -> Judge:
        return Judge(self.scored_by, int(self.uses_gradient or not self.has_forecasts))


@dataclass(frozen=True)
class Rule(sims.Policy):
    """Base of every rule. Write ``start``, ``choose`` and ``update``.

    The loop gives sleepers no weight and scales the rest to sum to 1, or spreads the weight evenly
    if all are 0. It predicts the weighted mean of the forecasts.
    """

    convex: ClassVar[bool] = True  # False: the weights are any numbers, used as they are
    takes_gradient: ClassVar[bool] = True  # may learn from linearised losses
    needs_forecasts: ClassVar[bool] = False  # cannot play on losses alone
    draws_only_ties: ClassVar[bool] = False  # so an adversary may see its prediction

    # Not ``sims.derived()``, which type checkers would take for each rule's first parameter.
    setting: Setting = field(init=False, repr=False, compare=False)

    def start(self, experts: int) -> Any:
        """The state before the first round: an array, a tuple of arrays or a ``sims.State``."""
        raise NotImplementedError

    def choose(self, state: Any, round: Round, rng: np.random.Generator) -> None:
        """Write every entry of ``round.weights``, and learn nothing: outcomes may come late."""
        raise NotImplementedError

    def predict(self, state: Any, round: Round, mean: float, rng: np.random.Generator) -> float:
        """The prediction, given the weighted mean of the forecasts."""
        return mean

    def update(self, state: Any, round: Round) -> None:
        """Learn from a round whose outcome is known."""
        raise NotImplementedError

    def bound(self, state: Any, rounds: int, best: float) -> float:
        """The proven bound on regret so far, given the loss of the best expert."""
        return math.nan

    def has_bound(self) -> bool:
        """Whether the assumptions of ``bound`` hold in ``self.setting``."""
        return False

    def prepare(self, setting: Setting) -> "Rule":
        """The rule as it will play, with its gaps filled in; or raise InputError."""
        if self.needs_forecasts and not setting.has_forecasts:
            raise sims.InputError(f"{self.label} needs forecasts and outcomes, not only losses.")
        if not (self.convex or setting.has_forecasts):
            raise sims.InputError(f"{self.label} is not convex, so it cannot play on losses alone.")
        for name in ("start", "choose", "update"):
            if getattr(type(self), name) is getattr(Rule, name):
                raise sims.PluginError(f"{type(self).__name__} has no {name} method; write one.")
        return self.having(setting=setting)

    def check(self, forecasts: Floats, outcomes: Floats, places: Places) -> None:
        """Raise InputError at the first row of a table that this rule cannot take."""

    def told(self) -> tuple[str, ...]:
        """What ``prepare`` took from the setting."""
        return ()

    def memory(self) -> int:
        """About the bytes of the state."""
        return 40 * self.setting.experts

    def is_randomised(self) -> bool:
        """Whether it may draw. If not, one run may be enough."""
        cls = type(self)
        return reads_argument(cls.choose, 3) or reads_argument(cls.predict, 4) or draws_apart(self)

    def shows_its_prediction(self) -> bool:
        """Whether an adversary may see it, as no draw of any weight goes into it."""
        is_changed = overrides(self, "predict") or reads_argument(type(self).choose, 3)
        is_kept = overrides(self, "draws_only_ties") or not (is_changed or draws_apart(self))
        return (self.draws_only_ties and is_kept) or not self.is_randomised()

    def keeps_its_proof(self) -> bool:
        """Whether its bound is its own, and not that of a base class whose play it changes."""
        methods = {name for name, member in own_members(self).items() if callable(member)}
        return "has_bound" in methods or all(name[:2] == "__" for name in methods)

    def trial_problems(self) -> list[tuple[sims.Problem, int]]:
        from experts.panels.forecasters import NoisyForecasts

        return [(NoisyForecasts(experts=4, absence=0.2), 40)]


def check_rule(rule: object) -> None:
    if not isinstance(rule, Rule):
        hint = f"; write {rule.__name__}()" if isinstance(rule, type) else ", such as MLPoly()"
        shown = getattr(rule, "label", None) if isinstance(rule, sims.Component) else repr(rule)
        raise sims.InputError(f"{shown} is not a rule for a panel of experts{hint}.")
