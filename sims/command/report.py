"""``regretlab report``."""

import contextlib
from pathlib import Path
from typing import Annotated, Any

import typer

from sims.command.terminal import say
from sims.errors import InputError


def report(
    folders: Annotated[list[Path], typer.Argument(help="Folders that regretlab run wrote.")],
    out: Annotated[
        Path | None,
        typer.Option(
            help="The HTML file to write.",
            show_default="the folder's report.html; for several, comparison.html",
        ),
    ] = None,
) -> None:
    """Report on saved results, or set several side by side."""
    import sims
    from sims.command.output import REPORT
    from sims.command.overwrite import replacing
    from sims.command.ranking import show_rankings

    folders = list({folder.resolve(): folder for folder in folders}.values())
    names = [folder.resolve().name for folder in folders]
    if len(set(names)) < len(names):
        names = [str(folder) for folder in folders]
    results = {name: sims.load(folder) for name, folder in zip(names, folders, strict=True)}
    result = sims.combine(results) if len(results) > 1 else results[names[0]]
    if result.scores.empty:
        raise InputError(f"{folders[0]} has no finished cells to report on")
    if out is None and len(folders) == 1:
        writing: Any = contextlib.nullcontext(folders[0] / REPORT)  # a part of the results
    else:
        if out is None or out.is_dir() or not out.suffix:
            out = _unused(out / "report" if out else "comparison")
        writing = replacing(out)
    with writing as path:
        show_rankings(result)
        say(f"Report: {result.report(path)}")


def _unused(stem: str | Path) -> Path:
    number = 1
    while (path := Path(f"{stem}{f'-{number}' * (number > 1)}.html")).exists():
        number += 1
    return path
