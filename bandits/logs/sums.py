"""The sums over a log that all the estimates and their standard errors are made of."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sims import Floats, compile_options
from sims.compiling.accelerated import accelerated
from sims.compiling.kernels import uncompiled_if
from sims.compiling.primitives import read_only

# A row has reward r and weight w. A model predicts q for its arm, and d on average for the target.
ONE, WEIGHT, WEIGHTED, DIRECT, CORRECTION = range(5)  # 1, w, w (r - c), d - c, w (r - q)
_FEW_ROWS = 1000  # a log no longer than this is summed as plain Python


@dataclass
class Sums:
    products: Floats  # of each pair of the terms above
    centre: float  # c, which keeps the digits of rewards that are far from 0
    clipped: float  # of min(w, cap) r
    switched: float  # of the corrections with w <= cap
    shrunk: float
    largest_weight: float
    mean_prediction: float
    deviation: float  # of the rewards

    @property
    def rows(self) -> int:
        return round(float(self.products[ONE, ONE]))

    def with_row(self, weight: float, reward: float) -> Floats:
        """The ``products``, had there been one more row, with the model's usual predictions."""
        direct = self.products[ONE, DIRECT] / self.rows
        errors = reward - self.centre, reward - self.mean_prediction
        terms = np.array([1, weight, weight * errors[0], direct, weight * errors[1]])
        return np.asarray(self.products + np.outer(terms, terms))


def summed(
    rewards: Floats, logged: Floats, target: Floats, model: tuple[Floats, Floats] | None, cap: float
) -> Sums:
    """``model`` is each row's q and d."""
    centre, rows = float(rewards[0]), len(rewards)
    columns = (
        read_only(np.ascontiguousarray(each)) for each in (rewards, logged, target, *(model or ()))
    )
    rewards, logged, target, predicted, expected = [*columns, None, None][:5]  # type: ignore[assignment]
    with uncompiled_if(rows <= _FEW_ROWS):
        pairs, others = _one_pass(rewards, logged, target, predicted, expected, centre, float(cap))
    products = np.zeros((5, 5))
    products[np.tril_indices(5)] = rows, *pairs
    products += np.tril(products, -1).T
    clipped, switched, shrunk, largest, predictions, total, squares = others
    deviation = max(squares / rows - (total / rows) ** 2, 0.0) ** 0.5
    return Sums(products, centre, clipped, switched, shrunk, largest, predictions / rows, deviation)


@accelerated
def _one_pass(
    rewards: Floats,
    logged: Floats,
    target: Floats,
    predicted: Floats | None,
    expected: Floats | None,
    centre: float,
    cap: float,
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    return _reordered(rewards, logged, target, predicted, expected, centre, cap)


@compile_options(fastmath={"reassoc"})
def _reordered(
    rewards: Floats,
    logged: Floats,
    target: Floats,
    predicted: Any,
    expected: Any,
    centre: float,
    cap: float,
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    r1 = rr = w1 = ww = x1 = xw = xx = d1 = dw = dx = dd = e1 = ew = ex = ed = ee = 0.0
    clipped, switched, shrunk, largest, predictions = 0.0, 0.0, 0.0, 0, 0.0
    for row in range(len(rewards)):
        w, r = target[row] / logged[row], _less(rewards[row], centre)
        x, r1, rr = w * r, r1 + r, rr + r * r
        w1, ww, x1, xw, xx = w1 + w, ww + w * w, x1 + x, xw + x * w, xx + x * x
        clipped += (w if w < cap else cap) * rewards[row]
        largest = max(largest, int(np.float64(w).view(np.int64)))  # bits are ordered as weights are
        if predicted is not None:
            d, e = _less(expected[row], centre), w * _less(rewards[row], predicted[row])
            d1, dw, dx, dd = d1 + d, dw + d * w, dx + d * x, dd + d * d
            e1, ew, ex, ed, ee = e1 + e, ew + e * w, ex + e * x, ed + e * d, ee + e * e
            switched += e if w <= cap else 0.0
            shrunk += e * (cap * cap / (cap * cap + w * w))
            predictions += predicted[row]
    others = clipped, switched, shrunk, np.int64(largest).view(np.float64), predictions, r1, rr
    return (w1, ww, x1, xw, xx, d1, dw, dx, dd, e1, ew, ex, ed, ee), others


def _less(value: float, other: float) -> float:
    """Apart from the sums, so that it is not reordered with them and its digits are kept."""
    return value - other
