"""Rewards fixed in advance, against the best single arm."""

from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

import sims
from bandits.problems.arms import Arms
from bandits.problems.finite import FiniteArms
from bandits.problems.rewards import Rewards
from sims import File, Floats, InputError, Match, Matrix, derived, tables
from sims.tables.options import ReadOptions, keep_notes


@dataclass(frozen=True)
class _Exact(Rewards):
    least: float
    most: float

    @property
    def bounds(self) -> tuple[float, float]:
        return self.least, self.most

    def draw(self, mean: float, rng: Generator) -> float:
        return mean


@dataclass(frozen=True)
class RewardTable(ReadOptions, FiniteArms):
    """Each arm's reward in each round: a ``table`` of rounds by arms, or a ``file`` of it.

    Regret after t rounds is against the best single arm over those rounds, and can be negative.
    The horizon may be left out. In a file, the arms are ``columns``, or else the columns of
    numbers that are no index or date. Rewards lie from ``low`` to ``high``.
    """

    table: Matrix | None = None
    file: File | None = None
    columns: list[str] | str | None = None
    low: float = 0.0
    high: float = 1.0
    rewards: Rewards = field(init=False, repr=False, kw_only=True)
    payouts: Floats = derived()
    best_gains: Floats = derived()  # what each round adds to the best arm's total
    names: tuple[str, ...] | None = derived()

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.table is None) == (self.file is None):
            raise InputError("RewardTable: give either table or file")
        if self.low >= self.high:
            raise InputError("RewardTable: low should be below high")
        payouts, place = self.table, "RewardTable: row {}".format
        if self.file is not None:
            with tables.opened(self.file, self) as source:
                roles = tables.Roles(source)
                names = roles.give("arms", self.columns or roles.free("number"))
                if not (names and len(source)):
                    raise InputError(f"{self.file} has no column of rewards")
                if len(names) == 1 and not self.columns:
                    raise InputError(
                        f"{source.name} has one column of numbers, and needs one for each arm. "
                        "TableArms reads a log with a row for each pull."
                    )
                payouts, place = source.matrix(names), source.place  # type: ignore[assignment]
            keep_notes(self, roles.notes())
            object.__setattr__(self, "names", tuple(names))
        assert payouts is not None
        if not (inside := (self.low <= payouts) & (payouts <= self.high)).all():
            row, arm = np.argwhere(~inside)[0]
            raise InputError(
                f"{place(row)}: {self.names[arm] if self.names else f'arm {arm}'} pays "
                f"{payouts[row, arm]:g}, not from low={self.low:g} to high={self.high:g}"
            )
        best_totals = payouts.cumsum(axis=0).max(axis=1)
        object.__setattr__(self, "payouts", payouts)
        object.__setattr__(self, "best_gains", np.diff(best_totals, prepend=0.0))
        object.__setattr__(self, "rewards", _Exact(self.low, self.high))

    def arm_count(self) -> int:
        return int(self.payouts.shape[1])

    def arm_names(self) -> list[str]:
        return list(self.names or super().arm_names())

    def bind(self, policy: sims.Policy, horizon: int | None) -> Match:
        rounds = len(self.payouts)
        if (horizon or rounds) > rounds:
            raise InputError(f"the horizon is {horizon:,}, but the table has {rounds:,} rounds")
        return super().bind(policy, horizon or rounds)

    def first_mean(self, arm: int, rng: Generator) -> float:
        return float(self.payouts[0, arm])

    def change(self, arms: Arms, t: int, rng: Generator) -> tuple[float, int]:
        for arm in range(arms.count):
            arms.means[arm] = self.payouts[t, arm]
        return self.best_gains[t], t + 1
