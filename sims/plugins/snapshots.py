"""What a plug-in keeps outside itself, in globals and on classes, as it stood at one moment."""

import collections
import types
from collections.abc import Iterable
from typing import Any

import numpy as np

from sims.plugins.dependencies import LARGEST_COPIED, Globals


class Snapshot:
    """A shallow copy of each of ``holders``. That is enough, as they list nested objects too."""

    def __init__(self, holders: Iterable[Any]) -> None:
        self._copies = [(h, held) for h in holders if (held := _contents(h)) is not None]

    def has_changed(self) -> bool:
        return not all(_is_same(_contents(holder), held) for holder, held in self._copies)

    def restore(self) -> None:
        for holder, held in self._copies:
            if not _is_same(_contents(holder), held):
                _put_back(holder, held)


def _contents(holder: Any) -> Any:
    if isinstance(holder, np.ndarray):
        return holder.copy() if holder.flags.writeable and holder.nbytes < LARGEST_COPIED else None
    if isinstance(holder, list | set | collections.deque):
        return list(holder)
    if isinstance(holder, types.CellType):
        return [holder.cell_contents] if holder != types.CellType() else []
    if isinstance(holder, Globals):
        return {name: holder.scope[name] for name in sorted(holder.names & holder.scope.keys())}
    if isinstance(holder, type):
        return {name: member for name, member in vars(holder).items() if name[:2] != "__"}
    members = holder if isinstance(holder, dict) else getattr(holder, "__dict__", None)
    return None if members is None else dict(members)


def _is_same(now: Any, then: Any) -> bool:
    if isinstance(then, np.ndarray):
        return bool(now is not None and now.tobytes() == then.tobytes())
    if isinstance(then, dict):
        return now.keys() == then.keys() and all(now[key] is then[key] for key in then)
    return len(now) == len(then) and all(a is b for a, b in zip(now, then, strict=True))


def _put_back(holder: Any, held: Any) -> None:
    if isinstance(holder, np.ndarray):
        holder[...] = held
    elif isinstance(holder, types.CellType):
        if held:
            holder.cell_contents = held[0]
    elif isinstance(holder, Globals):
        for name in holder.names - held.keys():
            holder.scope.pop(name, None)
        holder.scope.update(held)
    elif isinstance(holder, type):
        for name in _contents(holder).keys() - held.keys():
            delattr(holder, name)
        for name, member in held.items():
            if vars(holder).get(name) is not member:
                setattr(holder, name, member)
    else:
        is_container = isinstance(holder, list | set | collections.deque | dict)
        members: Any = holder if is_container else vars(holder)
        members.clear()
        if isinstance(members, dict):
            for key, value in held.items():
                members[key] = value
        else:
            (members.update if isinstance(members, set) else members.extend)(held)
