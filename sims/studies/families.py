"""What installed families bring: studies, a template, trials, suites and reference values.

A family is a package named under the ``regretlab.families`` entry point. Finding its files
imports none of its heavy modules.
"""

import contextlib
import functools
import importlib
import importlib.metadata
import importlib.util
from collections.abc import Callable, Container, Iterable, Iterator
from pathlib import Path
from typing import Any

from sims.errors import InputError
from sims.report.phrases import nearest
from sims.studies.reproductions import Reproduced


@functools.cache
def families() -> dict[str, str]:
    """Each family's package, by the family's name."""
    points = importlib.metadata.entry_points(group="regretlab.families")
    return dict(sorted((point.name, point.module) for point in points))


def usual_family() -> str:
    return importlib.metadata.entry_points(group="regretlab.defaults")["family"].module


def bundled_studies() -> dict[str, Path]:
    paths = [path for _, folder in _folders() for path in sorted(folder.glob("studies/*.toml"))]
    return {path.stem: path for path in paths}


def templates() -> dict[str, Path]:
    return {name: path for name, folder in _folders() if (path := folder / "template").is_dir()}


def reproductions() -> dict[str, Callable[[], Iterable[Reproduced]]]:
    modules = _modules("reproductions")
    return {name: each for module in modules for name, each in module.REPRODUCTIONS.items()}


def trial_problems(policy: Any) -> list[Any]:
    """The small problems, with horizons, that its family tries a policy on."""
    if hasattr(policy, "trial_problems"):  # a family in one file
        return list(policy.trial_problems())
    for module in _modules("trials", _packages(policy)):
        if trials := module.trial_problems(policy):
            return list(trials)
    raise InputError(f"{policy.label} has no trial problems: pass trials")


def suite_for(policy: Any) -> Any:
    """The standard ``Suite`` of its family."""
    for module in _modules("suites", _packages(policy)):
        if suite := module.suite_for(policy):
            return suite
    raise InputError(f"{policy.label} is of no family that has a suite: pass suite=")


def _packages(policy: Any) -> set[str]:
    return {cls.__module__.partition(".")[0] for cls in type(policy).__mro__}


def is_foreign(cls: object) -> bool:
    """Whether a family can race the objects of this class from another library."""
    return any(module.is_policy(cls) for module in _modules("foreign"))


def adopted(value: Any) -> Any:
    """``value``, in its family's wrapper if it is another library's policy."""
    return next(filter(None, (each.as_policy(value) for each in _modules("foreign"))), value)


def description(text: str) -> str:
    """A study's first line, if that is a comment."""
    first = text.lstrip().partition("\n")[0]
    return first.lstrip("# ").strip() if first.startswith("#") else ""


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among those known."""
    known = list(known)
    near = nearest(name, known)
    hint = f"did you mean {near!r}?" if near else f"there are: {', '.join(known) or 'none'}"
    return InputError(f"no {what} is called {name!r}; {hint}")


def _modules(name: str, among: Container[str] | None = None) -> Iterator[Any]:
    for family, folder in _folders():
        package = families()[family]
        if (folder / f"{name}.py").is_file() and (not among or package.partition(".")[0] in among):
            yield importlib.import_module(f"{package}.{name}")


def _folders() -> Iterator[tuple[str, Path]]:
    for name, package in families().items():
        spec = None
        with contextlib.suppress(ImportError):
            spec = importlib.util.find_spec(package)
        if spec and spec.submodule_search_locations:
            yield name, Path(spec.submodule_search_locations[0])
