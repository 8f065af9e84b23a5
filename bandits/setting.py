"""What a policy may ask about its problem before a run, and the record of what it asked."""

import dataclasses
import math
from typing import Any, TypeVar

from bandits.policy import Policy
from bandits.rewards import Rewards
from sims import InputError, PluginError
from sims.components import shown

AnyPolicy = TypeVar("AnyPolicy", bound=Policy)

MAX_ARMS = 100_000_000

_NAMES = {"beta": "β", "alpha": "α", "best_mean": "best mean", "complexity": "H₁"}


@dataclasses.dataclass(frozen=True)
class Fact:
    value: float
    origin: str = ""  # "given" or "estimated", unless the problem knows it exactly


@dataclasses.dataclass
class Record:
    """What binding found, shared by a wrapper and the policy inside it."""

    told: dict[str, str] = dataclasses.field(default_factory=dict)
    notes: list[str] = dataclasses.field(default_factory=list)
    offset: float = 0.0  # the policy sees (reward - offset) * factor
    factor: float = 1.0
    most_arms: int = 0


@dataclasses.dataclass(frozen=True)
class Setting:
    """The problem as ``Policy.bind`` sees it. What steers a policy must come through ``tell``."""

    arms: int | None  # None where there are infinitely many
    room: int  # no run is longer than this: for sizing arrays
    rewards: Rewards
    facts: dict[str, Fact]
    record: Record = dataclasses.field(default_factory=Record)
    secret: frozenset[str] = frozenset()  # facts that a wrapper made up, which tell nothing
    implies: dict[str, str] = dataclasses.field(default_factory=dict)  # a fact that gives another

    def bind(self, policy: Any) -> Policy:
        """Check that ``policy`` suits this setting, and bind it."""
        if not isinstance(policy, Policy):
            advice = ", but a class: build one" if isinstance(policy, type) else ""
            raise InputError(f"{shown(policy)} is not a bandit policy{advice}")
        name = type(policy).__name__
        if self.arms is None and policy.works_on == "finite":
            raise InputError(f"{name} needs finitely many arms: use FirstArms({name}())")
        if self.arms is not None and policy.works_on == "infinite":
            raise InputError(f"{name} needs infinitely many arms, as InfiniteArms has")
        self.reserve(self.arms or 0)
        try:
            self._fit_rewards(policy)
            bound = self.informed(policy).bind(self)
        except _Unmet as unmet:
            raise InputError(f"{name} {unmet}") from None
        if not isinstance(bound, Policy):
            raise PluginError(f"{name}.bind should return a policy, such as self.having(...)")
        if method := bound.missing_method():
            raise PluginError(f"{name} needs a method {method}")
        return bound

    def informed(self, policy: AnyPolicy) -> AnyPolicy:
        """``policy``, knowing what the shortcuts may assume of its rewards."""
        return policy.having(
            rewards_can_be_negative=self.rewards.low < self.record.offset,
            rewards_are_binary=self.rewards.is_bernoulli,
        )

    def tell(self, name: str, given: Any = None) -> Any:
        """``given``, or else the problem's horizon, arms, beta, alpha, best_mean or complexity."""
        if given is None and name in self.implies:
            self.tell(self.implies[name])
        if name == "arms":
            if given is None and self.arms is None:
                raise _Unmet("needs a number of arms: give arms=")
            return self.arms if given is None else given
        fact = self.facts.get(name) if given is None else Fact(given, "given")
        word = _NAMES.get(name, name)
        if fact is None:
            raise _Unmet(f"needs {word}, which nobody gave and is not known here: give {name}=")
        if given is not None or name not in self.secret:
            text = word if name == "horizon" else f"{word} = {_rounded(fact.value)}"
            self.record.told[name] = f"{text} ({fact.origin})" if fact.origin else text
        return fact.value

    def reserve(self, arms: int) -> None:
        """Note that a run will hold this many arms."""
        if arms > MAX_ARMS:
            raise InputError(f"{arms:,} arms are more than memory holds; the limit is {MAX_ARMS:,}")
        self.record.most_arms = max(self.record.most_arms, arms)

    def with_arms(self, arms: int) -> "Setting":
        return dataclasses.replace(self, arms=arms)

    def with_horizon(self, horizon: int) -> "Setting":
        """This setting for one stage of a wrapper, which invents the stage's horizon."""
        facts = {**self.facts, "horizon": Fact(horizon)}
        return dataclasses.replace(self, room=horizon, facts=facts, secret=frozenset({"horizon"}))

    def _fit_rewards(self, policy: Policy) -> None:
        law, needs, record = self.rewards, policy.needs_rewards, self.record
        if needs == "bernoulli" and not law.is_bernoulli:
            raise _Unmet(f"counts failures, so it needs Bernoulli rewards, not {law.label}")
        if needs == "any" or (law.low, law.high) == (0, 1):
            return
        if math.isfinite(law.high - law.low):
            record.offset, record.factor = law.low, 1 / (law.high - law.low)
            record.told["range"] = f"rewards in [{law.low:g}, {law.high:g}]"
        elif needs == "sub-gaussian" and law.noise is not None:
            record.factor = 1 / (2 * law.noise)
            record.told["noise"] = f"σ = {law.noise:g}"
        else:
            raise _Unmet(
                f"needs rewards in a known range, and {law.label} has none: "
                "try UCB1, MOSS or GaussianThompson"
            )


class _Unmet(InputError):
    """A need of the policy being bound; ``Setting.bind`` puts its name in front."""


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e9 else f"{value:.3g}"
