"""What a policy may ask about its problem before a run, and the record of what it asked."""

import dataclasses
from typing import Any, ClassVar

import sims
from bandits.problems.families import BernoulliFamily, Family, GaussianFamily
from bandits.problems.rewards import Rewards
from sims import Fact, InputError
from sims.protocol import Unmet

MAX_ARMS = 100_000_000
MOST_NUMBERS = 250_000_000


@dataclasses.dataclass
class Record:
    """What binding found, shared by a wrapper and the policy inside it."""

    notes: list[str] = dataclasses.field(default_factory=list)
    offset: float = 0.0  # the policy sees (reward - offset) * factor
    factor: float = 1.0
    most_arms: int = 0
    numbers: int = 0  # in the state of a contextual policy


@dataclasses.dataclass(frozen=True)
class Setting(sims.Setting):
    """It can ``tell`` its sizes, and the horizon, beta, alpha, best_mean, complexity and delta."""

    arms: int | None  # None where there are infinitely many
    longest: int  # no run has more pulls than this: for sizing arrays
    rewards: Rewards
    record: Record = dataclasses.field(default_factory=Record)
    is_stage: bool = False  # a wrapper made up the horizon, which therefore tells nothing
    implies: dict[str, str] = dataclasses.field(default_factory=dict)  # a fact that gives another
    is_held: bool = False  # by a user's wrapper, which may change the rewards or hold them back
    is_sample: bool = False  # that wrapper picks some of infinitely many arms
    features: int = 0  # of a round's context
    arm_features: int = 0  # of each arm in a round

    fills_in = ("horizon", "arms", "beta", "alpha", "best_mean")
    symbols: ClassVar = {
        "beta": "β",
        "alpha": "α",
        "delta": "δ",
        "best_mean": "best mean",
        "complexity": "H₁",
    }

    def tell(self, name: str, given: Any = None) -> Any:
        if given is None and name in self.implies:
            self.tell(self.implies[name])
        if name == "arms" and self.arms is None:
            if given is None:
                raise Unmet("needs a number of arms: give arms=")
            return given
        if name == "horizon" and given is None and self.is_stage:
            return self.longest
        return super().tell(name, given)

    def family(self) -> Family:
        """That of the rewards as a policy sees them, if it needs an "exponential family"."""
        law = self.rewards
        if law.is_bounded:
            return BernoulliFamily()
        if law.noise is not None:
            return GaussianFamily(0.5)
        assert law.family is not None
        self.told["family"] = f"{law.label} rewards"
        return law.family

    def reserve(self, arms: int) -> None:
        """Note that a run will hold this many arms."""
        if arms > MAX_ARMS:
            raise InputError(f"{arms:,} arms are more than memory holds; the limit is {MAX_ARMS:,}")
        self.record.most_arms = max(self.record.most_arms, arms)

    def reserve_numbers(self, count: int) -> None:
        """Note that a run will hold this many more numbers."""
        self.record.numbers += count
        if self.record.numbers > MOST_NUMBERS:
            raise InputError(
                f"this policy would keep {self.record.numbers:,} numbers, and the limit is "
                f"{MOST_NUMBERS:,}: use fewer features or arms"
            )

    def with_arms(self, arms: int) -> "Setting":
        return dataclasses.replace(self, arms=arms)

    def with_horizon(self, horizon: int) -> "Setting":
        """This setting for one stage of a wrapper, which invents the stage's horizon."""
        facts = {**self.facts, "horizon": Fact(horizon)}
        return dataclasses.replace(self, longest=horizon, facts=facts, is_stage=True)
