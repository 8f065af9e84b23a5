"""One timed case of the survey. Parts are written as in a study file."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass

SMALL, USUAL, LARGE = 1, 10, 100


@dataclass(frozen=True)
class Size:
    problem: dict
    policy: dict
    horizon: int
    text: str
    baseline: str | None = None
    time_baseline: Callable | None = None  # of the plain loops: a job, and the share that it does
    in_memory: Callable | None = None  # the problem for Python, where a study has to generate it


def kind_of(name):
    package, _, short = name.partition(".")
    return getattr(importlib.import_module(package), short)


def built(part):
    if not isinstance(part, dict):
        return part
    return kind_of(part["use"])(**{key: built(v) for key, v in part.items() if key != "use"})
