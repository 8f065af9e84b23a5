"""The outcome of a study: tidy tables, and nothing that needs the code that made them."""

from dataclasses import dataclass
from typing import Any

import pandas as pd


@dataclass(repr=False, eq=False)
class Result:
    """What ``sims.run`` returns. A cell is a problem, a policy and a horizon."""

    scores: pd.DataFrame  # a row for each cell and metric; a cell's first metric is its main one
    curves: pd.DataFrame  # cell, metric, step, mean, stderr, q05, q25, median, q75, q95
    finals: pd.DataFrame  # cell, metric, run, value
    references: pd.DataFrame  # problem, horizon, label, step, value
    charts: pd.DataFrame  # cell, title, kind, x_label, y_label, series, x, y
    notes: pd.DataFrame  # cell, note
    tables: list[tuple[str, int, str, pd.DataFrame]]  # problem, horizon, title, table
    manifest: dict[str, Any]

    def summary(self) -> pd.DataFrame:
        """Final scores: a row for each cell and metric."""
        return self.scores.copy()
