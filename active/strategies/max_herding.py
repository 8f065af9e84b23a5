"""MaxHerding, and its form that is weighted by uncertainty."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

import sims
from active.features.rows import as_matrix
from active.protocol import Strategy, StrategySetting
from active.strategies.coverage import Coverage, squared_lengths, typical_gap
from active.strategies.margin import Margin
from active.strategies.uncertainty import require_probabilities
from active.strategies.view import View
from sims import Floats, Ints

_SECONDS_PER_PAIR, _SECONDS_PER_PRODUCT = 3e-9, 4e-11


class _Kept:
    """The coverage of ``rows`` at the last batch, and that batch's candidates and labels."""

    coverage: Coverage | None = None
    rows: Ints = np.empty(0, np.int64)
    candidates: Ints = rows  # sorted
    labels = 0


@dataclass(frozen=True)
class MaxHerding(Strategy):
    """Asks about the rows that best represent the pool. It needs no model, so it can start cold.

    With ``m_j`` row j's highest kernel value to a labelled or picked row, each pick is the row i
    with the highest mean of ``max(k_ij − m_j, 0)`` over the candidates. Time grows with the square
    of their number, and memory only in proportion to it.

    Parameters: with ``unit_length``, which suits embeddings, rows are scaled to length 1 and
    ``k = exp(−‖x − x′‖² / features)``, as in scikit-activeml. Without it they are taken as they
    are, and the divisor is the median squared distance from a row to the nearest of 20 random ones.

    >>> import active
    >>> X = [[0.0], [1.0], [2.0], [3.0], [4.0], [20.0], [21.0], [22.0]]
    >>> active.Labeller(X, MaxHerding(unit_length=False)).suggest(2).tolist()
    [2, 6]

    Bae, Noh and Sutherland (2024), Generalized coverage for more robust low-budget active
    learning, ECCV.
    """

    unit_length: bool = True

    needs_model = False
    reads_whole_pool = True
    compilable = False  # its time is in matrix products

    def start(self, view: View, rng: np.random.Generator) -> Any:
        return _Kept()

    def rate(self, state: Any, view: View, candidates: Ints, rng: np.random.Generator) -> Floats:
        self._catch_up(state, view, candidates, rng)
        scores = np.empty(view.rows.count)
        scores[state.rows] = state.coverage.gains * (len(state.rows) / len(candidates))
        return scores[candidates]

    def choose(
        self, state: Any, view: View, candidates: Ints, count: int, rng: np.random.Generator
    ) -> tuple[Ints, Floats]:
        self._catch_up(state, view, candidates, rng)
        places, gains = state.coverage.picks(count, rng)
        return state.rows[places], gains * (len(state.rows) / len(candidates))

    def _catch_up(
        self, kept: _Kept, view: View, candidates: Ints, rng: np.random.Generator
    ) -> None:
        """If only labels have come since the last batch, their rows alone need covering."""
        coverage, kept.coverage = kept.coverage, None  # in case of Ctrl-C
        new = view.labelled.rows[kept.labels : view.labelled.count]
        is_alike = np.array_equal(np.sort(np.append(candidates, new)), kept.candidates)
        if coverage and is_alike and self.unit_length:  # else the bandwidth is drawn anew
            coverage.cover(np.flatnonzero(np.isin(kept.rows, new)))
        else:
            kept.rows = candidates.copy()
            coverage = _coverage(view, candidates, np.ones(len(candidates)), self.unit_length, rng)
        kept.coverage, kept.labels = coverage, view.labelled.count
        kept.candidates = np.sort(candidates)

    def seconds(self, setting: StrategySetting) -> float:
        return _seconds(setting, setting.candidates)


@dataclass(frozen=True)
class UncertaintyHerding(Strategy):
    """`MaxHerding` of the rows that the model is unsure of. The default of ``regretlab suggest``.

    A row counts by the square of its `Margin` score, and all count alike until two classes have
    been seen. So a batch is typical, unsure and spread out at once. Rows are taken as they are.

    Parameters: ``size``. A larger pool is cut to a sample of so many rows, or four batches, which
    is drawn and weighted by priority sampling so that it stands for the whole pool.

    >>> import active
    >>> X = [[-4.0], [4.0], [-3.9], [-3.8], [-0.1], [0.0], [0.1]]
    >>> active.Labeller(X, UncertaintyHerding()).teach([0, 1], [0, 1]).suggest(1).tolist()
    [5]

    After Bae, Oliveira and Sutherland (2025), Uncertainty herding, ICLR, which calibrates the model
    and shrinks the kernel where this squares the margin. Duffield, Lund and Thorup (2007), Journal
    of the ACM 54(6).
    """

    size: sims.Count = 2000

    needs_model = False
    reads_whole_pool = True
    compilable = False

    def rate(self, state: Any, view: View, candidates: Ints, rng: np.random.Generator) -> Floats:
        places, weights = _sampled(_doubts(view, candidates), self.size, rng)
        scores = np.full(len(candidates), -np.inf)
        scores[places] = _coverage(view, candidates[places], weights, False, rng).gains
        return scores

    def choose(
        self, state: Any, view: View, candidates: Ints, count: int, rng: np.random.Generator
    ) -> tuple[Ints, Floats]:
        return herded(view, candidates, _doubts(view, candidates), count, rng, self.size)

    def bind(self, setting: StrategySetting) -> Self:
        require_probabilities(self, setting.learner)
        return self

    def seconds(self, setting: StrategySetting) -> float:
        size = min(max(self.size, 4 * setting.batch), setting.candidates)
        return super().seconds(setting) + _seconds(setting, size)


def herded(
    view: View, candidates: Ints, doubts: Floats, count: int, rng: np.random.Generator, size: int
) -> tuple[Ints, Floats]:
    """The picks of `UncertaintyHerding`, for any ``doubts`` from 0 to 1."""
    places, weights = _sampled(doubts, max(size, 4 * count), rng)
    picks, gains = _coverage(view, candidates[places], weights, False, rng).picks(count, rng)
    return candidates[places[picks]], gains


def _doubts(view: View, candidates: Ints) -> Floats:
    if view.labelled.classes_seen() < 2:
        return np.ones(len(candidates))
    return Margin().uncertainties(view.estimate(candidates))


def _sampled(doubts: Floats, size: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    weights = doubts * doubts + 1e-9
    if len(weights) <= size:
        return np.arange(len(weights)), weights
    priorities = weights / (1 - rng.random(len(weights)))
    order = np.argpartition(-priorities, size)
    places, threshold = order[:size], priorities[order[size]]
    return places, np.maximum(weights[places], threshold) * size / len(weights)


def _coverage(
    view: View, candidates: Ints, weights: Floats, unit_length: bool, rng: np.random.Generator
) -> Coverage:
    labelled = view.labelled.rows[: view.labelled.count]
    rows, covering = as_matrix(view.rows, candidates), as_matrix(view.rows, labelled)
    if unit_length:
        return Coverage(_unit(rows), _unit(covering), weights, view.rows.width, view.tick)
    return Coverage(rows, covering, weights, typical_gap(rows, rng), view.tick)


def _unit(rows: Any) -> Any:
    lengths = np.sqrt(squared_lengths(rows))
    factors = 1 / np.where(lengths > 0, lengths, 1)[:, None]
    return rows * factors if isinstance(rows, np.ndarray) else rows.multiply(factors).tocsr()


def _seconds(setting: StrategySetting, size: int) -> float:
    """A batch costs half a pass over the kernel, and at most the harmonic sum of more."""
    passes = 0.5 + math.log1p(setting.batch / max(setting.labels - setting.batch, 1))
    return passes * size * size * (_SECONDS_PER_PAIR + _SECONDS_PER_PRODUCT * setting.stored)
