"""Rewrite two habits that numba stops at early: ``key=`` and ``with np.errstate(...)``."""

from typing import Any

import numpy as np
from numba.core import inline_closurecall, ir, ir_utils
from numba.core.compiler_machinery import FunctionPass, register_pass

from sims.compiling.literals import Code


@register_pass(mutates_CFG=True, analysis_only=False)
class RewriteStatements(FunctionPass):
    _name = "regretlab_rewrite_statements"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        _drop_errstate(state.func_ir)
        while _inline_keyed_call(state.func_ir):
            state.func_ir._definitions = ir_utils.build_definitions(state.func_ir.blocks)
        return True


def _drop_errstate(function: Any) -> None:
    """Compiled code never warns, so it has nothing to do unless it asks for an error."""
    code = Code(function)
    entries = [each for each in code.statements if isinstance(each, ir.EnterWith)]
    calls = [code.origin(each.contextmanager) for each in entries]
    if entries and all(_is_errstate(code, call) for call in calls):
        made = [part for call in calls for part in (call, code.origin(call.func))]
        for block in function.blocks.values():
            block.body = [s for s in block.body if not isinstance(s, ir.EnterWith | ir.PopBlock)]
        for each in made:
            code.replace(each, ir.Const(None, each.loc))
        function._definitions = ir_utils.build_definitions(function.blocks)


def _is_errstate(code: Code, call: Any) -> bool:
    is_errstate = getattr(call, "op", None) == "call" and code.function(call.func) is np.errstate
    return is_errstate and all(code.constant(way) in ("ignore", "warn") for _, way in call.kws)


def _inline_keyed_call(function: Any) -> bool:
    """Once our loop stands in the function itself, numba can inline the lambda into it."""
    code = Code(function)
    for block in function.blocks.values():
        for place, statement in enumerate(block.body):
            if loop := _loop_for(code, getattr(statement, "value", None)):
                inline_closurecall.inline_closure_call(function, {}, block, place, loop)
                return True
    return False


def _loop_for(code: Code, call: Any) -> Any:
    if getattr(call, "op", None) != "call" or len(call.args) != 1:
        return None
    called, keywords = code.constant(call.func), set(dict(call.kws))
    if called is sorted:
        return _sorted if keywords - {"reverse"} == {"key"} else None
    return keywords == {"key"} and (_max if called is max else _min if called is min else None)


def _max(items: Any, key: Any) -> Any:
    listed, keys, best = [], [], 0
    for item in items:
        listed.append(item)
        keys.append(key(item))
        best = len(keys) - 1 if keys[-1] > keys[best] else best
    return listed[best]


def _min(items: Any, key: Any) -> Any:
    listed, keys, best = [], [], 0
    for item in items:
        listed.append(item)
        keys.append(key(item))
        best = len(keys) - 1 if keys[-1] < keys[best] else best
    return listed[best]


def _sorted(items: Any, key: Any, reverse: bool = False) -> Any:
    listed: list[Any] = []
    pairs, ordered = [], []
    for item in items:
        pairs.append((key(item), -len(listed) if reverse else len(listed)))  # ties keep their order
        listed.append(item)
    pairs.sort(reverse=reverse)
    for _, place in pairs:
        ordered.append(listed[abs(place)])
    return ordered
