"""Test what an index policy declares, on random histories."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from sims import FalseDeclaration, Floats, PluginError

_HISTORIES = 300


def check_index(policy: Any, rng: Generator) -> list[str]:
    """The declarations that held. Raises PluginError, with a counter-example, if one does not."""
    checks = {"rises_with_t": _rises, "ignores_t": _ignores_t, "is_monotone": _is_monotone}
    declared = [name for name in checks if getattr(policy, name)]
    if policy.is_monotone and not policy.rises_with_t:
        raise PluginError("is_monotone has no effect unless rises_with_t is declared too")
    for _ in range(_HISTORIES):
        rewards = _rewards(int(10 ** rng.uniform(0, 3)), rng)
        t = float(len(rewards) + int(10 ** rng.uniform(0, 7)) - 1)
        if math.isnan(_index(policy, rewards, t)):
            raise PluginError(f"the index is NaN {_describe(rewards, t)}")
        for name in declared:
            if fault := checks[name](policy, rewards, t, rng):
                raise FalseDeclaration(f"{name} is declared, but {_describe(rewards, t)}, {fault}")
    return ["the index is never NaN", *declared]


def _rewards(count: int, rng: Generator) -> Floats:
    mean = rng.choice([0.0, 1.0, rng.random(), rng.random()])
    if rng.random() < 0.2:
        return rng.random(count)
    return np.where(rng.random(count) < mean, 1.0, 0.0)


def _index(policy: Any, rewards: Floats, t: float) -> float:
    return float(policy.index(np.float64(len(rewards)), rewards.mean(), rewards.var(), t))


def _describe(rewards: Floats, t: float) -> str:
    return f"at pulls={len(rewards)}, mean={rewards.mean():g}, variance={rewards.var():g}, t={t:g}"


def _is_below(value: float, bound: float) -> bool:
    return value < bound - 1e-9 * max(abs(bound), 1) or (bound == math.inf > value)


def _rises(policy: Any, rewards: Floats, t: float, rng: Generator) -> str | None:
    later = t + int(10 ** rng.uniform(0, 7))
    falls = _is_below(_index(policy, rewards, later), _index(policy, rewards, t))
    return f"the index is lower at t={later:g}" if falls else None


def _ignores_t(policy: Any, rewards: Floats, t: float, rng: Generator) -> str | None:
    differs = _index(policy, rewards, 1.0) != _index(policy, rewards, t)
    return "the index differs from that at t=1" if differs else None


def _is_monotone(policy: Any, rewards: Floats, t: float, rng: Generator) -> str | None:
    more = int(10 ** rng.uniform(0, 2))
    statistics = float(len(rewards)), rewards.mean(), rewards.var()
    ones = np.ones(more)
    for worst, path in ((0.0, 0 * ones), (0.0, ones), (0.0, _rewards(more, rng)), (1.0, ones)):
        bound = policy.least_index(*statistics, t, float(more), worst)
        for taken in {0, more, int(rng.integers(more + 1))}:
            if _is_below(_index(policy, np.append(rewards, path[:taken]), t + taken), bound):
                return f"{taken} more rewards totalling {path[:taken].sum():g} go below least_index"
    return None
