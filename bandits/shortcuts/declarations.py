"""Test what an index policy declares, on many histories that its arms could have."""

import math
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.random import Generator

from bandits.shortcuts.formulas import Index
from sims import Component, FalseDeclaration, Floats, PluginError
from sims.compiling.run_kernels import RunKernel
from sims.errors import CannotCompile

_PLAIN_HISTORIES, _COMPILED_HISTORIES = 500, 10_000
_LADDERS = 4  # histories followed through every t in turn, where a short dip would show
_LOOK_AHEAD = 4  # the shortlist asks for the index at times past the horizon


class Histories(NamedTuple):
    pulls: Floats
    mean: Floats
    variance: Floats
    t: Floats

    def at(self, place: int) -> str:
        return "at " + ", ".join(f"{n}={v[place]:g}" for n, v in self._asdict().items())

    def then(self, more: "Histories") -> "Histories":
        """These histories, each followed by the rewards of the other."""
        pulls = self.pulls + more.pulls
        share, gap = more.pulls / pulls, more.mean - self.mean
        variance = (1 - share) * (self.variance + share * gap * gap) + share * more.variance
        return Histories(pulls, self.mean + share * gap, variance, self.t + more.pulls)


def check_index(policy: Index, horizon: int, compiled: bool) -> list[str]:
    """The declarations that held. Raises FalseDeclaration, with an example, if one does not."""
    trial = _Trial(policy, horizon, compiled)
    checks = {"rises_with_t": trial.rises, "ignores_t": trial.ignores_t}
    checks["is_monotone"] = trial.is_monotone
    declared = [name for name in checks if getattr(policy, name)]
    for name in declared:
        if fault := checks[name]():
            raise FalseDeclaration(f"{name} is declared, but {fault}")
    return declared


def check_defined(policy: Index, horizon: int) -> None:
    """Raise PluginError for what is no false promise, but surely a mistake."""
    if policy.is_monotone and not policy.rises_with_t:
        raise PluginError("is_monotone has no effect unless rises_with_t is declared too")
    histories = _Trial(policy, horizon, False).histories
    for place, history in enumerate(zip(*histories, strict=True)):
        if math.isnan(policy.index(*history)):
            raise PluginError(f"the index is NaN {histories.at(place)}")


class _Trial:
    def __init__(self, policy: Index, horizon: int, compiled: bool) -> None:
        self._policy, self._compiled, self._rng = policy, compiled, np.random.default_rng(0)
        self._count = _COMPILED_HISTORIES if compiled else _PLAIN_HISTORIES
        self._last = _LOOK_AHEAD * max(horizon, 100)
        t = self._up_to(self._last)
        self.histories = self._rewards(self._up_to(t))._replace(t=t)

    def rises(self) -> str | None:
        now = self.histories
        if fault := self._falls(now, now._replace(t=now.t + self._up_to(self._last))):
            return fault
        steps = np.arange(min(self._last, self._count))
        steps = np.union1d(steps, np.geomspace(1, self._last, self._count // 2).round())
        for place in range(_LADDERS):
            pulls, mean, variance, _ = (np.full(len(steps), v) for v in self._early(place))
            ladder = Histories(pulls, mean, variance, pulls + steps)
            values = self._indices(ladder)
            if (falls := _is_below(values[1:], values[:-1])).any():
                at = int(falls.argmax())
                return f"{ladder.at(at)}, the index is lower at t={ladder.t[at + 1]:g}"
        return None

    def ignores_t(self) -> str | None:
        now = self.histories
        values, first = self._indices(now), self._indices(now._replace(t=np.ones(self._count)))
        differs = (values != first) & ~np.isnan(values)
        if differs.any():
            return f"{now.at(int(differs.argmax()))}, the index differs from that at t=1"
        return None

    def is_monotone(self) -> str | None:
        if self._policy.binding.rewards_can_be_negative:  # it is not relied on
            return None
        now, rng = self.histories, self._rng
        more = self._up_to(np.maximum(now.pulls, 100))
        taken = np.where(
            rng.random(self._count) < 0.5, more, np.floor(rng.random(more.shape) * more)
        )
        paths = [(0.0, self._rewards(taken))]
        if self._policy.binding.rewards_are_binary:  # a run of successes
            paths.append((1.0, Histories(taken, np.ones(self._count), 0 * taken, taken)))
        for worst, path in paths:
            bounds = self._evaluate(_bounds, *now, more, np.full(self._count, worst))
            if (is_under := _is_below(self._indices(now.then(path)), bounds)).any():
                at = int(is_under.argmax())
                return (
                    f"{now.at(at)}, {taken[at]:g} more rewards totalling "
                    f"{taken[at] * path.mean[at]:g} go below least_index"
                )
        return None

    def _falls(self, now: Histories, later: Histories) -> str | None:
        if (falls := _is_below(self._indices(later), self._indices(now))).any():
            at = int(falls.argmax())
            return f"{now.at(at)}, the index is lower at t={later.t[at]:g}"
        return None

    def _early(self, place: int) -> list[float]:
        return [values[0] for values in self._rewards(np.array([3.0**place]))]

    def _up_to(self, most: Any) -> Floats:
        """Whole numbers from 1, spread evenly over their orders of size."""
        return np.asarray(np.floor((most + 1.0) ** self._rng.random(self._count)))

    def _rewards(self, pulls: Floats) -> Histories:
        rng, (low, high) = self._rng, self._policy.binding.reward_range
        count = np.maximum(pulls, 1)
        share = rng.binomial(count.astype(np.int64), _chances(len(pulls), rng)) / count
        variance = share - share * share
        if not self._policy.binding.rewards_are_binary:
            share = np.where(pulls == 1, rng.random(len(pulls)), share)
            variance *= rng.choice([0.0, 1.0, 0.1, 0.5], len(pulls))
        span = 10 ** rng.uniform(-1, 3, len(pulls)) if math.isinf(high - low) else high - low
        start = low if math.isfinite(low) else min(high, 0.0) - span * rng.random(len(pulls))
        return Histories(pulls, start + span * share, span * span * variance, pulls)

    def _indices(self, histories: Histories) -> Floats:
        return self._evaluate(_index, *histories)

    def _evaluate(self, formula: Any, *columns: Floats) -> Floats:
        """NaN where it raises: the run may never meet that history, and if it does it says so."""
        table = np.column_stack(columns)
        values = np.full(len(table), np.nan)
        if self._compiled:
            try:
                RunKernel(formula, cast(Component, self._policy))(table, values)
                return values
            except CannotCompile:
                raise
            except Exception:
                pass
        for row in range(len(table)):
            try:
                formula(self._policy, table[row : row + 1], values[row : row + 1])
            except Exception as error:
                if type(error).__name__ == "BdbQuit":  # the user left the debugger
                    raise
        return values


def _chances(count: int, rng: Generator) -> Floats:
    return np.clip(rng.uniform(-0.25, 1.25, count), 0, 1)


def _is_below(values: Floats, bounds: Floats) -> Any:
    slack = np.where(np.isfinite(bounds), 1e-9 * np.maximum(np.abs(bounds), 1), 0.0)
    return values < bounds - slack


def _index(policy: Index, table: Floats, values: Floats) -> None:
    for k in range(len(values)):
        values[k] = policy.index(table[k, 0], table[k, 1], table[k, 2], table[k, 3])


def _bounds(policy: Index, table: Floats, values: Floats) -> None:
    for k in range(len(values)):
        row = table[k]
        values[k] = policy.least_index(row[0], row[1], row[2], row[3], row[4], row[5])
