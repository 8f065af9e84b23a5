"""Reduce components to what a function can reach of them: methods, constants and values.

Only attributes whose names occur in reachable code are taken, so Python-side methods such as
``bind`` are neither hashed nor compiled.
"""

import copy
import dataclasses
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numba
import numpy as np
from numba.core import types
from numba.core.compiler_lock import global_compiler_lock

from sims.compiling.classes import Method, check_supers
from sims.compiling.fingerprints import Fingerprint, code_fingerprint
from sims.compiling.layouts import ASSIGNED, Layouts
from sims.compiling.links import FRESH, SELF, TABLE, Sealed, declared_result
from sims.compiling.references import is_ours_to_compile, options_of
from sims.compiling.structs import METHODS, OWN, ComponentType
from sims.compiling.words import word_code, word_type
from sims.components import Component
from sims.errors import CannotCompile, RegretlabError
from sims.plugins import randomness
from sims.plugins.origins import is_plugin
from sims.plugins.wrappers import base_of_ours, own_members
from sims.protocol import Policy

_LONGEST_TUPLE = 100
_CONSTANT_KINDS = ComponentType | types.NoneType | types.EnumMember


@dataclasses.dataclass
class Frozen:
    """A component as compiled code receives it."""

    _numba_type_: ComponentType
    values: tuple[Any, ...]
    opaque: dict[str, Any]  # readable only by uncompiled code
    component: Component
    code: Fingerprint
    table: Any = None  # of its links
    linked: list[Any] = dataclasses.field(default_factory=list)  # what the table points into

    def contents(self) -> tuple[Any, ...]:
        """All that the component's behaviour depends on, ready to be hashed."""
        return self._numba_type_.name, _mapped(self.values, Frozen, Frozen.contents), self.opaque

    def parts(self) -> Iterator["Frozen"]:
        inner: list[Frozen] = []
        _mapped(self.values, Frozen, inner.append)
        yield self
        for each in inner:
            yield from each.parts()


def freeze(
    attributes: set[str],
    components: Sequence[Component],
    layouts: Layouts | None = None,
    links: bool = False,
) -> list[Frozen]:
    """Freeze ``components`` for code that uses the names in ``attributes``.

    The ``layouts`` say which attributes change. With ``links``, plug-ins' methods are left out.
    """
    freezer, known = _Freezer(set(attributes), layouts, links), -1
    while known < len(freezer.names):
        known = len(freezer.names)
        for component in components:
            freezer.take(component)
    return [freezer.build(component) for component in components]


@dataclasses.dataclass
class _Link:
    result: Any


class _Freezer:
    def __init__(self, names: set[str], layouts: Layouts | None, links: bool) -> None:
        self.names, self._layouts, self._links = names, layouts, links
        self._taken: dict[int, dict[str, Any]] = {}
        self._unread: dict[int, set[str]] = {}
        self._held: dict[int, list[Component]] = {}
        self._code: dict[int, Fingerprint] = {}
        self._changing: set[int] = set()  # each thing that a run will copy
        known = layouts.known.items() if layouts else ()
        self._own_names = {name for (owner, name), kind in known if owner[-1] == "_" and kind}

    def take(self, component: Component) -> None:
        key = id(component)
        if key not in self._taken:
            self._taken[key], self._unread[key], self._held[key] = {}, set(dir(component)), []
        new = {name: self._member(component, name) for name in self.names & self._unread[key]}
        self._taken[key].update(new)
        self._unread[key].difference_update(new)
        if key not in self._code or any(isinstance(member, Method) for member in new.values()):
            self._code[key] = code_fingerprint(*_methods(self._taken[key]).items())
            self.names.update(self._code[key].attributes)
        _mapped(tuple(new.values()), Component, self._held[key].append)
        for part in self._held[key]:
            self.take(part)

    def build(self, component: Component) -> Frozen:
        cls, code = type(component), self._code[id(component)]
        members = {n: m for n, m in self._taken[id(component)].items() if m is not _HIDDEN}
        methods, fields, constants, opaque = _methods(members), {}, [], {}
        links = [(n, m.result) for n, m in sorted(members.items()) if isinstance(m, _Link)]
        own = {} if self._links else self._own(component, methods)
        for name in sorted(members.keys() - methods.keys() - dict(links).keys()):
            member = members[name]
            if own and name in dict(own[OWN][0].fields):
                continue
            if member is None or isinstance(member, bool | np.bool_):
                constants.append((name, None if member is None else bool(member)))
                continue
            value = _mapped(member, Component, self.build)
            if (kind := _type_of(value)) is None:
                opaque[name] = value
            else:
                fields[name] = kind, word_code(value) if isinstance(value, str) else value
        key, table = f"{cls.__name__}_{code.digest}", None
        if self._links and is_plugin(cls):
            key = f"{base_of_ours(cls).__name__}_{code.digest}"
            links.append((FRESH, Sealed("self")))
            table = np.zeros(2 * len(links), np.intp)
            fields |= {TABLE: (types.intp, table.ctypes.data), SELF: (Sealed("self"), None)}
        elif is_plugin(cls):
            check_supers(cls, self.names)
        if self._layouts and any(is_plugin(m.function) for m in methods.values()):
            key += self._layouts.digest  # what they return depends on it
        METHODS[key], fields = methods, fields | own
        kinds = tuple((name, kind) for name, (kind, _) in fields.items())
        kind = ComponentType(key, kinds, tuple(constants), tuple(links))
        return Frozen(kind, tuple(v for _, v in fields.values()), opaque, component, code, table)

    def _member(self, component: Component, name: str) -> Any:
        cls = type(component)
        declared = getattr(cls, name, None)
        if self._own_names and isinstance(declared, property) and is_plugin(declared.fget):
            reads = code_fingerprint(declared.fget).attributes
            if not hasattr(base_of_ours(cls), name) or reads & self._own_names:
                return _HIDDEN if self._links else Method(declared.fget, "property")
        if not (self._links and is_plugin(cls)):
            return _member(component, name)
        base = base_of_ours(cls)
        is_known = hasattr(base, name) or name in base.__dataclass_fields__
        if not is_known and (isinstance(component, Policy) or name in self._own_names):
            return _HIDDEN
        member = _member(component, name)
        if not (isinstance(member, Method) and member.kind == "method"):
            return member
        if not (is_plugin(member.function) or options_of(member.function).is_linked):
            return member
        result = inspect.isfunction(getattr(base, name, None)) and declared_result(base, name)
        return _Link(result) if result else _HIDDEN

    def _own(self, component: Component, methods: dict[str, Method]) -> dict[str, Any]:
        """The field that holds the attributes which change, if any do."""
        cls, layouts = type(component), self._layouts
        code, values = f"{cls.__name__}_", {}
        for name in layouts.names(code) if layouts else ():
            is_assigned = layouts and (code + ASSIGNED, name) in layouts.known
            if is_assigned:
                _check_assignable(component, name)
            if name in methods or isinstance(getattr(cls, name, None), property):
                continue
            if is_plugin(cls) and hasattr(component, name) and not hasattr(base_of_ours(cls), name):
                try:
                    value = getattr(component, name)
                    values[name] = layouts.take(value, f"{code}.{name}", self._changing)  # type: ignore[union-attr]
                except ValueError as error:
                    raise CannotCompile(f"in {cls.__name__}.{name}, {error}") from None
        if not layouts or not (values or any(layouts.known[code, n] for n in layouts.names(code))):
            return {}
        METHODS[code] = {}
        return {OWN: layouts.as_object(code, values)}


_HIDDEN = object()


def _check_assignable(component: Component, name: str) -> None:
    cls = type(component)
    setter = getattr(own_members(component).get("__setattr__"), "__code__", None)
    try:
        setattr(copy.copy(component), name, None)
    except AttributeError as error:
        raise CannotCompile(f"{cls.__name__} is frozen: {error}") from None
    is_special = hasattr(base_of_ours(cls), name) or hasattr(getattr(cls, name, 0), "__get__")
    if is_special or not is_plugin(cls) or (setter and setter.co_filename != "<string>"):
        raise CannotCompile(f"{cls.__name__}.{name} is assigned to, and is no plain attribute")


def _mapped(value: Any, kind: type, function: Callable[[Any], Any]) -> Any:
    """``value`` with ``function`` applied to each object of this kind, in plain tuples too."""
    if type(value) is tuple and {*map(type, value)} != {str}:  # names can be many
        return tuple(_mapped(item, kind, function) for item in value)
    return function(value) if isinstance(value, kind) else value


def _member(component: Component, name: str) -> Any:
    try:
        member = _steady(component, name)
    except Exception as error:  # a property that the code may never read
        if isinstance(error, RegretlabError) and not isinstance(error, AttributeError):
            raise
        return error
    if inspect.ismethod(member) and member.__self__ is component:
        return Method(member.__func__)
    return Method(member, "static") if is_ours_to_compile(member) else member


def _steady(component: Component, name: str) -> Any:
    """An attribute. Compiled code reads a property once, so it must be the same each time."""
    declared = getattr(type(component), name, None)
    # It was tested when its kernel was made. A plain run may hold the generators and wait for us.
    is_tested = global_compiler_lock.is_locked()
    if is_tested or not (isinstance(declared, property) and is_plugin(declared.fget)):
        return getattr(component, name)
    values = []
    with randomness.restoring() as generators:
        for seed in range(2):
            randomness.reseed(generators, seed)
            before = randomness.positions(generators)
            values.append(getattr(component, name))
            has_drawn = randomness.positions(generators) != before
    is_data = isinstance(values[0], np.ndarray | np.number | int | float | tuple)
    if has_drawn or (is_data and Fingerprint(values[0]).digest != Fingerprint(values[1]).digest):
        raise CannotCompile(f"the property {type(component).__name__}.{name} keeps changing")
    return values[0]


def _methods(members: dict[str, Any]) -> dict[str, Method]:
    return {name: members[name] for name in sorted(members) if isinstance(members[name], Method)}


def _type_of(value: Any) -> Any:
    if isinstance(value, Frozen):
        return value._numba_type_
    if isinstance(value, str):
        return word_type
    if isinstance(value, tuple) and (len(value) > _LONGEST_TUPLE or str in map(type, value)):
        return None
    if isinstance(value, np.ndarray | np.number | int | float | tuple):
        try:
            kind = numba.typeof(value)
        except (ValueError, numba.core.errors.NumbaError):
            return None
        return _read_only(kind)
    return None


def _read_only(kind: Any) -> Any:
    """Runs and threads share parameters, so compiled code may write to no part of them."""
    if isinstance(kind, types.BaseTuple):
        parts = [_read_only(part) for part in kind]
        cls = getattr(kind, "instance_class", None)
        return None if None in parts else types.BaseTuple.from_types(parts, cls)
    if isinstance(kind, types.Array):
        return kind.copy(readonly=True)
    return kind if isinstance(kind, types.Number | types.Boolean | _CONSTANT_KINDS) else None
