"""Ridge regressions that learn one row at a time.

Each keeps A⁻¹ = (λI + Σ x xᵀ)⁻¹ in factors, so that features of very different sizes lose half as
many digits: see sims/numerics/triangles.py.
"""

import math
from dataclasses import dataclass

import numpy as np

from sims import Floats, Ints, State, borrowed, compile_options
from sims.numerics.maxima import with_padding
from sims.numerics.memory import zeros
from sims.numerics.padded import mix_rows, padded
from sims.numerics.selection import first_numbers
from sims.numerics.triangles import TILE, observe, packed_size, place_of, project, tiled
from sims.numerics.vectors import copy, dot

_MARGIN = 1 + 1e-9  # so that rounding cannot put a width above its bound
_GROWTH = 1.25  # of a model's rows, between renewals of its bound
_NARROW = 32  # features, up to which a search for zeros costs more than it saves


@dataclass
class Ridges(State):
    """Several models on the same features. ``show`` gives them the row that the others use."""

    inverses: Floats  # each model's A⁻¹
    weights: Floats  # features by models, padded
    log_growths: Floats  # ln det(A / λ), where that is kept
    norms: Floats  # at least the root of each A⁻¹'s largest eigenvalue, which only ever falls
    rows_learnt: Floats
    renewed_at: Floats
    credits: Floats  # the work that looser bounds have cost, less what a renewal must save
    row: Floats  # padded to whole tiles
    used: Ints  # the row's tiles that are not all 0
    features: Ints  # their numbers
    means: Floats  # padded
    projections: Floats  # of the row, by model
    variances: Floats
    stamps: Ints  # ``changes``, when those two were worked out
    gains: Floats  # A⁻¹x
    tiles_used: int
    changes: int = 1  # of the row or the models
    predicted_at: int = 0
    length: float = 0.0  # of the row

    def show(self, row: Floats) -> None:
        for k in range(len(row)):
            self.row[k] = row[k]
        self.changes += 1
        if len(row) > _NARROW:
            kept, count = self.row, 0
            for k in range(0, len(kept), TILE):
                self.used[count] = k
                count += int(
                    abs(kept[k]) + abs(kept[k + 1]) + abs(kept[k + 2]) + abs(kept[k + 3]) > 0
                )
            self.used[count], self.tiles_used = -1, count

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
        means = self.means[: padded(len(self.norms))]
        mix_rows(self.row, self.features, len(self.features), self.weights, 0, means)
        self.predicted_at = self.changes

    def mean(self, model: int) -> float:
        if self.predicted_at == self.changes and self.means[model] > -math.inf:
            return float(self.means[model])
        total, width = 0.0, padded(len(self.norms))
        for k in range(len(self.features)):
            total += self.row[k] * self.weights[np.uint64(k * width + model)]
        return total

    def variance(self, model: int) -> float:
        """xᵀA⁻¹x."""
        start, at = model * packed_size(len(self.row)), model * len(self.row)
        variance = project(self.inverses, start, self.row, self.projections, at, self.used)
        self.variances[model], self.stamps[model] = variance, self.changes
        return variance

    def learn(self, model: int, error: float, noise: float) -> float:
        """Take in the row, whose reward was ``error`` above its mean. Gives that error's variance.

        ``noise`` is the variance of this reward, where that of a usual one is 1.
        """
        features, width = len(self.features), padded(len(self.norms))
        is_known = self.stamps[model] == self.changes
        total = noise + (self.variances[model] if is_known else self.variance(model))
        start, at = model * packed_size(len(self.row)), model * len(self.row)
        observe(self.inverses, start, self.gains, self.projections, at, noise)
        self.changes += 1
        weights, gains, step = self.weights, self.gains, error / total
        for k in range(features):
            weights[np.uint64(k * width + model)] += step * gains[k]
        self.rows_learnt[model] += 1
        return total

    def draw(self, model: int, normals: Floats) -> Floats:
        """Independent ``normals``, made over to have A⁻¹ as their covariance. Padded."""
        start, at = model * packed_size(len(self.row)), model * len(self.row)
        for k in range(len(normals)):
            diagonal = self.inverses[start + k]
            self.projections[at + k] = normals[k] / math.sqrt(diagonal) if diagonal else 0.0
        self.stamps[model] = 0
        observe(self.inverses, start, self.gains, self.projections, at, math.inf)
        return self.gains

    def note_waste(self, model: int, times: int) -> None:
        """A variance was worked out in vain. Tighten the bound once that has cost as much."""
        self.credits[model] += times * (2 * self.tiles_used + 16)
        if self.credits[model] > 0 and self.rows_learnt[model] > _GROWTH * self.renewed_at[model]:
            self._renew(model)

    def take_over(self, old: "Ridges", models: Ints) -> None:
        """Plain Python: make these of the ``old`` models its first."""
        for name in "inverses", "log_growths", "norms", "rows_learnt", "renewed_at", "credits":
            ours, theirs = (
                getattr(each, name).reshape(len(each.norms), -1) for each in (self, old)
            )
            ours[: len(models)] = theirs[models]
        ours, theirs = (each.weights.reshape(-1, padded(len(each.norms))) for each in (self, old))
        ours[:, : len(models)] = theirs[:, models]

    @compile_options(inline=False)
    def _renew(self, model: int) -> None:
        ridges, features = borrowed(self), len(self.features)
        size, before = packed_size(len(self.row)), ridges.norms[model]
        inverse = ridges.inverses[model * size : (model + 1) * size]
        ridges.norms[model] = min(_MARGIN * _norm_bound(inverse, ridges.features, before), before)
        patience = (
            3 if ridges.norms[model] < 0.97 * before else 3 + ridges.rows_learnt[model] / features
        )
        ridges.credits[model] = -patience * features * (features + 8)
        ridges.renewed_at[model] = ridges.rows_learnt[model]


def _norm_bound(inverse: Floats, rows: Ints, known: float) -> float:
    """The eighth root of the largest absolute row sum of A⁻⁴, which is a norm of it."""
    features, width = len(rows), padded(len(rows))
    size = features * width
    left, right, power = zeros(size), zeros(size), zeros(size)
    for i in range(features):
        scale = math.sqrt(inverse[i]) / known
        for j in range(i + 1):
            entry = scale * inverse[place_of(tiled(features), i, j)]
            left[j * width + i] = right[i * width + j] = entry
    for _ in range(3):
        for i in range(0, size, width):
            mix_rows(left[i : i + width], rows, features, right, 0, power[i : i + width])
        copy(left, power)
        copy(right, power)
    most = 1e-160  # entries may have underflowed
    for i in range(0, size, width):
        total = 0.0
        for value in power[i : i + width]:
            total += abs(value)
        most = max(most, total)
    return float(known * most**0.125)


@compile_options(inline=False)
def new_ridges(models: int, features: int, penalty: float) -> Ridges:
    width = tiled(features)
    size, used = packed_size(width), np.zeros(width // TILE + 1, np.int64)
    inverses, norms, credits = zeros(models * size), np.zeros(models), np.zeros(models)
    renewed_at = np.zeros(models)
    for model in range(models):
        norms[model], renewed_at[model] = _MARGIN / math.sqrt(penalty), features
        credits[model] = -features * features
        for k in range(features):
            inverses[model * size + k] = 1 / penalty
            inverses[model * size + place_of(width, k, k)] = 1
    for k in range(len(used)):
        used[k] = k * TILE if k * TILE < width else -1
    return Ridges(
        inverses,
        zeros(features * padded(models)),
        np.zeros(models),
        norms,
        np.zeros(models),
        renewed_at,
        credits,
        zeros(width),
        used,
        first_numbers(features),
        zeros(with_padding(models)),
        zeros(models * width),
        np.zeros(models),
        np.zeros(models, np.int64),
        zeros(width),
        width // TILE,
    )
