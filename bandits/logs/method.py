"""The choices that every evaluation has."""

import typing
from typing import Any, NamedTuple

from bandits.logs.estimators import Interval
from sims import InputError


class Method(NamedTuple):
    bounds: tuple[float, float] | None
    cap: float | None
    interval: Interval

    def bounds_for(self, least: float, most: float) -> tuple[float, float]:
        """The bounds given, or else the range seen. If all rewards are equal, it reaches to 0."""
        if self.bounds is None:
            if {least, most} <= {0, 1}:
                return 0.0, 1.0
            return (min(least, 0), max(most, 0)) if least == most else (least, most)
        if not self.bounds[0] <= least <= most <= self.bounds[1]:
            raise InputError(f"the rewards run from {least:g} to {most:g}, outside their bounds")
        return self.bounds


def checked_method(bounds: Any, cap: Any, interval: Any) -> Method:
    if interval not in typing.get_args(Interval):
        raise InputError(f"interval should be robust, normal or sequence, not {interval!r}")
    if cap is not None and not (isinstance(cap, int | float) and 0 < cap < 1e100):
        raise InputError(f"cap should be a number above 0, not {cap!r}")
    if bounds is not None:
        try:
            low, high = map(float, bounds)
        except (TypeError, ValueError):
            low = high = 0.0
        if not -1e100 <= low < high <= 1e100:
            raise InputError(f"bounds should be the least and the greatest reward, not {bounds!r}")
        bounds = low, high
    return Method(bounds, cap, interval)
