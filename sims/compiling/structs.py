"""numba types for components, states and the objects that a plug-in builds.

A component is a struct passed by value. A state is too, except that its numbers live in a heap
block, which every copy points to. That block also holds the references to its other fields, so a
copy is counted once, however many arrays it has. An object keeps every field in its block, so any
can be assigned to; that is slower, and used only where a state will not do.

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
from numba.core.typing import templates
from numba.extending import models, register_model, typeof_impl

from sims.compiling.classes import Method, methods_of
from sims.compiling.fingerprints import code_fingerprint
from sims.components import State
from sims.errors import CannotCompile
from sims.plugins.origins import is_ours

Fields = tuple[tuple[str, Any], ...]

# By type key.
METHODS: dict[str, dict[str, Method]] = {}
STATE_CLASSES: dict[str, type] = {}

# Fields that no Python attribute can be called.
OWN = "own!"  # of a component: the object that holds those of its attributes that change
ARE_SET = "set!"  # of an object: a bit for each field that has been assigned

MEMINFO = types.MemInfoPointer(types.byte)
_DECLARED = {"float": types.float64, "int": types.int64, "bool": types.boolean}


class StructType(types.Type):
    def __init__(
        self, code: str, fields: Fields, constants: Fields = (), links: Fields = ()
    ) -> None:
        self.code, self.fields, self.constants, self.links = code, fields, constants, links
        parts = repr((type(self).__name__, fields, constants, links))
        super().__init__(f"{code}_{hashlib.sha256(parts.encode()).hexdigest()[:16]}")


class ComponentType(StructType):
    """``links`` gives the result of each method that is called through a pointer: see links.py."""

    @property
    def class_name(self) -> str:
        return self.code.rpartition("_")[0]

    @property
    def own(self) -> Any:
        return dict(self.fields).get(OWN)


class StateType(StructType):
    @property
    def assignable(self) -> dict[str, Any]:
        return {n: t for n, t in self.fields if isinstance(t, types.Number | types.Boolean)}


class ObjectType(StateType):
    def __init__(self, code: str, fields: Fields) -> None:
        if len(fields) > 64:
            raise CannotCompile(f"{code.rpartition('_')[0]} has more than 64 attributes")
        super().__init__(code, (*fields, (ARE_SET, types.uint64)))

    @property
    def assignable(self) -> dict[str, Any]:
        return dict(self.fields)


def state_key(cls: type) -> str:
    key = f"{cls.__name__}_{code_fingerprint(cls).digest}"
    STATE_CLASSES[key], METHODS[key] = cls, methods_of(cls)
    return key


def state_class(key: str) -> type:
    classes = [] if key in STATE_CLASSES else [State]  # code from the disk cache registered none
    for cls in classes:
        classes += cls.__subclasses__()
        if cls.__name__ == key.rpartition("_")[0]:
            state_key(cls)
    return STATE_CLASSES[key]


def types_in(kind: Any) -> list[Any]:
    """A type, or a tuple of them, and every type that a value of it holds."""
    inner: Any = ()
    if isinstance(kind, types.StructRef):
        inner = kind.field_dict.values()
    elif isinstance(kind, StructType):
        inner = dict(kind.fields).values()
    elif isinstance(kind, tuple | types.BaseTuple):
        inner = kind
    elif isinstance(kind, types.List | types.Optional):
        inner = [kind.dtype if isinstance(kind, types.List) else kind.type]
    return [kind, *(each for item in inner for each in types_in(item))]


def state_classes_in(kind: Any) -> list[type]:
    """The class of each state that a value of this type holds."""
    return [state_class(each.code) for each in types_in(kind) if type(each) is StateType]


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
@register_model(ObjectType)
class _StateModel(_StructModel):
    def __init__(self, manager: Any, kind: StateType) -> None:
        members = [(f"field_{name}", t) for name, t in kind.fields if name not in kind.assignable]
        block = types.CPointer(types.Tuple([t for _, t in kind.fields]))
        super().__init__(manager, kind, [*members, ("meminfo", MEMINFO), ("block", block)])

    def traverse(self, builder: Any) -> list[Any]:
        return [(MEMINFO, lambda value: self.get(builder, value, "meminfo"))]


def read_field(context: Any, builder: Any, kind: StructType, value: Any, name: str) -> Any:
    """A field's value, with no new reference."""
    if isinstance(kind, StateType) and name in kind.assignable:
        pointer = _field_pointer(context, builder, kind, value, name)
        return context.unpack_value(builder, kind.assignable[name], pointer)
    return context.data_model_manager[kind].get(builder, value, f"field_{name}")


def write_field(
    context: Any, builder: Any, kind: StateType, value: Any, name: str, new: Any
) -> None:
    """Assign to a field, which takes over the reference in ``new``."""
    field, old = kind.assignable[name], read_field(context, builder, kind, value, name)
    context.pack_value(builder, field, new, _field_pointer(context, builder, kind, value, name))
    context.nrt.decref(builder, field, old)
    if isinstance(kind, ObjectType):
        bits = _field_pointer(context, builder, kind, value, ARE_SET)
        builder.store(builder.or_(builder.load(bits), _bit(kind, name)), bits)


def is_set(context: Any, builder: Any, kind: ObjectType, value: Any, name: str) -> Any:
    bits = read_field(context, builder, kind, value, ARE_SET)
    return cgutils.is_not_null(builder, builder.and_(bits, _bit(kind, name)))


def with_field(
    context: Any, builder: Any, kind: ComponentType, value: Any, name: str, new: Any
) -> Any:
    return context.data_model_manager[kind].set(builder, value, new, f"field_{name}")


def blank_object(context: Any, builder: Any, kind: ObjectType) -> Any:
    nothing = [cgutils.get_null_value(context.get_value_type(field)) for _, field in kind.fields]
    return build_state(context, builder, kind, nothing)


def _bit(kind: ObjectType, name: str) -> Any:
    return ir.IntType(64)(1 << list(kind.assignable).index(name))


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
        if name not in kind.assignable:
            setattr(struct, f"field_{name}", value)
    return struct._getvalue()


def _destructor(context: Any, module: Any, kind: StateType) -> Any:
    signature = ir.FunctionType(
        ir.VoidType(), [cgutils.voidptr_t, cgutils.intp_t, cgutils.voidptr_t]
    )
    name = f"release.{hashlib.sha256(kind.name.encode()).hexdigest()[:24]}"
    function = cgutils.get_or_insert_function(module, signature, name)
    if function.is_declaration:
        function.linkage = "linkonce_odr"
        builder = ir.IRBuilder(function.append_basic_block())
        fields = types.Tuple([field for _, field in kind.fields])
        block = builder.bitcast(function.args[0], context.get_data_type(fields).as_pointer())
        context.nrt.decref(builder, fields, context.unpack_value(builder, fields, block))
        builder.ret_void()
    return function


def _field_pointer(context: Any, builder: Any, kind: StateType, value: Any, name: str) -> Any:
    block = context.data_model_manager[kind].get(builder, value, "block")
    return cgutils.gep_inbounds(builder, block, 0, list(dict(kind.fields)).index(name))


def call_template(key: Any, type_call: Any) -> type:
    """What numba asks for the signature of a call."""

    def generic(template: Any, args: Any, kws: Any) -> Any:
        return type_call(template, args, kws)

    return type("Call", (templates.AbstractTemplate,), {"key": key, "generic": generic})
