"""Which part of a result a figure shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sims.results.cells import Cell, Cells

MOST_POLICIES = 30
_MOST_SETTINGS = 5


@dataclass(frozen=True)
class PlotOptions:
    """The arguments of ``Result.plot``."""

    kind: str = "curves"
    metric: str | None = None
    problem: str | None = None
    horizon: int | None = None
    policies: Sequence[str] | None = None
    log_x: bool | None = None
    log_y: bool | None = None
    name: str | None = None

    def problems(self, cells: Cells) -> list[str]:
        return cells.problems if self.problem is None else [self.problem]

    def race(self, cells: Cells, problem: str) -> list[Cell]:
        """The cells asked for, best first by their main metric."""
        race = cells.race(problem, self.horizon or cells.horizons(problem)[-1])
        chosen = [cell for cell in race if self.policies is None or cell.policy in self.policies]
        if self.metric is None:
            return chosen
        return [other for cell in chosen if (other := cell.other(self.metric))]

    def legible_races(self, cells: Cells) -> list[tuple[str, list[Cell]]]:
        """A title and a race for each problem that has one."""
        races = {each: self.legible(self.race(cells, each)) for each in self.problems(cells)}
        return [(problem + left_out, race) for problem, (race, left_out) in races.items() if race]

    def legible(self, race: list[Cell]) -> tuple[list[Cell], str]:
        """No more cells than can be told apart, and words for the title if some were left out.

        A sweep gives up its poorer settings first, so that it does not crowd out its rivals.
        """
        if self.policies is not None or len(race) <= MOST_POLICIES:
            return race, ""
        sweeps = race[0].cells.result.sweeps
        swept = sweeps[sweeps["side"] == "policy"]
        groups = dict(zip(swept["policy"], swept["group"], strict=True))
        members: dict[object, list[Cell]] = {}
        for cell in race:
            members.setdefault(groups.get(cell.policy, cell), []).append(cell)
        places = {cell: place for group in members.values() for place, cell in enumerate(group)}
        kept = sorted((c for c in race if places[c] < _MOST_SETTINGS), key=places.__getitem__)
        shown = [cell for cell in race if cell in kept[:MOST_POLICIES]]
        return shown, f" (the leading {len(shown)} of {len(race):,} policies)"


def usual_kind(cells: Cells, horizon: int | None) -> Literal["curves", "scaling", "spread"]:
    every = cells.by_key.values()
    if any(cell.has_curve for cell in every):
        return "curves"
    is_series = horizon is None and any(cell.has_shorter_horizons for cell in every)
    return "scaling" if is_series else "spread"
