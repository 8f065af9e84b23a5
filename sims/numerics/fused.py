"""Compile a NumPy formula into one pass over its arrays, with no temporary and no scalar tail.

Rows are tens of numbers long. LLVM's own vector loops are tuned for thousands: they check for
overlap first, leave up to fifteen numbers to a scalar loop, and work on one vector at a time where
the formula is long. This pass takes sixteen numbers at a time, and then eight, four, two and one.
"""

import functools
import math
import typing
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from sims.compiling.marks import compiled_as
from sims.numerics.simd import Lanes
from sims.numerics.traced import Reduction, Traced

Formula = TypeVar("Formula", bound=Callable[..., Any])
Total: TypeAlias = float | Any  # NumPy's annotations do not say what a reduction gives

_WIDTHS = 16, 8, 4, 2, 1
_NEUTRAL = {"add": -0.0, "minimum": math.inf, "maximum": -math.inf}


def fused(formula: Formula) -> Formula:
    """For a function of floats, and of contiguous vectors of floats that are equally long.

    It may use arithmetic, comparisons, ``np.where`` and what else `Traced` knows. It writes with
    ``x[:] =`` or ``x +=``, and must not then read ``x`` under another name. It returns nothing, or
    a `Total` by ``sum()``, ``min()`` or ``max()``, or a tuple of these, as its annotation says.
    """
    returned = formula.__annotations__["return"]
    results = 1 if returned == Total else len(typing.get_args(returned))

    def typed(typing_context: Any, *given: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            values = list(zip(kinds, cgutils.unpack_tuple(builder, args[0]), strict=True))
            found = _Pass(context, builder, formula, values).write(results)
            if results > 1:
                return context.make_tuple(builder, signature.return_type, found)
            return found[0] if results else context.get_dummy_value()

        kinds = [each if isinstance(each, types.Array) else types.unliteral(each) for each in given]
        arrays = [each for each in kinds if isinstance(each, types.Array)]
        if all((each.dtype, each.ndim, each.layout) == (types.float64, 1, "C") for each in arrays):
            result = types.UniTuple(types.float64, results) if results > 1 else types.float64
            return (result if results else types.none)(types.StarArgTuple(kinds)), generate
        return None

    call = np.errstate(all="ignore")(formula)  # np.where works out both sides
    return compiled_as(intrinsic(typed))(call)


def scalar_twin(formula: Callable[[Any], Any]) -> Any:
    """The compiled form of an elementwise formula, for one float."""

    def typed(typing_context: Any, x: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return formula(Traced(builder, args[0])).value

        return types.float64(types.float64), generate

    return intrinsic(typed)


class _Pass:
    """Writes the instructions of one call of a formula."""

    def __init__(self, context: Any, builder: Any, formula: Any, arguments: list[Any]) -> None:
        self.context, self.builder, self.formula = context, builder, formula
        self.arguments = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else context.cast(builder, value, kind, types.float64)
            for kind, value in arguments
        ]
        self.combines: list[np.ufunc] = []

    def write(self, results: int) -> list[Any]:
        builder, length = self.builder, self._common_length()
        lanes = Lanes(self.context, builder, _WIDTHS[0])
        totals = [cgutils.alloca_once(builder, lanes.doubles) for _ in range(results)]
        first_block, whole = builder.append_basic_block(), length.type
        builder.branch(first_block)
        builder.position_at_end(first_block)
        end = builder.and_(length, whole(-lanes.width))
        lanes.steps(end, lanes.width, functools.partial(self._step, lanes, totals))
        with builder.goto_block(first_block):  # only now is it known what each total is
            for total, combine in zip(totals, self.combines, strict=True):
                builder.store(lanes.constant(_NEUTRAL[combine.__name__]), total)
        for width in _WIDTHS[1:]:
            lanes = Lanes(self.context, builder, width)
            totals = [self._halved(*pair) for pair in zip(totals, self.combines, strict=True)]
            with builder.if_then(cgutils.is_true(builder, builder.and_(length, whole(width)))):
                self._step(lanes, totals, builder.and_(length, whole(-2 * width)))
        return [builder.extract_element(builder.load(total), whole(0)) for total in totals]

    def _common_length(self) -> Any:
        length, *others = [each.nitems for each in self.arguments if hasattr(each, "nitems")]
        for other in others:
            with cgutils.if_unlikely(self.builder, self.builder.icmp_signed("!=", length, other)):
                message = ("the arrays differ in length",)
                self.context.call_conv.return_user_exc(self.builder, ValueError, message)
        return length

    def _step(self, lanes: Lanes, totals: list[Any], at: Any) -> None:
        builder, operands = self.builder, []
        for each in self.arguments:
            if hasattr(each, "nitems"):
                address = builder.bitcast(builder.gep(each.data, [at]), lanes.doubles.as_pointer())
                operands.append(Traced(builder, builder.load(address, align=8), address))
            else:
                operands.append(Traced(builder, lanes.repeated(each)))
        found = self.formula(*operands)
        reductions = [found] if isinstance(found, Reduction) else found or ()
        self.combines = [each.combine for each in reductions]
        for total, (combine, terms) in zip(totals, reductions, strict=True):
            builder.store(combine(terms, Traced(builder, builder.load(total))).value, total)

    def _halved(self, total: Any, combine: np.ufunc) -> Any:
        builder = self.builder
        values = builder.load(total)
        half = values.type.count // 2
        places = ir.VectorType(ir.IntType(32), half)
        parts = (
            Traced(builder, builder.shuffle_vector(values, values, places([*range(k, k + half)])))
            for k in (0, half)
        )
        return cgutils.alloca_once_value(builder, combine(*parts).value)
