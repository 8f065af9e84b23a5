"""The order in which rows are forecast."""

import numpy as np

from sims import Floats, Ints


def time_order(times: Ints | Floats, groups: Ints) -> Ints:
    """Row numbers by group, then time, then position; from the bottom in a newest-first group."""
    rows = groups.argsort(kind="stable")
    edges = edges_of(groups[rows])
    is_newest_first = times[rows[edges[:-1]]] > times[rows[edges[1:] - 1]]
    positions = np.where(np.repeat(is_newest_first, np.diff(edges)), -rows, rows)
    return rows[np.lexsort((positions, times[rows], groups[rows]))]


def edges_of(groups: Ints) -> Ints:
    """Where each run of equal values starts, and where the last one ends."""
    starts = np.flatnonzero(groups[1:] != groups[:-1]) + 1
    return np.concatenate([[0], starts, [len(groups)]]).astype(np.int64)
