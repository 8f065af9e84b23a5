"""Check what a user says of a round, and put it where the policy will see it."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from bandits.contextual.protocol import LARGEST, MOST_FEATURES, Context
from bandits.service.roster import Roster
from sims import Floats, InputError
from sims.components import shown
from sims.engine.limits import whole


def feature_names(features: Any) -> tuple[int, list[Any] | None]:
    """Their number, and their names if those were given."""
    if features is None:
        return 0, None
    if isinstance(features, str) or not isinstance(features, Iterable):
        return whole("features", features, 0, MOST_FEATURES), None
    names = list(features)
    if len(set(names)) < len(names) or len(names) > MOST_FEATURES:
        raise InputError(f"features should be up to {MOST_FEATURES:,} distinct names")
    return len(names), names


def show_features(context: Context, given: Any, names: list[Any] | None) -> None:
    count = len(context.features)
    if given is None and count:
        raise InputError(f"this policy needs a context of {count} features")
    if given is not None and not count:
        raise InputError("this policy takes no context: give Live features= if it should")
    if count:
        context.features[:] = _numbers("the context", _in_order(given, names), (count,))


def show_arm_features(context: Context, given: Any, roster: Roster) -> None:
    """``given`` has a row for each arm, or is a dict with one for each arm on offer."""
    table, width = context.arm_features, context.arm_features.shape[1]
    if given is None and not width:
        return
    if (given is None) != (width == 0):
        raise InputError(
            f"this policy needs arm_features, {width} for each arm"
            if width
            else "this policy takes no arm features: give Live arm_features= if it should"
        )
    if hasattr(given, "iterrows"):
        given = dict(given.iterrows())
    if isinstance(given, dict):
        table[:], is_given = 0, np.zeros(len(table), bool)
        for arm, row in given.items():
            table[slot := roster.slot(arm)] = _numbers(f"the features of {arm!r}", row, (width,))
            is_given[slot] = True
        if (is_lacking := context.offered & ~is_given).any():
            raise InputError(f"arm_features has no row for {roster.names[is_lacking.argmax()]!r}")
    else:
        table[:] = _numbers("arm_features", given, table.shape)


def show_offer(context: Context, among: Any, roster: Roster) -> bool:
    """Says whether any arm is left out."""
    context.offered.fill(among is None)
    if among is None:
        return False
    if isinstance(among, str) or not isinstance(among, Iterable):
        raise InputError(f"among should be a list of arms, not {among!r}")
    arms = list(among)
    if not arms or any(isinstance(arm, bool | np.bool_) for arm in arms):
        raise InputError(f"among should list at least one arm, by name, not {shown(arms)}")
    context.offered[[roster.slot(arm) for arm in arms]] = True
    return not context.offered.all()


def copy_of(context: Context) -> Context:
    return Context(context.features.copy(), context.arm_features.copy(), context.offered.copy())


def _in_order(given: Any, names: list[Any] | None) -> Any:
    if type(given) is np.ndarray:
        return given
    if hasattr(given, "iloc") and given.ndim == 2 and len(given) == 1:
        given = given.iloc[0]
    if isinstance(given, dict) and names is None:
        raise InputError("a context with names needs a Live that knows them: give features=[names]")
    if names is None or not hasattr(given, "keys"):
        return given
    if lacking := [name for name in names if name not in given]:
        raise InputError(f"the context has no value for {lacking[0]!r}")
    return [given[name] for name in names]


def _numbers(what: str, given: Any, shape: tuple[int, ...]) -> Floats:
    try:
        values = np.asarray(given, float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{what} should be numbers, not {shown(given)}") from None
    if values.shape != shape and values.squeeze().shape != tuple(n for n in shape if n > 1):
        wanted, found = (" by ".join(map(str, each or [1])) for each in (shape, values.shape))
        raise InputError(f"{what} should have {wanted} numbers, not {found}")
    if not (_is_short(values) or np.abs(values).max() <= LARGEST):
        place = int(np.argmin(np.abs(values) <= LARGEST))
        raise InputError(
            f"{what} has {values.flat[place]:g} at place {place}: features should be finite, "
            "and within ±1e100"
        )
    return values if values.shape == shape else values.reshape(shape)


def _is_short(values: Floats) -> bool:
    """A quick way to pass a usual context."""
    return values.ndim == 1 and len(values) < 50 and math.hypot(*values.tolist()) <= LARGEST
