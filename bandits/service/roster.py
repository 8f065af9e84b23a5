"""The names of a live policy's arms."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from bandits.setting import MAX_ARMS
from sims import InputError
from sims.engine.limits import whole


class Roster:
    """``names`` has a name for each of the policy's numbers, or None for one yet to be drawn."""

    def __init__(self, names: list[Any], retired: Iterable[Any] = (), drawn: int = 0) -> None:
        self.names, self.retired, self.drawn = names, set(retired), drawn
        self.slots = {name: slot for slot, name in enumerate(names) if name is not None}

    def slot(self, arm: Any) -> int:
        try:
            return self.slots[arm]
        except (KeyError, TypeError):
            is_retired = isinstance(arm, Hashable) and arm in self.retired
            why = "has been retired" if is_retired else "is not one of the arms"
            raise InputError(f"{arm!r} {why}") from None

    def draw(self, slot: int) -> None:
        """Give this slot to a new arm of a reservoir, which is named by its order of drawing."""
        if slot == len(self.names):
            self.names.append(None)
        self.slots.pop(self.names[slot], None)
        self.names[slot], self.slots[self.drawn] = self.drawn, slot
        self.drawn += 1


def arm_names(arms: Any) -> list[Any]:
    if isinstance(arms, str) or not isinstance(arms, Iterable):
        return list(range(whole("arms", arms, 1, MAX_ARMS)))
    names = sorted(arms, key=repr) if isinstance(arms, set | frozenset) else list(arms)
    are_names = all(
        isinstance(name, Hashable) and name is not None and name == name for name in names
    )
    if not (names and are_names and len(set(names)) == len(names)):
        raise InputError(f"arms should be a count above 0, or distinct names, not {arms!r}")
    return [name.item() if isinstance(name, np.generic) else name for name in names]
