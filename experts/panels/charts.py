"""Charts of a number for each expert over time."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

import sims
from sims import Floats

_MOST_NAMED = 9


def series_chart(
    title: str,
    kind: Literal["lines", "stack"],
    labels: tuple[str, str],
    times: Any,
    values: Floats,
    names: Sequence[str],
) -> sims.Chart:
    import pandas as pd

    series = np.repeat(np.array(names, object), len(times))
    points = {"series": series, "x": np.tile(times, len(names)), "y": values.T.ravel()}
    return sims.Chart(title, kind, *labels, pd.DataFrame(points))


def weights_chart(
    title: str, x_label: str, times: Any, weights: Floats, names: Sequence[str]
) -> sims.Chart:
    """The heaviest experts: stacked under the rest if the weights are shares, or else as lines."""
    sums = weights.sum(axis=1)
    are_shares = bool((weights >= 0).all() and np.allclose(sums[sums > 0], 1))
    sizes = np.abs(weights).sum(axis=0)
    named = np.argsort(-sizes, kind="stable")[:_MOST_NAMED]
    if len(names) > _MOST_NAMED:
        named = named[sizes[named] >= 0.02 * sizes.max()]
    shown, labels = weights[:, named], [names[k] for k in named]
    if are_shares and len(names) > len(named):
        shown = np.column_stack([shown, np.maximum(sums - shown.sum(axis=1), 0)])
        labels.append("all others")
    kind: Literal["lines", "stack"] = "stack" if are_shares else "lines"
    return series_chart(title, kind, (x_label, "weight"), times, shown, labels)
