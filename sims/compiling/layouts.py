"""Find the types that Python never states: of an object's attributes, and of an empty list's items.

Compiling starts with no knowledge of them. An assignment that does not fit what is known requests
a wider type, and fails. Compiling then starts again with those types, until nothing is requested.
Types only widen, as from int to float or from None to an optional, so that soon ends.
"""

import contextlib
import hashlib
from collections.abc import Iterator
from typing import Any, ClassVar

import numba
import numpy as np
from numba.core import types
from numba.core.datamodel import default_manager, models
from numba.core.registry import cpu_target

from sims.compiling.classes import construction_fault, defaults_of, is_buildable
from sims.compiling.structs import METHODS, ObjectType, StateType, state_key
from sims.errors import CannotCompile

# By owner and name. An owner is a class or the place where a list is made.
Known = dict[tuple[str, str], Any]
_ITEM, _SAME_AS = "item!", "same as!"
ASSIGNED = "="  # after the name of a component's class: the owner of what is assigned to on it


class OpenList(types.List):
    """A list whose items' type is settled by what any function puts in it."""

    def __init__(self, place: str, dtype: Any) -> None:
        self.place = place
        super().__init__(dtype)
        self.name = f"list_{place}({dtype})"

    @property
    def key(self) -> Any:
        return self.place, self.dtype

    def copy(self, dtype: Any = None, reflected: Any = None) -> Any:
        return self if dtype in (None, self.dtype) else types.List(dtype)

    def unify(self, context: Any, other: Any) -> Any:
        is_alike = isinstance(other, types.List) and other.dtype == self.dtype
        return self if is_alike else super().unify(context, other)

    def __unliteral__(self) -> Any:
        return self

    def __repr__(self) -> str:
        return str(self.name)


default_manager.register(OpenList, models.ListModel)


def record_code(keys: Any) -> str:
    """A dict with fixed words for keys is an object."""
    code = f"dict({','.join(sorted(keys))})"
    METHODS[code] = {}
    return code


def is_record(kind: Any) -> bool:
    return isinstance(kind, ObjectType) and kind.code.startswith("dict(")


class Layouts:
    """What is known in one attempt at compiling, and what is requested for the next."""

    current: ClassVar["Layouts | None"] = None  # None where states must go back to Python

    def __init__(self, known: Known | None = None) -> None:
        self.known: Known = known or {}
        self.requests: Known = {}
        self.digest = digest_of(self.known)
        self._open: list[str] = []

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        earlier, Layouts.current = Layouts.current, self
        try:
            yield
        finally:
            Layouts.current = earlier

    def widened(self) -> "Layouts":
        known = self.known | self.requests
        if any(key[1] == _ITEM for key in self.requests.keys() - self.known.keys()):
            # Attributes may have been typed from the floats that the list was taken to hold.
            kept = (_ITEM, _SAME_AS)
            known = {key: kind if key[1] in kept else None for key, kind in known.items()}
        return Layouts(known)

    def names(self, owner: str) -> list[str]:
        return sorted(name for each, name in self.known if each == owner)

    def object_type(self, code: str) -> ObjectType:
        if code in self._open:
            raise CannotCompile(f"{code.rpartition('_')[0]} holds another of its own kind")
        self._open.append(code)
        try:
            fields = [(name, self.known[code, name]) for name in self.names(code)]
            return ObjectType(code, tuple((n, self._renewed(t)) for n, t in fields if t))
        finally:
            self._open.pop()

    def list_type(self, place: str, usual: Any) -> Any:
        if other := self.known.get((place, _SAME_AS)):
            return self._renewed(other)
        return OpenList(place, self._renewed(self.known.get((place, _ITEM), usual)))

    def request(self, owner: str, name: str, kind: Any) -> bool:
        """Ask that the attribute hold ``kind``, or with None that it exist. True if that is new."""
        key = owner, name
        known = self._renewed(self.known.get(key))
        earlier = self.requests.get(key, known)
        kind = self._joined(earlier, types.unliteral(kind)) if earlier and kind else kind or earlier
        if key not in self.known or kind != known:
            self.requests[key] = kind and types.unliteral(kind)
        return key in self.requests

    def request_item(self, kind: OpenList, item: Any) -> bool:
        item = types.unliteral(item)
        is_fresh = (kind.place, _ITEM) not in self.known and kind.dtype == types.float64
        wanted = item if is_fresh else self._joined(kind.dtype, item)
        return wanted != kind.dtype and self.request(kind.place, _ITEM, wanted)

    def take(self, value: Any, place: str, seen: set[int]) -> tuple[Any, Any]:
        """The type of a value from Python, and the value with a dict in place of each object."""
        if isinstance(value, np.generic | int | float | None) and not isinstance(value, str):
            return numba.typeof(value), value
        if type(value) is tuple:
            items = [self.take(item, f"{place}.{n}", seen) for n, item in enumerate(value)]
            return types.BaseTuple.from_types([i[0] for i in items]), tuple(i[1] for i in items)
        memory = value
        while isinstance(memory, np.ndarray) and memory.base is not None:
            memory = memory.base
        if id(memory) in seen:
            raise ValueError("each run's copy would hold two things where Python has one")
        seen.add(id(memory))
        if type(value) is np.ndarray:
            return numba.typeof(copied := np.array(value)), copied
        if type(value) is list:
            kind = self.list_type(place, types.float64)
            items = [self.take(item, f"{place}[]", seen) for item in value]
            for item in dict.fromkeys(each[0] for each in items):
                self.request(kind.place, _ITEM, item)
            return kind, [each[1] for each in items]
        if type(value) is dict and value and all(type(key) is str for key in value):
            code, values = record_code(value), value
        elif is_buildable(cls := type(value)) and hasattr(value, "__dict__"):
            if fault := construction_fault(cls):
                raise ValueError(f"{cls.__name__} {fault}")
            code, values = state_key(cls), defaults_of(cls) | vars(value)
        else:
            raise ValueError(f"numba has no type for a {cls.__name__}")
        taken = {name: self.take(item, f"{code}.{name}", seen) for name, item in values.items()}
        return self.as_object(code, taken)

    def as_object(self, code: str, taken: dict[str, tuple[Any, Any]]) -> tuple[Any, Any]:
        """The same, for an object whose attributes have been taken."""
        for name, (kind, _) in taken.items():
            self.request(code, name, kind)
        return self.object_type(code), {name: each[1] for name, each in taken.items()}

    def _renewed(self, kind: Any) -> Any:
        """A type from an earlier attempt, as it is in this one."""
        if isinstance(kind, ObjectType) or (isinstance(kind, StateType) and self.names(kind.code)):
            return self.object_type(kind.code)
        if isinstance(kind, StateType):
            return StateType(kind.code, tuple((n, self._renewed(t)) for n, t in kind.fields))
        if isinstance(kind, OpenList):
            return self.list_type(kind.place, kind.dtype)
        if isinstance(kind, types.List):
            return types.List(self._renewed(kind.dtype))
        if isinstance(kind, types.BaseTuple):
            cls = getattr(kind, "instance_class", None)
            return types.BaseTuple.from_types([self._renewed(each) for each in kind], cls)
        if isinstance(kind, types.Optional):
            return types.Optional(self._renewed(kind.type))
        return kind

    def _joined(self, old: Any, new: Any) -> Any:
        """A type that holds both. If none does it is ``old``, and the assignment is refused."""
        if old == new or (isinstance(old, types.Integer) and isinstance(new, types.Integer)):
            return old
        if isinstance(old, types.Optional) and new != types.none:
            return types.Optional(self._joined(old.type, getattr(new, "type", new)))
        if isinstance(old, types.List) and isinstance(new, types.List):
            return self._joined_lists(old, new)
        return cpu_target.typing_context.unify_pairs(old, new) or old

    def _joined_lists(self, old: Any, new: Any) -> Any:
        if isinstance(old, OpenList) and isinstance(new, OpenList):
            if old.place != new.place:
                self.requests[max(old.place, new.place), _SAME_AS] = min(old, new, key=_place)
            return old
        for listed, other in (old, new), (new, old):
            if isinstance(listed, OpenList):
                self.request_item(listed, other.dtype)
                return listed
        return types.List(self._joined(old.dtype, new.dtype))


def digest_of(known: Known) -> str:
    lines = sorted(f"{key} {kind}" for key, kind in known.items())
    return hashlib.sha256(repr(lines).encode()).hexdigest()[:8]


def _place(kind: OpenList) -> str:
    return kind.place
