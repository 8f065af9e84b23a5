"""``regretlab list``."""

import importlib
from typing import Annotated

import typer

from sims.command.terminal import say, show_table
from sims.studies.families import bundled_studies, description, families, unknown


def catalogue(
    family: Annotated[str | None, typer.Argument(help="List this family's classes.")] = None,
) -> None:
    """List the bundled studies, or a family's classes."""
    if family is not None:
        _show_classes(family)
        return
    studies = bundled_studies().items()
    rows = [(name, description(path.read_text("utf-8"))) for name, path in studies]
    show_table(["study", "what it races"], rows)
    say("\nRun one with: regretlab run STUDY")
    say(f"List problems and policies with: regretlab list {'|'.join(families())}")


def _show_classes(family: str) -> None:
    from sims.protocol import Policy, Problem
    from sims.studies.classes import classes_in

    if family not in families():
        raise unknown("family", family, families())
    module = importlib.import_module(families()[family])
    for kind, base in ("problem", Problem), ("policy", Policy):
        rows = [
            (f"{module.__name__}.{name}", " ".join((cls.__doc__ or "").split("\n\n")[0].split()))
            for name, cls in classes_in(module, base).items()
        ]
        show_table([kind, ""], rows)
        say()
