"""Rewards that come late, or in batches."""

from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np

import sims
from bandits.contextual.pending import Timing
from bandits.contextual.problems.base import ContextualProblem
from bandits.contextual.problems.contextless import in_rounds
from bandits.problems.base import BanditProblem
from bandits.problems.best_arm import BestArm
from bandits.problems.rewards import Bernoulli, Rewards
from sims import Count, Floats, InputError, Match, Whole
from sims.components import numbers
from sims.engine.limits import HORIZON


@dataclass(frozen=True)
class Delayed(BanditProblem):
    """Any bandit ``problem``, with rewards that reach the policy late.

    The reward of round t arrives just before round ``t + delay + 1``, and the policy learns what
    has arrived after every ``batch`` rounds. ``delay`` may be a list to draw each delay from. With
    ``random=True``, each is exponential with mean ``delay``, rounded up.

    Joulani, György and Szepesvári (2013), International Conference on Machine Learning.
    """

    problem: BanditProblem | ContextualProblem | BestArm
    delay: Whole | Annotated[Floats | Any, numbers(1, 0, HORIZON)] = 0
    batch: Count = 1
    random: bool = field(default=False, repr=False)
    rewards: Rewards = field(default=Bernoulli(), init=False, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        inner = self.problem.problem if isinstance(self.problem, BestArm) else self.problem
        if isinstance(inner, Delayed):
            raise InputError(
                "Delayed: that problem is delayed already; give one both delay and batch"
            )
        if self.random and np.ndim(self.delay):
            raise InputError("Delayed: a list of delays is random already; leave random out")

    @property
    def label(self) -> str:
        mean = f"{np.mean(self.delay):,.0f}"
        delay = f"a delay of {mean}" if self.timing.is_fixed else f"random delays of mean {mean}"
        parts = [delay] if np.any(self.delay) else []
        parts += [f"batches of {self.batch:,}"] if self.batch > 1 else []
        return f"{self.problem.label} with {' and '.join(parts) or 'no delay'}"

    @property
    def timing(self) -> Timing:
        batch = min(self.batch, HORIZON)
        if not np.ndim(self.delay):
            return Timing(min(int(self.delay), HORIZON), batch, self.random)
        delays = np.ceil(self.delay).astype(np.int64)
        return Timing(float(delays.mean()), batch, delays=delays)

    @property
    def keeps_its_means(self) -> bool:
        return isinstance(self.problem, BanditProblem) and self.problem.keeps_its_means

    @property
    def is_infinite(self) -> bool:  # type: ignore[override]
        return getattr(self.problem, "is_infinite", False)

    def bind(self, policy: sims.Policy, horizon: int | None) -> Match:
        if isinstance(self.problem, BestArm):
            return BestArm(self.having(problem=self.problem.problem)).bind(policy, horizon)
        if isinstance(self.problem, ContextualProblem):
            return self.problem.bind_with(self.timing, policy, horizon)
        match = self.problem.bind(policy, horizon)
        return in_rounds(match, self.timing) if self.timing.is_late else match
