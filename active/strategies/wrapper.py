"""Base of the strategies that are built around another."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from active.learners.learner import Learner
from active.setting import Setting
from active.strategies.strategy import Strategy
from active.view import View
from sims import Floats, Ints


@dataclass(frozen=True)
class Wrapper(Strategy):
    """Hands everything on to ``strategy``. The state is a pair: that strategy's, and its own."""

    strategy: Strategy

    reads_whole_pool = True

    @property
    def needs_model(self) -> bool:  # type: ignore[override]
        return self.strategy.needs_model

    @property
    def compilable(self) -> bool:  # type: ignore[override]
        return self.strategy.compilable

    def survey(self, view: View, rng: np.random.Generator) -> Any:
        """The wrapper's own part of the state."""
        return 0

    def start(self, view: View, rng: np.random.Generator) -> Any:
        return self.strategy.start(view, rng), self.survey(view, rng)

    def opening(self, state: Any, view: View) -> Ints:
        return self.strategy.opening(state[0], view)

    def rate(self, state: Any, view: View, candidates: Ints, rng: np.random.Generator) -> Floats:
        return self.strategy.rate(state[0], view, candidates, rng)

    def update(self, state: Any, view: View, first: int, rng: np.random.Generator) -> None:
        self.strategy.update(state[0], view, first, rng)

    def bind(self, learner: Learner, setting: Setting) -> Self:
        return self.having(strategy=self.strategy.bind(learner, setting))

    def seconds(self, learner: Learner, setting: Setting) -> float:
        return self.strategy.seconds(learner, setting)
