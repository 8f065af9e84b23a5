"""Reduce components to what a function can reach of them: methods, constants and values.

Only attributes whose names occur in reachable code are taken, so Python-side methods such as
``bind`` are neither hashed nor compiled.
"""

import dataclasses
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
from numba.core import types

from sims.compiling.fingerprints import Fingerprint, code_fingerprint
from sims.compiling.references import is_ours_to_compile
from sims.compiling.structs import METHODS, ComponentType
from sims.compiling.words import word_code, word_type
from sims.components import Component
from sims.errors import CannotCompile, RegretlabError
from sims.plugins import randomness
from sims.plugins.origins import is_plugin

_LONGEST_TUPLE = 100
_CONSTANT_KINDS = ComponentType | types.NoneType | types.EnumMember


@dataclasses.dataclass
class Frozen:
    """A component as compiled code receives it."""

    _numba_type_: ComponentType
    values: tuple[Any, ...]
    opaque: dict[str, Any]  # readable only by uncompiled code

    def contents(self) -> tuple[Any, ...]:
        """All that the component's behaviour depends on, ready to be hashed."""
        return self._numba_type_.name, _mapped(self.values, Frozen, Frozen.contents), self.opaque


def freeze(attributes: set[str], components: Sequence[Component]) -> list[Frozen]:
    """Freeze ``components`` for code that uses the names in ``attributes``."""
    names = set(attributes)
    taken: dict[int, dict[str, Any]] = {}
    code: dict[int, Fingerprint] = {}

    def take(component: Component) -> None:
        members = taken.setdefault(id(component), {})
        new = names.intersection(dir(component)).difference(members)
        members.update({name: _member(component, name) for name in new})
        if id(component) not in code or any(isinstance(members[n], _Method) for n in new):
            code[id(component)] = code_fingerprint(*_methods(members).items())
            names.update(code[id(component)].attributes)
        _mapped(tuple(members.values()), Component, take)

    def build(component: Component) -> Frozen:
        members = taken[id(component)]
        methods = _methods(members)
        fields, values, constants, opaque = [], [], [], {}
        for name in sorted(members.keys() - methods.keys()):
            member = members[name]
            if member is None or isinstance(member, bool | np.bool_):
                constants.append((name, None if member is None else bool(member)))
                continue
            value = _mapped(member, Component, build)
            if (kind := _type_of(value)) is None:
                opaque[name] = value
            else:
                fields.append((name, kind))
                values.append(word_code(value) if isinstance(value, str) else value)
        key = f"{type(component).__name__}_{code[id(component)].digest}"
        METHODS[key] = methods
        return Frozen(ComponentType(key, tuple(fields), tuple(constants)), tuple(values), opaque)

    known = -1
    while known < len(names):
        known = len(names)
        for component in components:
            take(component)
    return [build(component) for component in components]


def _mapped(value: Any, kind: type, function: Callable[[Any], Any]) -> Any:
    """``value`` with ``function`` applied to each object of this kind, in plain tuples too."""
    if type(value) is tuple:
        return tuple(_mapped(item, kind, function) for item in value)
    return function(value) if isinstance(value, kind) else value


@dataclasses.dataclass(frozen=True)
class _Method:
    function: Any
    takes_self: bool


def _member(component: Component, name: str) -> Any:
    try:
        member = _steady(component, name)
    except Exception as error:  # a property that the code may never read
        if isinstance(error, RegretlabError) and not isinstance(error, AttributeError):
            raise
        return error
    if inspect.ismethod(member) and member.__self__ is component:
        return _Method(member.__func__, takes_self=True)
    return _Method(member, takes_self=False) if is_ours_to_compile(member) else member


def _steady(component: Component, name: str) -> Any:
    """An attribute. Compiled code reads a property once, so it must be the same each time."""
    declared = getattr(type(component), name, None)
    if not (isinstance(declared, property) and is_plugin(declared.fget)):
        return getattr(component, name)
    values = []
    with randomness.lending() as generators:
        for seed in range(2):
            randomness.reseed(generators, seed)
            before = randomness.positions(generators)
            values.append(getattr(component, name))
            has_drawn = randomness.positions(generators) != before
    is_data = isinstance(values[0], np.ndarray | np.number | int | float | tuple)
    if has_drawn or (is_data and Fingerprint(values[0]).digest != Fingerprint(values[1]).digest):
        raise CannotCompile(f"the property {type(component).__name__}.{name} keeps changing")
    return values[0]


def _methods(members: dict[str, Any]) -> dict[str, tuple[Any, bool]]:
    found = {name: m for name, m in members.items() if isinstance(m, _Method)}
    return {name: (found[name].function, found[name].takes_self) for name in sorted(found)}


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
