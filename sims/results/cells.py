"""A result's tables, indexed once by problem, horizon and policy."""

import functools
import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sims.components import Floats
from sims.errors import InputError
from sims.report.maths import Typesetter
from sims.report.phrases import some
from sims.results.estimates import Estimate, linearised, mean_of, total_of
from sims.results.tables import ResultTables

_KEY = ["problem", "policy", "horizon", "metric"]


class Lookup:
    """The numeric columns of a table's rows that share a key, without a scan for each key."""

    def __init__(self, table: pd.DataFrame, key: list[str]) -> None:
        self._rows = table.groupby(key, sort=False, observed=True).indices
        self._column = functools.cache(lambda name: table[name].to_numpy(float))

    def __call__(self, key: Hashable, column: str) -> Floats:
        return self._column(column)[self._rows.get(key, slice(0))]  # type: ignore[no-any-return]


@dataclass(eq=False)
class Cell:
    """One policy on one problem at one horizon, seen through one metric."""

    cells: "Cells"
    score: Any  # its row of ``Result.scores``
    is_main: bool

    @property
    def policy(self) -> str:
        return str(self.score.policy)

    @property
    def mean(self) -> float:
        return float(self.score.mean)

    @property
    def place(self) -> tuple[str, int]:
        return self.score.problem, self.score.horizon

    @property
    def key(self) -> tuple[str, str, int, str]:
        return self.score.problem, self.score.policy, self.score.horizon, self.score.metric

    def curve(self, column: str) -> Floats:
        return self.cells.curves(self.key, column)

    @property
    def has_curve(self) -> bool:
        """False where only the end of a run is scored."""
        return len(self.curve("step")) > 1 and not np.isnan(self.curve("mean")[:-1]).all()

    @property
    def has_shorter_horizons(self) -> bool:
        problem, policy, horizon, metric = self.key
        shorter = (each for each in self.cells.horizons(problem) if each < horizon)
        return any((problem, policy, each, metric) in self.cells.by_key for each in shorter)

    @property
    def is_exact(self) -> bool:
        """Nothing was drawn, and the rounds are no sample of anything."""
        return bool(self.score.deterministic and self._is_constructed)

    @property
    def _is_constructed(self) -> bool:
        return bool(getattr(self.score, "constructed", 0) == 1)  # 0.1.0 has no such column

    @property
    def bound(self) -> "Cell | None":
        """The proven bound on this metric, if it has one."""
        name = "bound" if self.is_main else {"mistakes": "mistake bound"}.get(self.score.metric)
        bound = self.other(name) if name else None
        return bound if bound and np.isfinite(bound.curve("mean")).any() else None

    def other(self, metric: str) -> "Cell | None":
        """The same cell through another metric, if it has that one."""
        return self.cells.by_key.get((*self.key[:3], metric))

    @functools.cached_property
    def estimate(self) -> Estimate:
        """The final score: over runs, or over blocks of rounds where nothing is random."""
        if self.score.deterministic:
            varies = self._over_rounds.stderr > 0
            return self._over_rounds if varies else Estimate(self.mean)
        if self.score.runs < 2:
            return Estimate(self.mean)
        source = "runs", getattr(self.score, "seed", None)  # combined results have this column
        runs = mean_of(self.cells.finals(self.key, "value"), source)
        return Estimate(self.mean, runs.terms, runs.samples)

    @property
    def basis(self) -> str:
        """What the interval is over, or why there is none."""
        if not math.isfinite(self.mean):
            return "none: not finite"
        if self.estimate.samples > 1:
            return "blocks of rounds" if self.score.deterministic else "runs"
        if self.is_exact:
            return "none: exact"
        return "none: deterministic" if self.score.deterministic else "none: one run"

    def minus(self, other: "Cell") -> Estimate:
        """The difference in final score, paired over whatever the two cells share."""
        parts = [(1.0, self), (-1.0, other)]
        slopes = [(sign, cell.estimate) for sign, cell in parts if not cell.score.deterministic]
        if self._is_constructed:
            return (
                linearised(self.mean - other.mean, slopes)
                if slopes
                else Estimate(self.mean - other.mean)
            )
        if len(slopes) < 2:  # a random policy's mean curve is then cut into the same blocks
            slopes += [(sign, cell._over_rounds) for sign, cell in parts]
        return linearised(self.mean - other.mean, slopes)

    @functools.cached_property
    def _over_rounds(self) -> Estimate:
        if self._is_constructed or not (self.is_main and self.score.cumulative):
            return Estimate(self.mean)
        return total_of(self.curve("mean"), self.curve("step"), ("rounds", self.score.horizon))


class Cells:
    """Every cell of a result. A race is the cells of one problem at one horizon."""

    def __init__(self, result: ResultTables) -> None:
        self.result = result
        self.by_key: dict[tuple[str, str, int, str], Cell] = {}
        self._races: dict[tuple[str, int], list[Cell]] = {}
        seen = set()
        for score in result.scores.itertuples(index=False):
            name = score.problem, score.policy, score.horizon
            cell = Cell(self, score, is_main=name not in seen)
            seen.add(name)
            self.by_key[cell.key] = cell
            self._races.setdefault(cell.place, []).append(cell)
        self.problems = list(dict.fromkeys(problem for problem, _ in self._races))
        self.policies = list(dict.fromkeys(key[1] for key in self.by_key))

    @functools.cached_property
    def curves(self) -> Lookup:
        return Lookup(self.result.curves, _KEY)

    @functools.cached_property
    def finals(self) -> Lookup:
        return Lookup(self.result.finals, _KEY)

    def typesetter(self, *more: object) -> Typesetter:
        labels = [*self.problems, *self.policies, *more]
        return Typesetter(self.result.manifest.get("maths"), labels)

    @property
    def own_metrics(self) -> list[str]:
        """Those that the user added."""
        known = {key[3] for key in self.by_key}
        return [name for name in self.result.manifest.get("metrics", ()) if name in known]

    def summary(self) -> pd.DataFrame:
        cells = self.by_key.values()
        errors = [(c.estimate if c.score.deterministic else c.score).stderr for c in cells]
        return self.result.scores.assign(stderr=errors)

    def horizons(self, problem: str) -> list[int]:
        return sorted(horizon for label, horizon in self._races if label == problem)

    def metrics(self, problem: str, horizon: int) -> list[str]:
        return list(dict.fromkeys(cell.score.metric for cell in self._races[problem, horizon]))

    def race(self, problem: str, horizon: int, metric: str | None = None) -> list[Cell]:
        """Best first: lowest mean of ``metric``, or of each cell's main one, with NaN last."""
        cells = self._races.get((problem, horizon), [])
        chosen = [c for c in cells if (c.is_main if metric is None else c.score.metric == metric)]
        return sorted(chosen, key=best_first)

    def races(self, metric: str | None = None) -> list[list[Cell]]:
        """Every race that has ``metric``."""
        if metric is not None:
            require("metric", metric, (key[3] for key in self.by_key))
        return [race for place in self._races if (race := self.race(*place, metric))]


def best_first(cell: Cell) -> tuple[bool, float]:
    return math.isnan(cell.mean), cell.mean


def require(what: str, given: object, known: Iterable[Any]) -> None:
    """Refuse a name that the result does not hold, listing those that it does."""
    choices: Sequence[Any] = list(dict.fromkeys(known))
    if given not in choices:
        listed = some([*map(repr, choices)])
        raise InputError(f"There is no {what} {given!r} here; there is {listed or 'none at all'}.")
