import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator

import sims
from active.ranking.linear_ordering import best_order, square_table
from active.ranking.loop import RankingProblem
from sims import File, Floats, InputError, Match, derived, tables
from sims.tables.options import ReadOptions, keep_notes


def _weights(table: Any) -> Floats:
    weights = square_table(table, "the table")
    if len(weights) < 2 or weights.min() < 0:
        raise InputError("the table should have two items or more, and no negative weight")
    return weights


@dataclass(frozen=True)
class PreferenceTable(ReadOptions, RankingProblem):
    """A user's own complete table: ``wins[i, j]`` is the weight of "i before j".

    The answer for a pair is the heavier side; a level pair is settled by a coin, once a run. With
    ``answers_vary``, each asking is drawn afresh, in proportion to the two weights. Give ``wins``,
    or a ``file`` that holds it, with or without the items' names along the top and the left.
    The reference order is that of ``best_order``.
    """

    wins: Annotated[Floats, PlainValidator(_weights)] | None = None
    file: File | None = None
    answers_vary: bool = False
    upsets: Any = derived()  # [behind, ahead], by places in the reference order

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.wins is None) == (self.file is None):
            raise InputError("PreferenceTable: give either wins or a file")

    @property
    def size(self) -> int:
        return len(self.upsets)

    @property
    def vary(self) -> bool:
        return self.answers_vary

    def bind(self, policy: sims.Policy, horizon: int | None) -> Match:
        weights = _read(self, self.file) if self.file else self.wins
        assert weights is not None
        upsets = _upsets(weights.tobytes(), len(weights), self.answers_vary)
        return RankingProblem.bind(self.having(upsets=upsets), policy, horizon)

    def draw(self, rng: np.random.Generator) -> int:
        return 0

    def upset(self, hidden: int, ahead: int, behind: int) -> float:
        chance: float = self.upsets[np.uint64(behind), np.uint64(ahead)]
        return chance


@functools.lru_cache(maxsize=1)  # every ranker of a study needs the same reference order
def _upsets(content: bytes, items: int, vary: bool) -> Floats:
    halves = np.frombuffer(content).reshape(items, items) / 2
    if vary:
        totals = halves + halves.T
        shares = np.divide(halves, totals, out=np.full_like(totals, 0.5), where=totals > 0)
    else:
        shares = (1 + np.sign(halves - halves.T)) / 2
    order = best_order(shares)
    return np.ascontiguousarray(shares[np.ix_(order, order)])


def _read(options: ReadOptions, path: Path) -> Floats:
    with tables.opened(path, options, header=False) as table:
        rows, columns = len(table), len(table.columns)
        (corner, *left), top = table.text("1"), [table.text(c)[0] for c in table.columns[1:]]
    is_named = rows == columns and sorted(top) == sorted(left)
    is_named = is_named and len(set(top)) == columns - 1 and not corner[:1].isdigit()
    with tables.opened(path, options, header=is_named or rows == columns + 1) as table:
        names = list(table.text(table.columns[0])) if is_named else table.columns
        if len(table) != len(names):
            raise InputError(
                f"{path.name} has {rows} rows and {columns} columns: it should be square"
            )
        weights = table.matrix(names)
    np.fill_diagonal(weights, 0)
    if len(bad := np.argwhere(~(weights >= 0))):
        row, column = bad[0]
        raise InputError(f"{table.place(row)}, column {names[column]}: give a weight of 0 or more")
    keep_notes(options, table.notes)
    return _weights(weights)
