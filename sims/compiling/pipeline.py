"""Drive numba's compiler for one function.

Two things differ from ``njit``. Branches on a component's constants are dropped before typing.
And a function that only compiled code calls is left as bare IR: the whole program is linked
and optimised once, at its entry point, and not again at each level of nesting.
"""

import enum
import linecache
import re
from types import FunctionType
from typing import Any

from llvmlite import binding as llvm
from numba.core import codegen, compiler, cpu_options, ir, ir_utils, typed_passes, untyped_passes
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.registry import cpu_target

from sims.compiling.marks import Options
from sims.compiling.semantics import FormulaLower, PythonLower, SeededLower
from sims.compiling.statements import RewriteStatements
from sims.compiling.structs import StructType
from sims.compiling.unbound import CheckUnbound
from sims.errors import CannotCompile, RegretlabError
from sims.plugins import tracebacks


class Checks(enum.Enum):
    """What a function's compiled code checks as it runs."""

    NONE = "ours"
    BOUNDS = "checked"  # ours, called by a plug-in; or a function under njit
    PYTHON = "plug-in"
    FORMULA = "formula"  # a plug-in's function of floats: see semantics.py


# Of the functions that one entry point calls. Each is raised through numba under its number.
REFUSALS: list[CannotCompile] = []


def compile_function(
    function: FunctionType,
    kinds: tuple[Any, ...],
    options: Options,
    checks: Checks,
    typing_context: Any,
    entry: bool = False,
) -> Any:
    """Compile ``function``; only an ``entry`` can be called from Python."""
    flags = compiler.Flags()
    flags.nrt = flags.no_cfunc_wrapper = True
    flags.error_model = options.error_model or "numpy"
    flags.forceinline = options.inline and not entry
    flags.fastmath = cpu_options.FastMathOptions(set(options.fastmath))
    flags.boundscheck = checks is not Checks.NONE
    flags.release_gil = entry
    flags.no_compile = flags.no_cpython_wrapper = not entry
    target = cpu_target.target_context
    library = (Library if entry else _UnlinkedLibrary)(target.codegen(), function.__qualname__)
    library.enable_object_caching()
    pipeline = _COMPILERS[checks]
    try:
        return compiler.compile_extra(
            typing_context, target, function, kinds, None, flags, {}, library, pipeline
        )
    except RegretlabError:
        raise
    except Exception as error:  # numba also fails with Python's own errors
        if inner := re.search(r"<refusal (\d+)>", str(error)):
            raise REFUSALS[int(inner[1])] from None
        raise cannot_compile(function, _reason(error), _line(error, function)) from None


def cannot_compile(function: FunctionType, reason: str, line: int | None = None) -> CannotCompile:
    code = function.__code__
    line = line or code.co_firstlineno
    text = linecache.getline(code.co_filename, line).strip()
    return CannotCompile(
        f"{tracebacks.place(code.co_filename, line)}: numba cannot compile {code.co_qualname}: "
        f"{reason}" + (f"\n    {text}" if text else "")
    )


def _plain(error: Exception) -> str:
    return re.sub(r"\x1b\[[0-9;]*m", "", str(error))


def _reason(error: Exception) -> str:
    lines = [line.strip() for line in _plain(error).splitlines() if line.strip()]
    lines = [line for line in lines if not line.startswith("Failed in nopython")]
    calls = [line.removeprefix(">>> ") for line in lines if line.startswith(">>> ")]
    reason = f"it has no {calls[0]}" if calls else next(iter(lines), type(error).__name__)
    return re.sub(r"(_[0-9a-f]{16,})+|(?<=')[?](?=')|(?<=\w)(\+=|\?)", "", reason)


def _line(error: Exception, function: FunctionType) -> int | None:
    place = getattr(error, "loc", None)
    if place is not None and place.filename == function.__code__.co_filename:
        return int(place.line)
    named = re.search(r'", line (\d+):', _plain(error))
    return int(named[1]) if named else None


class Library(codegen.JITCodeLibrary):
    """Machine code, with what must be supplied before it runs."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.sites: set[Any] = set()  # see links.py
        self.symbols: set[Any] = set()  # each makes a C function known, when it is called

    def _optimize_functions(self, module: Any) -> None:
        """Only tidy up, which leaves a third of the code for each program that links it."""
        module.data_layout = self._codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        if hasattr(passes, "add_sroa_pass"):  # llvmlite 0.44 lacks it
            passes.add_sroa_pass()
            passes.add_simplify_cfg_pass()
            passes.add_instruction_combine_pass()
            tuning = llvm.create_pipeline_tuning_options()
            passes.run(module, llvm.create_pass_builder(self._codegen._tm, tuning))

    def finalize(self) -> None:
        callees_first: dict[Any, None] = {}

        def visit(library: Any) -> None:
            for needed in library._linking_libraries:
                if needed not in callees_first:
                    if isinstance(needed, _UnlinkedLibrary):
                        visit(needed)
                    callees_first[needed] = None

        visit(self)
        for library in callees_first:
            self.sites |= getattr(library, "sites", set())
            self.symbols |= getattr(library, "symbols", set())
        # The linker drops a function that nothing calls yet, so callers must come first.
        self._linking_libraries = list(reversed(callees_first))
        super().finalize()


class _UnlinkedLibrary(Library):
    """Kept as bitcode, which takes far less memory than a parsed module."""

    def finalize(self) -> None:
        for function in self._final_module.functions:
            if not function.is_declaration and function.linkage == llvm.Linkage.external:
                function.linkage = "linkonce_odr"  # so that it is dropped once it is inlined
        self._bitcode = self._final_module.as_bitcode()
        self._final_module.close()
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        return llvm.parse_bitcode(self._bitcode)


@register_pass(mutates_CFG=False, analysis_only=False)
class _FoldConstants(FunctionPass):
    _name = "regretlab_fold_constants"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        def is_attribute(value: Any) -> bool:
            return isinstance(value, ir.Expr) and value.op == "getattr"

        def type_of(variable: Any) -> Any:
            value = ir_utils.guard(ir_utils.get_definition, state.func_ir, variable)
            if isinstance(value, ir.Arg):
                return state.args[value.index]
            owner = type_of(value.value) if is_attribute(value) else None
            return dict(owner.fields).get(value.attr) if isinstance(owner, StructType) else None

        for block in state.func_ir.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                value = assignment.value
                owner = type_of(value.value) if is_attribute(value) else None
                if isinstance(owner, StructType) and value.attr in dict(owner.constants):
                    assignment.value = ir.Const(dict(owner.constants)[value.attr], value.loc)
        state.func_ir._definitions = ir_utils.build_definitions(state.func_ir.blocks)
        return True


@register_pass(mutates_CFG=False, analysis_only=False)
class _PluginInference(typed_passes.NopythonTypeInference):
    """Under the typing context of inference.py."""

    _name = "regretlab_plugin_inference"

    def run_pass(self, state: Any) -> bool:
        state.typingctx.prepare(state)
        super().run_pass(state)
        state.typingctx.finish(state)
        state.typingctx = cpu_target.typing_context
        return True


def _compiler(lower: type, is_plugin: bool) -> type:
    """numba's pipeline with another lowering, and with passes that come before its own."""
    members = {"_name": f"regretlab_{lower.__name__}", "lowering_class": lower}
    register = register_pass(mutates_CFG=True, analysis_only=False)
    lowering = register(type("Lowering", (typed_passes.NativeLowering,), members))

    class Compiler(compiler.CompilerBase):
        def define_pipelines(self) -> list[Any]:
            passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
            passes.add_pass_after(_FoldConstants, untyped_passes.RewriteSemanticConstants)
            swaps = {typed_passes.NativeLowering: lowering}
            if is_plugin:
                passes.add_pass_after(CheckUnbound, untyped_passes.IRProcessing)
                passes.add_pass_after(RewriteStatements, CheckUnbound)
                swaps[typed_passes.NopythonTypeInference] = _PluginInference
            passes.passes = [(swaps.get(step, step), text) for step, text in passes.passes]
            passes.finalize()
            return [passes]

    return Compiler


_COMPILERS = {
    **dict.fromkeys((Checks.NONE, Checks.BOUNDS), _compiler(SeededLower, False)),
    Checks.PYTHON: _compiler(PythonLower, True),
    Checks.FORMULA: _compiler(FormulaLower, True),
}
