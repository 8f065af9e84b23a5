"""Put a table's features on one scale, for policies that penalise all weights alike."""

import numpy as np

from bandits.contextual.protocol import LARGEST
from sims import Floats, InputError


def prepared(features: Floats, standardise: bool, intercept: bool) -> Floats:
    """A new matrix. Gaps take their column's mean; columns of 0 and 1 stay as they are."""
    rows, width = features.shape
    matrix = np.ones((rows, width + intercept))
    for place, column in enumerate(features.T):
        column = column.copy()
        if (is_huge := np.abs(column) > LARGEST).any():
            row = is_huge.argmax()
            raise InputError(f"row {row}, feature {place} is {column[row]:g}; the limit is 1e100")
        is_gap = np.isnan(column)
        is_flag = ((column == 0) | (column == 1) | is_gap).all()
        column[is_gap] = 0 if is_gap.all() else column[~is_gap].mean()
        if standardise and not is_flag:
            column = (column - column.mean()) / column.std() if np.ptp(column) else 0 * column
        matrix[:, place] = column
    return matrix
