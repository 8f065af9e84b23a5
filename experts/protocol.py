"""What a rule for a panel of experts is."""

import math
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

import sims
from experts.panels.arrays import Places
from experts.rules.rounds import Round
from experts.setting import Setting
from sims import Floats
from sims.plugins.copies import uses_other_generators
from sims.plugins.dependencies import reads_argument
from sims.plugins.wrappers import overrides, own_members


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
    _reads_regrets: ClassVar[bool] = True  # if not, the loop leaves them out; a plug-in gets them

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

    def bind(self, setting: Setting) -> "Rule":
        return super().bind(setting).having(setting=setting)  # type: ignore[return-value]

    def check(self, forecasts: Floats, outcomes: Floats, places: Places) -> None:
        """Raise InputError at the first row of a table that this rule cannot take."""

    def memory(self) -> int:
        """About the bytes of the state."""
        return 40 * self.setting.experts

    def is_randomised(self) -> bool:
        """Whether it may draw. If not, one run may be enough."""
        cls = type(self)
        return (
            reads_argument(cls.choose, 3)
            or reads_argument(cls.predict, 4)
            or uses_other_generators(self)
        )

    def shows_its_prediction(self) -> bool:
        """Whether an adversary may see it, as no draw of any weight goes into it."""
        is_changed = overrides(self, "predict") or reads_argument(type(self).choose, 3)
        is_kept = overrides(self, "draws_only_ties") or not (
            is_changed or uses_other_generators(self)
        )
        return (self.draws_only_ties and is_kept) or not self.is_randomised()

    def keeps_its_proof(self) -> bool:
        """Whether its bound is its own, and not that of a base class whose play it changes."""
        methods = {name for name, member in own_members(self).items() if callable(member)}
        return "has_bound" in methods or all(name[:2] == "__" for name in methods)


def check_rule(rule: object) -> None:
    if not isinstance(rule, Rule):
        hint = f"; write {rule.__name__}()" if isinstance(rule, type) else ", such as MLPoly()"
        shown = getattr(rule, "label", None) if isinstance(rule, sims.Component) else repr(rule)
        raise sims.InputError(f"{shown} is not a rule for a panel of experts{hint}.")
