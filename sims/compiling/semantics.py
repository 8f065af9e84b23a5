"""Hold a plug-in's compiled code to what it means in Python.

numba departs from Python in silence: whole numbers wrap round, ``2 ** -1`` is 0, a fraction put
in a list of whole numbers is cut, and ``math.log(0)`` or a division by zero goes on. Each such
place gets a check. Where Python would raise, so does the compiled code. Where Python would go on
with another value, it raises CannotCompile, and the engine runs the plug-in as Python.

NumPy's numbers wrap round and divide by zero as numba's do, so what comes from them is left
alone. A formula, such as an index, is evaluated in vector loops that a raise would break up; it
returns NaN instead, which its caller refuses.
"""

import dis
import math
import operator
from typing import Any

import numpy as np
from numba.core import cgutils, errors, ir, lowering, types
from numba.core.ir_utils import compute_cfg_from_blocks
from numba.core.typeconv import Conversion
from numba.core.unsafe import eh
from numba.np import arrayobj

from sims.compiling.bytecode import has_handler
from sims.compiling.primitives import heed_stop
from sims.compiling.reference_counts import ReferenceCounts
from sims.compiling.structs import StructType
from sims.errors import CannotCompile
from sims.plugins.randomness import is_global_draw

_BETWEEN_STOPS = 2**14  # turns of a while loop
_PAST_INT64 = 2.0**63
_OVERFLOWING: dict[Any, str] = {operator.add: "sadd", operator.sub: "ssub", operator.mul: "smul"}
_DIVIDING = (operator.truediv, operator.floordiv, operator.mod, divmod)
_ROUNDING = (int, round, math.floor, math.ceil, math.trunc)
_KEEPING_KIND = (abs, min, max, sum, pow, divmod, iter, enumerate, zip)
# numba lets these write to a read-only array, or hand it back as writable.
_IGNORING_READ_ONLY = (np.fill_diagonal, np.ascontiguousarray, np.asfortranarray, np.put)

_ANY, _CHANCE = (-math.inf, math.inf), (0.0, 1.0)
_POSITIVE, _NOT_NEGATIVE = (math.ulp(0.0), math.inf), (0.0, math.inf)
# The range of each leading argument of a Generator's method. NumPy checks them; numba does not.
_DOMAINS = {
    "beta": (_POSITIVE, _POSITIVE),
    "binomial": (_NOT_NEGATIVE, _CHANCE),
    "geometric": ((math.ulp(0.0), 1.0),),
    "negative_binomial": (_POSITIVE, _CHANCE),
    **dict.fromkeys(("f", "wald"), (_POSITIVE, _POSITIVE)),
    **dict.fromkeys(("chisquare", "pareto", "power", "standard_t", "zipf"), (_POSITIVE,)),
    **dict.fromkeys(("exponential", "poisson", "rayleigh", "weibull"), (_NOT_NEGATIVE,)),
    **dict.fromkeys(("gamma", "standard_gamma"), (_NOT_NEGATIVE, _NOT_NEGATIVE)),
    **dict.fromkeys(("laplace", "logistic", "lognormal", "normal"), (_ANY, _NOT_NEGATIVE)),
}


class SeededLower(lowering.Lower):
    """numba's lowering, less its own random generators."""

    def init(self) -> None:
        super().init()
        self.context.nrt = ReferenceCounts(self.context, self.context.enable_nrt)

    def lower_call(self, resty: Any, expr: Any) -> Any:
        if is_global_draw(getattr(self.typeof(expr.func.name), "typing_key", None)):
            self._refuse(
                "random and np.random ignore the seed there; use the rng that is passed in"
            )
        return super().lower_call(resty, expr)

    def _refuse(self, reason: str) -> None:
        raise errors.UnsupportedError(reason, loc=self.loc)


class PythonLower(SeededLower):
    """With the checks."""

    is_formula = False

    def pre_lower(self) -> None:
        super().pre_lower()
        code = self.func_ir.func_id.code
        stores = (each for each in dis.get_instructions(code) if each.opname == "STORE_DEREF")
        if any(each.argval in code.co_freevars for each in stores):
            self._refuse("it forgets what is assigned to a nonlocal; keep that in the state")
        self._definitions: dict[str, list[Any]] = {}
        for block in self.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                self._definitions.setdefault(assignment.target.name, []).append(assignment.value)
        headers = (self.blocks[label] for label in compute_cfg_from_blocks(self.blocks).loops())
        self._while_loops = [each for each in headers if not list(each.find_exprs("iternext"))]
        self._has_failed = None
        if self.is_formula and isinstance(self.fndesc.restype, types.Float):
            self._has_failed = cgutils.alloca_once_value(self.builder, cgutils.false_bit)

    def pre_block(self, block: Any) -> None:
        super().pre_block(block)
        if any(block is each for each in self._while_loops):
            self._let_ctrl_c_in()

    def lower_inst(self, inst: Any) -> None:
        if isinstance(inst, ir.Return) and self._has_failed is not None:
            value = self.loadvar(inst.value.name)
            failed = self.builder.load(self._has_failed)
            result = self.builder.select(failed, value.type(math.nan), value)
            self.call_conv.return_value(self.builder, result)
            return
        if isinstance(inst, ir.SetAttr | ir.SetItem | ir.StaticSetItem):
            owner = self.typeof(inst.target.name)
            if not isinstance(owner, types.Array | types.Record):  # NumPy cuts a fraction too
                self._keep_exact(inst.value, self.fndesc.calltypes[inst].args[-1])
        super().lower_inst(inst)

    def lower_expr(self, resty: Any, expr: Any) -> Any:
        if expr.op == "getattr" and isinstance(resty, types.NumpyFlatType):
            self._refuse("it does not check an array's flat; use ravel()")
        is_inverted = expr.op == "unary" and expr.fn is operator.invert
        if is_inverted and isinstance(resty, types.Boolean) and not self._is_numpys(expr.value):
            self._refuse("~ of a bool is a number in Python; use not")
        if expr.op == "binop" and expr.fn in (operator.eq, operator.ne):
            for maybe, other in (expr.lhs, expr.rhs), (expr.rhs, expr.lhs):
                kinds = self.typeof(maybe.name), self.typeof(other.name)
                if isinstance(kinds[0], types.Optional) and isinstance(kinds[1], types.Number):
                    return self._compare_optional(resty, expr, maybe)
        if expr.op in ("binop", "inplace_binop"):
            function = expr.fn if expr.op == "binop" else expr.immutable_fn
            self._check_containers(expr)
            self._check_operands(function, expr.lhs, expr.rhs)
            result = super().lower_expr(resty, expr)
            if function is operator.pow and not self._is_numpys(expr.lhs, expr.rhs):
                self._check_result(result, resty, [expr.lhs, expr.rhs])
            return result
        return super().lower_expr(resty, expr)

    def lower_call(self, resty: Any, expr: Any) -> Any:
        called = self.typeof(expr.func.name)
        function, arguments = getattr(called, "typing_key", None), expr.args
        is_asking = function is hasattr or function is getattr
        if is_asking and isinstance(self.typeof(arguments[0].name), StructType):
            self._refuse("it cannot tell which attributes are set; set them all at the start")
        if function is eh.exception_check and has_handler(self.func_ir.func_id.code):
            self._refuse("try cannot catch what Python would; test with if")
        if any(function is each for each in _IGNORING_READ_ONLY):
            self._require_writable(arguments[0])
        if function is np.dot and len(arguments) == 3:
            self._require_writable(arguments[2])
        if (function is pow or function is divmod) and len(arguments) == 2:
            self._check_operands(operator.pow if function is pow else divmod, *arguments)
        if any(function is each for each in _ROUNDING) and isinstance(resty, types.Integer):
            size = self._absolute(self._float(arguments[0]))
            self._differs(self._compare("!<", size, _PAST_INT64), "a whole number passes 2**63")
        is_draw = isinstance(getattr(called, "this", None), types.NumPyRandomGeneratorType)
        if is_draw and isinstance(function, tuple):  # numba's own, and no addition
            self._check_draw(called.typing_key[1], expr)
        result = super().lower_call(resty, expr)
        if getattr(function, "__module__", None) == "math":
            self._check_result(result, resty, arguments)
        return result

    def _cast_var(self, var: Any, ty: Any) -> Any:
        if isinstance(var, ir.Var):
            self._keep_exact(var, ty)
        return super()._cast_var(var, ty)

    def _compare_optional(self, resty: Any, expr: Any, maybe: Any) -> Any:
        """None differs from every number, where numba would raise."""
        builder = self.builder
        result = cgutils.alloca_once_value(builder, cgutils.bool_t(expr.fn is operator.ne))
        parts = self.context.make_helper(builder, self.typeof(maybe.name), self.loadvar(maybe.name))
        with builder.if_then(cgutils.as_bool_bit(builder, parts.valid)):
            builder.store(super().lower_expr(resty, expr), result)
        return builder.load(result)

    def _check_operands(self, function: Any, left: Any, right: Any) -> None:
        kinds = [types.unliteral(self.typeof(each.name)) for each in (left, right)]
        if not all(isinstance(kind, types.Integer | types.Float | types.Boolean) for kind in kinds):
            return
        are_whole = not any(isinstance(kind, types.Float) for kind in kinds)
        if function is operator.pow and are_whole:
            is_negative = self._compare("<", self._float(right), 0.0)
            self._differs(is_negative, "a whole number has a negative power; write 2.0, not 2")
        if self._is_numpys(left, right):
            if function in (operator.add, operator.sub) and kinds == [types.boolean] * 2:
                self._refuse("NumPy does not count when it adds two bools; use int() on one")
        elif function in _DIVIDING:
            is_zero = self._compare("==", self._float(right), 0.0)
            self._fail(is_zero, ZeroDivisionError, "division by zero")
        elif are_whole:
            self._check_overflow(function, left, right)

    def _check_overflow(self, function: Any, left: Any, right: Any) -> None:
        builder = self.builder
        if function in _OVERFLOWING:
            checked = getattr(builder, f"{_OVERFLOWING[function]}_with_overflow")
            values = (self._as(each, types.int64) for each in (left, right))
            overflows = builder.extract_value(checked(*values), 1)
        elif function in (operator.pow, operator.lshift):
            base, power = self._float(left), self._float(right)
            raise_to = builder.module.declare_intrinsic("llvm.pow", [base.type])
            if function is operator.pow:
                size = builder.call(raise_to, [base, power])
            else:
                size = builder.fmul(base, builder.call(raise_to, [base.type(2.0), power]))
            overflows = self._compare("!<", self._absolute(size), _PAST_INT64)
        else:
            return
        self._differs(overflows, "a whole number passes 2**63")

    def _check_result(self, result: Any, kind: Any, arguments: list[Any]) -> None:
        """CPython's own rule: it raises where numbers give NaN, or finite ones an infinity."""
        are_numbers = all(isinstance(self.typeof(each.name), types.Number) for each in arguments)
        if kind != types.float64 or not are_numbers:
            return
        builder = self.builder
        is_nan = builder.fcmp_unordered("uno", result, result)
        is_infinite = self._compare("==", self._absolute(result), math.inf)
        for value in map(self._float, arguments):
            is_nan = builder.and_(is_nan, builder.fcmp_ordered("ord", value, value))
            is_finite = self._compare("<", self._absolute(value), math.inf)
            is_infinite = builder.and_(is_infinite, is_finite)
        self._fail(builder.or_(is_nan, is_infinite), ValueError, "math domain or range error")

    def _check_draw(self, method: str, call: Any) -> None:
        names = self.fndesc.calltypes[call].pysig.parameters
        given = dict(zip(names, call.args, strict=False)) | dict(call.kws)
        numbers = {
            name: self._float(variable)
            for name, variable in given.items()
            if isinstance(self.typeof(variable.name), types.Number)
        }
        message = f"rng.{method} has an argument out of range"
        for name, (low, high) in zip(names, _DOMAINS.get(method, ()), strict=False):
            if name in numbers:
                outside = (
                    self._compare("<", numbers[name], low),
                    self._compare(">", numbers[name], high),
                )
                self._fail(self.builder.or_(*outside), ValueError, message)
        if {"low", "high"} <= numbers.keys():
            order = ">=" if method == "integers" and "endpoint" not in given else ">"
            is_empty = self.builder.fcmp_ordered(order, numbers["low"], numbers["high"])
            self._fail(is_empty, ValueError, message)

    def _check_containers(self, expr: Any) -> None:
        left, right = self.typeof(expr.lhs.name), self.typeof(expr.rhs.name)
        if expr.op != "inplace_binop":
            return
        if isinstance(left, types.List) and isinstance(right, types.List):
            self._require_room(right.dtype, left.dtype)
        if isinstance(left, types.Array) and isinstance(right, types.Array):
            extents = [*self._extents(expr.lhs), *self._extents(expr.rhs)]
            overlap = arrayobj.extents_may_overlap(self.context, self.builder, *extents)
            self._differs(
                overlap, "an array is changed in place by a part of itself; copy the part"
            )

    def _extents(self, variable: Any) -> Any:
        context, builder, kind = self.context, self.builder, self.typeof(variable.name)
        array = context.make_array(kind)(context, builder, self.loadvar(variable.name))
        layout = (cgutils.unpack_tuple(builder, each) for each in (array.shape, array.strides))
        return arrayobj.get_array_memory_extents(context, builder, kind, array, *layout, array.data)

    def _keep_exact(self, variable: Any, target: Any) -> None:
        """Check a value that numba is about to convert for a place that cannot hold them all."""
        source = types.unliteral(self.typeof(variable.name))
        if source == target or source == types.boolean:
            return
        if isinstance(source, types.Number) and isinstance(target, types.Integer | types.Boolean):
            wide = self._float(variable)
            is_held = self._compare("<", self._absolute(wide), _PAST_INT64)
            kept = self.context.cast(
                self.builder, self._as(variable, target), target, types.float64
            )
            is_same = self.builder.select(
                is_held, self.builder.fcmp_ordered("==", kept, wide), is_held
            )
            if not (isinstance(source, types.Integer) and isinstance(target, types.Integer)):
                self._differs(
                    self.builder.not_(is_same),
                    "a number does not fit its place, which began with a whole number or a bool; "
                    "annotate it as float, or begin with 0.0",
                )
        elif isinstance(source, types.BaseTuple) and isinstance(target, types.BaseTuple):
            for given, room in zip(source, target, strict=False):
                self._require_room(given, room)

    def _require_room(self, source: Any, target: Any) -> None:
        is_unsafe = self.context.typing_context.can_convert(source, target) == Conversion.unsafe
        if is_unsafe and not isinstance(target, types.Float):
            self._refuse(f"a {source} is put where {target}s are kept; begin with floats")

    def _require_writable(self, variable: Any) -> None:
        if not getattr(self.typeof(variable.name), "mutable", True):
            self._refuse("it may write into a read-only array; copy the array first")

    def _is_numpys(self, *variables: Any) -> bool:
        """Whether, in plain Python, one of these may be a NumPy number."""
        waiting, seen = [each.name for each in variables], set()
        while waiting:
            name = waiting.pop()
            if name in seen:
                continue
            seen.add(name)
            kind = self.typeof(name)
            if isinstance(kind, types.Array):
                return True
            for value in self._definitions.get(name, ()):
                if isinstance(value, ir.Arg):  # our loops take their floats from arrays
                    if isinstance(kind, types.Float):
                        return True
                elif isinstance(value, ir.Const | ir.Global | ir.FreeVar):
                    if isinstance(value.value, np.generic):
                        return True
                elif isinstance(value, ir.Var):
                    waiting.append(value.name)
                elif isinstance(value, ir.Expr):
                    if value.op == "call" and self._is_numpy_call(value):
                        return True
                    waiting += [each.name for each in self._sources(value)]
        return False

    def _is_numpy_call(self, call: Any) -> bool:
        called = self.typeof(call.func.name)
        function = getattr(called, "typing_key", None)
        return (
            isinstance(called, types.NumberClass)
            or isinstance(getattr(called, "this", None), types.Array)
            or isinstance(function, np.ufunc)
            or getattr(function, "is_addition", False)
            or str(getattr(function, "__module__", "")).startswith("numpy")
        )

    def _sources(self, expr: Any) -> list[Any]:
        """The variables whose kind of number the expression's has."""
        if expr.op == "call":
            function = getattr(self.typeof(expr.func.name), "typing_key", None)
            return list(expr.args) if any(function is each for each in _KEEPING_KIND) else []
        if expr.op in ("getitem", "static_getitem"):
            return [expr.value]
        return [] if expr.op == "getattr" else list(expr.list_vars())

    def _let_ctrl_c_in(self) -> None:
        builder = self.builder
        turns = cgutils.alloca_once(builder, cgutils.intp_t, zfill=False)
        count = builder.add(builder.load(turns), cgutils.intp_t(1))
        builder.store(count, turns)
        is_due = cgutils.is_null(builder, builder.urem(count, count.type(_BETWEEN_STOPS)))
        with builder.if_then(is_due, likely=False):
            python = self.context.get_python_api(builder)
            lock = python.gil_ensure()
            heed = python.unserialize(python.serialize_object(heed_stop))
            answer = python.call_function_objargs(heed, [])
            python.decref(heed)
            python.decref(answer)
            python.gil_release(lock)
            with builder.if_then(cgutils.is_null(builder, answer), likely=False):
                self.call_conv.return_exc(builder)

    def _as(self, variable: Any, kind: Any) -> Any:
        value = self.loadvar(variable.name)
        return self.context.cast(self.builder, value, self.typeof(variable.name), kind)

    def _float(self, variable: Any) -> Any:
        return self._as(variable, types.float64)

    def _absolute(self, value: Any) -> Any:
        absolute = self.builder.module.declare_intrinsic("llvm.fabs", [value.type])
        return self.builder.call(absolute, [value])

    def _compare(self, order: str, value: Any, bound: float) -> Any:
        """With "!<", NaN passes too."""
        if order == "!<":
            return self.builder.fcmp_unordered(">=", value, value.type(bound))
        return self.builder.fcmp_ordered(order, value, value.type(bound))

    def _differs(self, condition: Any, reason: str) -> None:
        self._fail(
            condition, CannotCompile, f"in {self.func_ir.func_id.code.co_qualname}, {reason}"
        )

    def _fail(self, condition: Any, error: type[Exception], message: str) -> None:
        builder = self.builder
        if self._has_failed is not None:
            builder.store(builder.or_(builder.load(self._has_failed), condition), self._has_failed)
            return
        with builder.if_then(condition, likely=False):
            self.call_conv.return_user_exc(builder, error, (message,))


class FormulaLower(PythonLower):
    is_formula = True
