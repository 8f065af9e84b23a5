"""Call a plug-in's methods through pointers, so that one compiled loop serves every edit of them.

The loop is compiled against the base class alone. Each method has the result that the base
declares; where that is ``Any``, as for a state, the loop gets it sealed in a box that it only hands
back. The component holds a table, which sites.py fills once the loop has said what it calls.
"""

import functools
import inspect
import typing
from typing import Any, NamedTuple

from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.extending import models, register_model

from sims.compiling.structs import MEMINFO, ComponentType, read_field
from sims.components import Floats, Ints

TABLE = "table!"  # its address. For each link it has the function, and the component as it sees it
SELF = "self!"  # this run's copy of a component that changes itself, if it does
FRESH = "fresh!"  # the link that makes that copy

_RESULTS: dict[Any, Any] = {
    float: types.float64,
    int: types.int64,
    bool: types.boolean,
    None: types.none,
}
_RESULTS |= {Floats: types.float64[::1], Ints: types.int64[::1]}


class Sealed(types.Type):
    def __init__(self, maker: str) -> None:
        super().__init__(f"sealed({maker})")


@register_model(Sealed)
class _SealedModel(models.StructModel):
    def __init__(self, manager: Any, kind: Sealed) -> None:
        members = [("meminfo", MEMINFO), ("block", types.voidptr), ("can_keep", types.boolean)]
        super().__init__(manager, kind, members)


class Site(NamedTuple):
    """A call that compiled code makes through a table."""

    owner: ComponentType
    method: str
    arguments: tuple[Any, ...]


def declared_result(base: type, name: str) -> Any:
    """The type that a base class of ours declares for a method's result, if it is one to link."""

    def kind(hint: Any) -> Any:
        if typing.get_origin(hint) is tuple:
            items = [_RESULTS.get(each) for each in typing.get_args(hint)]
            return None if None in items else types.BaseTuple.from_types(items)
        return Sealed(f"{base.__name__}.{name}") if hint is Any else _RESULTS.get(hint)

    return kind(inspect.get_annotations(getattr(base, name)).get("return", NotImplemented))


def slot_of(owner: ComponentType, method: str) -> int:
    return 2 * list(dict(owner.links)).index(method)


def table_entry(context: Any, builder: Any, owner: ComponentType, value: Any, slot: int) -> Any:
    address = read_field(context, builder, owner, value, TABLE)
    table = builder.inttoptr(address, cgutils.voidptr_t.as_pointer())
    return builder.load(cgutils.gep(builder, table, slot))


def call_link(context: Any, builder: Any, site: Site, value: Any, arguments: Any) -> Any:
    context.active_code_library.sites.add(site)
    owner, slot = site.owner, slot_of(site.owner, site.method)
    address, shared = (table_entry(context, builder, owner, value, slot + n) for n in (0, 1))
    copy = builder.extract_value(read_field(context, builder, owner, value, SELF), 1)
    component = builder.select(cgutils.is_null(builder, copy), shared, copy)
    result, kinds = dict(owner.links)[site.method], (types.voidptr, *site.arguments)
    shape = context.call_conv.get_function_type(result, kinds)
    status, made = context.call_conv.call_function(
        builder,
        builder.bitcast(address, shape.as_pointer()),
        result,
        kinds,
        [component, *arguments],
    )
    with cgutils.if_unlikely(builder, status.is_error):
        context.call_conv.return_status_propagate(builder, status)
    return made


@functools.cache
def link_key(method: str) -> Any:
    """What a call of a linked method is typed and lowered as."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        site = Site(signature.args[0], method, tuple(signature.args[1:]))
        return call_link(context, builder, site, args[0], args[1:])

    key = f"link {method}"
    cpu_target.target_context.insert_func_defn([(lower, key, (types.VarArg(types.Any),))])
    return key
