"""The ``regretlab`` command. Each subcommand imports what is heavy only when it runs."""

from sims.command.app import main

__all__ = ["main"]
