"""A live policy's file: its terms, its arms and its state."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from bandits.contextual.models.ridges import Ridges, new_ridges
from bandits.contextual.policies.scans import Scan
from bandits.policies.bases.forgetful_ucb import Recent
from bandits.policies.discounted_ucb import Fading
from bandits.policies.tsallis_inf import Mirror
from bandits.problems.families import ExponentialFamily, Family, GaussianFamily, PoissonFamily
from bandits.problems.rewards import Bernoulli, Rewards
from bandits.service.steps import Steps
from bandits.service.terms import Terms
from sims import Component, InputError, State
from sims.components import held_by, parameters, parts_of, shown
from sims.numerics.padded import padded
from sims.numerics.triangles import pack, unpacked
from sims.plugins.origins import is_plugin
from sims.results.saved_states import decoded, encoded, has_shape_of

FORMAT, VERSION = "regretlab live policy", 1
_FAMILIES = {type(each).__name__: each for each in (PoissonFamily(), ExponentialFamily())}


@dataclass(frozen=True)
class StatedRewards(Rewards):
    """All that a policy is told of a law."""

    name: str
    least: Any
    most: Any
    sd: float | None
    family_name: str | None = None
    tail: Any = math.inf

    @property
    def label(self) -> str:
        return self.name

    @property
    def bounds(self) -> tuple[float, float]:
        return self.least, self.most

    @property
    def noise(self) -> float | None:
        return self.sd

    @property
    def family(self) -> Family | None:
        return GaussianFamily(self.sd) if self.sd else _FAMILIES.get(self.family_name or "")

    @property
    def tail_index(self) -> float:
        return float(self.tail)


def stated(terms: Terms) -> dict[str, Any]:
    law = terms.rewards
    told = [law.label, law.low, law.high, law.noise, type(law.family).__name__, law.tail_index]
    return {
        "policy": type(terms.policy).__name__,
        "parameters": _parameters(terms.policy),
        "horizon": terms.horizon,
        "rewards": None if law.is_bernoulli else told,
        "features": terms.features,
        "feature names": encoded(terms.feature_names),
        "arm features": terms.arm_features,
    }


def terms_from(saved: dict[str, Any], policy: Any, compiled: bool | None) -> Terms:
    """Parameters that a later version has added are not compared."""
    ours, theirs = _parameters(policy), saved["parameters"]
    if type(policy).__name__ != saved["policy"] or not theirs.items() <= ours.items():
        settings = ", ".join(f"{name}={value}" for name, value in theirs.items())
        raise InputError(f"it holds {saved['policy']}({settings}), and not {policy.label}")
    rewards = StatedRewards(*saved["rewards"]) if saved["rewards"] else Bernoulli()
    features = saved["features"], decoded(saved["feature names"], None), saved["arm features"]
    return Terms(policy, saved["horizon"], rewards, *features, compiled)


def state_of(steps: Steps) -> Any:
    play = steps.play
    return encoded([play.state, play.rng, play.t, _own_attributes(steps)])


def restore(steps: Steps, tree: Any) -> None:
    """``steps`` is new."""
    play = steps.play
    state, play.rng, play.t, attributes = decoded(tree, [play.state, _own_attributes(steps)])
    _migrate(state)
    if (steps.is_compiled or not _plugins(steps)) and not has_shape_of(state, play.state):
        raise InputError("its state does not fit this policy")
    play.state = state
    for part, values in zip(_plugins(steps), attributes, strict=True):
        vars(part).update(values)
    steps.play = play


def _migrate(state: Any) -> None:
    """Bring a state that was saved with other fields up to date."""
    if isinstance(state, Mirror):
        vars(state).pop("roots", None)
        vars(state).setdefault("scale", 1.0)
        vars(state).setdefault("drift", 0.0)
    if isinstance(state, Fading):
        vars(state).setdefault("unit", 1.0)
    if isinstance(state, Recent) and "means" not in vars(state):
        state.means, state.widths = np.zeros(len(state.indices)), np.zeros(len(state.indices))
        for arm in range(len(state.pulls)):
            state.refresh(arm)
    if isinstance(state, Ridges) and "roots" in vars(state):
        _factorise(state)
    if isinstance(state, Scan):
        vars(state).setdefault("excess", 0)
    parts = vars(state).values() if isinstance(state, State) else state
    for part in parts if isinstance(state, State | list | tuple) else ():
        _migrate(part)


def _factorise(state: Ridges) -> None:
    """From padded square roots S of each A⁻¹ = S Sᵀ. If Sᵀ = Q T, then A⁻¹ = Tᵀ T."""
    old, models, features = dict(vars(state)), len(state.norms), len(state.row)
    vars(state).clear()
    vars(state).update(vars(new_ridges(models, features, 1.0)))
    for name in "weights", "log_growths", "norms", "rows_learnt", "renewed_at", "credits":
        setattr(state, name, old[name])
    roots = old["roots"].reshape(models, features, padded(features))[:, :, :features]
    for root, run in zip(roots, state.inverses.reshape(models, -1), strict=True):
        triangle = np.flip(np.linalg.qr(root.T[:, ::-1], mode="r"))
        diagonal, lower = unpacked(run, len(state.row))
        diagonal[:features] = triangle.diagonal() ** 2
        lower[:features, :features] = triangle / triangle.diagonal()[:, None]
        pack(run, lower)


def _plugins(steps: Steps) -> list[Component]:
    return [part for part in parts_of(steps.policy) if is_plugin(type(part))]


def _own_attributes(steps: Steps) -> list[dict[str, Any]]:
    """What plug-ins keep on themselves."""
    return [
        {name: v for name, v in vars(part).items() if not (held_by(v) or callable(v))}
        for part in _plugins(steps)
    ]


def _parameters(policy: Component, prefix: str = "") -> dict[str, str]:
    found: dict[str, str] = {}
    for name, value in parameters(policy).items():
        if isinstance(value, Component):
            found |= {prefix + name: type(value).__name__} | _parameters(value, f"{prefix}{name}.")
        elif (
            value is None or isinstance(value, int | float | str | tuple | list) or callable(value)
        ):
            found[prefix + name] = repr(value) if isinstance(value, float) else shown(value)
    return found
