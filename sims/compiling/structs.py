"""numba types for components and states.

A component is a struct passed by value. A state is too, except that its numbers live in a heap
block, which every copy points to. That block also holds the references to its other fields, so a
copy is counted once, however many arrays it has.

A type's name holds the hash of its methods, so edited code is a new type.
The types hold only strings and numba types, so the disk cache can store them.
"""

import dataclasses
import hashlib
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.cpython.listobj import ListInstance
from numba.extending import (
    NativeValue,
    box,
    models,
    register_model,
    typeof_impl,
    unbox,
)

from sims.compiling.classes import methods_of
from sims.compiling.fingerprints import code_fingerprint
from sims.components import State
from sims.plugins.origins import is_ours

Fields = tuple[tuple[str, Any], ...]

# By type key: each method's function and whether it takes self; each state's class.
METHODS: dict[str, dict[str, tuple[Any, bool]]] = {}
STATE_CLASSES: dict[str, type] = {}

_MEMINFO = types.MemInfoPointer(types.byte)
_DECLARED = {"float": types.float64, "int": types.int64, "bool": types.boolean}


class StructType(types.Type):
    def __init__(self, code: str, fields: Fields, constants: Fields = ()) -> None:
        self.code, self.fields, self.constants = code, fields, constants
        layout = hashlib.sha256(repr((fields, constants)).encode()).hexdigest()[:16]
        super().__init__(f"{code}_{layout}")


class ComponentType(StructType):
    pass


class StateType(StructType):
    @property
    def numbers(self) -> dict[str, Any]:
        """The fields that can be assigned to."""
        return {n: t for n, t in self.fields if isinstance(t, types.Number | types.Boolean)}


def state_key(cls: type) -> str:
    key = f"{cls.__name__}_{code_fingerprint(cls).digest}"
    STATE_CLASSES[key] = cls
    METHODS[key] = {name: (method, True) for name, method in methods_of(cls).items()}
    return key


def _state_class(key: str) -> type:
    classes = [] if key in STATE_CLASSES else [State]  # code from the disk cache registered none
    for cls in classes:
        classes += cls.__subclasses__()
        if cls.__name__ == key.rpartition("_")[0]:
            state_key(cls)
    return STATE_CLASSES[key]


def state_classes_in(kind: Any) -> list[type]:
    """The class of each state that a value of this type holds."""
    if isinstance(kind, types.StructRef):
        return state_classes_in(kind.field_dict["value"])
    if isinstance(kind, StateType):
        inner = state_classes_in(tuple(field for _, field in kind.fields))
        return [_state_class(kind.code), *inner]
    items = kind if isinstance(kind, tuple | types.BaseTuple) else ()
    return [cls for item in items for cls in state_classes_in(item)]


def state_type(key: str, kinds: list[Any]) -> StateType:
    """The type of a state built from values of these types; a float field given 0 is a float."""
    fields = dataclasses.fields(STATE_CLASSES[key])
    declared = [_DECLARED.get(getattr(f.type, "__name__", str(f.type))) for f in fields]
    given = [types.unliteral(kind) for kind in kinds]
    if not is_ours(STATE_CLASSES[key].__module__):  # Python would keep a float in an int field
        declared = [d and _wider(d, kind) for d, kind in zip(declared, given, strict=True)]
    pairs = zip(fields, declared, given, strict=True)
    return StateType(key, tuple((field.name, d or kind) for field, d, kind in pairs))


def _wider(declared: Any, given: Any) -> Any:
    is_number = isinstance(given, types.Number | types.Boolean)
    return cpu_target.typing_context.unify_types(declared, given) if is_number else given


@typeof_impl.register(State)
def _type_state(state: Any, context: Any) -> StateType:
    if known := vars(state).get("_numba_type_"):
        return known  # type: ignore[no-any-return]
    kinds = [numba.typeof(getattr(state, field.name)) for field in dataclasses.fields(state)]
    return state_type(state_key(type(state)), kinds)


class _StructModel(models.StructModel):
    """Passed whole: numba would spell out every word of it at each call, which compiles slowly."""

    def get_argument_type(self) -> Any:
        return self.get_value_type()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return value

    from_argument = as_argument


@register_model(ComponentType)
class _ComponentModel(_StructModel):
    def __init__(self, manager: Any, kind: ComponentType) -> None:
        super().__init__(manager, kind, [(f"field_{name}", t) for name, t in kind.fields])


@register_model(StateType)
class _StateModel(_StructModel):
    def __init__(self, manager: Any, kind: StateType) -> None:
        members = [(f"field_{name}", t) for name, t in kind.fields if name not in kind.numbers]
        block = types.CPointer(types.Tuple([t for _, t in kind.fields]))
        super().__init__(manager, kind, [*members, ("meminfo", _MEMINFO), ("block", block)])

    def traverse(self, builder: Any) -> list[Any]:
        return [(_MEMINFO, lambda value: self.get(builder, value, "meminfo"))]


def read_field(context: Any, builder: Any, kind: StructType, value: Any, name: str) -> Any:
    """A field's value, with no new reference."""
    if isinstance(kind, StateType) and name in kind.numbers:
        pointer = _number_pointer(context, builder, kind, value, name)
        return context.unpack_value(builder, kind.numbers[name], pointer)
    return context.data_model_manager[kind].get(builder, value, f"field_{name}")


def write_number(
    context: Any, builder: Any, kind: StateType, value: Any, name: str, number: Any
) -> None:
    pointer = _number_pointer(context, builder, kind, value, name)
    context.pack_value(builder, kind.numbers[name], number, pointer)


def build_state(context: Any, builder: Any, kind: StateType, values: list[Any]) -> Any:
    """A new state that takes over the references in ``values``."""
    struct = cgutils.create_struct_proxy(kind)(context, builder)
    size = context.get_constant(types.intp, context.get_abi_sizeof(struct.block.type.pointee))
    release = _destructor(context, builder.module, kind)
    struct.meminfo = context.nrt.meminfo_alloc_dtor_unchecked(builder, size, release)
    block = builder.bitcast(context.nrt.meminfo_data(builder, struct.meminfo), struct.block.type)
    struct.block = block
    for place, ((name, field), value) in enumerate(zip(kind.fields, values, strict=True)):
        context.pack_value(builder, field, value, cgutils.gep_inbounds(builder, block, 0, place))
        if name not in kind.numbers:
            setattr(struct, f"field_{name}", value)
    return struct._getvalue()


def _destructor(context: Any, module: Any, kind: StateType) -> Any:
    signature = ir.FunctionType(
        ir.VoidType(), [cgutils.voidptr_t, cgutils.intp_t, cgutils.voidptr_t]
    )
    function = cgutils.get_or_insert_function(module, signature, f"release.{kind.name}")
    if function.is_declaration:
        function.linkage = "linkonce_odr"
        builder = ir.IRBuilder(function.append_basic_block())
        fields = types.Tuple([field for _, field in kind.fields])
        block = builder.bitcast(function.args[0], context.get_data_type(fields).as_pointer())
        context.nrt.decref(builder, fields, context.unpack_value(builder, fields, block))
        builder.ret_void()
    return function


def _number_pointer(context: Any, builder: Any, kind: StateType, value: Any, name: str) -> Any:
    block = context.data_model_manager[kind].get(builder, value, "block")
    return cgutils.gep_inbounds(builder, block, 0, list(dict(kind.fields)).index(name))


@unbox(ComponentType)
def _unbox_component(kind: ComponentType, frozen: Any, c: Any) -> Any:
    struct = cgutils.create_struct_proxy(kind)(c.context, c.builder)
    values = c.pyapi.object_getattr_string(frozen, "values")
    for place, (name, field) in enumerate(kind.fields):
        setattr(struct, f"field_{name}", c.unbox(field, c.pyapi.tuple_getitem(values, place)).value)
    c.pyapi.decref(values)
    return NativeValue(struct._getvalue(), is_error=c.pyapi.c_api_error())


@unbox(StateType)
def _unbox_state(kind: StateType, state: Any, c: Any) -> Any:
    values = []
    for name, field in kind.fields:
        item = c.pyapi.object_getattr_string(state, name)
        values.append(_unbox_field(field, item, c))
        c.pyapi.decref(item)
    built = build_state(c.context, c.builder, kind, values)
    return NativeValue(built, is_error=c.pyapi.c_api_error())


def _unbox_field(kind: Any, value: Any, c: Any) -> Any:
    """Lists are copied: numba's own way ties them to Python's, and fails on an empty one."""
    if isinstance(kind, types.List):
        size = c.pyapi.list_size(value)
        _, made = ListInstance.allocate_ex(c.context, c.builder, kind, size)
        made.size = size
        with cgutils.for_range(c.builder, size) as loop:
            item = _unbox_field(kind.dtype, c.pyapi.list_getitem(value, loop.index), c)
            made.inititem(loop.index, item, incref=False)
        return made.value
    if isinstance(kind, types.BaseTuple):
        items = [_unbox_field(k, c.pyapi.tuple_getitem(value, n), c) for n, k in enumerate(kind)]
        return c.context.make_tuple(c.builder, kind, items)
    return c.unbox(kind, value).value


def _rebuild_state(key: str, *values: Any) -> Any:
    cls: Any = _state_class(key)
    state = object.__new__(cls)
    vars(state).update(zip((field.name for field in dataclasses.fields(cls)), values, strict=True))
    return state


@box(StateType)
def _box_state(kind: StateType, value: Any, c: Any) -> Any:
    objects = [
        c.pyapi.unserialize(c.pyapi.serialize_object(x)) for x in (_rebuild_state, kind.code)
    ]
    for name, field in kind.fields:
        item = read_field(c.context, c.builder, kind, value, name)
        c.context.nrt.incref(c.builder, field, item)  # boxing uses up a reference
        objects.append(c.box(field, item))
    state = c.pyapi.call_function_objargs(objects[0], objects[1:])
    for each in objects:
        c.pyapi.decref(each)
    c.context.nrt.decref(c.builder, kind, value)
    return state
