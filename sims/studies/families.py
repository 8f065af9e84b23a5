"""What installed families bring: studies, a template and reference values.

A family is a package named under the ``regretlab.families`` entry point. Finding its files
imports none of its heavy modules.
"""

import contextlib
import difflib
import functools
import importlib
import importlib.metadata
import importlib.util
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from sims.errors import InputError
from sims.reproductions import Reproduced


@functools.cache
def families() -> dict[str, str]:
    """Each family's package, by the family's name."""
    points = importlib.metadata.entry_points(group="regretlab.families")
    return dict(sorted((point.name, point.module) for point in points))


def bundled_studies() -> dict[str, Path]:
    paths = [path for _, folder in _folders() for path in sorted(folder.glob("studies/*.toml"))]
    return {path.stem: path for path in paths}


def templates() -> dict[str, Path]:
    return {name: path for name, folder in _folders() if (path := folder / "template").is_dir()}


def reproductions() -> dict[str, Callable[[], Iterable[Reproduced]]]:
    found: dict[str, Callable[[], Iterable[Reproduced]]] = {}
    for name, folder in _folders():
        if (folder / "reproductions.py").is_file():
            found |= importlib.import_module(f"{families()[name]}.reproductions").REPRODUCTIONS
    return found


def description(text: str) -> str:
    """A study's first line, if that is a comment."""
    first = text.lstrip().partition("\n")[0]
    return first.lstrip("# ").strip() if first.startswith("#") else ""


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among those known."""
    known = list(known)
    spellings = {each.lower(): each for each in known}
    near = difflib.get_close_matches(name.lower(), spellings, n=1)
    hint = f"did you mean {spellings[near[0]]!r}?" if near else ""
    hint = hint or f"there are: {', '.join(known) or 'none'}"
    return InputError(f"no {what} is called {name!r}; {hint}")


def _folders() -> Iterator[tuple[str, Path]]:
    for name, package in families().items():
        spec = None
        with contextlib.suppress(ImportError):
            spec = importlib.util.find_spec(package)
        if spec and spec.submodule_search_locations:
            yield name, Path(spec.submodule_search_locations[0])
