"""The survey's case for each expert rule."""

import functools

import numpy as np

import experts
from tests.benchmarks import plain
from tests.benchmarks.survey.size import SMALL, Size


@functools.lru_cache(maxsize=3)
def _forecasts(rounds, width):
    rng = np.random.default_rng(0)
    outcomes = rng.uniform(0.3, 0.7, rounds)
    errors = rng.uniform(-0.3, 0.3, (rounds, width)) * rng.uniform(0.3, 1, width)
    return outcomes[:, None] + errors, outcomes


def size_of(kind, name, scale):
    rule = {"use": name}
    rounds, width = 700 * scale, 7 if scale == SMALL else 70
    text = f"{width} experts, {rounds:,} rounds"

    def baseline():
        return functools.partial(plain.ewa, *_forecasts(rounds, width), 0.1), 1

    if issubclass(kind, experts.VotingRule):
        problem = {"use": "experts.PerfectExpert", "experts": width}
        return Size(problem, rule, rounds, f"{text}, drawn as it goes", "plain.ewa", baseline)
    problem = {"use": "experts.NoisyForecasts", "experts": width}

    def table():
        return experts.Forecasts(*_forecasts(rounds, width))

    return Size(problem, rule, rounds, text, "plain.ewa", baseline, table)
