"""Race learners as well as strategies."""

from dataclasses import dataclass

import sims
from active.learners.estimator import AnyLearner
from active.protocol import Strategy
from active.strategies.random import Random


@dataclass(frozen=True)
class WithLearner(sims.Policy):
    """A strategy that brings its own learner, in place of the pool's.

    Learners so meet the same splits and share a plot. So that they can be ranked, every
    ``regret`` is still measured from the pool's own learner, given the whole pool.

    >>> import active
    >>> WithLearner(active.GaussianNB()).label
    'Random with GaussianNB'
    """

    learner: AnyLearner
    strategy: Strategy = Random()  # noqa: RUF009 (it is frozen)

    @property
    def label(self) -> str:
        return f"{self.strategy.label} with {self.learner.label}"
