"""Read the results of comparisons from a user's table, in any of the usual layouts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sims import InputError
from sims.tables import Table
from sims.tables.cells import as_cells
from sims.tables.labels import unify

Two = tuple[str, str]

_WINNERS = (
    "winner",
    "winner name",
    "winning team",
    "winner id",
    "won",
    "preferred",
    "chosen",
    "better",
)
_LOSERS = ("loser", "loser name", "losing team", "loser id", "lost", "other", "rejected", "worse")
_SIDES = (
    ("home", "away"),
    ("home", "visitor"),
    ("first", "second"),
    ("left", "right"),
    ("white", "black"),
    ("a", "b"),
    ("1", "2"),
    ("i", "j"),
)
_SCORE = {"score", "scores", "goals", "points", "pts", "wins", "votes", "runs", "sets"}
_ITEM = {"team", "item", "player", "model", "name", "option"}
_VERDICTS = ("result", "outcome", "choice")
_DRAW = re.compile(r"(?i)(?:draw|drawn|tie|tied|equal|both|neither)\b.*|=|1/2-1/2|½-½")
_NOTATIONS = {  # the first item's lead, as chess and football write it
    ("white", "black"): {"1-0": 1, "0-1": -1},
    ("home", "away"): {"h": 1, "d": 0, "a": -1},
}
_YES, _NO = {"1", "1.0", "true", "yes", "y", "x"}, {"", "0", "0.0", "false", "no", "n"}


@dataclass(frozen=True)
class Columns:
    """The columns that the user named."""

    winner: str | None = None
    loser: str | None = None
    items: Two | None = None
    scores: Two | None = None
    count: str | None = None


def read_comparisons(tables: Sequence[Table], named: Columns) -> tuple[pd.DataFrame, list[str]]:
    """Rows of winner, loser, draw and weight, and sentences on how the tables were read."""
    read = [_read(table, Columns() if is_asked_pairs(table) else named) for table in tables]
    results = pd.concat([rows for rows, _ in read])
    notes = [note for _, its_notes in read for note in its_notes]
    if results.empty:
        raise InputError(f"{tables[0].path.name} has no row with a result")
    typed = results[["winner", "loser"]].to_numpy(object)
    names = _unified(typed)
    if (is_respelt := names != typed).any():
        old, new = typed[is_respelt][0], names[is_respelt][0]
        notes.append(f"Names that differ only as {old!r} and {new!r} do are taken for one item.")
    return results.assign(winner=names[:, 0], loser=names[:, 1]), notes


def is_asked_pairs(table: Table) -> bool:
    """Whether ``--next`` wrote the table."""
    return table.columns == ["first", "second", "chance", "compared", "information", "winner"]


def _unified(typed: np.ndarray) -> np.ndarray:
    return unify(as_cells(typed.ravel().tolist())).reshape(typed.shape)


def _read(table: Table, named: Columns) -> tuple[pd.DataFrame, list[str]]:
    if not len(table):
        raise InputError(f"{table.path.name} has no comparisons, only a header")
    items, scores, winner = _layout(table, named)
    typed = np.array([table.text(column) for column in (*items, winner or items[0])])
    names = _unified(typed)
    lead = np.ones(len(table))  # the first item's: above 0, 0 in a draw, or NaN with no result
    if scores:
        own, other = (table.numbers(column) for column in scores)
        _refuse(table, np.isnan(own) != np.isnan(other), "one score is missing; give both or none")
        lead = own - other
        how = f"{items[0]} scored {scores[0]} and {items[1]} scored {scores[1]}; the higher won"
    elif winner:
        lead = _leads(table, items, winner, names)
        how = f"{winner} says which of {items[0]} and {items[1]} won"
    else:
        how = f"{items[0]} beat {items[1]}"
        if drawn := table.first_of("draw", "tie", "is draw", "is tie", "drawn"):
            lead[_flags(table, drawn)] = 0
            how += f", except where {drawn} is set"
        elif (verdict := table.first_of(*_VERDICTS)) and verdict not in items:
            lead[pd.Series(table.text(verdict)).str.fullmatch(_DRAW).to_numpy(bool)] = 0
            how += f", except where {verdict} says draw"
    weights = np.ones(len(table))
    if count := named.count or table.first_of("count", "weight", "times"):
        weights = table.numbers(count)
        _refuse(table, ~((weights >= 0) & (weights <= 1e9)), f"{count} should be from 0 to 1e9")
        how += f"; {count} says how often"
    is_played = ~np.isnan(lead)
    notes = [f"{table.path.name}: {how}."]
    for column, side in zip(items, names, strict=False):
        _refuse(table, is_played & (side == ""), f"{column} is empty; name the item")
        if (is_odd := is_played & table.missing(column)).any():
            row = int(is_odd.argmax())
            notes.append(f"Warning: {table.place(row)}: {side[row]!r} is taken for an item's name.")
    _refuse(table, is_played & (names[0] == names[1]), "an item is compared with itself")
    if not is_played.all():
        notes.append(
            f"Left out for want of a result: {(~is_played).sum():,} of {len(table):,} rows, "
            f"the first at {table.place(int(is_played.argmin()))}."
        )
    results = {
        "winner": np.where(lead < 0, typed[1], typed[0]),
        "loser": np.where(lead < 0, typed[0], typed[1]),
        "draw": lead == 0,
        "weight": weights,
    }
    return pd.DataFrame(results)[is_played], notes


def _layout(table: Table, named: Columns) -> tuple[Two, Two | None, str | None]:
    """The items' columns, and their scores' or the winner's. With neither, the first item won."""
    winner = table.find(named.winner) if named.winner else table.first_of(*_WINNERS)
    loser = table.find(named.loser) if named.loser else table.first_of(*_LOSERS)
    if winner and loser and not (named.items or named.scores):
        return (winner, loser), None, None
    others = [column for column in table.columns if column != winner]
    scored = [column for column in others if _SCORE.intersection(_words(column))]
    texts = [column for column in others if column not in scored and table.kind(column) == "text"]
    items = _found(table, named.items) or _sides(others, _ITEM) or _sides(others, set())
    items = items or ((texts[0], texts[1]) if len(texts) == 2 else None)
    scores = _found(table, named.scores) or _sides(scored, _SCORE)
    if items and scores and not named.winner:
        if not named.scores and (_side(scores[1]) == _side(items[0])):
            scores = scores[::-1]
        return items, scores, None
    if items and (winner := winner or table.first_of(*_VERDICTS)):
        return items, None, winner
    listed = ", ".join(map(repr, table.columns[:12]))
    raise InputError(
        f"{table.path.name}: cannot tell who won from the columns {listed}. Give it a header "
        "with winner and loser, or name the columns: --winner A --loser B, or --items A B with "
        "either --scores C D or --winner C"
    )


def _found(table: Table, columns: Two | None) -> Two | None:
    if columns and table.find(columns[0]) == table.find(columns[1]):
        raise InputError(f"name two different columns, not {columns[0]!r} twice")
    return (table.find(columns[0]), table.find(columns[1])) if columns else None


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _side(name: str) -> str:
    return " ".join(word for word in _words(name) if word not in _ITEM | _SCORE)


def _sides(columns: Sequence[str], nouns: set[str]) -> Two | None:
    """Two columns such as home_team and away_team, or score1 and score2."""
    by_side: dict[str, str] = {}
    for column in columns:
        by_side.setdefault(" ".join(word for word in _words(column) if word not in nouns), column)
    found = [(by_side[a], by_side[b]) for a, b in _SIDES if a in by_side and b in by_side]
    return found[0] if found else None


def _leads(table: Table, items: Two, winner: str, names: np.ndarray) -> np.ndarray:
    """From a column that holds the winning item, its column's name, a draw or a sport's code."""
    said = pd.Series(table.text(winner)).str.casefold()
    lead = np.where(said.str.fullmatch(_DRAW), 0.0, np.nan)
    codes = _NOTATIONS.get((_side(items[0]), _side(items[1])), {})
    if not any(name.casefold() in codes for name in pd.unique(names[:2].ravel())):
        for code, sign in codes.items():
            lead[said == code] = sign
    for spelling in (_side, str.casefold):
        for column, sign in zip(items, (1, -1), strict=True):
            # Bare numbers are not taken for sides: 1 and 0, or 1 and 2, could mean either.
            if (word := spelling(column)) and not word.isdigit():
                lead[said == word] = sign
    lead[names[2] == names[0]], lead[names[2] == names[1]] = 1, -1
    lead[said == ""] = np.nan
    fault = f"{winner} should be one of the two items, or draw"
    _refuse(table, np.isnan(lead) & ~table.missing(winner), fault)
    return lead


def _flags(table: Table, column: str) -> np.ndarray:
    said = pd.Series(table.text(column)).str.casefold()
    _refuse(table, ~said.isin(_YES | _NO).to_numpy(), f"{column} should be yes or no")
    return np.asarray(said.isin(_YES))


def _refuse(table: Table, is_bad: np.ndarray, fault: str) -> None:
    if is_bad.any():
        raise InputError(f"{table.place(int(is_bad.argmax()))}: {fault}")
