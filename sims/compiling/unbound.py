"""Raise where a plug-in reads a variable that it has yet to set. numba would read a zero."""

from typing import Any

from numba.core import analysis, ir, ir_utils, types
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.extending import intrinsic


@intrinsic
def _require(typing_context: Any, is_set: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        with builder.if_then(builder.not_(args[0]), likely=False):
            message = "a variable is read before it is set"
            context.call_conv.return_user_exc(builder, UnboundLocalError, (message,))
        return context.get_dummy_value()

    return types.none(types.boolean), generate


@register_pass(mutates_CFG=False, analysis_only=False)
class CheckUnbound(FunctionPass):
    """Gives a flag to each variable that some path reads before setting it."""

    _name = "regretlab_check_unbound"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        blocks = state.func_ir.blocks
        first = blocks[min(blocks)]
        scope, place = first.scope, first.loc
        doubtful = sorted(_read_unset(blocks) & set(state.func_id.code.co_varnames))
        if not doubtful:
            return False
        flags = {name: scope.redefine(f"{name}$is_set", place) for name in doubtful}

        def check(name: str) -> list[Any]:
            function, result = (scope.redefine("$require", place) for _ in range(2))
            call = ir.Expr.call(function, [flags[name]], (), place)
            named = ir.Global("require", _require, place)
            return [ir.Assign(named, function, place), ir.Assign(call, result, place)]

        def mark(name: str, is_set: bool) -> Any:
            return ir.Assign(ir.Const(is_set, place), flags[name], place)

        for block in blocks.values():
            body = [mark(name, False) for name in doubtful] if block is first else []
            for statement in block.body:
                target = statement.target if isinstance(statement, ir.Assign) else None
                read = [each.name for each in statement.list_vars()]
                if target is not None:
                    read.remove(target.name)
                if not isinstance(statement, ir.Del):
                    body += [line for name in doubtful if name in read for line in check(name)]
                body.append(statement)
                if target is not None and target.name in flags:
                    body.append(mark(target.name, True))
            block.body = body
        state.func_ir._definitions = ir_utils.build_definitions(blocks)
        return True


def _read_unset(blocks: dict[int, Any]) -> set[str]:
    """The variables that are live on entry."""
    uses, graph = analysis.compute_use_defs(blocks), analysis.compute_cfg_from_blocks(blocks)
    live, size = {label: set(uses.usemap[label]) for label in blocks}, -1
    while size < (size := sum(map(len, live.values()))):
        for label in blocks:
            for following, _ in graph.successors(label):
                live[label] |= live[following] - uses.defmap[label]
    return live[min(blocks)]
