"""Information density."""

import math
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

import sims
from active.features.rows import Rows
from active.mixtures.mixture import Mixture
from active.protocol import StrategySetting
from active.strategies.diverse import Diverse
from active.strategies.view import View
from active.strategies.wrapper import Wrapper
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated
from sims.numerics.selection import lifted


@dataclass(frozen=True)
class DensityWeighted(Wrapper):
    """Prefers rows that are typical of the pool, so that labels are not spent on outliers.

    The score is the strategy's, times ``density ** beta``. ``density`` is a row's mean similarity
    to the pool's rows: "cosine" (the default for sparse rows) or "distance", minus the squared
    distance (the default for dense ones). Either needs only the pool's mean, and no n × n matrix.
    It may instead be a mixture such as ``KMeans(10)``. Scores and similarities that go below zero
    are raised until the least is zero, and the greatest density is scaled to 1.

    >>> import active
    >>> X = [[-1, 0], [1, 0], [0, 30], [0.2, 0]]
    >>> labeller = active.Labeller(X, DensityWeighted(active.Margin()))
    >>> labeller.teach([0, 1], ["a", "b"]).suggest().tolist()
    [3]

    Settles and Craven (2008), EMNLP.
    """

    density: Literal["cosine", "distance"] | Mixture | None = None
    beta: sims.NonNegative = 1.0
    mixture: Mixture | None = sims.derived()
    by_cosine: bool = sims.derived(False)

    @property
    def compilable(self) -> bool:  # type: ignore[override]
        return self.mixture is None and self.strategy.compilable

    def survey(self, view: View, rng: np.random.Generator) -> Floats:
        if self.mixture is None:
            densities = _similarities(view.rows, self.by_cosine)
        else:
            densities = self.mixture.densities(view.rows, rng)
        return _powers(lifted(densities), self.beta)

    def rate(self, state: Any, view: View, candidates: Ints, rng: np.random.Generator) -> Floats:
        scores = lifted(self.strategy.rate(state[0], view, candidates, rng))
        return _weighted(scores, state[1], candidates)

    def bind(self, setting: StrategySetting) -> Self:
        inner = self.strategy
        while isinstance(inner, Wrapper):
            if isinstance(inner, Diverse):
                raise sims.InputError(
                    "DensityWeighted reads only scores, so a Diverse inside it would do nothing: "
                    "write Diverse(DensityWeighted(...))"
                )
            inner = inner.strategy
        mixture = self.density if isinstance(self.density, Mixture) else None
        by_cosine = setting.is_sparse if self.density is None else self.density == "cosine"
        return super().bind(setting).having(mixture=mixture, by_cosine=by_cosine)


@accelerated
def _similarities(rows: Rows, by_cosine: bool) -> Floats:
    rows = sims.borrowed(rows)
    mean, result, spread = np.zeros(rows.width), np.empty(rows.count), 0.0
    for row in range(rows.count):
        squared = result[row] = rows.squared_length(row)
        spread += squared / rows.count
        if by_cosine:
            result[row] = 1 / math.sqrt(squared) if squared > 0 else 0.0
        rows.add(row, (result[row] if by_cosine else 1.0) / rows.count, mean, 0)
    for row in range(rows.count):
        along = rows.dot(row, mean, 0)
        result[row] = result[row] * along if by_cosine else 2 * along - result[row] - spread
    return result


@accelerated
def _powers(densities: Floats, beta: float) -> Floats:
    top = 0.0
    for row in range(len(densities)):
        top = max(top, densities[row])
    for row in range(len(densities)):
        densities[row] = (densities[row] / top) ** beta if top > 0 else 1.0
    return densities


@accelerated
def _weighted(scores: Floats, weights: Floats, candidates: Ints) -> Floats:
    for i in range(len(scores)):
        if math.isfinite(scores[i]):
            scores[i] *= weights[candidates[i]]
    return scores
