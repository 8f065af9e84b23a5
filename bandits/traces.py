"""What a traced run records, the table made of it, and two metrics of that table."""

import numpy as np
import pandas as pd

from sims import Floats, Ints, Run
from sims.engine.limits import TRACE_ROWS
from sims.engine.traces import too_long

_ARM, _PULLS, _REWARD, _MEAN, _BEST, _MARK = range(6)


def record_pulls(
    run: Run, arm: int, pulls: int, reward: float, mean: float, best: float, mark: int
) -> None:
    """The ``mark`` is 1 for an arm that was just drawn; ``interleaved`` reads it as a batch."""
    run.record((float(arm), float(pulls), float(reward), float(mean), float(best), 1.0 * mark))


def pull_table(log: Floats, cuts: Ints, sample: int = 0) -> pd.DataFrame:
    """A row has pulls of one arm in a row. A reservoir's arms are numbered as they are drawn."""
    arms, is_new = log[:, _ARM].astype(np.int64), log[:, _MARK] > 0
    if is_new.any():
        numbers = pd.Series(np.where(is_new, sample + is_new.cumsum() - 1, np.nan))
        arms = numbers.groupby(arms).ffill().fillna(pd.Series(arms)).to_numpy(np.int64)
    ends = steps = log[:, _PULLS].astype(np.int64).cumsum()
    if len(cuts):
        steps = np.union1d(ends, cuts[cuts < ends[-1]])
    rows, pulls = np.searchsorted(ends, steps), np.diff(steps, prepend=0)
    return pd.DataFrame(
        {
            "step": steps,
            "arm": arms[rows],
            "pulls": pulls,
            "reward": log[rows, _REWARD] * (pulls / log[rows, _PULLS]),
            "regret": ((log[rows, _BEST] - log[rows, _MEAN]) * pulls).cumsum(),
            "mean": log[rows, _MEAN],
        }
    )


def interleaved(log: Floats, are_binary: bool, rng: np.random.Generator) -> Floats:
    """Single pulls, for a log whose rows each sum an arm's pulls in a stretch of independent ones.

    A row's mark is its stretch. Given the sums, every order within a stretch is as likely.
    """
    counts = log[:, _PULLS].astype(np.int64)
    if counts.sum() > TRACE_ROWS:
        raise too_long()
    single = np.repeat(log, counts, axis=0)
    places = np.arange(len(single)) - np.repeat(counts.cumsum() - counts, counts)
    totals = single[:, _REWARD]
    single[:, _REWARD] = places < totals if are_binary else totals / single[:, _PULLS]
    single = single[np.lexsort((rng.random(len(single)), single[:, _MARK]))]
    single[:, _PULLS], single[:, _MARK] = 1, 0
    return single


def switches(trace: pd.DataFrame) -> pd.Series:
    """A metric: how often a pull was of another arm than the pull before."""
    return (trace["arm"] != trace["arm"].shift()).cumsum() - 1


def arms_opened(trace: pd.DataFrame) -> pd.Series:
    """A metric: how many different arms have been pulled."""
    return (~trace["arm"].duplicated()).cumsum()
