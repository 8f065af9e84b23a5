"""Read a study file, and run it."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from sims.engine import limits
from sims.engine.agenda import Agenda, checked_horizons, checked_precision, plan
from sims.engine.entrants import Labelled
from sims.engine.race import carry_out
from sims.engine.replay import trace_cell
from sims.engine.sweeps import check_names
from sims.errors import InputError
from sims.plugins.error_lines import blamed_on
from sims.protocol import Policy, Problem
from sims.report.maths import Math
from sims.report.phrases import some
from sims.results.result import Result
from sims.studies.builder import Builder
from sims.studies.families import bundled_studies, description, unknown

_SETTINGS = ("horizon", "runs", "seed", "precision", "metrics")


@dataclass(frozen=True)
class Study:
    """The arguments of ``sims.run``, as a file gives them."""

    path: Path
    name: str
    description: str
    problems: list[Labelled]
    policies: list[Labelled]
    settings: dict[str, Any]  # those of horizon, runs, seed, precision and metrics that are given

    def run(self, **options: Any) -> Result:
        """Run it. ``options`` are those of ``sims.run``, and override the file's."""
        overrides = {name: options.pop(name) for name in (*_SETTINGS, "compiled") & options.keys()}
        return carry_out(self.plan(**overrides), **options)

    def trace(
        self, problem: str | None = None, policy: str | None = None, run: int = 0, **overrides: Any
    ) -> pd.DataFrame:
        """``sims.trace`` of the cell with these labels, at the longest horizon."""
        cells = self.plan(**overrides).cells
        for side, label in ("problem", problem), ("policy", policy):
            labels = list(dict.fromkeys(getattr(cell, side).label for cell in cells))
            if label is None and len(labels) > 1:
                raise InputError(f"name a {side}: {some(labels, separator='; ')}")
            if label is not None and label not in labels:
                raise unknown(side, label, labels)
            cells = [cell for cell in cells if label in (None, getattr(cell, side).label)]
        return trace_cell(max(cells, key=lambda cell: cell.match.horizon), run)

    def plan(self, compiled: bool | None = None, **overrides: Any) -> Agenda:
        settings: dict[str, Any] = dict.fromkeys(_SETTINGS) | {"seed": 0} | self.settings
        if overrides.get("precision") is not None and settings["precision"] is None:
            settings["runs"] = None  # the file's number was no cap
        settings |= {name: value for name, value in overrides.items() if value is not None}
        planned = plan(self.problems, self.policies, compiled=compiled, **settings)
        planned.about["study"] = {"name": self.name, "description": self.description}
        return planned


def load_study(study: str | os.PathLike[str]) -> Study:
    """Read a TOML file, or the bundled study of that name. This runs the plug-ins that it names."""
    path = _find(Path(study))
    with blamed_on(str(path)):
        text = _text(path)
        try:
            table = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"this is not valid TOML: {error}") from None
        check_names("a study", table, [*_SETTINGS, "problem", "policy"])
        settings = {name: table[name] for name in _SETTINGS if name in table}
        checked_horizons(settings.get("horizon"))
        checked_precision(settings.get("precision"))
        limits.whole("runs", settings.get("runs", 1), 1, limits.RUNS)
        limits.whole("seed", settings.get("seed", 0), 0, limits.SEED)
        builder = Builder(path.absolute().parent)
        if "metrics" in settings:
            settings["metrics"] = builder.functions(settings["metrics"])
        problems = _entries(builder, table, "problem", Problem)
        policies = _entries(builder, table, "policy", Policy)
    name = path.absolute().parent.name if path.stem == "study" else path.stem
    return Study(path, name, description(text), problems, policies, settings)


def _find(path: Path) -> Path:
    for candidate in path, path / "study.toml", Path(f"{path}.toml"):
        if os.path.isfile(candidate):
            return candidate
    bundled = bundled_studies()
    if str(path) in bundled:
        return bundled[str(path)]
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"there is no file {path}")
    raise unknown("file or bundled study", str(path), bundled)


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > limits.STUDY_BYTES:
            raise InputError(
                f"a study may have {limits.STUDY_BYTES // 10**6} MB at most; keep data in files"
            )
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text, as TOML must be: save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None


def _entries(builder: Builder, study: dict[str, Any], kind: str, base: type) -> list[Labelled]:
    tables = study.get(kind)
    tables = [tables] if isinstance(tables, dict) else tables
    if not (tables and isinstance(tables, list) and all(isinstance(t, dict) for t in tables)):
        raise InputError(f"a study needs one or more [[{kind}]] tables")
    entries = []
    for number, table in enumerate(tables, start=1):
        label = table.pop("label", None)
        with blamed_on(f"{kind} {number}" + (f" ({label})" if label else "")):
            if isinstance(label, dict) and label.keys() == {"math"}:
                label = Math(label["math"])
            if not isinstance(label, str | None):
                raise InputError("label should be text, in quotes, or { math = '$x$' }")
            try:
                entries.append(Labelled(label, builder.build(table, base)))
            except InputError as error:
                if late := [name for name in _SETTINGS if f"parameter {name!r}" in str(error)]:
                    raise InputError(f"{error}. A study's {late[0]} goes at the top") from None
                raise
    return entries
