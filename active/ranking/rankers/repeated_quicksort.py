from dataclasses import dataclass

import numpy as np

from active.ranking.answers import Answers
from active.ranking.opponents import after_moves, opponents_in
from active.ranking.protocol import fitted_order
from active.ranking.rankers.quicksort import QuickSort, Sort
from sims import Ints


@dataclass(frozen=True)
class RepeatedQuickSort(QuickSort):
    """QuickSort again and again to pick the pairs, then a Bradley-Terry fit to all the answers.

    Sorting asks two items d places apart with chance about 2 / d, so it favours near pairs.
    With ``moves``, single items then move while that agrees with more answers. Left None, they
    move only where answers are fixed: fitting answers that vary so closely does harm.

    >>> import active
    >>> active.rank(5, lambda i, j: i > j, budget=10, ranker=RepeatedQuickSort()).tolist()
    [4, 3, 2, 1, 0]

    Maystre and Grossglauser (2017), Just sort it!, ICML.
    """

    moves: bool | None = None

    def choose(self, state: Sort, answers: Answers, rng: np.random.Generator) -> None:
        if state.unsorted == 0:
            state.reopen()
        state.request_pivots(answers, rng)

    def order(self, state: Sort, answers: Answers) -> Ints:
        order = fitted_order(answers)
        if self.moves or (self.moves is None and not answers.vary):
            return after_moves(order, opponents_in(answers))
        return order
