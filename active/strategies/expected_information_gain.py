"""Expected information gain."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from active.strategies.lookahead import Lookahead, expected_gains, summed_loss
from active.strategies.view import View
from sims import Floats, Ints


@dataclass(frozen=True)
class ExpectedInformationGain(Lookahead):
    """Asks about the row whose label is expected to tell most about the unlabelled rows.

    The score, in nats, is their summed entropy now, less its expectation once the candidate is
    labelled and the model refitted. It orders rows as ``ExpectedErrorReduction(over="unlabelled")``
    does. For information about the parameters, use ``Committee(disagreement="js")``.

    Parameters: ``judged``, to sum over a sample of that many rows.

    >>> import active
    >>> labeller = active.Labeller([[-1.0], [1.0], [0.0]], ExpectedInformationGain())
    >>> labeller.teach([0, 1], ["a", "b"]).scores()[2].round(4).item()
    0.6931

    Settles (2009), Active Learning Literature Survey, section 3.5.
    """

    def rate(self, state: Any, view: View, candidates: Ints, rng: np.random.Generator) -> Floats:
        rows = self.thinned(view.unlabelled(), rng)
        before = summed_loss(view.estimate(rows), rows, -1, True)
        return expected_gains(view, candidates, rows, before, True, True, rng)
