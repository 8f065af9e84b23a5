"""Base of the strategies that are built around another."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

import sims
from active.features.rows import check_rows
from active.protocol import Strategy, StrategySetting
from active.strategies.view import View
from sims import Floats, Ints
from sims.compiling.copies import private_copy
from sims.components import parts_of
from sims.plugins.wrappers import overrides, with_held
from sims.protocol import call_bind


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

    def bind(self, setting: StrategySetting) -> Self:
        return self.having(strategy=bound(self.strategy, setting))

    def seconds(self, setting: StrategySetting) -> float:
        return self.strategy.seconds(setting)


def bound(strategy: Strategy, setting: StrategySetting) -> Strategy:
    """``strategy`` bound, with the strategies that it holds; behind a shield if it is a plug-in."""
    if not overrides(strategy, "bind"):
        strategy = with_held(strategy, Strategy, lambda inner: bound(inner, setting))
    ready = call_bind(strategy, setting)
    sees_the_view = overrides(ready, "start", "survey", "opening", "rate", "choose", "update")
    return Shielded(ready) if sees_the_view else ready


@dataclass(frozen=True)
class Shielded(Wrapper):
    """Shows a plug-in copies, so that it cannot change what is scored, and checks its answers."""

    @property
    def reads_whole_pool(self) -> bool:  # type: ignore[override]
        return any(getattr(part, "reads_whole_pool", False) for part in parts_of(self.strategy))

    @property
    def label(self) -> str:
        return self.strategy.label

    def start(self, view: View, rng: np.random.Generator) -> Any:
        return self.strategy.start(_copy_of(view), rng), 0

    def opening(self, state: Any, view: View) -> Ints:
        rows = self.strategy.opening(state[0], _copy_of(view))
        check_rows(view.rows.count, rows)
        return rows

    def rate(self, state: Any, view: View, candidates: Ints, rng: np.random.Generator) -> Floats:
        shown = candidates.copy()
        scores = self.strategy.rate(state[0], _copy_of(view), shown, rng)
        if len(scores) != len(candidates):
            raise sims.PluginError("rate gave {} scores for {} rows", len(scores), len(candidates))
        for i in range(len(shown)):
            if shown[i] != candidates[i]:
                raise sims.PluginError("rate changed candidates, so its scores fit no rows")
        return scores

    def choose(
        self, state: Any, view: View, candidates: Ints, count: int, rng: np.random.Generator
    ) -> tuple[Any, Any]:
        if self.has_own_choose:
            view, candidates = _copy_of(view), candidates.copy()
            rows, scores = self.strategy.choose(state[0], view, candidates, count, rng)
            if len(rows) != count:
                raise sims.PluginError("choose gave {} rows, not {}", len(rows), count)
            return rows, scores
        return Strategy.choose(self, state, view, candidates, count, rng)

    def update(self, state: Any, view: View, first: int, rng: np.random.Generator) -> None:
        if self.has_own_update:
            self.strategy.update(state[0], _copy_of(view), first, rng)

    @property
    def has_own_choose(self) -> bool:
        return type(self.strategy).choose is not Strategy.choose

    @property
    def has_own_update(self) -> bool:
        return type(self.strategy).update is not Strategy.update


def _copy_of(view: View) -> View:
    if view.learner.remembers_rows:  # work that is done on a copy would be lost
        view.estimate(view.unlabelled())
    model, labelled, rows, waiting, places = private_copy(
        (view.model, view.labelled, view.rows, view.waiting, view.places)
    )
    signals, classes, progress = view.signals, view.classes, view.progress
    return View(view.learner, model, rows, labelled, waiting, places, signals, classes, progress)
