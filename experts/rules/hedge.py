"""Hedge, with a fixed rate or the anytime one."""

import math
from dataclasses import dataclass

import numpy as np

import sims
from experts.protocol import Rule
from experts.rules.ewa import EWA
from experts.rules.rounds import Round
from experts.setting import Setting
from sims import Floats
from sims.numerics import vectors
from sims.numerics.exponentials import exponential_weights
from sims.numerics.maxima import extremes
from sims.numerics.memory import zeros


@dataclass
class Anytime(sims.State):
    regrets: Floats
    span: float
    first_rate: float
    decay: float  # 1 / √t, worked out a round ahead so that no forecast waits for it
    shift: float

    @sims.compile_options(inline=False)
    def widen(self, span: float, log_experts: float) -> None:
        self.span, self.first_rate = span, math.sqrt(8 * log_experts) / span


@dataclass(frozen=True)
class Hedge(Rule):
    """Exponential weights at the rate that is safest in the worst case.

    With a ``learning_rate`` this is `EWA`. Without, round t has the rate ``sqrt(8 ln N / t) / S``,
    where S is the widest spread of one round's losses so far. Regret is then at most
    ``S (3 sqrt(T ln N / 8) + 1)`` at every horizon T.

    >>> import experts, sims
    >>> result = sims.run(experts.TwoExperts(1), experts.Hedge(learning_rate=1.0), horizon=1000)
    >>> round(float(result.summary()["mean"].iloc[0]), 3)
    122.587

    Freund and Schapire (1997), Journal of Computer and System Sciences 55(1).
    """

    learning_rate: sims.Positive | None = None

    def bind(self, setting: Setting) -> Rule:
        if self.learning_rate is None:
            return super().bind(setting)
        return EWA(self.learning_rate).bind(setting)

    def start(self, experts: int) -> Anytime:
        return Anytime(zeros(experts), 0.0, 0.0, 1.0, 0.0)

    def choose(self, state: Anytime, round: Round, rng: np.random.Generator) -> None:
        rate = state.first_rate * state.decay
        state.shift = exponential_weights(
            round.weights, state.regrets, rate, round.awake, state.shift
        )

    def update(self, state: Anytime, round: Round) -> None:
        state.decay = 1 / math.sqrt(round.t + 1)
        vectors.add(state.regrets, round.regrets)
        least, most = extremes(round.regrets, round.awake)
        spread = most - least
        if spread > state.span:
            state.widen(spread, self.setting.log_experts)

    def has_bound(self) -> bool:
        return self.setting.is_classical

    def bound(self, state: Anytime, rounds: int, best: float) -> float:
        return state.span * (3 * math.sqrt(rounds * self.setting.log_experts / 8) + 1)
