"""What each column is for. Every command and problem assigns roles here, and prints them."""

from collections import defaultdict
from typing import Any

from sims.errors import InputError
from sims.report.phrases import some
from sims.tables.cells import shown
from sims.tables.names import is_named
from sims.tables.table import Table

# Why a column of each kind is no measurement.
UNFIT = {
    "identifier": "an id or index",
    "date": "a date",
    "empty": "empty",
    "text": "text",
    "embedding": "an embedding",
}
IGNORED, UNUSED = "ignored", "not used"
_MOST_LISTED = 100


class Roles(dict[str, str]):
    """The role of each column that has one, in words: "the target"."""

    def __init__(self, table: Table, ignored: Any = ()) -> None:
        super().__init__(dict.fromkeys(table.find_all(ignored), IGNORED))
        self.table = table

    def give(self, role: str, names: Any) -> list[str]:
        """Give ``role`` to the columns that the user named. A column has only one."""
        columns = self.table.find_all(names)
        for column in columns:
            if self.setdefault(column, role) != role:
                raise InputError(
                    f"Column {shown(column)} is {self[column]}, so it cannot be {role}."
                )
        return columns

    def one(self, role: str, name: str | None, *usual: str) -> str | None:
        """Give ``role`` to the column ``name``, or else to a free one with a ``usual`` name."""
        column = self.named(*usual) if name is None else self.table.find(name)
        return None if column is None else self.give(role, [column])[0]

    def named(self, *patterns: str) -> str | None:
        """The free column that fits the earliest pattern. See `is_named`."""
        free = self.free()
        return next(
            (column for each in patterns for column in free if is_named(column, each)), None
        )

    def free(self, *kinds: str) -> list[str]:
        """The columns with no role yet: all, or those of these kinds."""
        columns = [column for column in self.table.columns if column not in self]
        return [column for column in columns if not kinds or self.table.kind(column) in kinds]

    def for_part(self, part: Table) -> "Roles":
        """These roles, for a table that has some of the columns."""
        roles = Roles(part)
        roles.update({column: role for column, role in self.items() if column in part.arrays})
        return roles

    def described(self, *but: str) -> str:
        """Each column's role, except those in ``but``: "y (the target); a, b (not used)"."""
        by_role = defaultdict(list)
        for column in self.table.columns:
            by_role[self.get(column, UNUSED)].append(column or "(unnamed)")
        return "; ".join(
            f"{some(columns, _MOST_LISTED)} ({role})"
            for role, columns in by_role.items()
            if role not in but
        )

    def notes(self) -> list[str]:
        """All that there is to say of how the table was read."""
        return [f"Columns of {self.table.name}: {self.described()}.", *self.table.notes]
