"""A cold start from the pool's clusters."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from active.mixtures.k_means import KMeans
from active.mixtures.mixture import Mixture
from active.strategies.view import View
from active.strategies.wrapper import Wrapper
from sims import Ints


@dataclass(frozen=True)
class ClusterStart(Wrapper):
    """Labels the most typical row of each cluster first, largest cluster first.

    These rows take the place of the random starting rows; then the strategy takes over. It helps
    where random rows would miss a class.

    Parameters: ``mixture``, which finds the clusters.

    >>> import active
    >>> X = [[0.0], [1.0], [2.0], [3.0], [4.0], [20.0], [21.0], [22.0]]
    >>> active.Labeller(X, ClusterStart(active.Margin(), KMeans(2))).suggest(2).tolist()
    [2, 6]

    Nguyen and Smeulders (2004), ICML.
    """

    mixture: Mixture = KMeans()  # noqa: RUF009 (it is frozen)

    @property
    def compilable(self) -> bool:  # type: ignore[override]
        return False

    def survey(self, view: View, rng: np.random.Generator) -> Ints:
        return self.mixture.representatives(view.rows, rng)

    def opening(self, state: Any, view: View) -> Ints:
        representatives: Ints = state[1]
        return representatives

    def choose(
        self, state: Any, view: View, candidates: Ints, count: int, rng: np.random.Generator
    ) -> tuple[Any, Any]:
        return self.strategy.choose(state[0], view, candidates, count, rng)
