"""Slow, plain twins of the ranking code."""

import itertools

import numpy as np


def cost(wins, order):
    return np.tril(wins[np.ix_(order, order)], -1).sum()


def least_cost(wins):
    orders = np.array(list(itertools.permutations(range(len(wins)))))
    pairs = itertools.combinations(range(len(wins)), 2)
    return np.min(sum(wins[orders[:, behind], orders[:, ahead]] for ahead, behind in pairs))


def tournament(items, flips, seed):
    """A 0/1 table that puts low numbers first, but for its flips."""
    is_flipped = np.random.default_rng(seed).random((items, items)) < flips
    return (np.triu(~is_flipped, 1) + np.triu(is_flipped, 1).T).astype(float)


def quicksort_ratio(items, flips, seed):
    """One sort's cost over the planted order's, as in the reference of ranking-quicksort-cost."""
    wins, rng = tournament(items, flips, seed) > 0, np.random.default_rng([seed, 1])

    def sort(block):
        if len(block) < 2:
            return list(block)
        pivot = rng.choice(block)
        return [*sort(block[wins[block, pivot]]), pivot, *sort(block[wins[pivot, block]])]

    return cost(wins, sort(np.arange(items))) / cost(wins, np.arange(items))


def matches(items, count, seed):
    """Winners and losers of random pairs under the Bradley-Terry model."""
    rng = np.random.default_rng(seed)
    strengths, first = rng.normal(size=items), rng.integers(items, size=count)
    second = (first + rng.integers(1, items, size=count)) % items
    has_won = rng.logistic(size=count) < strengths[first] - strengths[second]
    return np.where(has_won, first, second), np.where(has_won, second, first)


def lolib_table(path):
    numbers = np.array(path.read_text().split(), float)
    items = int(len(numbers) ** 0.5)
    return numbers[-items * items :].reshape(items, items)
