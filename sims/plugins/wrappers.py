"""What a plug-in's class adds to its base: the methods that it writes and the parts it holds."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from sims.components import Component, held_by
from sims.errors import PluginError
from sims.plugins.origins import is_plugin

Part = TypeVar("Part", bound=Component)
Whole = TypeVar("Whole", bound=Component)


def own_members(component: Component) -> dict[str, Any]:
    """What the plug-in classes of ``component`` define; nothing for one of ours."""
    classes = (cls for cls in reversed(type(component).__mro__) if is_plugin(cls))
    return {name: member for cls in classes for name, member in vars(cls).items()}


def base_of_ours(cls: type) -> Any:
    """The nearest class of a component that is no plug-in's."""
    return next(base for base in cls.__mro__ if issubclass(base, Component) and not is_plugin(base))


def overrides(component: Component, *names: str) -> bool:
    return not own_members(component).keys().isdisjoint(names)


def held(wrapper: Component, kind: type[Part]) -> list[Part]:
    """The parts of this kind that a plug-in holds in attributes of its own."""
    values = _own_values(wrapper).values()
    return [part for value in values for part in held_by(value) if isinstance(part, kind)]


def with_held(wrapper: Whole, kind: type[Part], change: Callable[[Part], Any]) -> Whole:
    """``wrapper``, with ``change`` made to each part that ``held`` gives."""

    def changed(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: changed(item) for key, item in value.items()}
        if type(value) in (tuple, list):
            return type(value)(map(changed, value))
        return change(value) if isinstance(value, kind) else value

    holders = {
        name: changed(value)
        for name, value in _own_values(wrapper).items()
        if any(isinstance(part, kind) for part in held_by(value))
    }
    return wrapper.having(**holders) if holders else wrapper


def require_kept(given: Component, bound: Iterable[Component], *methods: str) -> None:
    """Refuse a subclass whose methods were lost when its base put another class in its place."""
    lost = [name for name in methods if overrides(given, name)]
    if lost and not any(isinstance(part, type(given)) for part in bound):
        raise PluginError(
            f"{type(given).__name__}.{lost[0]} would never run, because its base class only sets "
            "up another: hold one of that class as a parameter, and do not inherit from it"
        )


def _own_values(wrapper: Component) -> dict[str, Any]:
    if not is_plugin(type(wrapper)):
        return {}
    ours = {field.name for field in dataclasses.fields(base_of_ours(type(wrapper)))}
    values = own_members(wrapper) | vars(wrapper)
    return {name: value for name, value in values.items() if name not in ours and name[:2] != "__"}
