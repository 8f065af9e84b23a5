"""A log of decisions, however it was stored."""

from dataclasses import dataclass, field

import numpy as np

from sims import Flags, Floats, InputError, Ints

MOST_ARMS, MOST_FEATURES, MOST_NUMBERS = 10_000, 1000, 500_000_000


@dataclass
class Log:
    """Rows are in the order of time."""

    name: str
    arm_names: list[str]
    arms: Ints
    rewards: Floats
    probabilities: Floats | None
    features: Floats  # rows by features; NaN for a gap
    arm_features: Floats  # rows by arms by features
    offered: Flags | None = None  # rows by arms
    target: Floats | None = None  # a column of another policy's probabilities of the logged arm
    choices: Ints | None = None  # or of its choices; -1 for an arm that the log never tries
    notes: list[str] = field(default_factory=list)
    has_sure_features: bool = True  # it is given that they were known before each choice

    def __len__(self) -> int:
        return len(self.arms)

    def offers(self, rows: slice) -> Flags:
        shape = len(self.arms[rows]), len(self.arm_names)
        return np.ones(shape, bool) if self.offered is None else self.offered[rows]

    def even_chances(self) -> Floats:
        """For each row, the probability of its arm under a uniform policy."""
        counts = len(self.arm_names) if self.offered is None else self.offered.sum(axis=1)
        return np.ones(len(self)) / counts


def check_size(name: str, rows: int, arms: int, features: int, arm_features: int = 0) -> None:
    if arms > MOST_ARMS:
        raise InputError(f"{name} has {arms:,} different arms; the limit is {MOST_ARMS:,}")
    if features + arm_features > MOST_FEATURES:
        raise InputError(
            f"{name} has {features + arm_features:,} features, and the limit is "
            f"{MOST_FEATURES:,}: choose some with --features"
        )
    if (count := rows * (features + arms * arm_features)) > MOST_NUMBERS:
        raise InputError(f"{name} has {count:,} feature values; the limit is {MOST_NUMBERS:,}")
