"""Play whole batches at once, for a policy whose probabilities stand still between rewards.

Its choices in a batch are then independent, so the arms' counts are multinomial, and each arm's
rewards are drawn as one sum. A batch is cut only at a checkpoint, and where its later rewards
would miss the next update that its earlier ones make.
"""

from typing import Any

import numpy as np
from numpy.random import Generator

from bandits.contextual.pending import Timing
from bandits.loop import Bandit
from bandits.problems.arms import Arms
from bandits.protocol import Policy
from bandits.traces import record_pulls
from sims import Flags, Floats, Run


def is_worth_it(timing: Timing, arms: int) -> bool:
    """Working out the probabilities costs as much as some twenty choices for each arm."""
    return timing.is_fixed and timing.batch >= 64 + 20 * arms


def play_batches(
    bandit: Bandit, arms: Arms, timing: Timing, policy: Policy, state: Any, offered: Flags, run: Run
) -> None:
    batch, delay = timing.batch, min(int(timing.delay), run.horizon)
    awaited = np.zeros((delay // batch + 2, arms.count, 3))  # by update: pulls, totals, squares
    best, _ = bandit.change(arms, 0, run.instance)
    t, regret, checkpoint = 0, 0.0, 0
    while t < run.horizon:
        policy.plan(state, t, 1, run.rng)  # so that it settles whatever it would have
        chances, end = policy.choice_probabilities(state, t, offered), t + batch
        while t < min(end, run.horizon):
            update = (t + delay) // batch
            stop = min(end, (update + 1) * batch - delay, run.steps[checkpoint])
            regret += _pull_all(
                bandit, arms, chances, t, stop, best, awaited[update % len(awaited)], run
            )
            t = stop
            if t == run.steps[checkpoint]:
                run.scores[0, checkpoint], checkpoint = regret, checkpoint + 1
        if t == end:
            _teach(policy, state, awaited[(t // batch - 1) % len(awaited)], run.rng)


def _pull_all(
    bandit: Bandit,
    arms: Arms,
    chances: Floats,
    t: int,
    stop: int,
    best: float,
    sums: Floats,
    run: Run,
) -> float:
    """Share out the rounds from ``t`` to ``stop``, and give their regret."""
    left, mass, regret, last = stop - t, 1.0, 0.0, len(chances) - 1
    while chances[last] == 0:
        last -= 1
    for arm in range(last + 1):
        if chances[arm] == 0:
            continue
        share = chances[arm] / mass if arm < last and chances[arm] < mass else 1.0
        count = run.rng.binomial(left, share)
        left, mass = left - count, mass - chances[arm]
        regret += (best - arms.means[arm]) * count
        arms.pulls[arm] += count
        while count:
            run.tick(stop - left - count)
            some = min(count, bandit.rewards.longest_run, 2**40)
            _, total, squares = bandit.pull(arms, arm, some, 0, run)
            if bandit.is_traced:
                record_pulls(run, arm, some, bandit.unscaled(some, total), arms.means[arm], best, t)
            count, sums[arm, 0] = count - some, sums[arm, 0] + some
            sums[arm, 1], sums[arm, 2] = sums[arm, 1] + total, sums[arm, 2] + squares
    return regret


def _teach(policy: Policy, state: Any, sums: Floats, rng: Generator) -> None:
    for arm in range(len(sums) - 1, -1, -1):
        if sums[arm, 0]:
            policy.learn(state, arm, int(sums[arm, 0]), sums[arm, 1], sums[arm, 2], rng)
            sums[arm, 0] = sums[arm, 1] = sums[arm, 2] = 0.0
