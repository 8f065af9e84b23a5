"""A policy's state that lives between calls from Python, for the families' live interfaces."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from sims.compiling.handles import hold_like, owned
from sims.compiling.kernels import Kernel
from sims.components import Component
from sims.plugins.copies import following_the_seed


class Stepper:
    """Holds what ``start(*parts, size, rng)`` puts in a handle. It can be pickled and copied."""

    def __init__(
        self,
        start: Callable[..., Any],
        parts: tuple[Component, ...],
        size: Any,
        rng: np.random.Generator,
        compiled: bool,
    ) -> None:
        self._start, self.parts, self._size = start, parts, size
        self._rng, self._compiled = rng, compiled
        self._handle = self._prepared(start, size, rng)(size, rng)

    def step(self, function: Callable[..., Any], *examples: Any) -> Callable[..., Any]:
        """``function(*parts, handle, ...)``, ready for further arguments like the ``examples``."""
        return functools.partial(self._prepared(function, self._handle, *examples), self._handle)

    def contents(self) -> Any:
        """What the handle holds. Its arrays are the state's own, and the rest may be a copy."""
        return Kernel(_contents, compiled=self._compiled)(self._handle)

    def replace(self, contents: Any) -> None:
        """Hold these contents, which have the same types. Earlier steps keep the old ones."""
        self._handle = hold_like(self._handle, contents) if self._compiled else contents
        self._rng = getattr(contents, "rng", self._rng)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_handle": self.contents()}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(copy.deepcopy(saved))
        if self._compiled:
            contents = self._handle
            self._handle = Kernel(self._start, *self.parts)(self._size, np.random.default_rng(0))
            self.replace(contents)

    def _prepared(self, function: Callable[..., Any], *examples: Any) -> Callable[..., Any]:
        call = Kernel(function, *self.parts, compiled=self._compiled).prepare(*examples)
        return call if self._compiled else following_the_seed(call, self.parts, self._rng)


def _contents(handle: Any) -> Any:
    return owned(handle)
