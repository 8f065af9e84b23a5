"""One policy or problem at every combination of some parameters' values."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from sims.compiling.fingerprints import Fingerprint
from sims.components import Component, declared_parameters, parameters
from sims.engine import limits
from sims.errors import InputError
from sims.plugins.error_lines import blamed_on
from sims.report.phrases import nearest


@dataclasses.dataclass(frozen=True)
class Sweep:
    """What ``sims.sweep`` returns: each setting, with the component that has it."""

    label: str
    variants: list[tuple[dict[str, Any], Component]] = dataclasses.field(repr=False)


def sweep(
    component: Component | Callable[..., Component], grid: Mapping[str, Iterable[Any]]
) -> Sweep:
    """``component`` at each combination of values, to pass to ``sims.run`` in its place.

    A dotted name reaches into a part: ``{"arms": [10, 100], "policy.exploration": [0.1, 1]}``.
    To sweep a number that is no parameter, give a function that builds the component from it:
    ``sweep(lambda gap: BernoulliArms([0.5, 0.5 - gap]), {"gap": [0.01, 0.1]})``.
    """
    if not (isinstance(component, Component) or callable(component)):
        raise InputError(
            f"sweep takes a policy, a problem or a function that builds one, not {component!r}"
        )
    if not isinstance(grid, Mapping) or not grid:
        raise InputError("sweep needs parameters with their values, such as {'c': [0.5, 1, 2]}")
    axes = {str(name): _values(name, values) for name, values in grid.items()}
    if (count := math.prod(map(len, axes.values()))) > limits.CELLS:
        raise InputError(f"the sweep has {count:,} settings; the limit is {limits.CELLS:,}")
    settings = [dict(zip(axes, each, strict=True)) for each in itertools.product(*axes.values())]
    if not isinstance(component, Component):
        name = getattr(component, "__name__", "<lambda>")
        with blamed_on(f"the sweep of {', '.join(axes)}"):
            built = [(setting, component(**setting)) for setting in settings]
        return Sweep(type(built[0][1]).__name__ if name == "<lambda>" else name, built)
    variants = [(setting, _changed(component, setting)) for setting in settings]
    try:
        label = _without(component, list(axes)).label
    except (TypeError, AttributeError):  # a label of the class's own, which needs the values
        label = type(component).__name__
    return Sweep(label, variants)


def check_names(owner: str, given: Iterable[str], known: Iterable[str]) -> None:
    """Refuse a name that is not known, and suggest the nearest that is."""
    known = list(known)
    for name in given:
        if name not in known:
            near = nearest(name, known)
            hint = f"did you mean {near!r}?" if near else f"it has {', '.join(known) or 'none'}"
            raise InputError(f"{owner} has no parameter {name!r}; {hint}")


def _values(name: str, values: Any) -> list[Any]:
    is_list = isinstance(values, Iterable) and not isinstance(values, str | Mapping)
    if is_list and (listed := list(itertools.islice(values, limits.CELLS + 1))):
        return listed
    raise InputError(f"the sweep of {name} should be a list of values, not {values!r}")


def _changed(component: Component, setting: dict[str, Any]) -> Component:
    changes: dict[str, Any] = {}
    inner: dict[str, dict[str, Any]] = {}
    for path, value in setting.items():
        name, dot, rest = path.partition(".")
        if dot:
            inner.setdefault(name, {})[rest] = value
        else:
            changes[name] = value
    check_names(type(component).__name__, [*changes, *inner], parameters(component))
    for name, part_setting in inner.items():
        part = changes.get(name, getattr(component, name))
        if not isinstance(part, Component):
            raise InputError(f"{type(component).__name__}'s {name} has no parameters to sweep")
        changes[name] = _changed(part, part_setting)
    cls, given = type(component), parameters(component)
    if given.keys() != {each.name for each in dataclasses.fields(cls) if each.init}:
        is_whole = given.keys() == declared_parameters(cls).keys()  # type: ignore[arg-type]
        if (
            not is_whole
            or Fingerprint(vars(cls(**given))).digest != Fingerprint(vars(component)).digest
        ):
            raise InputError(f"to be swept, {cls.__name__} must keep each parameter under its name")
    return cls(**given | changes)


def _without(component: Component, paths: list[str]) -> Component:
    """A copy whose label leaves these parameters out."""
    for path in paths:
        name, dot, rest = path.partition(".")
        part = getattr(component, name)
        is_inner = dot and isinstance(part, Component)
        component = component.having(**{name: _without(part, [rest]) if is_inner else None})
    return component
