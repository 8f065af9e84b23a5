"""Compile one method of a plug-in on its own, for a loop to call through a table: see links.py.

Two small functions are written around it. One takes the loop's arguments, unseals what the plug-in
made, and gives the result the type that its base class declares. The other, which Python calls,
puts the component in a box for the first to read.
"""

import ctypes
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils, environment, types
from numba.core.registry import cpu_target

from sims.compiling import cache
from sims.compiling.copies import can_keep
from sims.compiling.fingerprints import Fingerprint, code_fingerprint
from sims.compiling.frozen import Frozen
from sims.compiling.links import Sealed
from sims.compiling.pipeline import Library
from sims.compiling.primitives import without_counts
from sims.compiling.routines import routine
from sims.compiling.structs import StateType, build_state
from sims.errors import CannotLink

_BOXER = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object)


class Call(NamedTuple):
    """A method and the types on each side of the link."""

    function: Any
    component: Any
    outer: tuple[Any, ...]  # the loop's arguments
    inner: tuple[Any, ...]  # unsealed
    declared: Any

    @property
    def key(self) -> str:
        kinds = (self.component, *self.outer, *self.inner, self.declared)
        return Fingerprint(code_fingerprint(self.function).digest, [*map(str, kinds)]).digest


class LinkedMethod:
    def __init__(self, key: str, library: Any, environments: Any, result: Any, sites: Any) -> None:
        self.result, self.sites = result, sites
        self._library, self._environments = library, environments
        for each in environments:
            library.codegen.set_env(each.env_name, each)
        self.address = library.get_pointer_to_function(f"call_{key}")
        self._box = _BOXER(library.get_pointer_to_function(f"box_{key}"))

    def boxed(self, component: Frozen) -> Any:
        """Memory that holds the component, at the address ``data``."""
        return self._box(component)


def load_method(key: str) -> LinkedMethod | None:
    if not (stored := cache.load(f"{key}.link")):
        return None
    code, symbols, *others = stored
    for symbol in symbols:
        symbol()
    return LinkedMethod(key, cpu_target.target_context.codegen().unserialize_library(code), *others)


def compile_method(key: str, call: Call) -> LinkedMethod:
    called, kinds = routine(call.function), (call.component, *call.inner)
    if called.folded(kinds, {}) != kinds:
        raise CannotLink("a method has more parameters than its base")
    inner = called.compiled(kinds)
    context = cpu_target.target_context.subtarget(enable_nrt=True)
    library = Library(context.codegen(), key)
    library.enable_object_caching()
    with context.push_code_library(library):
        module = context.create_module(key)
        _write_call(context, module, f"call_{key}", call, inner)
        _write_box(context, module, f"box_{key}", call.component)
    library.add_linking_library(inner.library)
    context.post_lowering(module, library)
    library.add_ir_module(module)
    library.finalize()
    found = (environment.lookup_environment(v.name) for v in library._final_module.global_variables)
    environments = [each for each in found if each is not None and each.can_cache()]
    others = environments, inner.signature.return_type, library.sites
    if not library.has_dynamic_globals:
        code = library.serialize_using_object_code()
        cache.store(f"{key}.link", (code, library.symbols, *others))
    return LinkedMethod(key, library, *others)


def _write_call(context: Any, module: Any, name: str, call: Call, inner: Any) -> None:
    convention, kinds = context.call_conv, (types.voidptr, *call.outer)
    function = ir.Function(module, convention.get_function_type(call.declared, kinds), name)
    builder = ir.IRBuilder(function.append_basic_block())
    block, *given = convention.decode_arguments(builder, kinds, function)
    values = [_read_box(context, builder, call.component, block)]
    for outer, kind, value in zip(call.outer, call.inner, given, strict=True):
        is_sealed = outer != kind
        values.append(
            _read_box(context, builder, kind, builder.extract_value(value, 1))
            if is_sealed
            else value
        )
    result = context.call_internal(builder, inner.description, inner.signature, values)
    for kind, value, outer in zip((call.component, *call.inner), values, kinds, strict=True):
        if kind != outer:
            context.nrt.decref(builder, kind, value)
    result = _as_declared(context, builder, inner.signature.return_type, call.declared, result)
    convention.return_value(builder, context.get_return_value(builder, call.declared, result))


def _write_box(context: Any, module: Any, name: str, kind: Any) -> None:
    function = ir.Function(module, ir.FunctionType(cgutils.voidptr_t, [cgutils.voidptr_t]), name)
    builder = ir.IRBuilder(function.append_basic_block())
    python = context.get_python_api(builder)
    box = _box(context, builder, kind, python.to_native_value(kind, function.args[0]).value)
    builder.ret(python.nrt_meminfo_as_pyobject(box.meminfo))


def _box(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    held = types.Tuple([kind])  # so that even a number is one field of the block
    box, whole = StateType("box", (("value", held),)), context.make_tuple(builder, held, [value])
    made = build_state(context, builder, box, [whole])
    return cgutils.create_struct_proxy(box)(context, builder, made)


def _read_box(context: Any, builder: Any, kind: Any, block: Any) -> Any:
    pointer = builder.bitcast(block, context.get_data_type(kind).as_pointer())
    return without_counts(context, builder, kind, context.unpack_value(builder, kind, pointer))


def _as_declared(context: Any, builder: Any, kind: Any, declared: Any, value: Any) -> Any:
    if isinstance(declared, Sealed):
        box = _box(context, builder, kind, value)
        sealed = cgutils.create_struct_proxy(declared)(context, builder)
        sealed.meminfo, sealed.block = box.meminfo, builder.bitcast(box.block, cgutils.voidptr_t)
        sealed.can_keep = context.get_constant(types.boolean, can_keep(kind))
        return sealed._getvalue()
    if declared == types.none:
        context.nrt.decref(builder, kind, value)
        return context.get_dummy_value()
    if not _is_held(kind, declared):
        raise CannotLink(f"a method gives {kind} for {declared}")
    return context.cast(builder, value, kind, declared)


def _is_held(kind: Any, declared: Any) -> bool:
    """Whether the loop does the same with the value, in either type."""
    kind = types.unliteral(kind.type if isinstance(kind, types.Optional) else kind)
    if isinstance(declared, types.BaseTuple):
        is_alike = isinstance(kind, types.BaseTuple) and len(kind) == len(declared)
        return is_alike and all(map(_is_held, kind, declared))
    is_whole = isinstance(kind, types.Boolean) or (isinstance(kind, types.Integer) and kind.signed)
    return kind == declared or (is_whole and declared in (types.int64, types.float64))
