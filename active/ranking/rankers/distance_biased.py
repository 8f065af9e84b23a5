import math
from dataclasses import dataclass

import numpy as np

from active.ranking.answers import Answers
from active.ranking.gibbs import Chain, new_chain
from active.ranking.opponents import after_moves
from active.ranking.orders import order_along, space_evenly
from active.ranking.protocol import Ranker, fitted_order
from sims import Count, Ints, Probability, borrowed, compile_options
from sims.numerics.draws import shuffle
from sims.numerics.selection import first_numbers


@dataclass(frozen=True)
class DistanceBiased(Ranker):
    """Ask about items that stand close in the likeliest order so far. The default ranker.

    Items stand at their mean positions over Gibbs sweeps, ``sweeps`` of them after each round,
    under a flip rate that is learnt from the answers. A share ``far`` of a round's pairs is at a
    distance d drawn in proportion to 1 / d, and the rest are the nearest that have not yet been
    asked. Single-item moves finish the order. Where answers vary, and upsets are
    rarer between distant items, a Bradley-Terry fit gives the order instead.

    The sampling is after Ailon, Begleiter and Ezra. They weight each round's answers to get their
    1 + ε guarantee; keeping all answers unweighted gives it up, and needs far fewer.

    >>> import active
    >>> active.rank(5, lambda i, j: i > j, budget=10, ranker=DistanceBiased()).tolist()
    [4, 3, 2, 1, 0]

    Ailon, Begleiter and Ezra (2014), Journal of Machine Learning Research 15.
    """

    far: Probability = 0.1
    sweeps: Count = 5

    def start(self, answers: Answers) -> Chain:
        return new_chain(answers.items, answers.budget)

    @compile_options(inline=False)
    def choose(self, state: Chain, answers: Answers, rng: np.random.Generator) -> None:
        answers, items = borrowed(answers), answers.items
        order, turns = order_along(state.means, answers.items), first_numbers(items)
        shuffle(turns, 0, items, rng)
        goal = _round_end(answers.count, answers)
        for turn in range(int(self.far * (goal - answers.count) + rng.random())):
            place = turns[-1 - turn % items]
            other = place + int(items ** rng.random()) * (1 if rng.random() < 0.5 else -1)
            if 0 <= other < items:
                answers.request(order[place], order[other])
        turn = 0
        while answers.requested < goal:
            place = turns[turn % items]
            other = place + 1 + (0 if answers.vary else turn // items)
            if other < items:
                answers.request(order[place], order[other])
            turn += 1

    def update(self, state: Chain, answers: Answers, rng: np.random.Generator) -> None:
        # Answers given at the start come in rounds too: met all at once, they trap the chain.
        while state.opponents.count < answers.count:
            count = min(_round_end(state.opponents.count, answers), answers.count)
            state.opponents.take_in(answers, count)
            for _ in range(4 if count == answers.budget else 1):
                state.advance(self.sweeps, rng)

    def order(self, state: Chain, answers: Answers) -> Ints:
        order = order_along(state.means, answers.items)
        if answers.vary and _are_far_upsets_rarer(order, answers, state.flips):
            return fitted_order(answers)
        return after_moves(order, state.opponents)


def _round_end(count: int, answers: Answers) -> int:
    """Rounds grow with the answers, which keeps all the sweeps' time in proportion to them."""
    return min(count + max(answers.items // 4, count // 20, 1), answers.budget)


def _are_far_upsets_rarer(order: Ints, answers: Answers, flips: float) -> bool:
    """Whether they are three standard errors under the flip rate."""
    places, far, upsets = np.zeros(len(order)), 0, 0
    space_evenly(places, order)
    for k in range(answers.count):
        lead = places[answers.losers[k]] - places[answers.winners[k]]
        if abs(lead) > max(len(order) / 8, 1.0):
            far += 1
            upsets += lead < 0
    return upsets < far * flips - 3 * math.sqrt(far * flips * (1 - flips))
