"""Online ridge regression."""

from dataclasses import dataclass

from experts.rules.least_squares import LeastSquaresRule


@dataclass(frozen=True)
class Ridge(LeastSquaresRule):
    """The linear mix that best fits the past, pulled towards the plain average.

    ``w = (penalty I + Σ x xᵀ)⁻¹ (penalty / N + Σ y x)`` over past rounds. Weights may be negative
    and need not sum to 1, so it can correct a bias that all experts share. It needs square loss,
    and a round takes time N². The mean of the awake stands in for a sleeper.

    With no ``penalty``, ten are played side by side and the best so far is followed. They are
    0.001 to a million times the experts' first mean squared error, so have no unit.

    >>> import experts
    >>> fit = experts.blend([[1, 1], [1, 1]], [4, 4], experts.Ridge(penalty=1.0))
    >>> fit.predictions.round(3).tolist()
    [1.0, 3.0]

    Azoury and Warmuth (2001), Machine Learning 43(3).
    """

    def prior(self, experts: int) -> float:
        return 1 / experts
