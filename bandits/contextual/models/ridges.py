"""Ridge regressions that learn one row at a time, in square-root form.

Each keeps S, where S Sᵀ = (λI + Σ x xᵀ)⁻¹. A variance is then a sum of squares, so no rounding can
make it negative, and features of very different sizes lose half as many digits. The update is
Potter's: Bierman (1977), Factorization Methods for Discrete Sequential Estimation.
"""

import math
from dataclasses import dataclass

import numpy as np

from sims import Floats, Ints, State, borrowed, compile_options
from sims.numerics.maxima import with_padding
from sims.numerics.memory import zeros
from sims.numerics.padded import mix_rows, padded, reflect_rows
from sims.numerics.selection import first_numbers
from sims.numerics.vectors import copy, dot

_MARGIN = 1 + 1e-9  # so that rounding cannot put a width above its bound
_GROWTH = 1.25  # of a model's rows, between renewals of its bound


@dataclass
class Ridges(State):
    """Several models on the same features. ``show`` gives them the row that the others use."""

    roots: Floats  # each model's S, with padded rows
    weights: Floats  # features by models, padded
    log_growths: Floats  # ln det(A / λ), where that is kept
    norms: Floats  # at least the largest singular value of each S, which only ever falls
    rows_learnt: Floats
    renewed_at: Floats
    credits: Floats  # the work that looser bounds have cost, less what a renewal must save
    row: Floats
    values: Floats  # the row's numbers that are not 0
    places: Ints
    means: Floats  # padded
    rooted: Floats  # Sᵀx, by model
    variances: Floats
    stamps: Ints  # ``changes``, when those two were worked out
    gains: Floats  # S Sᵀx
    changes: int = 1  # of the row or the models
    predicted_at: int = 0
    count: int = 0
    length: float = 0.0  # of the row

    def show(self, row: Floats) -> None:
        values, places, count = self.values, self.places, 0
        for k in range(len(row)):
            self.row[k] = values[np.uint64(count)] = row[k]
            places[np.uint64(count)] = k
            count += int(row[k] != 0)
        self.count, self.changes = count, self.changes + 1

    def show_again(self, row: Floats) -> None:
        """Where a reward comes at once, what was worked out for its choice still holds."""
        differs = False
        for k in range(len(row)):
            differs |= row[k] != self.row[k]
        if differs:
            self.show(row)

    def measure(self) -> float:
        """Set and give ``length``."""
        self.length = math.sqrt(dot(self.row, self.row))
        return self.length

    def predict(self) -> None:
        """Fill ``means``."""
        mix_rows(self.values, self.places, self.count, self.weights, 0, self.padded_means())
        self.predicted_at = self.changes

    def padded_means(self) -> Floats:
        return self.means[: padded(len(self.norms))]

    def mean(self, model: int) -> float:
        if self.predicted_at == self.changes and self.means[model] > -math.inf:
            return float(self.means[model])
        total, width = 0.0, padded(len(self.norms))
        for k in range(self.count):
            total += self.values[k] * self.weights[np.uint64(self.places[k] * width + model)]
        return total

    def variance(self, model: int) -> float:
        """xᵀA⁻¹x."""
        start, rooted = model * len(self.row) * padded(len(self.row)), self._rooted(model)
        variance = mix_rows(self.values, self.places, self.count, self.roots, start, rooted)
        self.variances[model], self.stamps[model] = variance, self.changes
        return variance

    def learn(self, model: int, error: float, noise: float) -> float:
        """Take in the row, whose reward was ``error`` above its mean. Gives that error's variance.

        ``noise`` is the variance of this reward, where that of a usual one is 1.
        """
        features, width = len(self.gains), padded(len(self.norms))
        is_known = self.stamps[model] == self.changes
        total = noise + (self.variances[model] if is_known else self.variance(model))
        start, scale = model * features * padded(features), -1 / (total + math.sqrt(noise * total))
        reflect_rows(self.roots, start, features, self._rooted(model), scale, self.gains)
        self.changes += 1
        weights, gains, step = self.weights, self.gains, error / total
        for k in range(features):
            weights[np.uint64(k * width + model)] += step * gains[k]
        self.rows_learnt[model] += 1
        return total

    def note_waste(self, model: int, times: int) -> None:
        """A variance was worked out in vain. Tighten the bound once that has cost as much."""
        self.credits[model] += times * (self.count + 8)
        if self.credits[model] > 0 and self.rows_learnt[model] > _GROWTH * self.renewed_at[model]:
            self._renew(model)

    def take_over(self, old: "Ridges", models: Ints) -> None:
        """Plain Python: make these of the ``old`` models its first."""
        for name in "roots", "log_growths", "norms", "rows_learnt", "renewed_at", "credits":
            ours, theirs = (
                getattr(each, name).reshape(len(each.norms), -1) for each in (self, old)
            )
            ours[: len(models)] = theirs[models]
        ours, theirs = (each.weights.reshape(-1, padded(len(each.norms))) for each in (self, old))
        ours[:, : len(models)] = theirs[:, models]

    def _rooted(self, model: int) -> Floats:
        width = padded(len(self.row))
        return self.rooted[np.uint64(model * width) : np.uint64((model + 1) * width)]

    @compile_options(inline=False)
    def _renew(self, model: int) -> None:
        ridges, features = borrowed(self), len(self.gains)
        size, before = features * padded(features), ridges.norms[model]
        root = ridges.roots[model * size : (model + 1) * size]
        ridges.norms[model] = min(_MARGIN * _norm_bound(root, features, before), before)
        patience = (
            3 if ridges.norms[model] < 0.97 * before else 3 + ridges.rows_learnt[model] / features
        )
        ridges.credits[model] = -patience * features * (features + 8)
        ridges.renewed_at[model] = ridges.rows_learnt[model]


def _norm_bound(root: Floats, features: int, known: float) -> float:
    """The eighth root of the largest absolute row sum of (S Sᵀ)⁴, which is a norm of it."""
    width, rows = padded(features), first_numbers(features)
    left, right, power = zeros(len(root)), zeros(len(root)), zeros(len(root))
    for i in range(features):
        for j in range(features):
            left[i * width + j] = right[j * width + i] = root[i * width + j] / known
    for _ in range(3):
        for i in range(0, len(root), width):
            mix_rows(left[i : i + width], rows, features, right, 0, power[i : i + width])
        copy(left, power)
        copy(right, power)
    most = 1e-160  # entries may have underflowed
    for i in range(0, len(root), width):
        total = 0.0
        for value in power[i : i + width]:
            total += abs(value)
        most = max(most, total)
    return float(known * most**0.125)


def new_ridges(models: int, features: int, penalty: float) -> Ridges:
    width, start = padded(features), 1 / math.sqrt(penalty)
    roots, norms, credits = zeros(models * features * width), np.zeros(models), np.zeros(models)
    renewed_at = np.zeros(models)
    for model in range(models):
        norms[model], renewed_at[model] = _MARGIN * start, features
        credits[model] = -features * features
        for k in range(features):
            roots[(model * features + k) * width + k] = start
    return Ridges(
        roots,
        zeros(features * padded(models)),
        np.zeros(models),
        norms,
        np.zeros(models),
        renewed_at,
        credits,
        np.zeros(features),
        np.zeros(features),
        np.zeros(features, np.int64),
        zeros(with_padding(models)),
        zeros(models * width),
        np.zeros(models),
        np.zeros(models, np.int64),
        np.zeros(features),
    )
