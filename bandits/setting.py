"""What a policy may ask about its problem before a run, and the record of what it asked."""

import dataclasses
import math
from typing import Any, TypeVar

from bandits.adapters import InTurn, Rescaled
from bandits.policy import NOT_BOUND, Policy
from bandits.rewards import Rewards
from sims import InputError, PluginError, derived
from sims.components import parts_of, shown
from sims.limits import HORIZON
from sims.plugins.wrappers import held, overrides, require_kept, with_held

AnyPolicy = TypeVar("AnyPolicy", bound=Policy)

MAX_ARMS = 100_000_000

_FAR = 1000
_RUN_METHODS = ("start", "choose", "update", "plan", "learn", "recommend")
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
    is_held: bool = False  # by a user's wrapper, which may change the rewards or hold them back
    is_sample: bool = False  # that wrapper picks some of infinitely many arms

    def bind(self, policy: Any) -> Policy:
        """Check that ``policy`` suits this setting, and bind it."""
        if not isinstance(policy, Policy):
            advice = ", but a class: build one" if isinstance(policy, type) else ""
            raise InputError(f"{shown(policy)} is not a bandit policy{advice}")
        name = type(policy).__name__
        if overrides(policy, "works_on") or not held(policy, Policy):
            self._check_arms(policy)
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
        if not overrides(policy, "bind"):
            require_kept(policy, parts_of(bound), *_RUN_METHODS)
        return self._with_held_bound(bound).having(is_bound=True)

    def informed(self, policy: AnyPolicy) -> AnyPolicy:
        """``policy``, knowing what the shortcuts may assume of its rewards."""
        offset, factor = self.record.offset, self.record.factor
        low, high = ((bound - offset) * factor for bound in self.rewards.bounds)
        # Far from zero, the sum of squares of several rewards loses their spread.
        is_far = low > _FAR * (high - low)
        return policy.having(
            rewards_can_be_negative=self.is_held or low < 0 or is_far,
            rewards_are_binary=self.rewards.is_bernoulli and not self.is_held,
            reward_range=(low, high),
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

    def _check_arms(self, policy: Policy) -> None:
        name = type(policy).__name__
        if self.arms is None and policy.works_on == "finite" and not self.is_sample:
            raise InputError(f"{name} needs finitely many arms: use FirstArms({name}())")
        if self.arms is not None and policy.works_on == "infinite":
            raise InputError(f"{name} needs infinitely many arms, as InfiniteArms has")

    def _with_held_bound(self, wrapper: Policy) -> Policy:
        """Bind the policies that a user's wrapper holds, unless it has seen to that itself."""
        policies = held(wrapper, Policy)
        if not policies or any(each.is_bound for each in policies):
            return wrapper
        inside = dataclasses.replace(self, is_held=True, is_sample=wrapper.works_on == "infinite")
        wrapper = with_held(wrapper, Policy, inside._bind_held)
        policies = held(wrapper, Policy)
        sample = max(wrapper.sample, *(each.sample for each in policies))
        draws_arms = inside.is_sample or any(each.draws_arms for each in policies)
        return wrapper.having(sample=sample, draws_arms=draws_arms)

    def _bind_held(self, policy: Policy) -> Policy:
        """``policy``, taking rewards on its wrapper's scale and refusing calls out of turn."""
        outer, own = self.record, dataclasses.replace(self.record)
        bound = dataclasses.replace(self, record=own).bind(policy)
        self.reserve(own.most_arms)
        drawn = {"sample": bound.sample, "draws_arms": bound.draws_arms, "is_bound": True}
        may_drop_arms = self.arms is None and bound.draws_arms and policy.works_on != "finite"
        if may_drop_arms or any(getattr(p, "keeps_a_schedule", False) for p in parts_of(bound)):
            bound = InTurn(bound).having(**drawn)
        if (own.offset, own.factor) != (outer.offset, outer.factor):
            offset = (own.offset - outer.offset) * outer.factor
            bound = Rescaled(bound, offset, own.factor / outer.factor).having(**drawn)
        return bound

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
        elif law.noise is not None:
            raise _Unmet(
                f"needs rewards in a known range, and {law.label} has none: "
                "try UCB1, MOSS or GaussianThompson"
            )
        else:
            wanted = "range" if needs == "unit" else "range or of a known noise"
            remedy = "finite bounds" if needs == "unit" else "finite bounds or a noise property"
            raise _Unmet(
                f"needs rewards in a known {wanted}, and {law.label} states none: give that law "
                f"{remedy}, or try EpsilonGreedy or ExploreThenCommit, which take any rewards"
            )


class _Unmet(InputError):
    """A need of the policy being bound; ``Setting.bind`` puts its name in front."""


def set_by_bind() -> Any:
    """Like ``sims.derived``, but with no stand-in value for an unbound policy to run on."""
    return derived(_BoundValue())


class _BoundValue:
    """An unbound policy has it only where its own parameters are enough to work it out."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, policy: Policy | None, owner: type) -> Any:
        if policy is None:
            return self
        try:
            bound = policy.bind(Setting(None, HORIZON, Rewards(), {}, is_held=True, is_sample=True))
            value = vars(policy)[self._name] = vars(bound)[self._name]
        except (InputError, KeyError):
            raise _Unbound(f"{policy.label}: {NOT_BOUND}") from None
        return value


class _Unbound(InputError, AttributeError):
    pass


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e9 else f"{value:.3g}"
