from dataclasses import dataclass

import numpy as np

from active.ranking.answers import Answers
from active.ranking.opponents import after_moves, opponents_in
from active.ranking.protocol import Ranker, fitted_order
from sims import Ints
from sims.numerics.draws import draw_below


@dataclass(frozen=True)
class RandomPairs(Ranker):
    """The passive baseline: uniformly random pairs, ordered by a Bradley-Terry fit.

    With ``moves``, single items then move while that agrees with more answers.

    >>> import active
    >>> active.rank(5, lambda i, j: i > j, budget=10, ranker=RandomPairs()).tolist()
    [4, 3, 2, 1, 0]

    Bradley and Terry (1952), Biometrika 39(3/4).
    """

    moves: bool = False

    def choose(self, state: None, answers: Answers, rng: np.random.Generator) -> None:
        request_at_random(answers, answers.items, rng)

    def order(self, state: None, answers: Answers) -> Ints:
        if self.moves:
            return after_moves(fitted_order(answers), opponents_in(answers))
        return fitted_order(answers)


def request_at_random(answers: Answers, count: int, rng: np.random.Generator) -> None:
    goal = min(answers.requested + count, answers.budget)
    while answers.requested < goal:
        first = draw_below(answers.items, rng)
        answers.request(first, (first + 1 + draw_below(answers.items - 1, rng)) % answers.items)
