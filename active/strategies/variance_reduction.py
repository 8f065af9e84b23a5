"""Variance reduction."""

from dataclasses import dataclass, replace

import numpy as np

from active.learners.linear import information
from active.protocol import StrategySetting
from active.strategies.design import Design
from active.strategies.view import View
from sims import Floats
from sims.compiling.accelerated import accelerated
from sims.numerics.matrices import product
from sims.numerics.selection import first_numbers


@dataclass(frozen=True)
class VarianceReduction(Design):
    """Asks about the row that most lowers the variance of the predictions over the pool.

    The score is the fall in ``trace(F Σ)``, where F is the pool's mean Fisher information and Σ
    the coefficients' covariance. For ``Ridge`` that is the mean predictive variance, in units of
    the noise; for ``Logistic`` it is the Fisher information ratio.

    >>> import active
    >>> X = [[1, 0], [2, 0], [3, 0], [0, 3]]
    >>> labeller = active.Labeller(X, VarianceReduction(), active.Ridge())
    >>> labeller.teach([0, 1], [0.5, 1.5]).suggest().tolist()
    [3]

    Cohn, Ghahramani and Jordan (1996), JAIR 4; Zhang and Oles (2000), ICML; Schein and Ungar
    (2007), Machine Learning 68(3).
    """

    reads_whole_pool = True

    def metric(self, view: View, covariance: Floats) -> Floats:
        pool = first_numbers(view.rows.count)
        mean = information(view.rows, pool, _even_shares(len(pool)), view.estimate(pool), 0.0, 1)
        return product(covariance, product(mean, covariance))

    def seconds(self, setting: StrategySetting) -> float:
        return super().seconds(replace(setting, candidates=setting.candidates + setting.rows))


@accelerated
def _even_shares(count: int) -> Floats:
    return np.full(count, 1 / count)
