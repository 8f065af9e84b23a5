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


@dataclass
class _Clock(State):
    t: int = 0
    regret: float = 0.0
    checkpoint: int = 0
    best: float = 0.0  # the mean that regret is taken against
    next_change: int = 0


def play(problem: Any, policy: Any, run: Run) -> tuple[Arms, int]:
    """Fill ``run.scores[0]`` with regret. Gives the arms, and the policy's recommendation."""
    clock = _Clock()
    if policy.restarts:
        arms, pick = problem.draw_arms(policy.sample, run.instance), -1
        for number in range(len(policy.stage_ends)):
            stage, end = policy.stages[number], min(policy.stage_ends[number], run.horizon)
            if problem.is_infinite and policy.draws_arms:
                arms = problem.draw_arms(stage.sample, run.instance)
            arms, pick = _play_stage(problem, stage, arms, clock, end, run)
        return arms, pick
    arms = problem.draw_arms(policy.sample, run.instance)
    return _play_stage(problem, policy, arms, clock, run.horizon, run)


def _play_stage(
    problem: Any, policy: Any, arms: Arms, clock: _Clock, end: int, run: Run
) -> tuple[Arms, int]:
    state, start = policy.start(arms.count), clock.t
    if policy.sweeps and problem.has_lasting_coins:
        sweep, wait = new_sweep(arms.count, run.feedback), arms.count
        while clock.t < end:
            pause = min(clock.t + wait, end) if arms.count >= FEWEST_ARMS else end
            _advance(problem, policy, state, arms, sweep, clock, start, pause, run)
            if clock.t < end:
                stop = min(run.steps[clock.checkpoint], end)
                wait = sweep.advance(policy, state, arms, clock, start, stop, run)
    else:
        while clock.t < end:
            if problem.is_infinite and arms.count == len(arms.means):
                arms = _with_more_room(arms)
            _advance(problem, policy, state, arms, None, clock, start, end, run)
    return arms, policy.recommend(state, run.rng)


def _with_more_room(arms: Arms) -> Arms:
    means, pulls = np.zeros(2 * arms.count), np.zeros(2 * arms.count, np.int64)
    for arm in range(arms.count):
        means[arm], pulls[arm] = arms.means[arm], arms.pulls[arm]
    return Arms(means, pulls, arms.count)


def _advance(
    problem: Any,
    policy: Any,
    state: Any,
    arms: Arms,
    sweep: Any,
    clock: _Clock,
    start: int,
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
        arm, pulls, flags = policy.plan(state, t - start, limit, run.rng)
        if (
            problem.is_infinite
            and policy.draws_arms
            and (arm == arms.count or (flags & NEW_ARM and 0 <= arm < arms.count))
        ):
            arms.means[arm], arms.pulls[arm] = problem.draw_mean(run.instance), 0
            arms.count = max(arms.count, arm + 1)
        if not 0 <= arm < arms.count:
            raise PluginError("the policy chose arm {}; the arms are 0 to {}", arm, arms.count - 1)
        if not 1 <= pulls <= limit:
            raise PluginError("the policy planned {} pulls; the limit was {}", pulls, limit)
        mean = arms.means[arm]
        if sweep is not None and arms.pulls[arm] < tapes.seen[arm]:
            pulls, total = 1, tapes.reward(arm, arms.pulls[arm], mean)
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
    total, squares = problem.rewards.draw_many(mean, pulls, run.feedback)
    if problem.rescales:
        squares += problem.offset * (problem.offset * pulls - 2 * total)
        total = (total - problem.offset * pulls) * problem.factor
        squares *= problem.factor**2
    return pulls, total, squares
