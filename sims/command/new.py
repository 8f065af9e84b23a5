"""``regretlab new``."""

import shlex
import shutil
from pathlib import Path
from typing import Annotated

import typer

from sims.command.terminal import say
from sims.errors import InputError
from sims.studies.families import templates, unknown, usual_family


def new(
    name: Annotated[Path, typer.Argument(help="The folder to make.")],
    family: Annotated[str | None, typer.Option(help="Whose template to copy.")] = None,
) -> None:
    """Start a study with a policy of your own."""
    family = family or usual_family()
    if family not in (known := templates()):
        raise unknown("family with a template", family, known)
    sources = sorted(path for path in known[family].iterdir() if path.is_file())
    try:
        if taken := [name / path.name for path in sources if (name / path.name).exists()]:
            raise InputError(f"{taken[0]} exists already: choose another name")
        name.mkdir(parents=True, exist_ok=True)
        for source in sources:
            shutil.copyfile(source, name / source.name)
    except OSError as error:
        raise InputError(f"Cannot write to the folder {name}: {error.strerror}") from error
    say(f"Wrote {', '.join(str(name / source.name) for source in sources)}")
    say(f"Run it with: regretlab run {shlex.quote(str(name / 'study.toml'))}")
