"""Fit any bandit policy to rounds with contexts, late rewards or absent arms."""

from bandits.binding import bound, fit_rewards
from bandits.contextual.adapters import MOST_TRIES, Blind, Shielded, keeps_turns
from bandits.contextual.protocol import MOST_ARMS, MOST_FEATURES, ContextualPolicy
from bandits.policies.bases.queued import Queued
from bandits.protocol import Policy
from bandits.setting import Setting
from sims import InputError, PluginError
from sims.plugins.copies import holds_plugin
from sims.plugins.wrappers import held, with_held
from sims.protocol import call_bind


def bound_in_context(policy: object, setting: Setting, may_be_limited: bool) -> ContextualPolicy:
    if not (isinstance(policy, ContextualPolicy) and setting.features + setting.arm_features):
        return blind(bound(policy, setting), may_be_limited)
    if setting.arms is None or setting.arms > MOST_ARMS:
        raise InputError(f"a contextual policy takes from 1 to {MOST_ARMS:,} arms")
    if setting.features + setting.arm_features > MOST_FEATURES:
        raise InputError(f"a contextual policy takes at most {MOST_FEATURES:,} features")
    fit_rewards(policy, setting)
    ready = _bound(policy, setting)
    ready = Shielded(ready) if holds_plugin(ready) else ready
    if ready.weighs_rewards and not ready._offers("choice_probabilities"):
        raise PluginError(f"{type(policy).__name__} weighs rewards: write choice_probabilities")
    return ready


def blind(policy: Policy, may_be_limited: bool) -> Blind:
    """``policy``, which is bound."""
    ready = Blind(policy)
    picks_among = may_be_limited and ready._offers("choice_probabilities")
    return ready.having(may_be_limited=may_be_limited, picks_among=picks_among)


def patient(policy: ContextualPolicy, setting: Setting) -> ContextualPolicy:
    """``policy``, able to choose again while a reward is awaited."""
    if not isinstance(policy, Blind):
        return policy
    draws_arms = setting.arms is None and policy.policy.binding.draws_arms
    if not (draws_arms or keeps_turns(policy.policy)):
        return policy
    setting.record.notes.append(
        "Needs each reward before its next choice, so it repeats its arm while it waits, and keeps "
        "the spare rewards for later."
    )
    queued = Queued(policy.policy, draws_arms).having(binding=policy.policy.binding)
    return policy.having(policy=queued, picks_among=False)


def note_if_it_insists(policy: ContextualPolicy, setting: Setting) -> None:
    if isinstance(policy, Blind) and not policy.picks_among:
        setting.record.notes.append(
            f"Cannot choose among some of the arms. After {MOST_TRIES} choices of arms that are "
            "not on offer, it gets a random one."
        )


def _bound(policy: ContextualPolicy, setting: Setting) -> ContextualPolicy:
    cls, base = type(policy), ContextualPolicy
    if cls.choose is base.choose and cls.choice_probabilities is base.choice_probabilities:
        raise PluginError(f"{cls.__name__} needs a method choose(self, state, context, t, rng)")
    ready = call_bind(policy, setting)
    if held(ready, Policy):
        raise PluginError(f"{cls.__name__} is contextual, so it can hold only contextual policies")
    for inner in held(ready, ContextualPolicy):
        if inner.needs_rewards not in ("any", policy.needs_rewards):
            raise PluginError(f"{cls.__name__} should set needs_rewards = {inner.needs_rewards!r}")
    return with_held(ready, ContextualPolicy, lambda inner: _bound(inner, setting))
