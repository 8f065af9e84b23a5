"""The data sets that come with scikit-learn."""

from dataclasses import dataclass
from typing import Any, Literal

from active.learners.ridge import Ridge
from active.pools.problem import PoolProblem


@dataclass(frozen=True)
class Bundled(PoolProblem):
    """One of scikit-learn's small data sets. "diabetes" is a regression; none is downloaded.

    >>> Bundled("wine").load()[0].shape
    (178, 13)
    """

    name: Literal["breast_cancer", "diabetes", "digits", "iris", "wine"]

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.name == "diabetes" and self.learner is None:
            object.__setattr__(self, "learner", Ridge())  # its measurements are whole numbers

    def load(self) -> tuple[Any, Any]:
        from sklearn import datasets

        data = getattr(datasets, f"load_{self.name}")()
        return data.data, data.target
