"""Check a study and bind all its cells, so that what cannot work is refused before any work."""

import contextlib
import itertools
import numbers
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from sims.engine import limits
from sims.engine.cells import RunningCell
from sims.engine.entrants import Entrant, entrants
from sims.engine.traces import Measures, named_measures, with_measures
from sims.errors import InputError, PluginError, RegretlabError
from sims.plugins import randomness
from sims.plugins.copies import fresh, holds_plugin
from sims.plugins.error_lines import blamed_on
from sims.protocol import Match, Policy, Problem

USUAL_RUNS = 100
USUAL_CAP = 100_000  # on the runs of a cell that aims at a precision
_ALWAYS_FITS = 2**27  # bytes; asking the system would cost more than a small study
_ROW_BYTES = 100  # in a result's table, besides the labels


@dataclass
class Agenda:
    """A study that is known to be within the limits, with cells that have yet to run."""

    problems: list[Entrant]
    policies: list[Entrant]
    horizons: list[int | None]
    runs: int
    seed: int
    precision: float | None
    compiled: bool | None
    cells: list[RunningCell]
    remeasured: list[RunningCell] = field(default_factory=list)  # each sweep's best, on fresh seeds
    refusals: list[dict[str, Any]] = field(default_factory=list)  # more rows of ``failures``
    about: dict[str, Any] = field(default_factory=dict)  # more for the manifest

    def errors(self) -> list[RegretlabError]:
        return [cell.error for cell in self.cells + self.remeasured if cell.error]

    def jobs(self, asked: int | None) -> int:
        """How many runs to hold in memory at once: those asked for, or one a core if they fit."""
        jobs = limits.usable_cores() if asked is None else checked_jobs(asked)
        largest = max(self.cells, key=lambda cell: cell.match.memory)
        each = largest.match.memory
        if each * jobs <= _ALWAYS_FITS:
            return jobs
        fitting = limits.usable_memory() // each
        at_once = min(jobs, sum(cell.most for cell in self.cells)) if largest.compiled else 1
        if fitting >= at_once or (fitting and asked is None):
            return int(min(jobs, fitting))
        advice = f"use at most {fitting} jobs" if fitting else "make the problem smaller"
        raise InputError(
            f"{largest.name}: a run needs about {_gigabytes(each)} of memory and this machine "
            f"has {_gigabytes(limits.usable_memory())}; {advice}"
        )


def plan(
    problems: Any,
    policies: Any,
    horizon: Any,
    runs: Any,
    seed: Any,
    precision: Any,
    compiled: bool | None,
    metrics: Measures = None,
) -> Agenda:
    problems, policies = entrants(problems, Problem), entrants(policies, Policy)
    horizons, precision = checked_horizons(horizon), checked_precision(precision)
    if runs is None:
        runs = USUAL_CAP if precision else USUAL_RUNS
    runs = limits.whole("runs", runs, 1, limits.RUNS)
    seed = limits.whole("seed", seed, 0, limits.SEED)
    if (count := len(problems) * len(policies) * len(horizons)) > limits.CELLS:
        raise InputError(
            f"the study has {count:,} cells (problems × policies × horizons); "
            f"the limit is {limits.CELLS:,}"
        )
    cells, measures = {}, named_measures(metrics)
    for problem in problems:
        for each in horizons:
            for policy in policies:
                match = with_measures(bound_match(problem, policy, each, seed), measures)
                # A problem may shorten two horizons to one.
                key = problem.label, policy.label, match.horizon
                cells[key] = RunningCell(problem, policy, match, seed, runs, precision, compiled)
    _check_result_fits(cells.values())
    agenda = Agenda(
        problems, policies, horizons, runs, seed, precision, compiled, [*cells.values()]
    )
    agenda.about |= {"metrics": list(measures)} if measures else {}
    return agenda


def checked_horizons(given: Any) -> list[int | None]:
    if given is None:
        return [None]
    is_list = isinstance(given, Iterable) and not isinstance(given, str)
    listed = list(itertools.islice(given, limits.CELLS + 1)) if is_list else [given]
    if len(listed) > limits.CELLS:
        raise InputError(f"the horizons alone make too many cells; the limit is {limits.CELLS:,}")
    if not listed:
        raise InputError("the list of horizons is empty")
    return [*dict.fromkeys(limits.whole("horizon", each, 1, limits.HORIZON) for each in listed)]


def checked_precision(given: Any) -> float | None:
    if given is None:
        return None
    if not (isinstance(given, numbers.Real) and 0 < given < 1):  # type: ignore[operator]
        raise InputError(f"precision should be a fraction of the mean, such as 0.01, not {given!r}")
    return float(given)


def checked_jobs(given: Any) -> int:
    return limits.whole("jobs", given, 1, limits.JOBS)


def bound_match(problem: Entrant, policy: Entrant, horizon: int | None, seed: int) -> Match:
    with blamed_on(f"{policy.label} on {problem.label}"), contextlib.ExitStack() as stack:
        if holds_plugin(problem.component, policy.component):  # its bind may draw, or change it
            randomness.reseed(stack.enter_context(randomness.restoring()), seed)
        match = problem.component.bind(fresh(policy.component), horizon)
        if not isinstance(match, Match):
            raise PluginError(f"bind should return a sims.Match, not {match!r}")
        limits.whole("horizon", match.horizon, 1, limits.HORIZON)
    return match


def _check_result_fits(cells: Iterable[RunningCell]) -> None:
    size = sum(
        (cell.target + len(cell.steps)) * len(cell.match.metrics) * (_ROW_BYTES + len(cell.name))
        for cell in cells
    )
    if size > _ALWAYS_FITS and size > limits.usable_memory():
        raise InputError(
            f"the results would need about {_gigabytes(size)} of memory and this machine has "
            f"{_gigabytes(limits.usable_memory())}; use fewer runs or split the study"
        )


def _gigabytes(size: int) -> str:
    return f"{size / 1e9:,.1f} GB"
