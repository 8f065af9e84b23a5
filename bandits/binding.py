"""Fit a policy, and the policies that it holds, to a setting; or say why it cannot play there."""

import dataclasses
from typing import TypeVar

from bandits.policies.bases.adapters import InTurn, Rescaled
from bandits.problems.rewards import Rewards
from bandits.protocol import Player, Policy
from bandits.setting import Setting
from sims import InputError, PluginError
from sims.components import parts_of, shown
from sims.plugins.origins import is_plugin
from sims.plugins.wrappers import held, overrides, require_kept, with_held
from sims.protocol import call_bind

AnyPolicy = TypeVar("AnyPolicy", bound=Policy)

_FAR = 1000
_RUN_METHODS = ("start", "choose", "update", "plan", "learn", "recommend")


def bound(policy: object, setting: Setting) -> Policy:
    if not isinstance(policy, Policy):
        if isinstance(policy, Player):
            raise InputError(
                f"{type(policy).__name__} needs a context: race it on a problem such as "
                "LinearArms or LabelledRows, or give Live features="
            )
        advice = ", but a class: build one" if isinstance(policy, type) else ""
        raise InputError(f"{shown(policy)} is not a bandit policy{advice}")
    if overrides(policy, "works_on") or not held(policy, Policy):
        _check_arms(policy, setting)
    setting.reserve(setting.arms or 0)
    fit_rewards(policy, setting)
    ready = call_bind(informed(policy, setting), setting)
    if method := ready._missing_method():
        raise PluginError(f"{type(policy).__name__} needs a method {method}")
    if not overrides(policy, "bind"):
        require_kept(policy, parts_of(ready), *_RUN_METHODS)
    return _noting(_with_held_bound(ready, setting), is_done=True)


def informed(policy: AnyPolicy, setting: Setting) -> AnyPolicy:
    """``policy``, knowing what the shortcuts may assume of its rewards."""
    record, law = setting.record, setting.rewards
    low, high = ((end - record.offset) * record.factor for end in law.bounds)
    is_far = low > _FAR * (high - low)  # so a sum of squares of several rewards loses their spread
    return _noting(
        policy,
        rewards_can_be_negative=setting.is_held or low < 0 or is_far,
        rewards_are_binary=law.is_bernoulli and not setting.is_held,
        reward_range=(low, high),
        arms=setting.arms or 0,
    )


def sampling(policy: AnyPolicy, sample: int, draws_arms: bool = True) -> AnyPolicy:
    """``policy``, with so many arms drawn from the reservoir before its first pull."""
    return _noting(policy, sample=sample, draws_arms=draws_arms)


def _noting(policy: AnyPolicy, **facts: object) -> AnyPolicy:
    return policy.having(binding=policy.binding.having(**facts))


def _check_arms(policy: Policy, setting: Setting) -> None:
    name = type(policy).__name__
    if setting.arms is None and policy.works_on == "finite" and not setting.is_sample:
        raise InputError(f"{name} needs finitely many arms: use FirstArms({name}())")
    if setting.arms is not None and policy.works_on == "infinite":
        raise InputError(f"{name} needs infinitely many arms, as InfiniteArms has")


def _with_held_bound(wrapper: Policy, setting: Setting) -> Policy:
    """Bind the policies that a user's wrapper holds, unless it has seen to that itself."""
    policies = held(wrapper, Policy)
    if not policies or any(each.binding.is_done for each in policies):
        return wrapper
    inside = dataclasses.replace(setting, is_held=True, is_sample=wrapper.works_on == "infinite")
    wrapper = with_held(wrapper, Policy, lambda policy: _bind_held(policy, inside))
    bindings = [each.binding for each in held(wrapper, Policy)]
    sample = max(each.sample for each in (wrapper.binding, *bindings))
    return sampling(wrapper, sample, inside.is_sample or any(each.draws_arms for each in bindings))


def _bind_held(policy: Policy, setting: Setting) -> Policy:
    """``policy``, taking rewards on its wrapper's scale and refusing calls out of turn."""
    outer, own = setting.record, dataclasses.replace(setting.record)
    ready = bound(policy, dataclasses.replace(setting, record=own))
    setting.reserve(own.most_arms)
    binding = ready.binding
    may_drop_arms = setting.arms is None and binding.draws_arms and policy.works_on != "finite"
    if may_drop_arms or any(map(_keeps_a_schedule, parts_of(ready))):
        ready = InTurn(ready).having(binding=binding)
    if (own.offset, own.factor) != (outer.offset, outer.factor):
        offset = (own.offset - outer.offset) * outer.factor
        ready = Rescaled(ready, offset, own.factor / outer.factor).having(binding=binding)
    return ready


def _keeps_a_schedule(part: object) -> bool:
    """Whether a reward out of turn would be booked to the wrong step of its plan."""
    return isinstance(part, Policy) and part.follows_its_own_choices and part._has_own_plan


def fit_rewards(policy: Player, setting: Setting) -> None:
    name, law, record = type(policy).__name__, setting.rewards, setting.record
    if (needs := policy.needs_rewards) == "bernoulli" and not law.is_bernoulli:
        raise InputError(f"{name} counts failures, so it needs Bernoulli rewards, not {law.label}")
    if needs == "any" or (law.low, law.high) == (0, 1):
        return
    if law.is_bounded:
        record.offset, record.factor = law.low, 1 / (law.high - law.low)
        setting.told["range"] = f"rewards in [{law.low:g}, {law.high:g}]"
    elif needs != "unit" and law.noise is not None:
        record.factor = 1 / (2 * law.noise)
        setting.told["noise"] = f"σ = {law.noise:g}"
    elif needs != "exponential family" or law.family is None:
        wanted = {"unit": "range", "sub-gaussian": "range or of a known noise"}
        raise InputError(
            f"{name} needs rewards in a known {wanted.get(needs, 'range or exponential family')}, "
            f"and {law.label} {_lack(law, needs)}"
        )


def _lack(law: Rewards, needs: str) -> str:
    if law.noise is not None:
        return "has none: try UCB1, MOSS or GaussianThompson"
    if not is_plugin(type(law)):
        return f"has none: try {'KLUCB, IMED or ' * (law.family is not None)}RobustUCB"
    remedy = "finite bounds" if needs == "unit" else "finite bounds or a noise property"
    return (
        f"states none: give that law {remedy}, or try EpsilonGreedy or ExploreThenCommit, which "
        "take any rewards"
    )
