"""A pool from data in memory."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from active.learners.estimator import AnyLearner
from active.pools.problem import PoolProblem
from sims import InputError


@dataclass(frozen=True)
class _Data:
    """A base of its own, so that these come before ``learner`` among the arguments."""

    X: Any = field(repr=False)
    y: Any = field(repr=False)


@dataclass(frozen=True)
class Pool(PoolProblem, _Data):
    """Rows whose labels are all known, and are sold to a strategy one query at a time.

    ``X`` is an array, a sparse matrix, a DataFrame or a list of documents. ``y`` has the labels,
    or names a column of the DataFrame. The other parameters are those of ``PoolProblem``.

    >>> Pool([[0.0], [1.0], [2.0], [3.0]], ["a", "a", "b", "b"], batch=2).label
    'Pool(4 rows, batch=2)'
    """

    learner: AnyLearner | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self.examples  # bad data is refused here, where the user's line is at hand

    @property
    def label(self) -> str:
        settings = super().label.partition("(")[2]
        size = f"{self.examples.features.count:,} rows"
        return f"{type(self).__name__}({size}{f', {settings}' if settings else ')'}"

    def load(self) -> tuple[Any, Any]:
        X, y, columns = self.X, self.y, list(getattr(self.X, "columns", ()))
        if isinstance(y, str):
            if y not in columns:
                raise InputError(f"y should be labels or a column of X, which has no {y!r}")
            return X.drop(columns=y), X[y]
        if (name := getattr(y, "name", None)) in columns and np.array_equal(X[name], y):
            raise InputError(f"X still holds the labels, in {name!r}: use Pool(X, {name!r})")
        return X, y
