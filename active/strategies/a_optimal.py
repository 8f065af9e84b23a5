"""A-optimal design."""

from dataclasses import dataclass

from active.strategies.design import Design
from active.strategies.view import View
from sims import Floats
from sims.numerics.matrices import product


@dataclass(frozen=True)
class AOptimal(Design):
    """Asks about the row that most lowers the summed variance of the coefficients.

    The score is the fall in the trace of the inverse of the Fisher information, prior included.
    It takes ``Logistic`` or ``Ridge``.

    >>> import active
    >>> labeller = active.Labeller([[1, 0], [2, 0], [3, 0], [0, 1]], AOptimal(), active.Ridge())
    >>> labeller.teach([0, 1], [0.5, 1.5]).suggest().tolist()
    [3]

    Fedorov (1972), Theory of Optimal Experiments.
    """

    def metric(self, view: View, covariance: Floats) -> Floats:
        return product(covariance, covariance)
