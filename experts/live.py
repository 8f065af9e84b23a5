"""Put a rule to work, one round at a time."""

import copy
import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from experts.loop import Game, learn, play
from experts.panels.arrays import Places, extent_of
from experts.panels.history import History, Rows, bound_to_rows
from experts.panels.losses import AnyLoss, as_loss
from experts.protocol import Rule
from experts.rules.rounds import Round, new_round
from sims import Floats, InputError, State
from sims.compiling.handles import held, hold
from sims.engine.limits import HORIZON, whole
from sims.plugins.copies import fresh
from sims.plugins.fallback import compiled_if_it_can_be
from sims.plugins.stepper import Stepper

_MOST_EXPERTS = 10**7
_Row = tuple[Floats, Floats, Floats, Floats]  # forecasts, outcome, prediction and weights


class Live:
    """The same compiled rule as in `blend`: call ``predict``, then ``update`` with the outcome.

    ``experts`` is their number or their names. Outcomes may come late and in any order: give each
    round a ``key``, or else the oldest one that waits is meant. It can be pickled and copied.

    >>> from experts import MLPoly
    >>> live = Live(MLPoly(), ["low", "high"])
    >>> live.predict([0, 4])
    2.0
    >>> live.update(3)
    >>> live.predict({"low": 0, "high": 4}), live.weights.tolist()
    (4.0, [0.0, 1.0])
    """

    def __init__(
        self,
        rule: Rule,
        experts: int | Iterable[Any],
        loss: AnyLoss = "square",
        gradient: bool = True,
        *,
        horizon: int | None = None,
        seed: int | None = None,
        compiled: bool | None = None,
    ) -> None:
        if isinstance(experts, str) or not isinstance(experts, Iterable):
            experts = range(whole("experts", experts, 1, _MOST_EXPERTS))
        self.names: list[Any] = list(experts)
        if not self.names or len(set(self.names)) < len(self.names):
            raise InputError(f"experts should be a count, or distinct names, not {experts!r}")
        self.weights: Floats = np.full(len(self.names), np.nan)  # behind the last prediction
        self._rule, self._loss = rule, as_loss(loss)
        self._waiting: dict[Hashable, tuple[Floats, Floats, Floats]] = {}
        rng = np.random.default_rng(seed)
        horizon = horizon and whole("horizon", horizon, 1, HORIZON)
        ready = bound_to_rows(fresh(rule, rng), len(self.names), self._loss, gradient, horizon)
        game = Game(Rows(), ready.setting.make_judge(), may_sleep=1)

        def start(is_compiled: bool) -> None:
            self._stepper = Stepper(_start, (game, ready), len(self.names), rng, is_compiled)
            self._prepare()

        compiled_if_it_can_be(start, compiled, game, ready)

    def predict(self, forecasts: Any, key: Hashable = None) -> float:
        """The blend of a list of forecasts, or of some by name. Any NaN or absent sleeps."""
        if key in self._waiting:
            raise InputError(f"the round {key!r} still waits for its outcome")
        row = self._checked(forecasts)
        prediction, weights = np.full(1, np.nan), np.empty_like(row)
        self._predict((row, np.full(1, np.nan), prediction, weights))
        self._waiting[object() if key is None else key] = row, prediction, weights
        self.weights = weights[0].copy()
        return float(prediction[0])

    def update(self, outcome: float | None, key: Hashable = None) -> None:
        """Learn a round's outcome. With None or NaN, forget the round."""
        key = next(iter(self._waiting), None) if key is None else key
        if key not in self._waiting:
            raise InputError(f"no round{f' {key!r}' * (key is not None)} waits for an outcome")
        row, prediction, weights = self._waiting[key]
        outcomes = self._as_numbers([outcome], "the outcome")
        self._check(row, outcomes)
        self._update((row, outcomes, prediction, weights))
        del self._waiting[key]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_predict": None, "_update": None}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(copy.deepcopy(saved))  # so that even a shallow copy plays apart
        self._prepare()

    def _prepare(self) -> None:
        row = np.zeros((1, 1)), np.zeros(1), np.zeros(1), np.zeros((1, 1))
        self._predict, self._update = (self._stepper.step(f, row) for f in (_predict, _update))

    def _checked(self, forecasts: Any) -> Floats:
        if isinstance(forecasts, Mapping) or hasattr(forecasts, "to_dict"):
            if strangers := [name for name, _ in forecasts.items() if name not in self.names]:
                raise InputError(f"{strangers[0]!r} is not one of the experts")
            forecasts = [forecasts.get(name, math.nan) for name in self.names]
        row = self._as_numbers(forecasts, "the forecasts")
        if row.shape != (len(self.names),):
            raise InputError(f"there are {len(self.names):,} experts and {row.size:,} forecasts")
        self._check(row[None], np.full(1, np.nan))
        return row[None]

    def _as_numbers(self, values: Any, what: str) -> Floats:
        try:
            return np.array(values, np.float64)
        except (TypeError, ValueError):
            raise InputError(f"{what} should be numbers, not {values!r}") from None

    def _check(self, row: Floats, outcomes: Floats) -> None:
        places = Places(self.names, lambda _: "this round")
        for values in (row, outcomes):
            extent_of(values, places)
        self._loss.check(row, outcomes, places)
        self._rule.check(row, outcomes, places)


@dataclass
class _Play(State):
    learnt: Any
    round: Round
    rng: Generator


def _start(game: Game, rule: Rule, experts: int, rng: Generator) -> Any:
    return hold(_Play(rule.start(experts), new_round(experts), rng))


def _predict(game: Game, rule: Rule, handle: Any, row: _Row) -> None:
    now, history = held(handle), _history(row)
    play(game, rule, (history, now.learnt, now.round, history), 0, 1, now.rng, now.rng)


def _update(game: Game, rule: Rule, handle: Any, row: _Row) -> None:
    now = held(handle)
    learn(game, rule, now.learnt, now.round, _history(row), 1)


def _history(row: _Row) -> History:
    none = np.zeros(0, np.int64)
    return History(row[0], row[1], row[2], row[3], none, none)
