from dataclasses import dataclass

import numpy as np

from active.ranking.answers import Answers
from active.ranking.protocol import Ranker
from sims import Ints, State, borrowed, compile_options
from sims.numerics.draws import draw_below
from sims.numerics.selection import first_numbers


@dataclass
class Sort(State):
    """A QuickSort under way. A round splits every block around the pivot at its start."""

    lineup: Ints
    ends: Ints  # at each block's first place, the place after its last
    unsorted: int  # blocks of more than one item

    def reopen(self) -> None:
        self.ends[0], self.unsorted = len(self.lineup), 1

    @compile_options(inline=False)
    def request_pivots(self, answers: Answers, rng: np.random.Generator) -> None:
        lineup, answers, start = borrowed(self).lineup, borrowed(answers), 0
        while start < len(lineup):
            end = self.ends[start]
            pivot = start + draw_below(end - start, rng)
            lineup[start], lineup[pivot] = lineup[pivot], lineup[start]
            for place in range(start + 1, end):
                answers.request(lineup[place], lineup[start])
            start = end

    @compile_options(inline=False)
    def split(self, answers: Answers) -> None:
        lineup, answers, start = borrowed(self).lineup, borrowed(answers), 0
        self.unsorted = 0
        while start < len(lineup):
            end, pivot = self.ends[start], lineup[start]
            # Items that the budget left unanswered stay in the middle, with the pivot.
            ahead, place, behind = start, start + 1, end
            while place < behind:
                item = lineup[place]
                verdict = answers.verdict(item, pivot)
                if verdict < 0:
                    behind -= 1
                    lineup[place], lineup[behind] = lineup[behind], item
                    continue
                if verdict > 0:
                    lineup[place], lineup[ahead] = lineup[ahead], item
                    ahead += 1
                place += 1
            for low, high in ((start, ahead), (ahead, behind), (behind, end)):
                if low < high:
                    self.ends[low] = high
                    self.unsorted += high - low > 1
            start = end


def new_sort(items: int) -> Sort:
    sort = Sort(first_numbers(items), np.zeros(items, np.int64), 0)
    sort.reopen()
    return sort


@dataclass(frozen=True)
class QuickSort(Ranker):
    """One QuickSort with random pivots, which trusts every answer.

    It stops after about ``2 n ln n`` queries. With fixed answers its expected cost is at most 3
    times the least.

    >>> import active
    >>> active.rank(5, lambda i, j: i > j, budget=10, ranker=QuickSort()).tolist()
    [4, 3, 2, 1, 0]

    Ailon, Charikar and Newman (2008), Journal of the ACM 55(5).
    """

    def start(self, answers: Answers) -> Sort:
        return new_sort(answers.items)

    def choose(self, state: Sort, answers: Answers, rng: np.random.Generator) -> None:
        state.request_pivots(answers, rng)

    def update(self, state: Sort, answers: Answers, rng: np.random.Generator) -> None:
        state.split(answers)

    def order(self, state: Sort, answers: Answers) -> Ints:
        return state.lineup
