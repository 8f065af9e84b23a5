"""Fresh copies of plug-ins, so that what one run does to them reaches no other."""

import copy
import functools
import types
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

from sims.components import Component, held_by, parts_of
from sims.plugins import origins, randomness
from sims.plugins.dependencies import Dependencies
from sims.plugins.randomness import GENERATORS
from sims.plugins.wrappers import own_members

Value = TypeVar("Value")

_UNCHANGING = str | bytes | int | float | complex | type | types.ModuleType | None


def holds_plugin(*components: Component) -> bool:
    """Whether any part of these is a plug-in, or has a user's function or object as a parameter."""
    return any(
        origins.is_plugin(type(part)) or any(map(_is_foreign, vars(part).values()))
        for component in components
        for part in parts_of(component)
    )


class Copier(Generic[Value]):
    """Makes deep copies that share only what is ours, and what cannot be copied."""

    def __init__(self, original: Value, *components: Component) -> None:
        """``original`` holds ``components``."""
        self._original, self._shared = original, dict[int, Any]()
        self._class_values: list[tuple[Component, str, Any]] = []
        self.shares_something = False
        for part in (each for component in components for each in parts_of(component)):
            if not holds_plugin(part):
                self._shared[id(part)] = part
            elif origins.is_plugin(type(part)):
                self._add_plugin(part)
            else:
                ours = (v for v in vars(part).values() if not (_is_foreign(v) or held_by(v)))
                self._shared |= {id(value): value for value in ours}

    def copy(self) -> tuple[Value, list[Any]]:
        """A copy, and the random generators in it, which are all at the same point in each."""
        made = dict(self._shared)
        twin = copy.deepcopy(self._original, made)
        for part, name, value in self._class_values:
            if id(part) in made:
                vars(made[id(part)])[name] = copy.deepcopy(value, made)
        new = (value for key, value in made.items() if key not in self._shared)
        return twin, [value for value in new if isinstance(value, GENERATORS)]

    def _add_plugin(self, part: Component) -> None:
        on_classes = {
            name: value
            for name, value in own_members(part).items()
            if not (name.startswith(("__", "_abc_")) or name in vars(part))
        }
        for name, value in on_classes.items():
            if not (isinstance(value, _UNCHANGING) or hasattr(value, "__get__")):
                self._class_values.append((part, name, value))
        for value in (*vars(part).values(), *(each[2] for each in self._class_values)):
            if not (isinstance(value, _UNCHANGING) or held_by(value)):
                try:
                    copy.deepcopy(value)
                except Exception:  # such as an open file
                    self._shared[id(value)], self.shares_something = value, True
            elif isinstance(value, types.ModuleType):
                self._shared[id(value)] = value


def fresh(component: Any, rng: np.random.Generator | None = None) -> Any:
    """``component``, or a copy if a plug-in could change it. ``rng`` seeds its generators."""
    if not (isinstance(component, Component) and holds_plugin(component)):
        return component
    twin, generators = Copier(component, component).copy()
    if generators and rng is not None:
        randomness.reseed(generators, int(rng.integers(2**63)))
    return twin


def uses_other_generators(component: Component) -> bool:
    """Whether a plug-in may draw from a generator that it is not passed."""
    found = Dependencies(component) if holds_plugin(component) else None
    return found is not None and (found.draws_globally or found.has_own_generator)


def following_the_seed(call: Callable[..., Any], parts: Any, rng: np.random.Generator) -> Any:
    """``call``, with the global randomness of any plug-in in ``parts`` seeded by ``rng``."""
    found = Dependencies(*held_by(parts)) if holds_plugin(*held_by(parts)) else None
    if found is None or not found.draws_globally:
        return call
    return functools.partial(_seeded, call, found.generators, rng)


def _seeded(call: Callable[..., Any], others: list[Any], rng: Any, *arguments: Any) -> Any:
    with randomness.restoring(others) as generators:
        randomness.reseed(generators, int(rng.integers(2**63)))
        return call(*arguments)


def _is_foreign(value: Any) -> bool:
    if isinstance(value, _UNCHANGING | Component):
        return False
    wrapped = getattr(value, "py_func", None) or getattr(value, "func", value)  # njit, partial
    is_code = isinstance(wrapped, types.FunctionType | types.MethodType)
    return origins.is_plugin(wrapped if is_code else type(value))
