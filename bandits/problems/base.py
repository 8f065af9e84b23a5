"""What every bandit problem shares."""

import math
from dataclasses import dataclass, field
from typing import Any, ClassVar

from numpy.random import Generator

import sims
from bandits.loop import Arms, play
from bandits.rewards import Bernoulli, Rewards
from bandits.setting import Fact, Setting
from sims import InputError, Match, PluginError, Run
from sims.components import parameters

NEVER = 2**62
_BYTES_AN_ARM = 160


@dataclass(frozen=True)
class BanditProblem(sims.Problem):
    """Base of bandit problems. Users' own start from ``FiniteArms`` or ``ChangingArms``."""

    rewards: Rewards = field(default=Bernoulli(), kw_only=True, repr=False)

    is_infinite: ClassVar[bool] = False
    names_an_arm: ClassVar[bool] = False  # set by BestArm
    # Set by ``bind``: the policy sees (reward - offset) * factor.
    is_shifted: ClassVar[bool] = False
    rescales: ClassVar[bool] = False
    offset: ClassVar[float] = 0.0
    factor: ClassVar[float] = 1.0

    @property
    def label(self) -> str:
        plain = super().label
        if self.rewards.is_bernoulli or "rewards" not in parameters(self):
            return plain
        return f"{plain} with {self.rewards.label}"

    @property
    def keeps_its_means(self) -> bool:
        return True

    @property
    def has_lasting_coins(self) -> bool:
        return type(self.rewards) is Bernoulli and self.keeps_its_means

    def bind(self, policy: Any, horizon: int | None) -> Match:
        if horizon is None:
            raise InputError(f"{self.label} needs a horizon: the number of pulls in a run")
        facts = {"horizon": Fact(horizon), **self.facts()}
        setting = Setting(self.arm_count(), horizon, self.rewards, facts)
        bound, record = setting.bind(policy), setting.record
        changes = {"is_shifted": record.offset != 0, "rescales": record.factor != 1}
        return Match(
            self.having(**changes, offset=record.offset, factor=record.factor),
            bound,
            horizon,
            unit="pulls",
            told=tuple(record.told.values()),
            notes=tuple(dict.fromkeys(record.notes)),
            memory=record.most_arms * _BYTES_AN_ARM,
        )

    def arm_count(self) -> int | None:
        """The number of arms, or None for infinitely many."""
        raise NotImplementedError

    def facts(self) -> dict[str, Fact]:
        """What a policy may ask to be told, besides the horizon."""
        return {}

    def simulate(self, policy: Any, run: Run) -> None:
        arms, _ = play(self, policy, run)
        self.record_shares(arms, run)

    def record_shares(self, arms: Arms, run: Run) -> None:
        """Fill ``run.details`` with each arm's share of the pulls, where that is charted."""

    def draw_arms(self, sample: int, rng: Generator) -> Arms:
        """A run's arms. From a reservoir, draw ``sample`` of them."""
        raise NotImplementedError

    def change(self, arms: Arms, t: int, rng: Generator) -> tuple[float, int]:
        """Set the means for pull ``t``. Give the best mean, and the pull when they next change."""
        raise NotImplementedError

    def checked(self, mean: float) -> float:
        if not self.rewards.low <= mean <= self.rewards.high or math.isinf(mean):
            raise PluginError("an arm has mean {}, which its rewards cannot have", mean)
        return mean
