"""Feature maps that are fitted on some rows and applied to others: standardising and tf-idf.

A source's ``measure`` looks only at the rows that it is given, and ``scaled`` copies rows through
those measures. A run measures its pool, so nothing is fitted on a test row.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

import sims
from active.features.inputs import Features, as_raw
from active.features.rows import DenseRows, Rows, SparseRows, as_rows, gathered, placed
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated

# Larger tables are held in single precision once standardised, which halves memory and time.
MOST_CELLS_IN_DOUBLE = 2**21
_FAR = 1000  # standard deviations from 0, as Unix times are


@dataclass(frozen=True)
class DenseSource(sims.Component):
    """Fills empty cells with their column's mean, and standardises the marked columns."""

    values: Any
    is_standardised: Any
    precision: Any  # an empty array of the type to hold

    def measure(self, which: Ints) -> Any:
        return _moments(self.values, which, self.is_standardised)

    def scaled(self, which: Ints, measures: Any) -> Rows:
        values = _standardised(self.values, which, measures, self.precision)
        return DenseRows(values, len(which), values.shape[1], -1, 0)


@dataclass(frozen=True)
class SparseSource(sims.Component):
    """Leaves the values alone: centring would make them dense."""

    values: Any
    columns: Any
    starts: Any
    width: int

    def measure(self, which: Ints) -> Any:
        return 0

    def scaled(self, which: Ints, measures: Any) -> Rows:
        return gathered(self.values, self.columns, self.starts, which, self.width)


@dataclass(frozen=True)
class TextSource(SparseSource):
    """Keeps the measured rows' words and, if ``weighs``, applies scikit-learn's default tf-idf."""

    weighs: bool

    def measure(self, which: Ints) -> Any:
        return _vocabulary(self.columns, self.starts, which, self.width)

    def scaled(self, which: Ints, measures: Any) -> Rows:
        counts = gathered(self.values, self.columns, self.starts, which, self.width)
        return _weighed(counts, measures[0], measures[1], self.weighs)


@dataclass(frozen=True)
class RawSource(sims.Component):
    """Rows that also carry their documents or DataFrame, as ``raw``. Never compiled."""

    source: Any
    raw: Any

    def measure(self, which: Ints) -> Any:
        return self.source.measure(which)

    def scaled(self, which: Ints, measures: Any) -> Rows:
        rows: Rows = self.source.scaled(which, measures)
        vars(rows)["raw"] = self.raw.take(which)
        return rows


Source: TypeAlias = DenseSource | SparseSource | RawSource


def source_of(features: Features, standardise: bool, learner: Any) -> Source:
    """The feature map that suits ``learner``, or with None the default learner."""
    source = _numeric_source(features, standardise, getattr(learner, "takes_counts", False))
    is_raw = features.raw is not None and getattr(learner, "takes_raw", False)
    return RawSource(source, features.raw) if is_raw else source


def _numeric_source(features: Features, standardise: bool, takes_counts: bool) -> Source:
    matrix = features.matrix
    if isinstance(rows := as_rows(matrix), SparseRows):
        parts = (rows.values, rows.columns, rows.starts, rows.width)
        return TextSource(*parts, not takes_counts) if features.is_text else SparseSource(*parts)
    marked = np.full(rows.width, standardise and not takes_counts)
    is_single = matrix.size > MOST_CELLS_IN_DOUBLE and (marked.any() or matrix.dtype == np.float32)
    if features.is_measured is not None:
        marked &= features.is_measured
    return DenseSource(matrix, marked, np.empty(0, np.float32 if is_single else np.float64))


class Scaler:
    """A feature map fitted on all the rows, for when there is no test set."""

    def __init__(self, features: Features, standardise: bool, learner: Any) -> None:
        self._features, self._options = features, (standardise, learner)
        source, everything = source_of(features, *self._options), np.arange(features.count)
        self._measures = source.measure(everything)
        is_changed = standardise or not isinstance(source, DenseSource)
        if not is_changed and (learner is None or learner.ignores_origin):
            is_changed = _centre_far_columns(features.matrix, self._measures)
        if is_changed or np.isnan(features.matrix.min()):
            self.rows = source.scaled(everything, self._measures)
        else:
            self.rows = as_rows(features.matrix)
        self.rows = placed(self.rows, 0, features.count)

    @property
    def centres(self) -> Floats:
        """What has been subtracted from each column."""
        return np.zeros(self.rows.width) if self._features.is_sparse else self._measures[1]

    def more(self, X: Any) -> Rows:
        """Further rows, through the same map."""
        known = self._features
        new = replace(known, matrix=known.convert(X), raw=None if known.raw is None else as_raw(X))
        rows = source_of(new, *self._options).scaled(np.arange(new.count), self._measures)
        return placed(rows, -1, 0)


def _centre_far_columns(matrix: Any, measures: Floats) -> bool:
    """Centre any column whose offset would drown its spread in rounding, and say if one was."""
    far = np.flatnonzero(np.abs(measures[0]) > _FAR)
    spreads = np.array([np.nanstd(matrix[:, column], dtype=float) for column in far])
    far = far[np.abs(measures[0, far]) > _FAR * spreads]
    measures[1, far] = measures[0, far]
    return bool(far.size)


@accelerated
def _moments(values: Any, which: Ints, is_standardised: Any) -> Floats:
    """Each column's mean, what to subtract from it, and what then to multiply it by."""
    values, width = sims.borrowed(values), values.shape[1]
    # Sums are taken about a value of the column, so that a large offset costs no digits.
    origin, counts = np.zeros(width), np.zeros(width)
    sums, squares = np.zeros(width), np.zeros(width)
    for column in range(width):
        for i in range(len(which)):
            if not math.isnan(values[which[i], column]):
                origin[column] = values[which[i], column]
                break
    for i in range(len(which)):
        row = values[which[i]]
        for column in range(width):
            gap = row[column] - origin[column]
            is_present = not math.isnan(gap)
            gap = gap if is_present else 0.0
            counts[column] += 1.0 if is_present else 0.0
            sums[column] += gap
            squares[column] += gap * gap
    measures = np.zeros((3, width))
    for column in range(width):
        count = max(counts[column], 1.0)
        variance = squares[column] / count - (sums[column] / count) ** 2
        measures[0, column], measures[2, column] = origin[column] + sums[column] / count, 1.0
        if is_standardised[column]:
            measures[1, column] = measures[0, column]
            measures[2, column] = 1 / math.sqrt(variance) if variance > 0 else 1.0
    return measures


@accelerated
def _standardised(values: Any, which: Ints, measures: Floats, precision: Any) -> Any:
    values, measures = sims.borrowed(values), sims.borrowed(measures)
    means, centres, scales = measures[0], measures[1], measures[2]
    result = np.empty((len(which), values.shape[1]), precision.dtype)
    for i in range(len(which)):
        row = values[which[i]]
        for column in range(len(row)):
            mean = means[column]
            value = mean if math.isnan(row[column]) else row[column]
            result[i, column] = (value - centres[column]) * scales[column]
    return result


@accelerated
def _vocabulary(columns: Any, starts: Ints, which: Ints, width: int) -> tuple[Ints, Floats]:
    """Each word's new column, or -1, and each new column's inverse document frequency."""
    renamed, rarities, kept = np.zeros(width, np.int64), np.empty(width), 0
    for i in range(len(which)):
        for at in range(starts[which[i]], starts[which[i] + 1]):
            renamed[columns[np.uint64(at)]] += 1
    for column in range(width):
        documents, renamed[column] = renamed[column], -1
        if documents:
            renamed[column], rarities[kept] = kept, 1 + math.log((1 + len(which)) / (1 + documents))
            kept += 1
    return renamed, rarities[:kept]


@accelerated
def _weighed(counts: SparseRows, renamed: Ints, rarities: Floats, weighs: bool) -> SparseRows:
    """Rewrites ``counts`` in place."""
    values, columns, starts = counts.values, counts.columns, np.zeros(counts.count + 1, np.int64)
    kept = 0
    for row in range(counts.count):
        squares = 0.0
        for at in range(counts.starts[row], counts.starts[row + 1]):
            column = renamed[columns[np.uint64(at)]]
            if column >= 0:
                value = values[np.uint64(at)] * (rarities[column] if weighs else 1.0)
                values[np.uint64(kept)], columns[np.uint64(kept)] = value, column
                squares += value**2
                kept += 1
        starts[row + 1] = kept
        if weighs:
            for at in range(starts[row], kept):
                values[np.uint64(at)] /= math.sqrt(squares)
    return SparseRows(values[:kept], columns[:kept], starts, counts.count, len(rarities), -1, 0)
