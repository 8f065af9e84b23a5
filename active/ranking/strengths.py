"""Bradley-Terry strengths from a list of results, their errors, and the pairs to ask next."""

import functools
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from active.ranking.newton import most_probable
from active.ranking.uncertainty import Posterior
from sims import Floats, InputError, Ints, Kernel
from sims.engine.limits import whole

MOST_NEXT = 10_000
_fit = functools.cache(lambda: Kernel(most_probable))


@dataclass(frozen=True, repr=False, eq=False)
class Strengths:
    """What ``fit_strengths`` gives. Every array is in the order of ``items``."""

    items: Any  # their names, sorted where they can be
    strengths: Floats  # log odds, with mean zero
    winners: Ints
    losers: Ints
    weights: Floats
    prior: float

    @property
    def comparisons(self) -> Floats:
        """How many each item took part in."""
        ends = np.concatenate([self.winners, self.losers])
        return np.bincount(ends, np.tile(self.weights, 2), len(self.items)).astype(np.float64)

    @property
    def stderr(self) -> Floats:
        """Of each strength less the mean of all. Past 2,000 items it is estimated by sampling."""
        return np.sqrt(self._posterior.variances())

    @functools.cached_property
    def groups(self) -> Ints:
        """Numbered from 1, largest first. No chain of comparisons joins two groups."""
        from scipy.sparse import coo_array, csgraph

        graph = coo_array((self.weights, (self.winners, self.losers)), (len(self.items),) * 2)
        _, group = csgraph.connected_components(graph, directed=False)
        numbers: Ints = np.argsort(np.argsort(-np.bincount(group), kind="stable"))[group] + 1
        return numbers

    def table(self) -> pd.DataFrame:
        """Best first: rank, item, strength, stderr, comparisons, and group if there are several."""
        strengths = self.strengths.round(9) + 0.0  # equal records tie, and no zero is negative
        columns = {
            "rank": pd.Series(strengths).rank(method="min", ascending=False).astype(int),
            "item": self.items,
            "strength": strengths,
            "stderr": self.stderr,
            "comparisons": _counts(self.comparisons),
        }
        table = pd.DataFrame(columns | ({"group": self.groups} if self.groups.max() > 1 else {}))
        return table.sort_values("rank", kind="stable", ignore_index=True)

    def next_pairs(self, count: int, repeats: bool = True) -> pd.DataFrame:
        """The ``count`` pairs whose answers tell most, each chosen as if those above were asked.

        ``chance`` is that of the first winning and ``compared`` counts the pair's results so far.
        Without ``repeats``, only pairs that have none are given.
        """
        size = len(self.items)
        keys = np.minimum(self.winners, self.losers) * size + np.maximum(self.winners, self.losers)
        compared = pd.Series(self.weights).groupby(keys).sum()
        first, second, information = self._posterior.most_telling(
            whole("the number of pairs", count, 1, MOST_NEXT),
            keys[:0] if repeats else compared.index.to_numpy(),
        )
        chosen = np.minimum(first, second) * size + np.maximum(first, second)
        columns = {
            "first": self.items[first],
            "second": self.items[second],
            "chance": 1 / (1 + np.exp(self.strengths[second] - self.strengths[first])),
            "compared": _counts(compared.reindex(chosen, fill_value=0).to_numpy()),
            "information": information,
        }
        return pd.DataFrame(columns)

    @functools.cached_property
    def _posterior(self) -> Posterior:
        return Posterior(self.strengths, self.winners, self.losers, self.weights, self.prior**-2)


def fit_strengths(
    winners: Any, losers: Any, *, draws: Any = None, weights: Any = None, prior: float = 1.0
) -> Strengths:
    """Fit the Bradley-Terry model: i beats j with chance ``1 / (1 + exp(s[j] - s[i]))``.

    ``winners`` and ``losers`` name the items of each comparison. One marked in ``draws`` counts as
    half a win each way, and one with a weight counts that many times. Strengths have a normal prior
    with standard deviation ``prior``, which keeps an item with two lucky wins off the top.

    >>> fit_strengths(["a", "a", "b"], ["b", "c", "c"]).table()["item"].tolist()
    ['a', 'b', 'c']

    Bradley and Terry (1952), Biometrika 39(3/4).
    """
    if not (isinstance(prior, Real) and 0.001 <= prior <= 1000):
        raise InputError(f"prior should be a standard deviation from 0.001 to 1,000, not {prior!r}")
    sides = [pd.Series(side) for side in (winners, losers)]
    size = len(sides[0])
    if size == 0 or len(sides[1]) != size:
        raise InputError(
            f"give a winner and a loser for each comparison, not {size} and {len(sides[1])}"
        )
    codes, items = pd.factorize(pd.concat(sides), sort=True)
    won, lost = codes.astype(np.int64).reshape(2, size)
    times, drawn = _column(weights, "weights", size, 1), _column(draws, "draws", size, 0) > 0
    for is_bad, fault in (
        (np.minimum(won, lost) < 0, "lacks an item"),
        (won == lost, "has one item twice"),
    ):
        if is_bad.any():
            raise InputError(f"comparison {is_bad.argmax()} {fault}")
    times = np.where(drawn, times / 2, times)
    won, lost = np.concatenate([won, lost[drawn]]), np.concatenate([lost, won[drawn]])
    times = np.concatenate([times, times[drawn]])
    won, lost, times = won[times > 0], lost[times > 0], times[times > 0]
    strengths = _fit()(len(items), won, lost, times, float(prior) ** -2, 1e-9)
    return Strengths(items.to_numpy(), strengths - strengths.mean(), won, lost, times, float(prior))


def _column(values: Any, name: str, size: int, default: float) -> Floats:
    try:
        column = np.full(size, float(default)) if values is None else np.array(values, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} should be numbers") from None
    if column.shape != (size,) or not ((column >= 0) & (column <= 1e9)).all():
        raise InputError(f"{name} should have a number from 0 to 1e9 for each comparison")
    return column


def _counts(values: Floats) -> Any:
    return values.astype(np.int64) if (values % 1 == 0).all() else values
