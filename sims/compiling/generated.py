"""Functions whose text is worked out, such as a loop for so many dimensions."""

from collections.abc import Iterable
from typing import Any

import numpy as np

ADDITIONS = "sims.compiling.additions"


def generated(parameters: Iterable[str], lines: Iterable[str], **scope: Any) -> Any:
    """A function with this text, which is held to Python's meaning as a plug-in's is."""
    text = f"def call({', '.join(parameters)}):" + "".join(f"\n    {line}" for line in lines)
    scope = {"np": np, **scope, "__name__": ADDITIONS}
    exec(compile(text, "<generated>", "exec"), scope)
    return scope.pop("call")
