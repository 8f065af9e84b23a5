"""What a learner and a strategy are told before a run."""

from dataclasses import dataclass, replace
from typing import Any

import sims
from active.features.inputs import Features

_SECONDS_PER_ROW, _SECONDS_PER_DENSE_VALUE, _SECONDS_PER_SPARSE_VALUE = 3e-9, 1e-10, 1e-9


@dataclass(frozen=True)
class Setting(sims.Setting):
    """The shape of the job, from which ``bind`` refuses what cannot work or would take hours."""

    rows: int  # in the pool
    candidates: int  # rated for each batch
    features: int
    stored: float  # values in an average row
    classes: int  # 0 where the labels are real numbers
    labels: int  # the most that will be bought
    batch: int = 1
    is_sparse: bool = False
    is_text: bool = False  # so each run has its own vocabulary
    has_negatives: bool = False
    is_uneven: bool = False  # the learner meets columns of very different sizes
    is_simulated: bool = False
    is_stream: bool = False
    relevant: int | None = None  # the class being searched for
    names: Any = None  # of the classes, sorted, as the user gave them

    @property
    def row_seconds(self) -> float:
        """About the time of one row's product with a vector."""
        each = _SECONDS_PER_SPARSE_VALUE if self.is_sparse else _SECONDS_PER_DENSE_VALUE
        return _SECONDS_PER_ROW + each * self.stored

    @property
    def outputs(self) -> int:
        """The weight vectors of a linear model."""
        return self.classes if self.classes > 2 else 1


def setting_of(features: Features, classes: int, **details: Any) -> Setting:
    """The setting of labelling all of these rows, with any ``details`` changed."""
    count, width = features.matrix.shape
    stored = features.matrix.size / count
    whole = Setting(count, count, width, stored, classes, count)
    return replace(
        whole,
        is_sparse=features.is_sparse,
        is_text=features.is_text,
        has_negatives=features.has_negatives,
        **details,
    )
