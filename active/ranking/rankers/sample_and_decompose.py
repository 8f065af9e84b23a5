import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from active.ranking.answers import Answers
from active.ranking.exact import reorder_exactly
from active.ranking.opponents import Opponents, no_opponents
from active.ranking.orders import middle_third, space_evenly
from active.ranking.protocol import Ranker
from active.ranking.rankers.quicksort import Sort, new_sort
from active.ranking.rankers.random_pairs import request_at_random
from sims import Ints, OpenProbability, State, borrowed, compile_options
from sims.numerics.draws import draw_below
from sims.numerics.selection import order_by

_ROUNDS = 6  # at each depth: one to test for chaos, then the moves, with fresh samples for each
_SHARE = 0.07  # of the remaining budget, for each round of moves: the first cuts matter most
_CHAOS_SAMPLE = 64


@dataclass
class Decomposition(State):
    sort: Sort  # the QuickSort, and afterwards the order and its blocks
    opponents: Opponents
    chaotic: Ints  # 1 at the first place of a block that is not to be cut
    rounds: int = 0  # since the QuickSort ended


@dataclass(frozen=True)
class SampleAndDecompose(Ranker):
    """Ailon's query-efficient version of Kenyon-Mathieu and Schudy's scheme.

    After one QuickSort, each block of m items is treated alike. One of at most ``small`` items has
    all its pairs asked and is solved exactly. One whose sampled cost is over ``epsilon² m²`` is
    chaotic: it is solved by moves on uniformly sampled pairs. In any other, each item is sampled
    against others at every doubling distance, and moves at least ``epsilon m / log n`` places if
    the sample shows a gain of ``epsilon / log n`` a place. That block is then cut in its middle
    third. If queries remain at the end, it starts again from the order it has, with a larger test.

    The paper proves a cost within 1 + O(ε) of the least from O(ε⁻⁶ n log⁵ n) queries, which is more
    than all the pairs at any practical size. Here the samples are shares of the budget and earlier
    answers are used again, so that guarantee does not apply.

    >>> import active
    >>> active.rank(5, lambda i, j: i > j, budget=10, ranker=SampleAndDecompose()).tolist()
    [4, 3, 2, 1, 0]

    Ailon (2012), Journal of Machine Learning Research 13; first at NIPS 2011.
    """

    epsilon: OpenProbability = 0.45
    small: Annotated[int, Field(ge=2, le=12)] = 8

    def start(self, answers: Answers) -> Decomposition:
        items = answers.items
        opponents = no_opponents(items, answers.budget)
        return Decomposition(new_sort(items), opponents, np.zeros(items, np.int64))

    @compile_options(inline=False)
    def choose(self, state: Decomposition, answers: Answers, rng: np.random.Generator) -> None:
        state, answers = borrowed(state), borrowed(answers)
        if state.sort.unsorted > 0:
            state.sort.request_pivots(answers, rng)
            return
        order, start = state.sort.lineup, 0
        each = max(_SHARE * (answers.budget - answers.count) / len(order), 0.5)
        is_test = state.rounds % _ROUNDS == 0
        if is_test and state.rounds > 0 and state.sort.ends[0] == len(order):
            # Starting again, the near pairs are mostly known, and the rounds would find few others.
            request_at_random(answers, (answers.budget - answers.count) // 4, rng)
        while start < len(order):
            size = state.sort.ends[start] - start
            draws = min(size, _CHAOS_SAMPLE) if is_test else math.ceil(each * size)
            for draw in range(size * size if size <= self.small else draws):
                first = draw_below(size, rng)
                if size <= self.small:
                    first, second = draw // size, draw % size
                elif is_test or state.chaotic[start]:
                    second = draw_below(size, rng)
                else:
                    second = first + int(size ** rng.random()) * (2 * draw_below(2, rng) - 1)
                if 0 <= second < size and first != second and (size > self.small or first < second):
                    answers.request(order[start + first], order[start + second])
            start += size

    @compile_options(inline=False)
    def update(self, state: Decomposition, answers: Answers, rng: np.random.Generator) -> None:
        state, answers = borrowed(state), borrowed(answers)
        if state.sort.unsorted > 0:
            state.sort.split(answers)
            if state.sort.unsorted == 0:
                state.sort.ends[0] = answers.items
            state.opponents.take_in(answers, answers.count)
            return
        if state.rounds % _ROUNDS == 0:
            self._find_chaos(state, answers)
        state.opponents.take_in(answers, answers.count)
        self._move(state)
        state.rounds += 1
        if state.rounds % _ROUNDS == 0 or answers.count == answers.budget:
            self._cut(state, answers, rng)

    def order(self, state: Decomposition, answers: Answers) -> Ints:
        return state.sort.lineup

    def _find_chaos(self, state: Decomposition, answers: Answers) -> None:
        places, surplus = np.zeros(answers.items), np.zeros(answers.items)
        space_evenly(places, state.sort.lineup)
        for k in range(state.opponents.count, answers.count):
            won, lost = places[answers.winners[k]], places[answers.losers[k]]
            surplus[int(won)] += (lost < won) - 2 * self.epsilon**2  # a block has m² / 2 pairs
        start = 0
        while start < answers.items:
            total = 0.0
            for place in range(start, state.sort.ends[start]):
                total += surplus[place]
            state.chaotic[start] |= total > 0
            start = state.sort.ends[start]

    def _move(self, state: Decomposition) -> None:
        order, start = state.sort.lineup, 0
        positions, least = np.zeros(len(order)), self.epsilon / math.log2(len(order))
        space_evenly(positions, order)
        while start < len(order):
            end = state.sort.ends[start]
            for place in range(start, end):
                item = order[place]
                target, gain, passed = state.opponents.best_move(
                    item, positions, float(start), float(end)
                )
                is_long = abs(target - positions[item]) >= least * (end - start)
                if state.chaotic[start] or (is_long and gain > least * passed):
                    positions[item] = target
            start = end
        moved = order_by(positions)
        for place in range(len(order)):
            order[place] = moved[place]

    def _cut(self, state: Decomposition, answers: Answers, rng: np.random.Generator) -> None:
        order, ends, start, cuts = state.sort.lineup, state.sort.ends, 0, 0
        while start < len(order):
            end = ends[start]
            if end - start <= self.small:
                margins = np.zeros((end - start, end - start))
                for a in range(end - start):
                    for b in range(end - start):
                        margins[a, b] = answers.verdict(order[start + a], order[start + b])
                reorder_exactly(order, start, margins)
            elif not state.chaotic[start]:
                cut = ends[start] = middle_third(start, end, rng)
                ends[cut], state.chaotic[cut] = end, 0
                cuts += 1
            start = end
        if cuts == 0:
            ends[0], state.chaotic[0] = len(order), 0
