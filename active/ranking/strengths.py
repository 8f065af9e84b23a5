"""Bradley-Terry strengths from a list of results, their errors, and the pairs to ask next."""

import contextlib
import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import special

from active.ranking.hessian import Wins, fitted
from active.ranking.uncertainty import Posterior, Surprises
from sims.components import Floats, Ints
from sims.engine.limits import whole
from sims.errors import InputError
from sims.results.estimates import student_quantile

MOST_NEXT, MOST_COVARIATES = 10_000, 50
ELO = 400 / math.log(10)  # points for a unit of log odds


@dataclass(frozen=True, repr=False, eq=False)
class Strengths:
    """What ``fit_strengths`` gives. Every array is in the order of ``items``."""

    items: Any  # their names, sorted where they can be
    prior: float
    covariates: tuple[str, ...]
    clusters: int  # how many, or 0
    _point: Floats  # the strengths, and then the effects
    _wins: Wins
    _played: Wins  # with no discount
    _surprises: Surprises | None

    @property
    def strengths(self) -> Floats:
        """Log odds, with mean zero."""
        return self._point[: len(self.items)]

    @property
    def comparisons(self) -> Floats:
        """How many each item took part in."""
        played = self._played
        ends = np.concatenate([played.winners, played.losers])
        return np.bincount(ends, np.tile(played.weights, 2), len(self.items)).astype(np.float64)

    @property
    def reach(self) -> float:
        """The standard errors to each side in a 95% interval: more with few clusters."""
        return student_quantile(self.clusters or 10**9, 0.95)

    @property
    def stderr(self) -> Floats:
        """Of each strength less the mean of all. Past 2,000 items it is estimated by sampling."""
        return np.sqrt(self._posterior.variances())

    @functools.cached_property
    def groups(self) -> Ints:
        """Numbered from 1, largest first. No chain of comparisons joins two groups."""
        from scipy.sparse import coo_array, csgraph

        wins = self._played
        graph = coo_array((wins.weights, (wins.winners, wins.losers)), (wins.items,) * 2)
        _, group = csgraph.connected_components(graph, directed=False)
        numbers: Ints = np.argsort(np.argsort(-np.bincount(group), kind="stable"))[group] + 1
        return numbers

    def table(self, elo: bool = False) -> pd.DataFrame:
        """Best first, with a 95% interval for each rank, and a group if there are several.

        ``elo`` adds the strengths on the Elo scale, centred on 1,000.
        """
        strengths = self.strengths.round(8) + 0.0  # equal records tie, and no zero is negative
        ranks = pd.Series(strengths).rank(method="min", ascending=False).to_numpy(np.int64)
        best, worst = self._posterior.rank_intervals(self.reach / special.ndtri(0.975))
        columns = {"rank": ranks, "item": self.items, "strength": strengths, "stderr": self.stderr}
        columns["comparisons"] = _counts(self.comparisons)
        columns |= {"group": self.groups} if self.groups.max() > 1 else {}
        columns |= {"best_rank": np.minimum(best, ranks), "worst_rank": np.maximum(worst, ranks)}
        columns |= {"elo": 1000 + ELO * strengths, "elo_stderr": ELO * self.stderr} if elo else {}
        return pd.DataFrame(columns).sort_values("rank", kind="stable", ignore_index=True)

    def effects(self) -> pd.DataFrame:
        """The log odds that a unit of each covariate adds, with a 95% interval.

        ``inflation`` is large where the effect can hardly be told from the strengths.
        """
        effects, errors = self._point[len(self.items) :], self._posterior.effect_errors
        columns = {"covariate": self.covariates, "effect": effects, "stderr": errors}
        columns |= {"low": effects - self.reach * errors, "high": effects + self.reach * errors}
        return pd.DataFrame(columns | {"inflation": self._posterior.inflations})

    def next_pairs(self, count: int, repeats: bool = True) -> pd.DataFrame:
        """The ``count`` pairs whose answers tell most, each chosen as if those above were asked.

        ``chance`` is that of the first winning and ``compared`` counts the pair's results so far.
        Without ``repeats``, only pairs that have none are given.
        """
        size, wins = len(self.items), self._played
        keys = np.minimum(wins.winners, wins.losers) * size + np.maximum(wins.winners, wins.losers)
        compared = pd.Series(wins.weights).groupby(keys).sum()
        posterior = (replace(self, _surprises=None) if self._surprises else self)._posterior
        first, second, information = posterior.most_telling(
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
        return Posterior(self._point, self._wins, self.prior**-2, self._surprises)


def fit_strengths(
    winners: Any,
    losers: Any,
    *,
    draws: Any = None,
    weights: Any = None,
    prior: float = 1.0,
    covariates: Mapping[str, Any] | None = None,
    clusters: Any = None,
    sandwich: bool = False,
    discounts: Any = None,
) -> Strengths:
    """Fit the Bradley-Terry model: i beats j with chance ``1 / (1 + exp(s[j] - s[i]))``.

    ``winners`` and ``losers`` name the items of each comparison. One marked in ``draws`` counts as
    half a win each way, and one with a weight counts that many times. Strengths have a normal prior
    with standard deviation ``prior``, which keeps an item with two lucky wins off the top.

    ``covariates`` has, by name, a number for each comparison that favours its winner: for home
    advantage, 1 if the winner was at home, −1 if the loser was, and 0 on neutral ground.
    ``clusters`` labels the comparisons that may err together, and gives sandwich errors, as
    ``sandwich`` does alone. ``discounts`` multiply the weights, as ``0.5 ** (age / half_life)``
    does, but leave the counts of comparisons as they are.

    >>> fit_strengths(["a", "a", "b"], ["b", "c", "c"]).table()["item"].tolist()
    ['a', 'b', 'c']

    Bradley and Terry (1952), Biometrika 39(3/4).
    """
    if not (isinstance(prior, Real) and 0.001 <= prior <= 1000):
        raise InputError(f"prior should be a standard deviation from 0.001 to 1,000, not {prior!r}")
    items, won, lost = _coded(winners, losers)
    size, named = len(won), dict({} if covariates is None else covariates)
    times, drawn = _column(weights, "weights", size, 1), _column(draws, "draws", size, 0) > 0
    rows = Wins(len(items), won, lost, times, _covariates(named, size))
    played = wins = rows.halved(drawn)
    if discounts is not None:
        discounts = _column(discounts, "discounts", size, 1)
        wins = replace(rows, weights=times * discounts).halved(drawn)
    point, surprises, count = fitted(wins, float(prior) ** -2), None, 0
    if sandwich or clusters is not None:
        pulls = 1 - drawn / 2 - special.expit(rows.leads(point))
        pulls *= 1 if discounts is None else discounts
        # A row that counts w times is w comparisons apart, or w in one cluster.
        pulls *= np.sqrt(times) if clusters is None else times
        codes = np.arange(size) if clusters is None else _clusters(clusters, size)
        surprises = Surprises(replace(rows, weights=pulls), codes)
        count = 0 if clusters is None else int(codes.max()) + 1
    names = tuple(map(str, named))
    return Strengths(items, float(prior), names, count, point, wins, played, surprises)


def _coded(winners: Any, losers: Any) -> tuple[Any, Ints, Ints]:
    """The items, and each comparison's two places among them."""
    sides = [_series(side) for side in (winners, losers)]
    if len(sides[0]) == 0 or len(sides[1]) != len(sides[0]):
        raise InputError(
            "give a winner and a loser for each comparison, "
            f"not {len(sides[0])} and {len(sides[1])}"
        )
    numbers = [s.to_numpy() for s in sides if isinstance(s.dtype, np.dtype) and s.dtype.kind == "i"]
    if len(numbers) == 2 and all(each.min() >= 0 and each.max() < len(each) for each in numbers):
        is_used = np.zeros(max(each.max() for each in numbers) + 1, bool)
        for part in (slice(len(is_used) * 20), slice(None)):  # the first rows mostly show them all
            if not is_used.all():
                is_used[numbers[0][part]] = is_used[numbers[1][part]] = True
        items, places = np.flatnonzero(is_used), is_used.cumsum() - 1
        won, lost = (
            n.astype(np.int64, copy=False) if is_used.all() else places[n] for n in numbers
        )
    else:
        codes, found = pd.factorize(pd.concat(sides), sort=True)
        items, (won, lost) = np.asarray(found), codes.astype(np.int64, copy=False).reshape(2, -1)
        if codes.min() < 0:
            raise InputError(f"comparison {(np.minimum(won, lost) < 0).argmax()} lacks an item")
    if (is_own := won == lost).any():
        raise InputError(f"comparison {is_own.argmax()} has one item twice")
    return items, won, lost


def _series(values: Any) -> pd.Series:
    """Arrow reads a long list of one plain type several times faster than pandas does."""
    if isinstance(values, list) and values and type(values[0]) in (str, int, bool):
        with contextlib.suppress(pa.ArrowException, OverflowError):
            return pa.array(values).to_pandas()
    return pd.Series(values, copy=False)


def _covariates(named: Mapping[str, Any], size: int) -> Floats:
    if len(named) > MOST_COVARIATES:
        raise InputError(f"at most {MOST_COVARIATES} covariates can be fitted, not {len(named):,}")
    columns = np.zeros((len(named), size))
    for column, (name, values) in zip(columns, named.items(), strict=True):
        column[:] = _column(values, f"the covariate {name!r}", size, 0, least=-1e9)
        if not column.any():
            raise InputError(f"the covariate {name!r} is always 0, so it has no effect to fit")
    return columns.T


def _clusters(labels: Any, size: int) -> Ints:
    codes = pd.factorize(pd.Series(labels))[0]
    if len(codes) != size or codes.min() < 0 or codes.max() < 1:
        raise InputError("clusters should have a label for each comparison, and at least two kinds")
    return np.asarray(codes, np.int64)


def _column(values: Any, name: str, size: int, default: float, least: float = 0) -> Floats:
    if values is None:
        return np.full(size, float(default))
    try:
        column = np.asarray(_series(values) if isinstance(values, list) else values)
        column = column if column.dtype == bool and name == "draws" else column.astype(np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} should be numbers") from None
    if column.shape != (size,) or not (column.min() >= least and column.max() <= 1e9):
        raise InputError(f"{name} should have a number from {least:g} to 1e9 for each comparison")
    return column


def _counts(values: Floats) -> Any:
    return values.astype(np.int64) if (values % 1 == 0).all() else values
