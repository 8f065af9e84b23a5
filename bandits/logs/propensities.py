"""The logging policy's probabilities: whether they were uniform, and what to do without them."""

import math
import warnings

import numpy as np

from bandits.logs.log import Log
from sims import Floats, InputError

_DOUBT = 1e-5  # a chance this small, under uniform choices, rules them out
_SLIGHT = 0.2  # a relative error in the shares, under which recorded probabilities are believed
_MOST_ROWS_FITTED = 100_000


def fill_in(log: Log, way: str | None) -> None:
    """``log`` has no probabilities, and its features have no gaps."""
    if way == "uniform":
        if why := why_not_uniform(log):
            raise InputError(
                f"{log.name} cannot have been uniform: {why}. Try --probability estimate."
            )
        log.probabilities = log.even_chances()
        log.notes.append("The arms are taken to have been equally likely, as you said.")
    elif way == "estimate":
        log.probabilities = _estimated(log)
        log.notes.append(
            "The probabilities are estimated from the features. The intervals leave out that "
            "error, and all the estimates are wrong if the choices rested on anything else."
        )
    else:
        raise InputError(
            f"{log.name} has no column of the probability that each arm had of being chosen. Name "
            "it with --probability. If there is none, how were the arms chosen? Pass --probability "
            "uniform if all were equally likely, or --probability estimate to fit that from the "
            "features."
        )


def why_not_uniform(log: Log) -> str:
    """Nothing, if the arms on offer may have been equally likely, whatever the time and context."""
    from scipy.special import chdtrc

    arms, even = len(log.arm_names), log.even_chances()
    if log.probabilities is not None and not np.allclose(
        log.probabilities, even, rtol=0.01, atol=0
    ):
        least, most = log.probabilities.min(), log.probabilities.max()
        span = f"are all {least:.3g}" if least == most else f"run from {least:.3g} to {most:.3g}"
        return f"its probabilities {span}, for {arms:,} arms"
    if arms == 1:
        return ""
    stretches = int(np.clip(len(log) // (20 * arms), 1, 10))
    splits = {"some arms are chosen more than others": np.zeros(len(log), np.int64)}
    splits["the arms' shares change over time"] = np.arange(len(log)) * stretches // len(log)
    for why, groups in splits.items():
        statistic, freedom = _misfit(log, groups, even)
        is_slight = log.probabilities is not None and statistic - freedom < _SLIGHT**2 * len(log)
        if chdtrc(freedom, statistic) < _DOUBT and not is_slight:
            return why
    for column in log.features.T if log.offered is None else ():
        centred, counts = column - column.mean(), np.bincount(log.arms, minlength=arms)
        is_high = (centred > 0) - (centred > 0).mean()
        if min(is_high.max(), -is_high.min()) * counts.min() >= 5:
            statistic = (np.bincount(log.arms, is_high) ** 2 / counts).sum() / is_high.var()
            if chdtrc(arms - 1, statistic) < _DOUBT / log.features.shape[1]:
                return "the arm depends on the features"
    return ""


def _misfit(log: Log, groups: np.ndarray, even: Floats) -> tuple[float, int]:
    """Pearson's statistic for each group's counts of the arms, and its degrees of freedom."""
    arms, count = len(log.arm_names), groups.max() + 1
    seen = np.bincount(groups * arms + log.arms, minlength=count * arms).reshape(count, arms)
    if log.offered is None:
        expected = np.repeat(seen.mean(axis=1, keepdims=True), arms, axis=1)
    else:
        expected = np.column_stack([np.bincount(groups, even * each) for each in log.offered.T])
    return float(((seen - expected) ** 2 / np.maximum(expected, 1)).sum()), count * (arms - 1)


def _estimated(log: Log) -> Floats:
    from sklearn.linear_model import LogisticRegression

    shares = np.bincount(log.arms)[log.arms] / len(log)
    if len(log.arm_names) == 1 or not np.ptp(log.features, axis=0).any():
        return shares
    step = math.ceil(len(log) / _MOST_ROWS_FITTED)
    rows = np.union1d(np.arange(0, len(log), step), np.unique(log.arms, return_index=True)[1])
    with warnings.catch_warnings(action="ignore"):
        model = LogisticRegression(max_iter=300).fit(log.features[rows], log.arms[rows])
    chances = np.empty(len(log))
    for first in range(0, len(log), 10_000):
        some = slice(first, first + 10_000)
        table = np.zeros(log.offers(some).shape)
        table[:, model.classes_] = model.predict_proba(log.features[some]) + 1e-12
        table *= log.offers(some)
        chances[some] = table[np.arange(len(table)), log.arms[some]] / table.sum(axis=1)
    return chances
