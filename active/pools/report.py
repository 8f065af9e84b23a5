"""What a pool adds to a report: the labels saved, and where the queries fell."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

import sims
from sims import Floats, Ints

if TYPE_CHECKING:
    import pandas as pd

MOST_QUERIES_DRAWN, _MOST_ROWS_DRAWN = 200, 600
_ROUNDING = 1e-12


def labels_saved(
    result: "sims.Result | pd.DataFrame",
    target: float | None = None,
    metric: str = "error",
    baseline: str | None = None,
) -> "pd.DataFrame":
    """The labels that each strategy needs to reach a target, and how many that saves.

    A strategy needs the labels at which its mean curve of ``metric`` first reaches ``target``,
    by default the baseline's final value. The ``baseline`` is a policy's label, by default the
    one called Random. ``saved`` is negative where a strategy does worse, and is NaN where either
    never reaches the target. Without a baseline, the default target is the worst final value.
    """
    import pandas as pd

    curves = result if isinstance(result, pd.DataFrame) else result.curves
    if metric not in set(curves["metric"]):
        raise sims.InputError(f"no metric is called {metric!r}: {sorted(set(curves['metric']))}")
    if baseline is not None and baseline not in set(curves["policy"]):
        raise sims.InputError(f"no policy is called {baseline!r}: {sorted(set(curves['policy']))}")
    sign, lines = -1 if metric == "recall" else 1, []
    cells = curves[curves["metric"] == metric].groupby(["problem", "horizon"], sort=False)
    for (problem, horizon), cell in cells:
        finals = sign * cell.groupby("policy", sort=False)["mean"].last()
        base = baseline or next((name for name in finals.index if name.lower() == "random"), None)
        goal = finals.get(base, finals.max()) if target is None else sign * target
        reached = cell[sign * cell["mean"] <= goal + _ROUNDING]
        needed = reached.groupby("policy")["step"].min().reindex(finals.index)
        usual = needed.get(base, np.nan)
        lines += [
            (problem, horizon, policy, sign * goal, count, usual - count, 1 - count / usual)
            for policy, count in needed.items()
        ]
    columns = ["problem", "horizon", "policy", "target", "labels", "saved", "share_saved"]
    return pd.DataFrame(lines, columns=columns)


def savings_tables(curves: "pd.DataFrame", target: float | None) -> dict[str, "pd.DataFrame"]:
    tables = {}
    for metric, goal in [("error", target), ("recall", None)]:
        if metric in set(curves["metric"]):
            table = labels_saved(curves, goal, metric)
            title = f"Labels to reach a mean {metric} of {table['target'].iloc[0]:.3g}"
            names = {"saved": "saved against random", "share_saved": "share saved"}
            table = table[["policy", "labels", *names]].rename(columns=names)
            tables[title] = table.drop(columns=[n for n in names.values() if table[n].isna().all()])
    return tables


@dataclass(frozen=True)
class Picture:
    """A pool of two features, to draw the queries on."""

    points: Floats
    truths: Floats
    classes: Any
    names: tuple[str, ...]  # of the features, or empty

    def chart(self, queried: Ints) -> sims.Chart:
        import pandas as pd

        count = len(self.points)
        rows = np.linspace(0, count - 1, min(count, _MOST_ROWS_DRAWN)).astype(int)
        if self.classes is None:
            series = ["pool"] * len(rows)
        else:
            rows = rows[np.argsort(self.truths[rows], kind="stable")]
            series = [f"class {each}" for each in self.classes[self.truths[rows].astype(int)]]
        x, y = self.points[np.concatenate([rows, queried])].T
        points = pd.DataFrame({"series": series + ["queried"] * len(queried), "x": x, "y": y})
        across, up = self.names or ("first feature", "second feature")
        return sims.Chart("Rows queried in the first run", "scatter", across, up, points.dropna())
