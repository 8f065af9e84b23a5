"""The survey's case for each expert rule: a table in Python, and a drawn panel in a study."""

import functools

import numpy as np

import experts
from tests.benchmarks.survey.plain_experts import LOOPS
from tests.benchmarks.survey.size import SMALL, Size


@functools.lru_cache(maxsize=3)
def table(rounds, width, are_votes):
    """Votes have one expert who is never wrong."""
    rng = np.random.default_rng(0)
    if are_votes:
        votes = rng.integers(2, size=(rounds, width)).astype(float)
        return votes, votes[:, width // 2].copy()
    outcomes = rng.uniform(0.3, 0.7, rounds)
    errors = rng.uniform(-0.3, 0.3, (rounds, width)) * rng.uniform(0.3, 1, width)
    return outcomes[:, None] + errors, outcomes


def size_of(kind, name, scale):
    rounds, width = 700 * scale, 7 if scale == SMALL else 70
    are_votes, short = issubclass(kind, experts.VotingRule), kind.__name__
    panel = "experts.PerfectExpert" if are_votes else "experts.NoisyForecasts"

    def baseline():
        rng = np.random.default_rng(0)
        return functools.partial(LOOPS[short], *table(rounds, width, are_votes), rng), 1

    return Size(
        {"use": panel, "experts": width},
        {"use": name},
        rounds,
        f"{width} experts, {rounds:,} rounds",
        f"plain {short}",
        baseline,
        lambda: experts.Forecasts(*table(rounds, width, are_votes)),
    )
