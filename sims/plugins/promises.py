"""Test what a plug-in declares before a shortcut relies on it, once for each version of it."""

from typing import Any

from sims.compiling import cache
from sims.compiling.fingerprints import Fingerprint
from sims.components import parts_of
from sims.errors import FalseDeclaration
from sims.plugins.copies import fresh, holds_plugin
from sims.plugins.dependencies import Dependencies
from sims.plugins.sources import our_source
from sims.protocol import Policy


class Promising:
    """Mixed into a policy whose subclasses can declare things that shortcuts rely on."""

    @property
    def makes_promises(self) -> bool:
        raise NotImplementedError

    def check_defined(self, horizon: int) -> list[str]:
        """For ``check_policy``: raise PluginError for what a run might meet, or name the checks."""
        raise NotImplementedError

    def check_declarations(self, horizon: int, compiled: bool) -> list[str]:
        """Test what this bound policy declares. Raise FalseDeclaration, or name what held."""
        raise NotImplementedError


def check_promises(policy: Policy, horizon: int, compiled: bool) -> None:
    """Raise FalseDeclaration if a plug-in in ``policy``, at any depth, breaks a promise."""
    for part in parts_of(policy):
        is_in_doubt = isinstance(part, Promising) and part.makes_promises and holds_plugin(part)
        if is_in_doubt and (fault := _verdict(part, horizon, compiled)):
            raise FalseDeclaration(f"{fault}. Remove that declaration")


def _verdict(policy: Any, horizon: int, compiled: bool) -> str:
    digest = Dependencies(policy).digest
    name = digest and f"{Fingerprint(digest, horizon, compiled, our_source()).digest}.verdict"
    if name and (known := cache.read(name)) is not None:
        return known.decode()
    fault = ""
    try:
        fresh(policy).check_declarations(horizon, compiled)
    except FalseDeclaration as error:
        fault = str(error)
    if name:
        cache.write(name, fault.encode())
    return fault
