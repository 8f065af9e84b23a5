"""LLVM instructions for intrinsics that work on several doubles at a time.

Rows and shortlists are tens of numbers long. LLVM's own vector loops are tuned for thousands, and
leave most of such a row to a scalar tail. These end on one masked step, and compile faster too.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

LANES, _STEPS_AHEAD = 8, 256


class Lanes:
    """Writes the LLVM instructions of a loop over doubles."""

    def __init__(self, context: Any, builder: Any, width: int = LANES) -> None:
        self.context, self.builder, self.width = context, builder, width
        self.doubles = ir.VectorType(ir.DoubleType(), self.width)

    def constant(self, value: float) -> Any:
        return self.doubles([value] * self.width)

    def repeated(self, scalar: Any) -> Any:
        one = ir.VectorType(scalar.type, self.width)(None)
        one = self.builder.insert_element(one, scalar, ir.IntType(32)(0))
        return self.builder.shuffle_vector(
            one, one, ir.VectorType(ir.IntType(32), self.width)(None)
        )

    def first(self, count: Any) -> Any:
        """A mask of the first ``count`` lanes."""
        counts = self.repeated(count)
        return self.builder.icmp_signed("<", counts.type(list(range(self.width))), counts)

    def address(self, kind: Any, array: Any, offset: Any) -> Any:
        data = self.context.make_array(kind)(self.context, self.builder, array).data
        return self.builder.gep(data, [offset])

    def call(self, name: str, result: Any, *values: Any) -> Any:
        kind = ir.FunctionType(result, [value.type for value in values])
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, values)

    def multiply_add(self, first: Any, second: Any, third: Any) -> Any:
        return self.call(f"llvm.fmuladd.v{self.width}f64", self.doubles, first, second, third)

    def reduced(self, operation: str, values: Any, fastmath: str) -> Any:
        """One number from all the lanes, by "fadd" or "fmax"."""
        double, name = ir.DoubleType(), f"llvm.vector.reduce.{operation}.v{self.width}f64"
        result = self.call(name, double, *[double(-0.0)] * (operation == "fadd"), values)
        result.fastmath.add(fastmath)
        return result

    def load(self, address: Any, at: Any, mask: Any) -> Any:
        kind = ir.VectorType(address.type.pointee, self.width)
        source = self.builder.bitcast(self.builder.gep(address, [at]), kind.as_pointer())
        if mask is None:
            values = self.builder.load(source, align=4)
            if kind != self.doubles:
                # Single precision means a large table, read in order: this doubles its speed.
                self.prefetch(self.builder.gep(source, [at.type(_STEPS_AHEAD)]))
        else:
            name = f"llvm.masked.load.v{self.width}{kind.element.intrinsic_name}.p0"
            values = self.call(name, kind, source, ir.IntType(32)(4), mask, kind(None))
        return values if kind == self.doubles else self.builder.fpext(values, self.doubles)

    def prefetch(self, address: Any) -> None:
        address = self.builder.bitcast(address, ir.DoubleType().as_pointer())
        self.call("llvm.prefetch.p0", ir.VoidType(), address, *map(ir.IntType(32), (0, 3, 1)))

    def store(self, values: Any, address: Any, at: Any, mask: Any) -> None:
        target = self.builder.bitcast(self.builder.gep(address, [at]), self.doubles.as_pointer())
        if mask is None:
            self.builder.store(values, target, align=8)
        else:
            name = f"llvm.masked.store.v{self.width}f64.p0"
            self.call(name, ir.VoidType(), values, target, ir.IntType(32)(8), mask)

    def loop(self, length: Any, body: Callable[[Any, Any], None]) -> None:
        builder, whole = self.builder, self.builder.and_(length, length.type(-self.width))
        self.steps(whole, self.width, lambda at: body(at, None))
        with builder.if_then(builder.icmp_signed("<", whole, length)):
            body(whole, self.first(builder.sub(length, whole)))

    def steps(self, end: Any, step: int, body: Callable[[Any], None]) -> None:
        """A loop from 0 that LLVM leaves as it is."""
        builder = self.builder
        with cgutils.for_range_slice(builder, end.type(0), end, end.type(step)) as (at, _):
            body(at)
            last_block = builder.block
        # A loop's metadata must name itself first.
        hint = builder.module.add_metadata(["llvm.loop.unroll.disable"])
        identity = builder.module.add_metadata([f"loop {len(builder.module.metadata)}", hint])
        identity.operands = (identity, hint)
        last_block.terminator.set_metadata("llvm.loop", identity)


def are_ordered(*arrays: Any) -> bool:
    return all(each.layout == "C" and isinstance(each.dtype, types.Float) for each in arrays)


def is_writable(array: Any) -> bool:
    return bool(are_ordered(array) and array.dtype == types.float64 and array.mutable)
