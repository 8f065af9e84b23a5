"""The errors that regretlab raises. Each says what is wrong and what to do."""


class RegretlabError(Exception):
    """Base of all our errors.

    Compiled code cannot format text, so it passes a template and its values:
    ``raise PluginError("chose arm {} of {}", arm, arms)``.
    """

    def __str__(self) -> str:
        if len(self.args) > 1:
            return str(self.args[0]).format(*self.args[1:])
        return super().__str__()

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows. Its own traceback would bury the message under our frames."""
        from sims.plugins.tracebacks import users_traceback

        return users_traceback(self)


class InputError(RegretlabError, ValueError):
    """A parameter, file or pairing of policy and problem that cannot be used."""


class PluginError(RegretlabError, ValueError):
    """A policy or problem broke its protocol, raised, or could not be compiled."""


class FalseDeclaration(PluginError):
    """A counter-example to a property that a policy declares."""


class CannotCompile(PluginError):
    """A plug-in that numba cannot compile, or that would not mean compiled what it means plain."""


class CannotLink(CannotCompile):
    """A plug-in that must be compiled together with its loop."""


class Stopped(Exception):
    """Unwinds a run once the engine no longer wants it."""


class LogFull(Stopped):
    """Unwinds a traced run that has more rows than it was given room for."""
