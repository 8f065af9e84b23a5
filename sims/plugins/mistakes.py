"""Mistakes in a plug-in's class that would pass unseen, or be blamed on a line of ours."""

import dataclasses
import dis
import functools
import inspect
import itertools
from types import FunctionType

from sims.components import Component, parts_of
from sims.errors import PluginError
from sims.plugins import tracebacks
from sims.plugins.origins import is_plugin


def refuse_mistakes(component: Component) -> None:
    """Check the class of ``component``, and of each of its parts."""
    for part in parts_of(component):
        _check_class(type(part))  # type: ignore[arg-type]


@functools.lru_cache(maxsize=256)
def _check_class(cls: type[Component]) -> None:
    lineage = [each for each in cls.__mro__ if issubclass(each, Component)]
    parameters = {field.name for field in dataclasses.fields(cls) if field.init}
    for place, owner in enumerate(lineage):
        declared = inspect.get_annotations(owner) if "__dataclass_fields__" in vars(owner) else {}
        for name, member in vars(owner).items():
            if name in parameters and name not in declared:
                raise PluginError(
                    f"{owner.__name__} sets {name}, but its base's default would be used: give "
                    f"{name} a type annotation, in a class with @dataclass(frozen=True)"
                )
            if isinstance(member, FunctionType) and name[0] != "_" and is_plugin(member):
                bases = lineage[place + 1 :]
                base = next((vars(each)[name] for each in bases if name in vars(each)), None)
                if isinstance(base, FunctionType) and not is_plugin(base):
                    _check_override(member, base)
                    _check_not_bypassed(cls, owner, name)


def _check_not_bypassed(cls: type, owner: type, name: str) -> None:
    for base in cls.__mro__:
        for other in vars(base).get("_bypassed_by", {}).get(name, ()):
            inherited = getattr(cls, other, None)
            if inherited and inherited is not vars(base).get(other) and not is_plugin(inherited):
                raise PluginError(
                    f"{owner.__name__}.{name} would be bypassed by the inherited "
                    f"{inherited.__qualname__}: write {other} too, or start from {base.__name__}"
                )


def _check_override(method: FunctionType, base: FunctionType) -> None:
    code, expected = method.__code__, inspect.signature(base)
    file = method.__globals__.get("__file__", code.co_filename)
    subject = f"{tracebacks.place(file, code.co_firstlineno)}: {method.__qualname__}"
    needed = [p.name for p in expected.parameters.values() if p.kind is p.POSITIONAL_OR_KEYWORD]
    try:
        inspect.signature(method).bind(*needed)
    except TypeError:
        raise PluginError(f"{subject} should take ({', '.join(needed)})") from None
    if expected.return_annotation in (int, float) and _returns_only_none(method):
        raise PluginError(f"{subject} should return a number, and has no return statement with one")


def _returns_only_none(function: FunctionType) -> bool:
    gives_none = []
    for before, each in itertools.pairwise(dis.get_instructions(function)):
        if each.opname == "RETURN_CONST":
            gives_none.append(each.argval is None)
        elif each.opname == "RETURN_VALUE":
            follows_none = before.opname == "LOAD_CONST" and before.argval is None
            gives_none.append(follows_none and not each.is_jump_target)
    return bool(gives_none) and all(gives_none)
