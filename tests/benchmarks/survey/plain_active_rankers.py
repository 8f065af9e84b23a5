"""Each ranker, with its defaults, as a plain loop on a planted order with a tenth of pairs flipped.

What goes pair by pair is in numba, and the rest in NumPy. The Bradley-Terry fit is scikit-learn's
logistic regression on a sparse design, which is many times faster than choix or evalica here.
A ranker is a generator. After each round it yields its order, or a function of the number of
answers that gives it.
"""

import numpy as np
from numba import njit
from scipy import sparse
from sklearn.linear_model import LogisticRegression

CHECKPOINTS = 25


class Tournament:
    def __init__(self, items, budget, rng):
        self.items, self.budget, self.rng, self.count = items, budget, rng, 0
        self.places = rng.permutation(items)
        self.beats = _planted(self.places, rng)
        self.verdicts = np.zeros((items, items), np.int8)
        self.pairs = np.empty((budget, 2), np.int64)  # winner and loser
        self.opponents, self.sizes = np.empty((items, items), np.int32), np.zeros(items, np.int64)
        self.known = self.verdicts, self.opponents, self.sizes

    def ask(self, firsts, seconds, until=np.inf):
        """Pay for the pairs that are new, while the budget lasts."""
        pairs = self.pairs[: int(min(until, self.budget))]
        self.count = _ask(firsts, seconds, self.beats, self.known, pairs, self.count)

    def ask_at_random(self, until):
        while self.count < until:
            self.ask(*self.rng.integers(self.items, size=(2, until - self.count)))

    def fitted_order(self, count):
        signs = np.resize([1.0, -1.0], count)  # so that there are two classes
        values, starts = np.outer(signs, [1, -1]).ravel(), np.arange(0, 2 * count + 1, 2)
        X = sparse.csr_matrix((values, self.pairs[:count].ravel(), starts), (count, self.items))
        model = LogisticRegression(C=10, fit_intercept=False, solver="liblinear").fit(X, signs)
        return np.argsort(-model.coef_[0])

    def after_moves(self, order, count):
        known = np.zeros_like(self.verdicts), np.empty_like(self.opponents), 0 * self.sizes
        _ask(*self.pairs[:count].T.copy(), self.beats, known, self.pairs[:count].copy(), 0)
        while True:
            positions = np.argsort(order) + 0.5
            if not _move(np.arange(self.items), positions, known, 0, self.items, 0.0):
                return order
            order = np.argsort(positions)


def ranking(ranker, items, budget, rng):
    """The order's regret and Kendall distance at each checkpoint."""
    game = Tournament(items, budget, rng)
    least = _cost(np.argsort(game.places), game.beats, game.places)[0]
    steps, scores = [-(-budget * k // CHECKPOINTS) for k in range(1, CHECKPOINTS + 1)], []
    for order in ranker(game):
        while steps and steps[0] <= game.count:
            step = steps.pop(0)
            scores.append(_cost(order(step) if callable(order) else order, game.beats, game.places))
    if steps:  # it stopped early
        scores += [_cost(order, game.beats, game.places)] * len(steps)
    return np.array(scores) - [least, 0]


def random_pairs(game):
    game.ask_at_random(game.budget)
    yield game.fitted_order


def quick_sort(game, order=None):
    order = np.arange(game.items) if order is None else order
    blocks = np.zeros(game.items, np.int64)  # each place's block, named by its first place
    while game.count < game.budget and (sizes := np.bincount(blocks)).max() > 1:
        drawn = np.arange(len(sizes)) + (game.rng.random(len(sizes)) * sizes).astype(int)
        pivots = order[drawn[blocks]]
        game.ask(order, pivots)
        keys = 3 * blocks - game.verdicts[order, pivots]
        moved = np.argsort(keys, kind="stable")
        order[:], blocks = order[moved], np.searchsorted(keys[moved], keys[moved])
        yield order


def repeated_quick_sort(game):
    while game.count < game.budget:
        list(quick_sort(game))
    yield lambda count: game.after_moves(game.fitted_order(count), count)


def distance_biased(game):
    items, rng, flips = game.items, game.rng, 0.15
    means, positions = np.arange(items) + 0.5, np.arange(items) + 0.5
    while game.count < game.budget:
        order, places = np.argsort(means), rng.permutation(items)
        goal = min(game.count + max(items // 4, game.count // 20), game.budget)
        far = places[items - (goal - game.count) // 10 :]
        distances = (items ** rng.random(len(far))).astype(int) * rng.choice([-1, 1], len(far))
        gap = 0
        while game.count < goal:
            firsts, others = (places, places + gap) if gap else (far, far + distances)
            is_inside = (others >= 0) & (others < items)
            game.ask(order[firsts[is_inside]], order[others[is_inside]], goal)
            gap += 1
        for _ in range(4 if game.count == game.budget else 1):
            totals = np.zeros(items)
            for _ in range(5):
                wrong = _gibbs_sweep(positions, game.known, flips / (1 - flips), rng)
                flips = min((wrong + 0.15 * items / 4) / (game.count + items / 4), 0.4)
                totals += positions
            positions = positions.argsort().argsort() + 0.5
            means = 0.35 * means + 0.65 * (totals.argsort().argsort() + 0.5)
        yield lambda count, means=means: game.after_moves(np.argsort(means), count)


def sample_and_decompose(game, epsilon=0.45, small=8):
    order, rng = np.arange(game.items), game.rng
    yield from quick_sort(game, order)
    blocks, chaotic, rounds = [(0, game.items)], set(), 0
    while game.count < game.budget:
        is_test, left = rounds % 6 == 0, game.budget - game.count
        if is_test and rounds and len(blocks) == 1:
            game.ask_at_random(game.count + left // 4)
        positions = np.argsort(order) + 0.5
        for start, end in blocks:
            block, size, before = order[start:end], end - start, game.count
            draws = min(size, 64) if is_test else int(max(0.07 * left / game.items, 0.5) * size) + 1
            first, second = rng.integers(size, size=(2, draws))
            if size <= small:
                first, second = np.triu_indices(size, 1)
            elif not (is_test or (start, end) in chaotic):
                second = first + (size ** rng.random(draws)).astype(int) * rng.choice(
                    [-1, 1], draws
                )
            is_inside = (second >= 0) & (second < size)
            game.ask(block[first[is_inside]], block[second[is_inside]])
            won, lost = positions[game.pairs[before : game.count].T]
            if is_test and np.sum(lost < won) > 2 * epsilon**2 * len(won):
                chaotic.add((start, end))
            least = 0.0 if (start, end) in chaotic else epsilon / np.log2(game.items)
            _move(block, positions, game.known, start, end, least)
        order, rounds = np.argsort(positions), rounds + 1
        if rounds % 6 == 0 or game.count == game.budget:
            pieces = []
            for start, end in blocks:
                block, third = order[start:end], (end - start) // 3
                if end - start <= small:
                    block[:] = block[_best_order(game.verdicts[np.ix_(block, block)])]
                if end - start <= small or (start, end) in chaotic:
                    pieces.append((start, end))
                else:
                    cut = int(rng.integers(start + third, end - third + 1))
                    pieces += [(start, cut), (cut, end)]
            blocks, chaotic = (pieces, chaotic) if pieces != blocks else ([(0, game.items)], set())
        yield order


@njit
def _planted(places, rng):
    beats = np.zeros((len(places), len(places)), np.bool_)
    for i in range(len(places)):
        for j in range(i):
            beats[i, j] = (places[i] < places[j]) != (rng.random() < 0.1)
            beats[j, i] = not beats[i, j]
    return beats


@njit
def _cost(order, beats, places):
    """The answers that the order contradicts, and its pairs that are against the planted order."""
    ranks, contradicted, swapped = np.argsort(order), 0, 0
    for i in range(len(order)):
        for j in range(i):
            contradicted += (ranks[i] < ranks[j]) != beats[i, j]
            swapped += (ranks[i] < ranks[j]) != (places[i] < places[j])
    return contradicted, swapped


@njit
def _ask(firsts, seconds, beats, known, pairs, count):
    verdicts, opponents, sizes = known
    for k in range(len(firsts)):
        i, j = firsts[k], seconds[k]
        if count < len(pairs) and i != j and not verdicts[i, j]:
            i, j = (i, j) if beats[i, j] else (j, i)
            verdicts[i, j], verdicts[j, i], pairs[count, 0], pairs[count, 1] = 1, -1, i, j
            opponents[i, sizes[i]], opponents[j, sizes[j]] = j, i
            sizes[i], sizes[j], count = sizes[i] + 1, sizes[j] + 1, count + 1
    return count


@njit
def _gaps(item, positions, known):
    """The edges of the gaps between an item's opponents, and the answers contradicted in each."""
    verdicts, opponents, sizes = known
    others = opponents[item, : sizes[item]]
    others = others[np.argsort(positions[others])]
    edges, costs = np.zeros(len(others) + 2), np.zeros(len(others) + 1, np.int64)
    for other in others:
        costs[0] += verdicts[item, other] < 0
    for k, other in enumerate(others):
        edges[k + 1], costs[k + 1] = positions[other], costs[k] + verdicts[item, other]
    edges[-1] = len(positions)
    return edges, costs


@njit
def _gibbs_sweep(positions, known, odds, rng):
    wrong, powers = 0, odds ** np.arange(len(positions))
    for item in range(len(positions)):
        edges, costs = _gaps(item, positions, known)
        masses = np.cumsum((edges[1:] - edges[:-1]) * powers[costs - costs.min()])
        gap = np.searchsorted(masses, masses[-1] * rng.random())
        positions[item], wrong = rng.uniform(edges[gap], edges[gap + 1]), wrong + costs[gap]
    return wrong / 2


@njit
def _move(items, positions, known, low, high, least):
    """Give each item its best place in a range, if that is far and gains enough. True if any."""
    has_moved = False
    for item in items:
        edges, costs = _gaps(item, positions, known)
        best = here = np.searchsorted(edges, positions[item]) - 1
        for gap in range(len(costs)):
            is_open = max(edges[gap], low) < min(edges[gap + 1], high)
            if is_open and (costs[gap], abs(gap - here)) < (costs[best], abs(best - here)):
                best = gap
        target = (max(edges[best], low) + min(edges[best + 1], high)) / 2
        is_far = abs(target - positions[item]) >= least * (high - low)
        if is_far and costs[here] - costs[best] > least * abs(best - here):
            positions[item], has_moved = target, True
    return has_moved


@njit
def _best_order(verdicts):
    """By dynamic programming over the subsets of a few items."""
    size = len(verdicts)
    gains, lasts = np.zeros(2**size), np.full(2**size, -1)
    for subset in range(1, 2**size):
        for last in range(size):
            if subset >> last & 1:
                gain = gains[subset ^ 1 << last]
                for other in range(size):
                    gain += verdicts[other, last] * (subset >> other & 1)
                if lasts[subset] < 0 or gain >= gains[subset]:
                    gains[subset], lasts[subset] = gain, last
    order, subset = np.empty(size, np.int64), 2**size - 1
    for place in range(size - 1, -1, -1):
        order[place] = lasts[subset]
        subset ^= 1 << lasts[subset]
    return order
