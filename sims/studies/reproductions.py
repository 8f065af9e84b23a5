"""Reference values that ``regretlab reproduce`` measures again.

A family lists them in its ``reproductions`` module, as ``REPRODUCTIONS``: a dict from a name to
a function that takes nothing and yields ``Reproduced`` rows.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reproduced:
    """One reference value beside what we measure now."""

    case: str
    reference: float
    measured: float
    tolerance: float
    source: str  # where the reference comes from

    @property
    def is_met(self) -> bool:
        return bool(abs(self.measured - self.reference) <= self.tolerance)
