"""Components as the command line names them: ``EWA(learning_rate=0.1)`` or ``mine.py:Mine``."""

import ast
import dataclasses
import importlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sims.components import Component
from sims.errors import InputError
from sims.plugins.error_lines import blamed_on
from sims.report.phrases import nearest
from sims.studies.builder import Builder
from sims.studies.classes import classes_in
from sims.studies.families import families

_CALL = re.compile(r"(?s)((?:.*\.py:)?[^()]*)(\(.*\))?")


def build(text: str, base: type, package: str | None, more: dict[str, Any] | None = None) -> Any:
    """The ``base`` that ``text`` names. A bare name is looked for in ``package``, or in all."""
    packages = [package] if package else list(families().values())
    name, positional, named = parse(text)
    builder = Builder(Path())
    table = _as_table(builder, base, packages, name, positional, named | (more or {}))
    with blamed_on(text):
        return builder.build(table, base)


def parse(text: str) -> tuple[str, list[Any], dict[str, Any]]:
    """The name and the arguments. One that is no literal stays a node of the syntax tree."""
    try:
        name, arguments = _CALL.fullmatch(text.strip()).groups("()")  # type: ignore[union-attr]
        call: Any = ast.parse(f"f{arguments}", mode="eval").body
        if isinstance(call.func, ast.Name) and all(each.arg for each in call.keywords):
            named = {each.arg: _literal(each.value) for each in call.keywords}
            return name.strip(), [*map(_literal, call.args)], named
    except (SyntaxError, ValueError, AttributeError, TypeError, RecursionError, MemoryError):
        pass
    raise InputError(f"Cannot read {text!r}; write it like 'Name(parameter=0.1)'.")


def _literal(node: ast.expr) -> Any:
    if isinstance(node, ast.Name) and node.id in ("true", "false"):
        return node.id == "true"
    return node if isinstance(node, ast.Call | ast.Name) else ast.literal_eval(node)


def _as_table(
    builder: Builder,
    base: type,
    packages: list[str],
    name: str,
    positional: list[Any],
    named: Mapping[str, Any],
) -> dict[str, Any]:
    """The table that a study would have."""
    use = name if "." in name else _exported(name, base, packages)
    if positional:
        fields = dataclasses.fields(builder.find(use, base))
        names = [field.name for field in fields if field.init and not field.kw_only]
        if len(positional) > len(names):
            raise InputError(f"{name} takes the parameters: {', '.join(names) or 'none'}")
        named = {**dict(zip(names, positional, strict=False)), **named}
    table = {**named, "use": use}
    for key, value in named.items():
        if isinstance(value, ast.Name) and value.id.islower():
            table[key] = value.id  # a word whose quotation marks the shell took
        elif isinstance(value, ast.expr):
            table[key] = _as_table(builder, Component, packages, *parse(ast.unparse(value)))
    return table


def _exported(name: str, base: type, packages: list[str]) -> str:
    def key(text: str) -> str:
        return re.sub(r"[-_ ]", "", text.lower())

    modules = {package: importlib.import_module(package) for package in packages}
    for package, module in modules.items():
        for each in (each for each in dir(module) if key(each) == key(name)):
            if isinstance(cls := getattr(module, each), type) and issubclass(cls, base):
                return f"{package}.{each}"
    known = {key(n): n for m in modules.values() for n in classes_in(m, base) if n != base.__name__}
    near = nearest(name, known.values(), key)
    hint = f"did you mean {near}? Or try" if near else "try"
    noun = base.__name__.lower()
    raise InputError(f"No {noun} is called {name!r}; {hint} {', '.join(known.values())}.")
