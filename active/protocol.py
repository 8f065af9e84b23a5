"""What a pool asks of a query strategy."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

import sims
from active.learners.learner import Learner
from active.setting import Setting
from active.strategies.view import View
from sims import Floats, Ints
from sims.numerics.selection import highest, take


@dataclass(frozen=True)
class StrategySetting(Setting):
    """It can ``tell`` the horizon, in a simulation."""

    learner: Learner = field(kw_only=True)


@dataclass(frozen=True)
class Strategy(sims.Policy):
    """Base of every query strategy. Write ``rate``, or ``choose`` to pick whole batches.

    ``start``, ``opening``, ``rate``, ``choose`` and ``update`` are compiled. The state is whatever
    ``start`` returns. ``rate`` must leave ``candidates`` as they are.
    """

    needs_model = True  # so rows are taken at random until two classes have been seen
    reads_whole_pool = False  # so it cannot run on a stream
    compilable = True

    def start(self, view: View, rng: np.random.Generator) -> Any:
        """The state before any label."""
        return 0

    def opening(self, state: Any, view: View) -> Ints:
        """Rows to label before any other, in place of random starting rows."""
        return np.empty(0, np.int64)

    def rate(self, state: Any, view: View, candidates: Ints, rng: np.random.Generator) -> Floats:
        """A new array with a score for each candidate row: the higher, the more worth asking."""
        raise NotImplementedError

    def choose(
        self, state: Any, view: View, candidates: Ints, count: int, rng: np.random.Generator
    ) -> tuple[Ints, Floats]:
        """``count`` different candidates, best first, and their scores."""
        scores = self.rate(state, view, candidates, rng)
        if len(scores) != len(candidates):
            raise sims.PluginError("rate gave {} scores for {} rows", len(scores), len(candidates))
        places = highest(scores, count, rng)
        return take(candidates, places), take(scores, places)

    def update(self, state: Any, view: View, first: int, rng: np.random.Generator) -> None:
        """Take in ``view.labelled`` from entry ``first`` on. The model already has."""

    def bind(self, setting: StrategySetting) -> Self:
        return super().bind(setting)  # type: ignore[return-value]

    def seconds(self, setting: StrategySetting) -> float:
        """About the time that choosing one batch takes."""
        return setting.candidates * setting.learner.estimate_seconds(setting)

    def require(self, is_met: bool, need: str, learner: Learner, remedy: str) -> None:
        """Refuse a learner that lacks what this strategy needs."""
        if not is_met:
            name = type(self).__name__
            raise sims.InputError(f"{name} needs {need}, which {learner.label} is not: {remedy}")
