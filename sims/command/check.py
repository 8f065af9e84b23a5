"""``regretlab check``."""

import tomllib
from typing import Annotated

import typer

from sims.command.terminal import say
from sims.errors import InputError


def check(
    policy: Annotated[str, typer.Argument(help="Such as file.py:Class or 'UCB1(c=2)'.")],
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A parameter, written as in a study."),
    ] = None,
    compiled: Annotated[
        bool, typer.Option("--compile/--no-compile", help="Also check it compiled.")
    ] = True,
) -> None:
    """Test a policy against the protocol and what it declares."""
    import sims
    from sims.command.names import build
    from sims.engine.entrants import entrants

    try:
        table = tomllib.loads("\n".join(settings or ()))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"--set takes TOML, such as c=2 or 'kind=\"log\"': {error}") from None
    for each in entrants(build(policy, sims.Policy, None, table), sims.Policy):
        for line in sims.check_policy(each.component, compiled=compiled):
            say(f"ok  {line}")
        say(f"{each.label} passes.")
