"""Small seeded tables, and the reference data."""

import numpy as np
import pandas as pd

import sims


def forecasts(rounds=60, experts=4, seed=0, absence=0.0):
    rng = np.random.default_rng(seed)
    y = 10 + 3 * np.sin(np.arange(rounds) / 5) + rng.normal(size=rounds)
    errors = rng.normal(size=(rounds, experts)) * rng.uniform(0.3, 2, experts)
    x = y[:, None] + rng.normal(size=experts) + errors
    x[rng.random(x.shape) < absence] = np.nan
    return x, y


def votes(rounds=60, experts=7, seed=0):
    """The first expert is perfect."""
    x = np.random.default_rng(seed).integers(2, size=(rounds, experts)).astype(float)
    return x, x[:, 0].copy()


def reference(shared, name):
    table = pd.read_csv(shared / "experts" / f"{name}.csv").drop(columns="date", errors="ignore")
    return table.drop(columns="y"), table["y"].to_numpy()


def curves(panel, rule, horizon=None, runs=1, compiled=False):
    """Mean curves: a column for each metric, a row for each checkpoint."""
    result = sims.run(panel, rule, horizon=horizon, runs=runs, seed=1, jobs=1, compiled=compiled)
    return result.curves.pivot(index="step", columns="metric", values="mean")


def sales(days=12, shops=(), absence=0.0):
    """A table as users bring it: date, perhaps shop, y, and experts a, b and c."""
    width = max(len(shops), 1)
    x, y = forecasts(days * width, 3, absence=absence)
    table = pd.DataFrame(x, columns=list("abc")).assign(y=y)
    table.insert(0, "date", pd.date_range("2024-01-08", periods=days).repeat(width))
    return table.assign(shop=list(shops) * days) if shops else table
