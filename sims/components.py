"""Frozen parameters and mutable state: what policies and problems are made of."""

import copy
import dataclasses
import functools
import inspect
import typing
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, TypeAlias

import numpy as np
import pydantic
from numpy.typing import NDArray
from pydantic import Field, PlainValidator
from pydantic_core import core_schema

from sims.errors import InputError

_LONGEST_LISTED = 6

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]

# Annotations that check a parameter when its component is built.
Positive: TypeAlias = Annotated[float, Field(gt=0)]
NonNegative: TypeAlias = Annotated[float, Field(ge=0)]
Probability: TypeAlias = Annotated[float, Field(ge=0, le=1)]
OpenProbability: TypeAlias = Annotated[float, Field(gt=0, lt=1)]
Count: TypeAlias = Annotated[int, Field(ge=1, le=2**62)]
Whole: TypeAlias = Annotated[int, Field(ge=0, le=2**62)]


def numbers(dimensions: int, low: float = -np.inf, high: float = np.inf) -> PlainValidator:
    """Annotate a non-empty array of finite numbers from ``low`` to ``high``."""
    shape = "list" if dimensions == 1 else "table"

    def check(value: Any) -> Floats:
        try:
            array = np.asarray(value, dtype=np.float64, order="C")
        except (TypeError, ValueError):
            raise ValueError(f"should be a {shape} of numbers") from None
        if array.ndim != dimensions or array.size == 0:
            raise ValueError(f"should be a non-empty {shape} of numbers")
        least, most = array.min(), array.max()
        if not (np.isfinite(least) and np.isfinite(most) and low <= least and most <= high):
            place = np.argwhere(~(np.isfinite(array) & (low <= array) & (array <= high)))[0]
            wanted = "finite" if np.isinf([low, high]).all() else f"in [{low:g}, {high:g}]"
            raise ValueError(f"should be {wanted} (entry {place.tolist()} is {array[*place]:g})")
        return array

    return PlainValidator(check)


# These convert what they are given, so type checkers must let a list or a string through.
Vector: TypeAlias = Annotated[Floats | Any, numbers(1)]
Matrix: TypeAlias = Annotated[Floats | Any, numbers(2)]
Probabilities: TypeAlias = Annotated[Floats | Any, numbers(1, 0, 1)]
if TYPE_CHECKING:
    File: TypeAlias = Path | Any
else:
    File = Path


@dataclasses.dataclass(frozen=True)
class Component:
    """Base of every policy, problem and part of one: a frozen dataclass of parameters.

    Each parameter is checked against its annotation when the object is built. Compiled code
    may call the methods and read the attributes. Properties are worked out once, in Python.
    An attribute that is a bool or None is a constant: a branch it rules out is not compiled.
    """

    # Maps a method to the methods that call it here, but that a subclass may write without it.
    _bypassed_by: ClassVar[Mapping[str, tuple[str, ...]]] = {}

    def __post_init__(self) -> None:
        for name, adapter in _adapters(typing.cast(Any, type(self))).items():
            value = getattr(self, name)
            try:
                (checked,) = adapter.validate_python((value,))
            except pydantic.ValidationError as error:
                if isinstance(value, type) and issubclass(value, Component):
                    raise InputError(
                        f"{type(self).__name__}: {value.__name__} is a class: build one, "
                        f"as {value.__name__}()"
                    ) from None
                reasons = dict.fromkeys(_reason(each["msg"]) for each in error.errors())
                raise InputError(
                    f"{type(self).__name__}: {name} {' or '.join(reasons)}, not {shown(value)}"
                ) from None
            if isinstance(value, bool) and not isinstance(checked, bool):
                raise InputError(f"{type(self).__name__}: {name} should be a number, not {value}")
            object.__setattr__(self, name, checked)

    @property
    def label(self) -> str:
        """The name in tables and plots: the class, and each parameter that has a value."""
        parts = [
            shown(value) if isinstance(value, Component) else f"{field.name}={shown(value)}"
            for field in dataclasses.fields(self)
            if field.repr and (value := getattr(self, field.name)) is not None
        ]
        return f"{type(self).__name__}({', '.join(parts)})" if parts else type(self).__name__

    def having(self, **values: object) -> Self:
        """A copy with these attributes set, unchecked: how ``bind`` fills in what it finds."""
        twin = copy.copy(self)
        for name, value in values.items():
            object.__setattr__(twin, name, value)
        return twin

    def _before_bind(self, owner: type, name: str) -> Any:
        """The value of an attribute that the class ``owner`` declares as derived."""
        return None

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> core_schema.CoreSchema:
        return core_schema.is_instance_schema(cls)


class State:
    """Base of a dataclass that holds what changes during a run.

    Compiled code can build one, call its methods, assign to its numbers and flags, and write
    into its arrays and lists. It cannot put another array, list or state in a field's place.
    """


class _Unbound:
    """Stands in for a derived attribute until ``bind`` sets it."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._owner, self._name = owner, name

    def __get__(self, component: Component | None, owner: type) -> Any:
        return self if component is None else component._before_bind(self._owner, self._name)


def derived(default: object = None) -> Any:
    """Declare an attribute that is no parameter: ``bind`` sets it through ``having``."""
    default = _Unbound() if default is None else default
    return dataclasses.field(default=default, init=False, repr=False, compare=False)


@functools.lru_cache(maxsize=1024)
def declared_parameters(cls: type) -> dict[str, inspect.Parameter]:
    """What a dataclass, or an ordinary class, takes by name."""
    declared = inspect.signature(cls).parameters.items()
    return {n: p for n, p in declared if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}


def parameters(component: Component) -> dict[str, Any]:
    """The arguments that would build ``component`` again, as far as it keeps them by name."""
    names = declared_parameters(type(component))  # type: ignore[arg-type]
    return {name: getattr(component, name) for name in names if hasattr(component, name)}


def held_by(value: object) -> list[Component]:
    """The components that a parameter's value is, or holds in tuples, lists or dicts."""
    if isinstance(value, Component):
        return [value]
    items = list(value.values()) if isinstance(value, dict) else value
    if isinstance(items, tuple | list) and items and not isinstance(items[0], int | float):
        if {*map(type, items)} == {str}:  # such as a thousand experts' names
            return []
        return [part for item in items for part in held_by(item)]
    return []


def parts_of(component: Component) -> list[Component]:
    """``component`` and all the components in it, at any depth, each once."""
    parts, seen = [component], {id(component)}
    for part in parts:
        for inner in (each for value in vars(part).values() for each in held_by(value)):
            if id(inner) not in seen:
                seen.add(id(inner))
                parts.append(inner)
    return parts


def is_compilable(component: Component) -> bool:
    """False if any of its parts says that it must run as plain Python."""
    return all(getattr(part, "compilable", True) for part in parts_of(component))


def shown(value: object) -> str:
    """A short form of a parameter's value."""
    if isinstance(value, Component):
        return value.label
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, Path):
        return value.name
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1):
        if len(value) > _LONGEST_LISTED:
            return f"[{len(value):,} values]"
        return f"[{', '.join(map(shown, value))}]"
    if shape := getattr(value, "shape", None):
        return f"[{' × '.join(f'{size:,}' for size in shape)}]"
    return getattr(value, "__name__", None) or " ".join(str(value).split())


def _reason(message: str) -> str:
    return message.removeprefix("Value error, ").removeprefix("Input ")


@functools.cache
def _adapters(cls: Any) -> dict[str, pydantic.TypeAdapter[Any]]:
    hints = typing.get_type_hints(cls, include_extras=True)
    fields = dataclasses.fields(cls)
    return {field.name: _adapter(hints[field.name]) for field in fields if field.init}


@functools.cache
def _adapter(hint: Any) -> pydantic.TypeAdapter[Any]:
    config = pydantic.ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
    # Wrapped in a tuple because pydantic refuses a config for a bare dataclass.
    return pydantic.TypeAdapter(tuple[hint], config=config)


def padded_parts(parts: Sequence[Any], multiple: int) -> tuple[Any, ...]:
    """A tuple's length is part of its compiled type, so round it up to save on compiling."""
    return (*parts, *[parts[-1]] * (-len(parts) % multiple))
