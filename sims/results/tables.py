"""The outcome of a study: tidy tables, and nothing that needs the code that made them."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, Generic, TypeVar

import pandas as pd

T = TypeVar("T")
FamilyTable = tuple[str, int, str, pd.DataFrame]  # problem, horizon, title, table


class _Lazy(Generic[T]):
    """A field that takes a value, or a function that builds the value on first use."""

    def __init__(self, default: Callable[[], T] | str) -> None:
        """``default`` builds the empty value, or names an empty table's columns."""
        self.default = (
            default if callable(default) else lambda: pd.DataFrame(columns=default.split())
        )

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __set__(self, result: "ResultTables", value: T | Callable[[], T]) -> None:
        vars(result)[self.name] = value

    def __get__(self, result: "ResultTables | None", owner: type) -> T:
        if result is None:
            return self.default  # type: ignore[return-value]  # what dataclass takes as the default
        held = vars(result)
        if callable(held[self.name]):
            held[self.name] = held[self.name]()
        return held[self.name]  # type: ignore[no-any-return]


@dataclass(repr=False, eq=False)
class ResultTables:
    """A cell is a problem, a policy and a horizon."""

    # A cell's first metric is its main one.
    scores: _Lazy[pd.DataFrame] = _Lazy(
        "problem policy horizon runs metric mean stderr seconds q05 q25 median q75 q95 worst"
        " compiled told unit deterministic cumulative constructed exponent lower_bound"
    )
    curves: _Lazy[pd.DataFrame] = _Lazy(
        "problem policy horizon metric step mean stderr q05 q25 median q75 q95"
    )
    finals: _Lazy[pd.DataFrame] = _Lazy("problem policy horizon metric run value")
    references: _Lazy[pd.DataFrame] = _Lazy("problem horizon label step value")
    charts: _Lazy[pd.DataFrame] = _Lazy(
        "problem policy horizon title kind x_label y_label series x y"
    )
    notes: _Lazy[pd.DataFrame] = _Lazy("problem policy horizon note")
    tables: _Lazy[list[FamilyTable]] = _Lazy(list)
    manifest: _Lazy[dict[str, Any]] = _Lazy(dict)
    sweeps: _Lazy[pd.DataFrame] = _Lazy("problem policy side group parameter value")
    remeasured: _Lazy[pd.DataFrame] = _Lazy("problem horizon group policy mean stderr runs")
    failures: _Lazy[pd.DataFrame] = _Lazy("problem policy horizon error")

    def __getstate__(self) -> dict[str, Any]:
        """With every table built, so that a result can be sent to another process."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


FRAMES = [field.name for field in fields(ResultTables) if field.name not in ("tables", "manifest")]
