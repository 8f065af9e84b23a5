"""Several different arms in each round."""

import dataclasses
from typing import Any

import numpy as np
import pandas as pd

import sims
from bandits.contextual.adapters import keeps_turns, weighs_rewards
from bandits.problems.adversarial import RewardTable
from bandits.problems.arms import Arms
from bandits.problems.base import BanditProblem
from bandits.problems.finite import FiniteArms, FixedArms
from bandits.protocol import Policy
from bandits.traces import record_pulls
from sims import Chart, Count, Floats, InputError, Ints, Match, PluginError, Run, borrowed
from sims.numerics.selection import top_places


@dataclasses.dataclass(frozen=True)
class MultiplePlays(sims.Problem):
    """In each round, pull ``plays`` different arms of ``problem`` and see each one's reward.

    The horizon counts rounds, and regret is against the best arms of each round. An index policy
    takes its highest indices, and Thompson sampling its highest draws. Others choose one arm after
    another, or by their own ``choose_several``.

    Anantharam, Varaiya and Walrand (1987), IEEE Transactions on Automatic Control 32(11); Komiyama,
    Honda and Nakagawa (2015), International Conference on Machine Learning.
    """

    problem: BanditProblem
    plays: Count = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        problem = self.problem
        has_own_comparator = isinstance(problem, RewardTable) or getattr(
            problem, "follows_pulls", False
        )
        if not isinstance(problem, FiniteArms) or has_own_comparator:
            raise InputError(
                "MultiplePlays needs finitely many arms, whose means do not depend on pulls and "
                f"whose rewards are random and come at once, not {problem.label}"
            )
        if self.plays > problem.arm_count():
            raise InputError(
                f"MultiplePlays: plays should be at most the {problem.arm_count():,} arms"
            )

    def bind(self, policy: sims.Policy, horizon: int | None) -> Match:
        if horizon is None:
            raise InputError(f"{self.label} needs a horizon: the number of rounds in a run")
        match = self.problem.bind(policy, horizon * self.plays)
        ready = match.policy
        assert isinstance(ready, Policy)
        takes_turns = ready._offers("choice_probabilities") and not weighs_rewards(ready)
        if not (ready._offers("choose_several") or (takes_turns and not keeps_turns(ready))):
            raise InputError(
                f"{policy.label} cannot choose several arms at once: use an index policy or "
                "Thompson sampling, or write choose_several(self, state, t, chosen, rng)"
            )
        rounds = self.problem.bind(policy, horizon).problem  # whose changes are timed in rounds
        return dataclasses.replace(
            match, problem=self.having(problem=rounds), horizon=horizon, unit="rounds"
        )

    def simulate(self, policy: Policy, run: Run) -> None:
        arms = self.problem.draw_arms(0, run.instance)
        self._play(arms, policy, policy.start(arms.count), run)
        self.problem.record_shares(arms, run)

    def _play(self, arms: Arms, policy: Policy, state: Any, run: Run) -> None:
        arms, state = borrowed(arms), borrowed(state)
        chosen, last_rounds = np.zeros(self.plays, np.int64), np.zeros(arms.count, np.int64)
        regret, checkpoint, bar, surplus, next_change = 0.0, 0, 0.0, 0.0, 0
        for t in range(run.horizon):
            run.tick(t)
            if t >= next_change:
                _, next_change = self.problem.change(arms, t, run.instance)
                top = top_places(arms.means, self.plays, 0)
                bar, surplus = arms.means[top[-1]], 0.0
                for arm in top:
                    surplus += arms.means[arm] - bar
            policy.choose_several(state, t * self.plays, chosen, run.rng)
            gap = surplus
            for place in range(self.plays):
                arm = int(chosen[place])
                if not 0 <= arm < arms.count or last_rounds[arm] > t:
                    raise PluginError("the policy chose arm {} twice, or there is no such arm", arm)
                _, total, squares = self.problem.pull(arms, arm, 1, 0, run)
                policy.learn(state, arm, 1, total, squares, run.rng)
                arms.pulls[arm], last_rounds[arm] = arms.pulls[arm] + 1, t + 1
                gap -= arms.means[arm] - bar
                if self.problem.is_traced:
                    reward, best = self.problem.unscaled(1, total), bar + surplus / self.plays
                    record_pulls(run, arm, 1, reward, arms.means[arm], best, False)
            if gap > 1e-14 * surplus:  # a smaller one is rounding: the best arms were pulled
                regret += gap
            if t + 1 == run.steps[checkpoint]:
                run.scores[0, checkpoint], checkpoint = regret, checkpoint + 1

    def references(self, steps: Ints) -> dict[str, Floats]:
        problem = self.problem
        return problem.lai_robbins(steps, self.plays) if isinstance(problem, FixedArms) else {}

    def traced(self) -> sims.Problem:
        return self.having(problem=self.problem.traced())

    def trace_table(self, policy: Policy, log: Floats, cuts: Ints) -> pd.DataFrame:
        table = self.problem.trace_table(policy, log, cuts[:0])
        rounds = (table["step"] - 1) // self.plays + 1
        return table.assign(step=rounds, regret=table["regret"].groupby(rounds).transform("last"))

    def charts(self, policy: sims.Policy, first: Floats, mean: Floats) -> list[Chart]:
        return self.problem.charts(policy, first, mean)
