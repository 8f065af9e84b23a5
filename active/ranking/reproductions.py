"""Reference values for ranking: closed forms, and a separate first implementation's figures."""

import math
from collections.abc import Iterator

import sims
from active.ranking import DistanceBiased, PlantedOrder, QuickSort, RandomPairs, rank
from sims import Reproduced

_PROTOTYPE = "our separate prototype, mean of 3 seeds"


def baselines() -> Iterator[Reproduced]:
    """Cost over the planted order's, for 1,000 items."""
    # One QuickSort varies much between runs (standard deviations 0.28 and 0.11), so it gets more
    # of them, and its tolerance is two standard errors of a mean of three.
    for name, ranker, flips, queries, runs, reference, tolerance in [
        ("one QuickSort", QuickSort(), 0.1, 20_000, 150, 2.48, 0.32),
        ("one QuickSort", QuickSort(), 0.2, 20_000, 150, 1.88, 0.13),
        ("random pairs", RandomPairs(), 0.1, 20_000, 5, 1.605, 0.03),
        ("random pairs", RandomPairs(), 0.1, 50_000, 5, 1.364, 0.02),
        ("random pairs", RandomPairs(), 0.2, 50_000, 5, 1.217, 0.02),
        ("distance-biased", DistanceBiased(), 0.1, 100_000, 3, 0.999, 0.005),
        ("distance-biased", DistanceBiased(), 0.2, 100_000, 3, 1.000, 0.005),
    ]:
        result = sims.run(PlantedOrder(1000, flips), ranker, horizon=queries, runs=runs, seed=1)
        ratio = result.summary().set_index("metric").loc["ratio", "mean"]
        case = f"{name}, {flips:.0%} flips, {queries:,} queries"
        yield Reproduced(case, reference, float(ratio), tolerance, _PROTOTYPE)


def quicksort_queries() -> Iterator[Reproduced]:
    """With no noise the mean is 2 (n + 1) H(n) - 4 n, and the standard deviation under 0.65 n."""
    items, runs = 200, 100
    answers: list[list[tuple[int, int]]] = [[] for _ in range(runs)]
    for seed in range(runs):
        rank(items, lambda i, j: i < j, seed=seed, answers=answers[seed], ranker=QuickSort())
    expected = 2 * (items + 1) * sum(1 / k for k in range(1, items + 1)) - 4 * items
    yield Reproduced(
        f"QuickSort's queries for {items} items",
        expected,
        sum(map(len, answers)) / runs,
        3 * 0.65 * items / math.sqrt(runs),
        "Hoare (1962), closed form",
    )


REPRODUCTIONS = {"ranking-baselines": baselines, "ranking-quicksort": quicksort_queries}
