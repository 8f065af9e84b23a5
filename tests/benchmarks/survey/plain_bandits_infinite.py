"""A plain loop for each policy of infinitely many arms, with its default settings.

Each takes β, a horizon and a Generator, and returns its regret. An arm's gap to a mean of 1 is
``U^(1/β)`` for a uniform U. β is at least 1.
"""

import math

import numpy as np

from tests.bandits.plain_twins import highest, plain
from tests.benchmarks.survey.plain_bandits import inlined


def on_a_sample(loop, grows=False):
    """A loop of finitely many arms, on ``horizon^(β/(β+1))`` of them."""

    def play(beta, horizon, rng):
        exponent = beta / (beta + 1)
        gaps = rng.random(math.ceil(horizon**exponent)) ** (1 / beta)
        return loop(1 - gaps, horizon, rng, exponent * grows) @ gaps

    return play


def one_arm_at_a_time(settings, is_dropped):
    """The loop that asks after each failure whether to take a new arm."""
    settings, is_dropped = inlined(settings), inlined(is_dropped)

    @plain
    def loop(beta, horizon, rng):
        first, second = settings(beta, horizon)
        gap, regret, successes, failures = rng.random() ** (1 / beta), 0.0, 0, 0
        for _ in range(horizon):
            regret += gap
            if rng.random() >= gap:
                successes += 1
            else:
                failures += 1
                if is_dropped(successes, failures, first, second):
                    gap, successes, failures = rng.random() ** (1 / beta), 0, 0
        return regret

    return loop


@inlined
def loss_bound(successes, failures, width):
    pulls = successes + failures
    loss = failures / pulls
    return max(loss / width, loss - width * math.sqrt(loss * (1 - loss) / pulls))


one_failure = one_arm_at_a_time(lambda beta, n: (0, 0), lambda successes, failures, _, __: True)
non_recalling_m_run = one_arm_at_a_time(
    lambda beta, n: (int(n ** (1 / (beta + 1))), 0),
    lambda successes, failures, m, _: successes < m,
)
two_target = one_arm_at_a_time(
    lambda beta, n: (
        int((n / (beta + 1)) ** (1 / (beta + 2))),
        int(3 * (n / (beta + 1)) ** (1 / (beta + 1))),
    ),
    lambda successes, failures, first, second: (
        successes < first or (failures >= 3 and successes < second)
    ),
)
cbt = one_arm_at_a_time(
    lambda beta, n: (math.log(math.log(n)), ((beta + 1) / n) ** (1 / (beta + 1))),
    lambda successes, failures, width, target: loss_bound(successes, failures, width) > target,
)


@plain
def longest_run(beta, horizon, rng, is_learning):
    """The m-learning rule, or the m-run rule."""
    m = int(math.sqrt(horizon) * math.log(horizon) if is_learning else horizon ** (1 / (beta + 1)))
    gap, regret, run, arms = rng.random() ** (1 / beta), 0.0, 0, 1
    best_gap, best_run, is_kept = gap, -1, False
    for t in range(horizon):
        regret += gap
        if rng.random() >= gap:
            run += 1
        elif not is_kept:
            if run > best_run:
                best_gap, best_run = gap, run
            is_kept = t + 1 >= m if is_learning else run >= m or arms == m
            gap, run, arms = best_gap if is_kept else rng.random() ** (1 / beta), 0, arms + 1
    return regret


@plain
def empirical_cbt(beta, horizon, rng):
    """It looks at the other arms only after a failure, since a success lowers an arm's bound."""
    gaps, successes, failures, values = np.zeros((4, horizon + 1))
    width, arms, arm, loss, regret = math.log(math.log(horizon)), 1, 0, 0.0, 0.0
    gaps[0] = rng.random() ** (1 / beta)
    for _ in range(horizon):
        regret += gaps[arm]
        if rng.random() >= gaps[arm]:
            successes[arm] += 1
            continue
        failures[arm], loss = failures[arm] + 1, loss + 1
        values[arm] = -loss_bound(successes[arm], failures[arm], width)
        arm = highest(values[:arms], rng)
        if -values[arm] > loss / horizon:
            gaps[arms], arm, arms = rng.random() ** (1 / beta), arms, arms + 1
    return regret


@plain
def siri(beta, horizon, rng):
    """For β < 2. Its regret is the gap of the arm that it names."""
    arms = math.ceil(0.3 * horizon ** (beta / 2))
    gaps, ceiling = rng.random(arms) ** (1 / beta), 2 ** (2 * int(math.log2(arms)) / beta) / 0.01
    pulls, wins, values = np.zeros((3, arms))
    t = 0
    while t < horizon:
        arm = t if t < arms else highest(values, rng)
        for _ in range(min(max(int(pulls[arm]), 1), horizon - t)):
            pulls[arm], t = pulls[arm] + 1, t + 1
            wins[arm] += rng.random() >= gaps[arm]
        level = max(math.log(ceiling / pulls[arm]), 0.0) / pulls[arm]
        values[arm] = wins[arm] / pulls[arm] + 2 * math.sqrt(level) + 2 * level
    return gaps[highest(pulls, rng)]
