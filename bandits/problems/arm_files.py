"""Arms from a user's table: a column of means, of successes and of trials, or a log of events."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bandits.logs.columns import ARMS, REWARDS, arms_in, filled
from sims import Floats, InputError, tables
from sims.tables.names import is_named
from sims.tables.options import ReadOptions, keep_notes

if TYPE_CHECKING:
    from sims.tables import Roles

_MEANS = ("means?", "rate|probability|p|ctr|conversion rate")
_SUCCESSES = ("success(?:es)?", "wins|clicks|conversions|likes")
_TRIALS = ("trials", "pulls|impressions", "views|visits|visitors|votes", "n")


class ArmTable(NamedTuple):
    means: Floats
    names: list[str]


@dataclass(frozen=True)
class ArmFile(ReadOptions):
    """Base of what reads arms from a file. Rows that agree in the column ``arm`` are one arm."""

    arm: str | None = field(default=None, kw_only=True)

    def read_arms(
        self,
        file: Path,
        column: str | None,
        successes: str | None,
        trials: str | None,
        bounds: tuple[float, float] = (0.0, 1.0),
    ) -> ArmTable:
        """Columns left as None are found by their usual names."""
        if column is not None and (successes or trials):
            raise InputError(f"{file}: give column, or successes and trials, not both")
        with tables.opened(file, self) as table:
            if len(table) == 0:
                raise InputError(f"{file} has no rows: it needs one for each arm")
            roles = tables.Roles(table)
            arm = None if self.arm == "none" else roles.one("the arm", self.arm)
            totals, pulls = _totals(roles, column, successes, trials, bounds)
            arm = roles.one("the arm", _repeated_arm(roles, totals, pulls)) if not self.arm else arm
            if arm:
                names, codes = arms_in(table, arm)
                totals, pulls = (np.bincount(codes, x).astype(float) for x in (totals, pulls))
                table.notes.append(f"Its {len(table):,} rows are grouped into {len(names):,} arms.")
            else:
                naming = roles.one("the names", next(iter(_naming(roles)), None))
                names = [*map(str, table.text(naming) if naming else range(len(table)))]
        keep_notes(self, roles.notes())
        return ArmTable(totals / pulls, names)


def _totals(
    roles: "Roles",
    column: str | None,
    successes: str | None,
    trials: str | None,
    bounds: tuple[float, float],
) -> tuple[Floats, Floats]:
    """Each row's total reward, and the pulls that earned it."""
    table = roles.table
    if not (column or successes or trials):
        column = roles.named(*_MEANS)
    if column is None:
        successes, trials = successes or roles.named(*_SUCCESSES), trials or roles.named(*_TRIALS)
    if successes and trials:
        won = filled(table, str(roles.one("successes", successes)))
        tried = filled(table, str(roles.one("trials", trials)))
        table.refuse(tried <= 0, f"{trials} must be above 0")
        table.refuse((won < 0) | (won > tried), f"{successes} must be from 0 to {trials}")
        return won, tried
    numeric = [] if trials else roles.free("number")
    column = column or (None if trials else roles.named(REWARDS))
    if not (column := column or (numeric[0] if len(numeric) == 1 else None)):
        raise InputError(
            f"{table.path}: say which of its columns ({', '.join(table.columns)}) holds the means, "
            "with column=, or the counts, with successes= and trials="
        )
    if table.has_header and column.replace(",", "").replace(".", "").lstrip("-").isdigit():
        raise InputError(f"{table.path} starts with a number: add a header, or pass --no-header")
    means = filled(table, column := str(roles.one("rewards", column)))
    outside = (means < bounds[0]) | (means > bounds[1])
    table.refuse(outside, f"{column} is outside [{bounds[0]:g}, {bounds[1]:g}]")
    return means, np.ones(len(table))


def _repeated_arm(roles: "Roles", totals: Floats, pulls: Floats) -> str | None:
    """The arms' column in a log of events. Raises where rows may or may not be arms."""
    table, naming = roles.table, _naming(roles)
    are_events = len(table) > 2 and (pulls == 1).all() and np.isin(totals, (0, 1)).all()
    repeating = [c for c in roles.free() if len(table.cells(c).unique()) < len(table)]
    usual = next((column for column in repeating if is_named(column, ARMS)), None)
    if are_events and (usual or (len(repeating) == 1 and repeating[0] in naming)):
        return usual or repeating[0]
    has_own_names = bool(naming) and naming[0] not in repeating
    suspect = None if has_own_names else usual or next(iter(naming), None)
    if suspect or (are_events and (repeating or not has_own_names)):
        why = f"the names in {suspect!r} repeat" if suspect else "every reward is 0 or 1"
        raise InputError(
            f"{table.name} may be a log with several rows for an arm, since {why}. Name the arms' "
            "column with --arm, or pass --arm none if each row is an arm."
        )
    return None


def _naming(roles: "Roles") -> list[str]:
    """The columns that could name the arms, those that never repeat first."""
    table = roles.table
    columns = [*roles.free("text"), *roles.free("identifier")]
    return sorted(columns, key=lambda column: len(table.cells(column).unique()) < len(table))
