"""Reference values for ranking: closed forms, and a separate first implementation's figures."""

import math
from collections.abc import Iterator

import sims
from active.ranking import DistanceBiased, PlantedOrder, QuickSort, RandomPairs, Ranker, rank
from sims import Reproduced

_PROTOTYPE = "our separate prototype, mean of 3 seeds"


def baselines() -> Iterator[Reproduced]:
    """Cost over the planted order's, for 1,000 items."""
    for name, ranker, flips, queries, runs, reference, tolerance in [
        ("random pairs", RandomPairs(), 0.1, 20_000, 5, 1.605, 0.03),
        ("random pairs", RandomPairs(), 0.1, 50_000, 5, 1.364, 0.02),
        ("random pairs", RandomPairs(), 0.2, 50_000, 5, 1.217, 0.02),
        ("distance-biased", DistanceBiased(), 0.1, 100_000, 3, 0.999, 0.005),
        ("distance-biased", DistanceBiased(), 0.2, 100_000, 3, 1.000, 0.005),
    ]:
        case = f"{name}, {flips:.0%} flips, {queries:,} queries"
        ratio = _ratio(ranker, flips, queries, runs)
        yield Reproduced(case, reference, ratio, tolerance, _PROTOTYPE)


def quicksort_cost() -> Iterator[Reproduced]:
    """One sort varies too much for a mean of 3 seeds to pin it, so its reference has 1,000.

    The tolerance is three standard errors of the difference, from the spread of those runs.
    """
    runs, source = 300, "a plain QuickSort on a stored table, mean of 1,000 runs"
    for flips, mean, deviation in [(0.1, 2.233, 0.266), (0.2, 1.781, 0.111)]:
        tolerance = 3 * deviation * math.sqrt(1 / runs + 1 / 1000)
        ratio = _ratio(QuickSort(), flips, 20_000, runs)
        yield Reproduced(f"one QuickSort, {flips:.0%} flips", mean, ratio, tolerance, source)


def _ratio(ranker: Ranker, flips: float, queries: int, runs: int) -> float:
    result = sims.run(PlantedOrder(1000, flips), ranker, horizon=queries, runs=runs, seed=1)
    return float(result.summary().set_index("metric").loc["ratio", "mean"])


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


REPRODUCTIONS = {
    "ranking-baselines": baselines,
    "ranking-quicksort-cost": quicksort_cost,
    "ranking-quicksort-queries": quicksort_queries,
}
