"""The outcome of a study: tidy tables, and nothing that needs the code that made them."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from sims.verdicts.cells import Cells

T = TypeVar("T")
PathLike = str | os.PathLike[str]
TableName = Literal["ranking", "compare", "mean_ranks", "exponents", "summary"]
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

    def __set__(self, result: "Result", value: T | Callable[[], T]) -> None:
        vars(result)[self.name] = value

    def __get__(self, result: "Result | None", owner: type) -> T:
        if result is None:
            return self.default  # type: ignore[return-value]  # what dataclass takes as the default
        held = vars(result)
        if callable(held[self.name]):
            held[self.name] = held[self.name]()
        return held[self.name]  # type: ignore[no-any-return]


@dataclass(repr=False, eq=False)
class Result:
    """What ``sims.run`` returns. A cell is a problem, a policy and a horizon.

    Each method imports what it needs, so that a run pays for no statistics and no matplotlib.
    """

    # A cell's first metric is its main one.
    scores: _Lazy[pd.DataFrame] = _Lazy(
        "problem policy horizon runs metric mean stderr seconds q05 q25 median q75 q95 worst"
        " compiled told unit deterministic cumulative exponent lower_bound"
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

    def summary(self) -> pd.DataFrame:
        """Final scores: a row for each cell and metric.

        A deterministic cell's main score has the standard error of a block bootstrap over rounds.
        """
        table = self.scores.copy()
        if table["deterministic"].any():
            table["stderr"] = [
                cell.estimate.stderr if cell.score.deterministic else cell.score.stderr
                for cell in self._cells().by_key.values()
            ]
        return table

    def ranking(self, level: float = 0.95) -> pd.DataFrame:
        """For each problem and horizon, the policies by main score, best first.

        ``low`` and ``high`` bound the mean, and ``interval`` says over what. ``difference`` and
        ``verdict`` are against the best, paired, and corrected for all pairs of policies.
        """
        from sims.verdicts import comparisons

        return comparisons.ranking(self._cells(), level)

    def compare(
        self, baseline: str | None = None, metric: str | None = None, level: float = 0.95
    ) -> pd.DataFrame:
        """Paired differences, ``policy`` minus ``against``: all pairs, or each with ``baseline``.

        The intervals of one problem and horizon all hold together with probability ``level``.
        """
        from sims.verdicts import comparisons

        return comparisons.compare(self._cells(), baseline, metric, level)

    def mean_ranks(self) -> pd.DataFrame:
        """Each policy's rank, averaged over the problems that it ran on."""
        from sims.verdicts import comparisons

        return comparisons.mean_ranks(self._cells())

    def exponents(self) -> pd.DataFrame:
        """The fitted a in score ∝ horizon**a, with its 95% interval, given several horizons."""
        from sims.verdicts import exponents

        return exponents.exponents(self._cells())

    def plot(
        self,
        kind: Literal["curves", "scaling", "spread", "sweep", "chart"] | None = None,
        *,
        ax: "Axes | None" = None,
        metric: str | None = None,
        problem: str | None = None,
        horizon: int | None = None,
        policies: str | Sequence[str] | None = None,
        log_x: bool | None = None,
        log_y: bool | None = None,
        name: str | None = None,
    ) -> "Figure":
        """Draw a figure, on ``ax`` if given, without pyplot.

        By default: the main metric's curves, a panel for each problem at its longest horizon, and
        a log scale where the scores need one. Where only the end of a run is scored, the default
        is "scaling" or "spread". ``name`` picks a chart by title or a sweep by group.
        """
        from sims.plots.drawing import draw
        from sims.plots.views import View, usual_kind

        chosen = [policies] if isinstance(policies, str) else policies
        cells = self._cells()
        kind = kind or usual_kind(cells, horizon)
        return draw(cells, View(kind, metric, problem, horizon, chosen, log_x, log_y, name), ax)

    def save_figures(
        self, folder: PathLike, format: Literal["svg", "pdf", "png"] = "svg"
    ) -> list[Path]:
        """Write every figure, for every problem and horizon, and return the paths."""
        from sims.plots.gallery import save_figures

        return save_figures(self._cells(), Path(folder), format)

    def report(self, path: PathLike, figures: PathLike | None = None) -> Path:
        """Write the report, one offline HTML file; and its figures, if given a folder for them."""
        from sims.report.study import write_report

        write_report(self._cells(), Path(path), None if figures is None else Path(figures))
        return Path(path)

    def save(self, folder: PathLike) -> None:
        """Write the tables to ``folder``, for ``sims.load``."""
        from sims import storage

        storage.save(self, folder)

    def to_markdown(self, table: TableName = "ranking") -> str:
        """A table as Markdown, rounded for reading."""
        from sims.report import export

        return export.as_text(self._cells(), table, ".md")

    def to_latex(self, table: TableName = "ranking") -> str:
        """A table as LaTeX, rounded for reading. It needs the booktabs package."""
        from sims.report import export

        return export.as_text(self._cells(), table, ".tex")

    def export(self, path: PathLike, table: TableName = "ranking") -> None:
        """Write a table: rounded as .md or .tex, or in full as .csv, .tsv or .parquet."""
        from sims.report import export

        export.write(self._cells(), table, Path(path))

    def __repr__(self) -> str:
        from sims.report.display import as_plain_text

        return as_plain_text(self._cells())

    def _repr_html_(self) -> str:
        from sims.report.display import as_html

        return as_html(self._cells())

    def __getstate__(self) -> dict[str, Any]:
        """With every table built, so that a result can be sent to another process."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _cells(self) -> "Cells":
        from sims.verdicts.cells import Cells

        return Cells(self)
