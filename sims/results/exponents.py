"""How fast a final score grows with the horizon."""

import math

import numpy as np
import pandas as pd

from sims.results.cells import Cell, Cells
from sims.results.estimates import Estimate, linearised


def exponents(cells: Cells) -> pd.DataFrame:
    rows = []
    for problem in cells.problems:
        for policy, series in over_horizons(cells, problem).items():
            if len(series) > 1:
                fit, optimal = exponent(series), series[-1].score.exponent
                numbers = fit.value, *fit.interval(), fit.stderr, len(series), optimal
                rows.append((problem, policy, *numbers))
    columns = "problem policy exponent low high stderr horizons optimal"
    return pd.DataFrame(rows, columns=columns.split())


def over_horizons(cells: Cells, problem: str, metric: str | None = None) -> dict[str, list[Cell]]:
    """Each policy's cells by rising horizon; the best at the longest horizon comes first."""
    series: dict[str, list[Cell]] = {}
    for horizon in reversed(cells.horizons(problem)):
        for cell in cells.race(problem, horizon, metric):
            series.setdefault(cell.policy, []).insert(0, cell)
    return series


def exponent(series: list[Cell]) -> Estimate:
    """The least-squares slope of log mean on log horizon; NaN unless every mean is positive.

    Run r has the same seed at every horizon, so the points' errors are correlated. The delta
    method over runs allows for that, where a regression's own standard error would not.
    """
    means = np.array([cell.mean for cell in series])
    if len(series) < 2 or not (np.isfinite(means) & (means > 0)).all():
        return Estimate(math.nan)
    logs = np.log([float(cell.score.horizon) for cell in series])
    weights = (logs - logs.mean()) / (logs.var() * len(logs))
    slopes = zip(weights / means, (cell.estimate for cell in series), strict=True)
    return linearised(float(weights @ np.log(means)), slopes)
