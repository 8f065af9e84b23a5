"""Turn two constructs that numba cannot read into ones that it can, each at the same length.

``super().name(...)`` becomes a call of the global ``super.name`` with ``self`` first. A generator
expression that is at once used up, as by ``sum``, becomes a list. Only numba reads the result.
"""

import dis
import functools
import inspect
from types import CodeType

SUPER = "super."
_MAY_STOP = {"any", "all"}  # early, so these are given a list only if making it has no effect
_USING_UP = {"sum", "min", "max", "list", "sorted", *_MAY_STOP}
_OPS = dis.opmap


def supers_in(code: CodeType) -> list[str]:
    """The methods that it calls through ``super()``."""
    return [n.removeprefix(SUPER) for n in readable(code).co_names if n.startswith(SUPER)]


def has_handler(code: CodeType) -> bool:
    """Whether it may catch an error. From Python 3.12, a comprehension looks like a ``try`` too."""
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    catches = any(step.opname == "PUSH_EXC_INFO" for step in dis.get_instructions(code))
    return catches or any(map(has_handler, inner))


def readable(code: CodeType) -> CodeType:
    is_plain = "super" not in code.co_names and _USING_UP.isdisjoint(code.co_names)
    return code if is_plain else _rewritten(code, id(code))


@functools.cache  # by identity too: code objects that differ in a constant's type can be equal
def _rewritten(code: CodeType, identity: int) -> CodeType:
    steps, raw = list(dis.get_instructions(code)), bytearray(code.co_code)
    names, constants = list(code.co_names), list(code.co_consts)
    for place, step in enumerate(steps):
        if step.opname == "LOAD_GLOBAL" and step.argval == "super" and len(names) < 128:
            _call_base(code, steps[place : place + 5], raw, names)
        elif step.opname == "LOAD_CONST" and isinstance(inner := step.argval, CodeType):
            is_list = inner.co_name == "<genexpr>" and _is_used_up(steps, place)
            constants[step.arg or 0] = readable(_as_list(inner) if is_list else inner)
    return code.replace(co_code=bytes(raw), co_names=tuple(names), co_consts=tuple(constants))


def _call_base(
    code: CodeType, steps: list[dis.Instruction], raw: bytearray, names: list[str]
) -> None:
    shape = [step.opname for step in steps[1:4]]
    is_old = shape == ["PRECALL", "CALL", "LOAD_METHOD"]  # Python 3.11
    is_new = shape[-1] == "LOAD_SUPER_ATTR" and (steps[3].arg or 0) & 3 == 1
    if not (is_old or is_new) or "__class__" not in code.co_freevars:
        return
    names.append(SUPER + steps[3].argval)
    start, end = steps[1].offset, steps[4].offset
    raw[steps[0].offset + 1] = 2 * (len(names) - 1) + 1  # which also pushes a NULL
    load = "LOAD_DEREF" if code.co_varnames[0] in code.co_cellvars else "LOAD_FAST"
    raw[start:end] = [_OPS[load], 0, *[_OPS["NOP"], 0] * ((end - start) // 2 - 1)]
    _add_argument(code, end, raw)


def _add_argument(code: CodeType, start: int, raw: bytearray) -> None:
    """Count ``self`` in the call whose other arguments begin at ``start``."""
    for step in _to_the_call([s for s in dis.get_instructions(code) if s.offset >= start]):
        raw[step.offset + 1] += 1


def _to_the_call(steps: list[dis.Instruction]) -> list[dis.Instruction]:
    """The instructions that call the function which lies under the stack as these begin."""
    depth, depths = 0, dict[int, int]()
    for place, step in enumerate(steps):
        depth = depths.get(step.offset, depth)
        if step.opcode in dis.hasjrel:
            depths[step.argval] = depth + dis.stack_effect(step.opcode, step.arg, jump=True)
        if step.opname in ("PRECALL", "CALL", "CALL_KW"):
            is_whole = step.opname == "PRECALL" or steps[place - 1].opname != "PRECALL"
            if is_whole and depth - (step.opname == "CALL_KW") == step.arg:
                return steps[place : place + 1 + (step.opname == "PRECALL")]
        depth += dis.stack_effect(step.opcode, step.arg, jump=False)
    return []


def _is_used_up(steps: list[dis.Instruction], place: int) -> bool:
    """Whether the expression at ``place`` is the first argument of ``sum`` or its kin."""
    before, inner = steps[place - 1], list(dis.get_instructions(steps[place].argval))
    if before.opname == "BUILD_TUPLE":  # of the variables that it closes over
        before = steps[place - 2 - (before.arg or 0)]
    calls = sum(each.opname in ("CALL", "CALL_KW", "CALL_FUNCTION_EX") for each in inner)
    has_effect = calls > sum(
        e.opname == "LOAD_GLOBAL" and e.argval in ("len", "abs") for e in inner
    )
    takers = _USING_UP - _MAY_STOP if has_effect else _USING_UP
    return before.opname == "LOAD_GLOBAL" and before.argval in takers


def _as_list(code: CodeType) -> CodeType:
    steps, raw = list(dis.get_instructions(code)), bytearray(code.co_code)
    order = [step.opname for step in steps]
    start, yielded = order.index("RETURN_GENERATOR"), order.index("YIELD_VALUE")
    loops = sum(
        s.opname == "FOR_ITER" and s.offset < steps[yielded].offset < s.argval for s in steps
    )
    changes = dict.fromkeys([start + 1, yielded + 1, yielded + 2], ("NOP", 0))
    changes |= {start: ("BUILD_LIST", 0), yielded: ("LIST_APPEND", loops + 1)}
    for place, name in enumerate(order):
        if name == "RETURN_CONST":
            changes[place] = "RETURN_VALUE", 0
        elif name == "RETURN_VALUE":
            changes[place - 1] = "NOP", 0
    for place, (name, argument) in changes.items():
        raw[steps[place].offset : steps[place].offset + 2] = _OPS[name], argument
    flags = code.co_flags & ~inspect.CO_GENERATOR
    return code.replace(co_code=bytes(raw), co_flags=flags, co_exceptiontable=b"")
