"""The loop that every bandit policy runs in.

Regret is pseudo-regret: each pull costs the best mean less the pulled arm's mean. It grows
evenly over a run of pulls, so it is interpolated at checkpoints, and they split no run. A sweep
stops short of them.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bandits.policy import NEW_ARM, UNTIL_FAILURE
from bandits.shortcuts.sweep import FEWEST_ARMS, new_sweep
from sims import Floats, Ints, PluginError, Run, State, borrowed


@dataclass
class Arms(State):
    """The arms in play. Where there are infinitely many, the arrays have room for more."""

    means: Floats
    pulls: Ints
    count: int
    oracle: Floats  # where means depend on pulls: see ChangingArms
    # The most pulled of the arms that were replaced; the fraction of a pull breaks ties.
    dropped_pulls: float = 0.0
    dropped_mean: float = 0.0


def new_arms(count: int, room: int, oracle: int = 0) -> Arms:
    means = np.zeros(room + oracle)
    return Arms(means[:room], np.zeros(room, np.int64), count, means[room:])


@dataclass
class _Clock(State):
    t: int = 0
    regret: float = 0.0
    checkpoint: int = 0
    best: float = 0.0  # the mean that regret is taken against
    next_change: int = 0


def play(problem: Any, policy: Any, run: Run) -> tuple[Arms, int]:
    """Fill ``run.scores[0]`` with regret. Gives the arms, and the policy's recommendation."""
    arms, clock = problem.draw_arms(policy.sample, run.instance), _Clock()
    state, end = policy.start(arms.count), run.horizon
    if policy.sweeps and problem.has_lasting_coins:
        sweep = new_sweep(arms.means, arms.pulls, arms.count, run.feedback)
        sweep.wait = arms.count if arms.count >= FEWEST_ARMS else end
        while clock.t < end:
            _advance(
                problem, policy, state, arms, sweep, clock, min(clock.t + sweep.wait, end), run
            )
            if clock.t < end:
                run.tick(clock.t)
                sweep.best, room = clock.best, run.steps[clock.checkpoint] - clock.t
                made = policy.sweep(state, sweep, 0, clock.t, room, run.rng)
                if made:
                    clock.t, clock.regret = clock.t + made, clock.regret + sweep.regret
    else:
        while clock.t < end:
            if problem.is_infinite and arms.count == len(arms.means):
                arms = _with_more_room(arms)
            _advance(problem, policy, state, arms, None, clock, end, run)
    return arms, policy.recommend(state, run.rng)


def _with_more_room(arms: Arms) -> Arms:
    wider = new_arms(arms.count, 2 * arms.count)
    for arm in range(arms.count):
        wider.means[arm], wider.pulls[arm] = arms.means[arm], arms.pulls[arm]
    wider.dropped_pulls, wider.dropped_mean = arms.dropped_pulls, arms.dropped_mean
    return wider


def _advance(
    problem: Any,
    policy: Any,
    state: Any,
    arms: Arms,
    sweep: Any,
    clock: _Clock,
    end: int,
    run: Run,
) -> None:
    """Play until ``end``, or until there is no room for another arm."""
    state, arms, tapes = borrowed(state), borrowed(arms), borrowed(sweep)
    t, regret, checkpoint = clock.t, clock.regret, clock.checkpoint
    best, next_change, due = clock.best, clock.next_change, run.steps[checkpoint]
    while t < end:
        run.tick(t)
        if t >= next_change:
            best, next_change = problem.change(arms, t, run.instance)
        limit = min(min(end, next_change) - t, problem.rewards.longest_run)
        arm, pulls, flags = policy.plan(state, t, limit, run.rng)
        if (
            problem.is_infinite
            and policy.draws_arms
            and (arm == arms.count or (flags & NEW_ARM and 0 <= arm < arms.count))
        ):
            if problem.names_an_arm:
                record = arms.pulls[arm] + run.rng.random()
                if record > arms.dropped_pulls:
                    arms.dropped_pulls, arms.dropped_mean = record, arms.means[arm]
            arms.means[arm], arms.pulls[arm] = problem.draw_mean(run.instance), 0
            arms.count = max(arms.count, arm + 1)
        if not 0 <= arm < arms.count:
            raise PluginError("the policy chose arm {}; the arms are 0 to {}", arm, arms.count - 1)
        if not 1 <= pulls <= limit:
            raise PluginError("the policy planned {} pulls; the limit was {}", pulls, limit)
        mean = arms.means[arm]
        if sweep is not None and arms.pulls[arm] < tapes.seen[arm]:
            pulls, total = 1, tapes.reward(arm, arms.pulls[arm])
            squares = total
        else:
            pulls, total, squares = _pull(problem, mean, pulls, flags, run)
        policy.learn(state, arm, pulls, total, squares, run.rng)
        arms.pulls[arm] += pulls
        while due <= t + pulls:
            run.scores[0, checkpoint] = regret + (best - mean) * (due - t)
            checkpoint += 1
            due = run.steps[checkpoint] if checkpoint < len(run.steps) else run.horizon + 1
        t += pulls
        regret += (best - mean) * pulls
        if problem.is_infinite and arms.count == len(arms.means):
            break
    clock.t, clock.regret, clock.checkpoint = t, regret, checkpoint
    clock.best, clock.next_change = best, next_change


def _pull(problem: Any, mean: float, pulls: int, flags: int, run: Run) -> tuple[int, float, float]:
    """The pulls made, with the sum and the sum of squares of the rewards that the policy sees."""
    if flags & UNTIL_FAILURE:
        if problem.rewards.is_bernoulli:
            streak = problem.rewards.draw_streak(mean, pulls, run.feedback)
            return min(streak + 1, pulls), float(streak), float(streak)
        pulls = 1
    if problem.is_shifted:  # before squaring, which would lose the digits that matter
        total = squares = 0.0
        for _ in range(pulls):
            reward = problem.rewards.draw_many(mean, 1, run.feedback)[0] - problem.offset
            total, squares = total + reward, squares + reward * reward
    else:
        total, squares = problem.rewards.draw_many(mean, pulls, run.feedback)
    if problem.rescales:
        total, squares = total * problem.factor, squares * problem.factor**2
    return pulls, total, squares
