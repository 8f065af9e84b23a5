"""Query by committee."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from active.protocol import StrategySetting
from active.strategies.disagreement import Voting
from active.strategies.view import View
from sims import Floats, Ints


@dataclass(frozen=True)
class Committee(Voting):
    """Draws ``size`` models from the posterior for each batch, and asks where they disagree.

    It takes ``Logistic``, ``Ridge`` or a naive Bayes. With ``disagreement="js"`` the score
    estimates the information that the label carries about the parameters (BALD). The parameters
    are those of ``Voting``.

    >>> import active
    >>> labeller = active.Labeller([[-9.0], [9.0], [0.0], [20.0]], Committee(size=50))
    >>> labeller.teach([0, 1], ["a", "b"]).suggest().tolist()
    [2]

    Seung, Opper and Sompolinsky (1992), COLT; McCallum and Nigam (1998), ICML.
    """

    def rate(self, state: Any, view: View, candidates: Ints, rng: np.random.Generator) -> Floats:
        learner, ballot = view.learner, self.ballot(len(candidates), view.classes)
        posterior = learner.posterior(view.model, view.rows, view.labelled)
        for _ in range(self.size):
            member = learner.draw(view.model, posterior, rng)
            ballot.hear(learner.ask(member, view.rows, candidates), 1.0)
            view.tick()
        return ballot.disagreements()

    def bind(self, setting: StrategySetting) -> Self:
        setting.learner.check_posterior(setting)
        return super().bind(setting)
