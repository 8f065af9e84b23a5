"""Relevance sampling."""

from dataclasses import dataclass, field
from typing import Self

import sims
from active.protocol import StrategySetting
from active.strategies.uncertainty import Uncertainty
from sims import Floats


@dataclass(frozen=True)
class MostRelevant(Uncertainty):
    """Asks about the row likeliest to be relevant: for finding them all, not for a good model.

    The score is the probability of the class that the pool or ``Labeller`` names as ``relevant``.
    Judge it by ``recall``, the share of the pool's relevant rows labelled so far.

    >>> import active
    >>> labeller = active.Labeller([[-1.0], [1.0], [0.0], [3.0]], MostRelevant(), relevant="b")
    >>> labeller.teach([0, 1], ["a", "b"]).suggest().tolist()
    [3]

    Cormack and Grossman (2014), SIGIR.
    """

    wanted: int = field(default=1, init=False, repr=False)  # compared: it changes the scores

    def uncertainty(self, probabilities: Floats) -> float:
        return float(probabilities[self.wanted])

    def bind(self, setting: StrategySetting) -> Self:
        if setting.relevant is None:
            raise sims.InputError(
                "MostRelevant needs to know which class is relevant: give the pool or Labeller "
                'relevant="spam", for example, or the command --relevant spam'
            )
        bound = super().bind(setting)
        return bound.having(
            wanted=setting.relevant, needs_model=not setting.learner.ranks_without_labels
        )
