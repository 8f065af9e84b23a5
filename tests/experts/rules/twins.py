"""Each rule from its formula, recomputed from the whole past in every round."""

from functools import partial

import numpy as np
from scipy.integrate import quad
from scipy.special import logsumexp, softmax


def play(weigh, x, y):
    """Square loss with the gradient trick. ``weigh`` takes past regrets, rounds by experts."""
    regrets, predictions = np.zeros((0, x.shape[1])), []
    for row, outcome in zip(x, y, strict=True):
        weights = weigh(regrets) if len(regrets) else np.ones(len(row))
        weights = weights if weights.any() else np.ones(len(row))
        mean = weights @ row / weights.sum()
        predictions.append(mean)
        regrets = np.vstack([regrets, 2 * (mean - outcome) * (mean - row)])
    return np.array(predictions)


def ewa(r, rate=0.05):
    return softmax(rate * r.sum(0))


def hedge(r):
    rate = np.sqrt(8 * np.log(r.shape[1]) / (len(r) + 1)) / np.ptp(r, axis=1).max()
    return softmax(rate * r.sum(0))


def fixed_share(r, rate=0.05, share=0.02):
    w = np.full(r.shape[1], 1 / r.shape[1])
    for step in r:
        w = share / len(w) + (1 - share) * softmax(np.log(w) + rate * step)
    return w


def boa(r):
    h = 1 / np.sqrt(2.2 * (r**2).cumsum(0))
    return h[-1] * softmax(h[-1] * (r - h * r**2).sum(0))


def ml_poly(r):
    return np.maximum(r.sum(0), 0) / ((r**2).max() + (r**2).sum(0))


def ml_ewa(r):
    return softmax(np.sqrt(np.log(r.shape[1]) / (r**2).sum(0)) * r.sum(0))


def ml_prod(r):
    h = np.minimum(
        0.5 / np.maximum.accumulate(abs(r)), np.sqrt(np.log(r.shape[1]) / (1 + (r**2).cumsum(0)))
    )
    return h[-1] * np.exp(h[-1] * (np.log1p(h * r) / h).sum(0))


def squint(r):
    top = 0.5 / abs(r).max()
    pairs = zip(r.sum(0), (r**2).sum(0), strict=True)
    return np.array(
        [quad(lambda h, a=a, b=b: np.exp(h * a - h * h * b), 0, top)[0] for a, b in pairs]
    )


def ada_hedge(r):
    gap, w = 0.0, np.full(r.shape[1], 1 / r.shape[1])
    for t, step in enumerate(r):
        rate = np.log(len(w)) / gap if gap else None
        gap += (logsumexp(rate * step, b=w) / rate if gap else step.max()) - w @ step
        w = softmax(np.log(len(w)) / gap * r[: t + 1].sum(0))
    return w


def tuned_ewa(x, y):
    def weigher(boldness):
        return lambda r: ewa(r, boldness / np.sqrt((r**2).mean(1).sum()))

    return best_so_far([play(weigher(2.0**p), x, y) for p in [*range(10), -2, -1]], y)


def tuned_share(x, y):
    weighers = [partial(fixed_share, share=share) for share in (1e-4, 1e-3, 1e-2, 1e-1)]
    return best_so_far([play(weigh, x, y) for weigh in weighers], y)


def tuned_ridge(x, y):
    unit = np.mean((x[0] - y[0]) ** 2)
    return best_so_far([ridge(x, y, unit * 10.0**p) for p in [*range(1, 7), -3, -2, -1, 0]], y)


def best_so_far(candidates, y):
    grid = np.array(candidates)
    leaders = np.append(0, ((grid - y) ** 2).cumsum(1).round(10).argmin(0)[:-1])
    return grid[leaders, np.arange(len(y))]


def ogd(x, y):
    w, steepest, predictions = np.full(x.shape[1], 1 / x.shape[1]), 0, []
    for t, (row, outcome) in enumerate(zip(x, y, strict=True), 1):
        predictions.append(w @ row)
        gradient = 2 * (w @ row - outcome) * row
        steepest = max(steepest, np.linalg.norm(gradient))
        w = w - gradient / (steepest * np.sqrt(t))
        level = ((np.sort(w)[::-1].cumsum() - 1) / np.arange(1, len(w) + 1)).max()
        w = np.maximum(w - level, 0)
    return predictions


def ridge(x, y, penalty=2.0, counts_today=False):
    n, predictions = x.shape[1], []
    for t in range(len(y)):
        seen = x[: t + counts_today]
        pull = 0 if counts_today else penalty / n
        w = np.linalg.solve(penalty * np.eye(n) + seen.T @ seen, pull + y[:t] @ x[:t])
        predictions.append(w @ x[t])
    return predictions


def aggregating(x, y, low=0.0, high=20.0):
    rate, predictions = 2 / (high - low) ** 2, []
    for t in range(len(y)):
        p = softmax(-rate * ((x[:t] - y[:t, None]) ** 2).sum(0))
        g = [-logsumexp(-rate * (x[t] - end) ** 2, b=p) / rate for end in (low, high)]
        predictions.append((low + high) / 2 + (g[0] - g[1]) / (2 * (high - low)))
    return predictions


def follow_the_leader(x, y):
    totals = np.vstack([np.zeros(x.shape[1]), ((x - y[:, None]) ** 2).cumsum(0)[:-1]])
    return [row[total == total.min()].mean() for row, total in zip(x, totals, strict=True)]


def majority(x, y, factor):
    """The weighted share that votes 1."""
    weights = [factor ** (x[:t] != y[:t, None]).sum(0) for t in range(len(y))]
    return np.array([w @ row / w.sum() for w, row in zip(weights, x, strict=True)])


def winnow(x, y, factor):
    w, predictions = np.ones(x.shape[1]), []
    for row, outcome in zip(x, y, strict=True):
        predictions.append(float(w @ row >= len(w)))
        w = w * factor ** ((outcome - predictions[-1]) * row)
    return predictions


def perceptron_margins(x, y):
    w, margins = np.zeros(x.shape[1] + 1), []
    for row, side in zip(np.column_stack([2 * x - 1, np.ones(len(x))]), 2 * y - 1, strict=True):
        margins.append(w @ row)
        w = w + side * row * (side * margins[-1] <= 0)
    return np.array(margins)
