"""Expected error reduction."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from active.strategies.lookahead import Lookahead, expected_gains
from active.strategies.view import View
from sims import Floats, Ints
from sims.numerics.selection import first_numbers


@dataclass(frozen=True)
class ExpectedErrorReduction(Lookahead):
    """Asks about the row after which the model expects to be least wrong on the pool.

    The score is ``−Σ_y p(y | x) Σ_u loss(u)``, the loss being that of the model refitted, exactly,
    with x labelled y. It takes any learner with probabilities.

    Parameters: ``loss``, "log" for the entropy or "0/1" for ``1 − max p``; ``over``, "pool" to sum
    over every row, labelled or not (as scikit-activeml does), or "unlabelled" for the unlabelled
    rows less the candidate (as modAL does); ``judged``, to sum over a sample of that many.

    >>> import active
    >>> labeller = active.Labeller([[-1.0], [1.0], [3.0], [4.0]], ExpectedErrorReduction())
    >>> len(labeller.teach([0, 1], ["a", "b"]).suggest(2))
    2

    Roy and McCallum (2001), ICML.
    """

    loss: Literal["log", "0/1"] = "log"
    over: Literal["pool", "unlabelled"] = "pool"

    def rate(self, state: Any, view: View, candidates: Ints, rng: np.random.Generator) -> Floats:
        is_whole = self.over == "pool"
        rows = self.thinned(first_numbers(view.rows.count) if is_whole else view.unlabelled(), rng)
        return expected_gains(view, candidates, rows, 0.0, self.loss == "log", not is_whole, rng)
