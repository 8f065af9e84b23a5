"""What compiled code can use of a class: its methods, and the way to build one."""

import abc
import dataclasses
import enum
import functools
import inspect
from collections.abc import Container
from typing import Any, Generic, Literal, NamedTuple

from sims.compiling.bytecode import supers_in
from sims.compiling.generated import generated
from sims.compiling.references import is_ours_to_compile
from sims.components import Component, State
from sims.errors import CannotCompile
from sims.plugins.origins import is_ours, is_plugin

_NEUTRAL_BASES = (object, State, abc.ABC, Generic)
# Python calls these unasked, and compiled code would not.
_HOOKS = ("__new__", "__setattr__", "__getattribute__", "__getattr__", "__del__")


class Method(NamedTuple):
    function: Any
    kind: Literal["method", "static", "property"] = "method"


def is_buildable(cls: Any) -> bool:
    """Whether it is a state's class, or an ordinary class of a plug-in's."""
    if not isinstance(cls, type) or issubclass(cls, Component | enum.Enum):
        return False
    bases = [base for base in cls.__mro__ if base not in _NEUTRAL_BASES]
    return issubclass(cls, State) or (bool(bases) and all(map(is_plugin, bases)))


def members_of(cls: type) -> dict[str, Any]:
    return {name: m for base in reversed(cls.__mro__) for name, m in vars(base).items()}


def methods_of(cls: type) -> dict[str, Method]:
    found = {}
    for name, member in members_of(cls).items():
        method = Method(member)
        if isinstance(member, staticmethod):
            method = Method(member.__func__, "static")
        elif isinstance(member, property) and member.fset is None:
            method = Method(member.fget, "property")
        if is_ours_to_compile(method.function) and (name[:2] != "__" or name == "__post_init__"):
            found[name] = method
    return found


def defaults_of(cls: type) -> dict[str, Any]:
    """The numbers on an ordinary class, which an object has until it sets its own."""
    members = members_of(cls).items()
    numbers = {n: m for n, m in members if isinstance(m, int | float | None) and n[:2] != "__"}
    return {n: m for n, m in numbers.items() if n not in getattr(cls, "__dataclass_fields__", ())}


def construction_fault(cls: Any) -> str | None:
    """What a class does, when it is built or set, that compiled code would leave out."""
    for name in () if is_ours(cls.__module__) else (*_HOOKS, "__bool__", "__len__"):
        if getattr(cls, name, None) is not getattr(object, name, None):
            return f"has a {name} method"
    return None


def is_plain_state(cls: Any) -> bool:
    """Whether building one only stores each argument in a field."""
    if not (issubclass(cls, State) and _has_dataclass_init(cls)) or hasattr(cls, "__post_init__"):
        return False
    code = cls.__init__.__code__
    fields = dataclasses.fields(cls)
    is_stored = list(code.co_varnames[1 : code.co_argcount]) == [field.name for field in fields]
    return is_stored and (is_ours(cls.__module__) or not any(map(_factory, fields)))


def initialiser(cls: Any) -> Any:
    """The function that sets up a new object."""
    if _has_dataclass_init(cls):
        return _dataclass_init(cls)
    return _no_init if cls.__init__ is object.__init__ else cls.__init__


def state_default(field: dataclasses.Field[Any]) -> Any:
    return inspect.Parameter.empty if field.default is dataclasses.MISSING else field.default


def check_supers(cls: type, used: Container[str]) -> None:
    """``super()`` is compiled as the method's own class sees it, so a subclass must agree."""
    for owner in filter(is_plugin, cls.__mro__):
        methods = (m.function for name, m in _own_methods(owner).items() if name in used)
        for name in (each for function in methods for each in supers_in(function.__code__)):
            if getattr(super(owner, cls), name, None) is not getattr(super(owner, owner), name, 0):
                raise CannotCompile(f"in {owner.__name__}, super() goes to another class's base")


def _own_methods(cls: type) -> dict[str, Method]:
    functions = vars(cls).items()
    return {name: Method(each) for name, each in functions if inspect.isfunction(each)}


def _has_dataclass_init(cls: Any) -> bool:
    code = getattr(cls.__init__, "__code__", None)
    return dataclasses.is_dataclass(cls) and code is not None and code.co_filename == "<string>"


def _factory(field: dataclasses.Field[Any]) -> Any:
    return None if field.default_factory is dataclasses.MISSING else field.default_factory


@functools.lru_cache(maxsize=256)
def _dataclass_init(cls: Any) -> Any:
    """The one that dataclass writes tests its arguments against an object that has no type."""
    scope, lines = {}, []
    parameters = dict.fromkeys(list(inspect.signature(cls.__init__).parameters)[1:], "")
    for field in dataclasses.fields(cls):
        name, factory = field.name, _factory(field)
        scope[f"_{name}"] = factory or field.default
        made = "[]" if factory is list else f"_{name}()" if factory else f"_{name}"
        has_default = factory or field.default is not dataclasses.MISSING
        if field.init:
            parameters[name] = "=None" if factory else f"=_{name}" * has_default
            made = f"{made} if {name} is None else {name}" if factory else name
        if field.init or has_default:
            lines.append(f"self.{name} = {made}")
    extra = [name for name in parameters if f"_{name}" not in scope]  # each InitVar
    lines += [f"self.__post_init__({', '.join(extra)})"] * hasattr(cls, "__post_init__")
    listed = [name + default for name, default in parameters.items()]
    is_ordered = listed == sorted(listed, key=lambda each: "=" in each)
    return generated(["self", *(listed if is_ordered else parameters)], lines or ["pass"], **scope)


def _no_init(self: Any) -> None:
    pass
