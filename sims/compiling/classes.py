"""What compiled code can use of a class: its methods, and the way to build one."""

import dataclasses
import inspect
from types import FunctionType
from typing import Any, cast

from sims.compiling.references import is_ours_to_compile


def methods_of(cls: type) -> dict[str, FunctionType]:
    members = {name: m for base in reversed(cls.__mro__) for name, m in vars(base).items()}
    return {name: m for name, m in members.items() if is_ours_to_compile(m) and name[:2] != "__"}


def construction_fault(cls: Any) -> str | None:
    """What a state's class does, when it is built or set, that compiled code would leave out."""
    if not dataclasses.is_dataclass(cls):
        return "is no dataclass"
    for name in (
        "__post_init__",
        "__new__",
        "__setattr__",
        "__getattribute__",
        "__bool__",
        "__len__",
    ):
        if getattr(cls, name, None) is not getattr(object, name, None):
            return f"has a {name} method"
    init, fields = cast(Any, cls).__init__, dataclasses.fields(cls)
    code = getattr(init, "__code__", None)
    if code is None or code.co_filename != "<string>":  # where dataclass writes it
        return "has its own __init__"
    if list(code.co_varnames[1 : code.co_argcount]) != [field.name for field in fields]:
        return "has a field that is not a plain argument"
    return None


def state_default(field: dataclasses.Field[Any]) -> Any:
    return inspect.Parameter.empty if field.default is dataclasses.MISSING else field.default
