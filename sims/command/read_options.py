"""Give a command the options for reading tables."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from sims.tables.options import ReadOptions

_FLAGS = {"day_first": ["--day-first/--month-first"], "pad": ["--pad"]}
_TYPES = {"missing": list[str] | None, "case": str | None, "header": bool}


def reads_tables(command: Callable[..., None]) -> Callable[..., None]:
    """Offer each field of `ReadOptions` as an option, and pass them on as ``reading``."""
    fields = dataclasses.fields(ReadOptions)

    @functools.wraps(command)
    def with_options(*arguments: Any, **options: Any) -> None:
        given = {field.name: options.pop(field.name) for field in fields if field.name in options}
        command(*arguments, reading=ReadOptions(**given), **options)

    parameters = dict(inspect.signature(command).parameters)
    del parameters["reading"]
    for field in fields:
        option = typer.Option(*_FLAGS.get(field.name, ()), help=field.metadata["help"])
        parameters[field.name] = inspect.Parameter(
            field.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=field.default,
            annotation=Annotated[_TYPES.get(field.name, field.type), option],
        )
    with_options.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    with_options.__annotations__ = {name: each.annotation for name, each in parameters.items()}
    return with_options


def paths(given: Iterable[Path] | None) -> list[Path]:
    """The files in a list that may have commas."""
    parts = [[path] if path.exists() else str(path).split(",") for path in given or ()]
    return [Path(path) for part in parts for path in part]


class Command(TyperCommand):
    """Takes ``--items A,B`` as it takes ``--items A B``."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        pairs = {name for each in self.params if each.nargs == 2 for name in each.opts}
        args = [w for a in args for w in (a.split("=", 1) if a.partition("=")[0] in pairs else [a])]
        for place in reversed(range(1, len(args))):
            is_last = place + 1 == len(args) or args[place + 1].startswith("--")
            has_two = args[place].count(",") == 1 and (is_last or ", " not in args[place])
            if args[place - 1] in pairs and has_two:
                args[place : place + 1] = map(str.strip, args[place].split(","))
        return super().parse_args(ctx, args)
