"""The outcome of a study: tidy tables, and nothing that needs the code that made them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import pandas as pd

T = TypeVar("T")
FamilyTable = tuple[str, int, str, pd.DataFrame]  # problem, horizon, title, table


class _Lazy(Generic[T]):
    """A field that takes a value, or a function that builds the value on first use."""

    def __init__(self, default: Callable[[], T]) -> None:
        self.default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __set__(self, result: "Result", value: T | Callable[[], T]) -> None:
        vars(result)[self.name] = value

    def __get__(self, result: "Result | None", owner: type) -> T:
        if result is None:
            return self.default  # type: ignore[return-value]  # what dataclass takes as the default
        held = vars(result)
        if callable(held[self.name]):
            held[self.name] = held[self.name]()
        return held[self.name]  # type: ignore[no-any-return]


def _table(columns: str) -> _Lazy[pd.DataFrame]:
    return _Lazy(lambda: pd.DataFrame(columns=columns.split()))


@dataclass(repr=False, eq=False)
class Result:
    """What ``sims.run`` returns. A cell is a problem, a policy and a horizon."""

    # A cell's first metric is its main one.
    scores: _Lazy[pd.DataFrame] = _table(
        "problem policy horizon runs metric mean stderr seconds q05 q25 median q75 q95 worst"
        " told unit deterministic cumulative exponent lower_bound"
    )
    curves: _Lazy[pd.DataFrame] = _table(
        "problem policy horizon metric step mean stderr q05 q25 median q75 q95"
    )
    finals: _Lazy[pd.DataFrame] = _table("problem policy horizon metric run value")
    references: _Lazy[pd.DataFrame] = _table("problem horizon label step value")
    charts: _Lazy[pd.DataFrame] = _table(
        "problem policy horizon title kind x_label y_label series x y"
    )
    notes: _Lazy[pd.DataFrame] = _table("problem policy horizon note")
    tables: _Lazy[list[FamilyTable]] = _Lazy(list)
    manifest: _Lazy[dict[str, Any]] = _Lazy(dict)
    sweeps: _Lazy[pd.DataFrame] = _table("problem policy side group parameter value")
    remeasured: _Lazy[pd.DataFrame] = _table("problem horizon group policy mean stderr runs")
    failures: _Lazy[pd.DataFrame] = _table("problem policy horizon error")

    def summary(self) -> pd.DataFrame:
        """Final scores: a row for each cell and metric."""
        return self.scores.copy()
