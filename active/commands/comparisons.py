"""Read the results of comparisons from a user's tables."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from active.commands.circumstances import NO, YES, circumstances
from active.commands.layouts import SCORELINE, VERDICTS, WON, Layout, Two, find_layout, side_of
from sims import Floats, InputError, Ints
from sims.tables import Roles, Table
from sims.tables.cells import Mask, Texts
from sims.tables.labels import key_of
from sims.tables.names import is_named
from sims.tables.table import shared_codes

_DRAW = r"(?:draw|drawn|tie|tied|equal|both|neither)(?:[\W_].*)?|=|1/2-1/2|½-½|0\.5-0\.5"
_LEADS = {"first": 1, "draw": 0, "second": -1}
# Each notation gives the first item's lead. It counts if it covers the column and a cell of it
# has the code that sets it apart, since 1 and 0, or 1 and 2, could mean either side.
_NOTATIONS = {
    "x": {"1": 1, "x": 0, "2": -1},
    "-1": {"1": 1, "0": 0, "-1": -1},
    "0.5": {"1": 1, "0.5": 0, "0": -1},
    "l": {"w": 1, "d": 0, "t": 0, "l": -1},
    "loss": {"win": 1, "loss": -1},
}


def read_comparisons(tables: Sequence[Table], asked: Layout) -> tuple[pd.DataFrame, list[str]]:
    """Rows of winner, loser, draw, weight and `circumstances`, and how the tables were read."""
    for table in tables:
        if not len(table):
            raise InputError(f"{table.name} has no comparisons, only a header")
    found = [
        find_layout(t, Layout(advantage=False) if is_asked_pairs(t) else asked) for t in tables
    ]
    names, items = _names(tables, [layout for layout, _ in found])
    parts, notes = [], []
    for table, (layout, roles), pairs in zip(tables, found, names, strict=True):
        rows, how = _results(table, layout, roles, pairs, items)
        parts.append(rows)
        notes += [f"{table.name}: {how}.", *dict.fromkeys(roles.notes())]
    if (results := pd.concat(parts, ignore_index=True)).empty:
        raise InputError(" ".join([f"{tables[0].name} has no row with a result.", *notes]))
    return results, notes


def is_asked_pairs(table: Table) -> bool:
    """Whether ``--next`` wrote the table."""
    return table.columns == ["first", "second", "chance", "compared", "information", "winner"]


def parse_codes(texts: Sequence[str]) -> dict[str, int]:
    pairs = [part.rpartition("=") for text in texts for part in text.split(",")]
    if any(not code or meaning.strip() not in _LEADS for code, _, meaning in pairs):
        raise InputError("--codes says who won for each code, as in 1=first,0=draw,2=second")
    return {_tidy(code): _LEADS[meaning.strip()] for code, _, meaning in pairs}


def _names(tables: Sequence[Table], layouts: Sequence[Layout]) -> tuple[list[Ints], Texts]:
    """For each table, the numbers of its first items and of its second ones; and their names.

    An id tells namesakes apart.
    """
    pairs = list(zip(tables, layouts, strict=True))
    codes, names = shared_codes([(t, each.items or (), np.arange(len(t))) for t, each in pairs])
    if any(each.ids for each in layouts):
        ids = [
            t.text(each.ids[k]) if each.ids else np.full(len(t), "")
            for t, each in pairs
            for k in (0, 1)
        ]
        both = pd.DataFrame({"name": names[codes], "id": np.concatenate(ids)}, dtype=object)
        known = both[(both["id"] != "") & (both["name"] != "")].drop_duplicates()
        if len(known) <= 1.5 * known["name"].nunique():  # else they are ids of something else
            known = known.drop_duplicates("id", keep="last").set_index("id")["name"]
            known = known.mask(known.duplicated(keep=False), known + " (" + known.index + ")")
            codes, names = pd.factorize(
                np.asarray(both["id"].map(known).fillna(both["name"]), object)
            )
        else:
            tables[0].notes.append("Most names have several ids, so the names alone are used.")
    order = names.argsort()
    parts = np.split(
        order.argsort()[codes], np.cumsum([2 * len(table) for table in tables[:-1]], dtype=int)
    )
    return [part.reshape(2, -1) for part in parts], names[order]


def _results(
    table: Table, layout: Layout, roles: Roles, sides: Ints, items: Texts
) -> tuple[pd.DataFrame, str]:
    assert layout.items is not None
    (first, second), weights = layout.items, np.ones(len(table))
    if layout.wins:
        tallies = np.nan_to_num([_counts(table, c) for c in (*layout.wins, layout.ties) if c])
        how = f"{layout.wins[0]} and {layout.wins[1]} count the wins of {first} and {second}"
        how += " (if they are scores, pass them to --scores)"
    else:
        lead, how = _leads(table, layout, sides, items)
        tallies = np.array([lead > 0, lead < 0, lead == 0])
    if layout.count:
        weights = _counts(table, layout.count)
        table.refuse(np.isnan(weights), f"{layout.count} should be from 0 to 1e9")
    is_played = tallies.any(axis=0)
    for column, side in zip(layout.items, sides, strict=True):
        table.refuse(is_played & (items == "")[side], f"{column} is empty; name the item")
        if (is_odd := is_played & table.missing(column)).any():
            row = int(is_odd.argmax())
            table.notes.append(
                f"Warning: {table.place(row)}: {items[side[row]]!r} is taken for an item."
            )
    is_own = is_played & (sides[0] == sides[1])
    for why, is_out in {
        "for want of a result": ~is_played,
        "as an item meets itself": is_own,
    }.items():
        if is_out.any():
            table.notes.append(
                f"Left out {why}: {is_out.sum():,} of {len(table):,} rows, "
                f"the first at {table.place(int(is_out.argmax()))}."
            )
    rows, kinds = np.nonzero(tallies.T * ~is_own[:, None])
    results = {
        "winner": pd.Categorical.from_codes(sides[kinds % 2, rows], items),
        "loser": pd.Categorical.from_codes(sides[1 - kinds % 2, rows], items),
        "draw": kinds == 2,
        "weight": weights[rows] * tallies[kinds, rows],
    }
    others = circumstances(table, layout, roles, rows, np.where(kinds == 1, -1.0, 1.0))
    return pd.DataFrame(results | others), how


def _counts(table: Table, column: str) -> Floats:
    counts = table.numbers(column)
    table.refuse((counts < 0) | (counts > 1e9), f"{column} should be from 0 to 1e9")
    return counts


def _leads(table: Table, layout: Layout, sides: Ints, items: Texts) -> tuple[Floats, str]:
    """The first item's lead: above 0, 0 in a draw, or NaN with no result. And how it is known."""
    first, second = layout.items or ("", "")
    lead, how = np.ones(len(table)), f"{first} beat {second}"
    is_drawn = (
        _marks_draw(table, layout.ties, items[sides]) if layout.ties else np.zeros(len(table), bool)
    )
    if layout.scores:
        own, other = (table.numbers(column) for column in layout.scores)
        table.refuse(np.isnan(own) != np.isnan(other), "one score is missing; give both or none")
        lead = own - other
        how = f"{first} scored {layout.scores[0]} and {second} scored {layout.scores[1]}"
        how += "; the higher won"
        if layout.winner:
            table.refuse(
                lead * _verdicts(table, layout) < 0,
                f"{layout.winner} does not name the higher scorer; choose --winner or --scores",
            )
    elif layout.winner:
        lead = _verdicts(table, layout)
        table.refuse(
            np.isnan(lead) & ~table.missing(layout.winner) & ~is_drawn,
            f"{layout.winner} should be one of the two items, or draw; or say what each of its "
            "codes means, as in --codes 1=first,0=draw,2=second",
        )
        how = f"{layout.winner} says which of {first} and {second} won"
    if layout.level:
        is_drawn = table.numbers(layout.level[0]) == table.numbers(layout.level[1])
        how += f", except where {layout.level[0]} equals {layout.level[1]} (or --ignore them)"
    lead[is_drawn] = 0
    return lead, how + f", except where {layout.ties} marks a draw" * bool(layout.ties)


def _verdicts(table: Table, layout: Layout) -> Floats:
    """From a column that holds the winning item, its side, a score or a code."""
    column, items = str(layout.winner), layout.items or ("", "")
    rows, typed = table.codes(column)
    said = [_tidy(text) for text in typed]
    meanings = {text: plain for text in said if (plain := _plain_lead(text)) is not None}
    for sign, item in zip((1, -1), items, strict=True):
        meanings |= {w: sign for w in (side_of(item), item.casefold()) if w and not w.isdigit()}
    named = _names_a_side(table, layout, column)
    is_open = np.isnan(_lookup(meanings, said))[rows] & (named == 0) & ~table.missing(column)
    codes = {said[k] for k in np.unique(rows[is_open])}
    if not layout.codes and (notation := _notation(codes, column, items)):
        words = {lead: word for word, lead in _LEADS.items()}
        meant = ",".join(f"{code}={words[notation[code]]}" for code in notation if code in codes)
        table.notes.append(f"The codes of {column} are read as --codes {meant}.")
        meanings |= notation
    leads = np.where(named != 0, named, _lookup(meanings, said)[rows])
    given = _lookup(layout.codes, said)[rows]
    return np.asarray(np.where(np.isnan(given), leads, given))


def _notation(codes: set[str], column: str, items: Two) -> dict[str, int] | None:
    notations = [each for mark, each in _NOTATIONS.items() if mark in codes]
    if side_of(items[0]) == "home":
        notations.append({"h": 1, "d": 0, "a": -1})
    for sign, item in zip((1, -1), items, strict=True):
        if is_named(column, f"{re.escape(side_of(item))} {WON}"):
            notations.insert(0, dict.fromkeys(YES, sign) | dict.fromkeys(NO, -sign))
    return next((each for each in notations if codes and codes <= set(each)), None)


def _plain_lead(text: str) -> int | None:
    if re.fullmatch(_DRAW, text):
        return 0
    scores = re.fullmatch(rf"{SCORELINE}(?: ?\(?(?:a\.?e\.?t\.?|[2-9]?ot)\)?)?", text)
    return int(np.sign(int(scores[1]) - int(scores[2]))) if scores else None


def _names_a_side(table: Table, layout: Layout, column: str) -> Floats:
    """1 where the cell has the first item's name or id, -1 the second's, and 0 elsewhere."""

    numbers = {"": 0}

    def keys(column: str) -> Ints:
        codes, texts = table.codes(column)
        spelt = [numbers.setdefault(key_of(t, table.options.case), len(numbers)) for t in texts]
        return np.asarray(np.array(spelt)[codes])

    said, side = keys(column), np.zeros(len(table))
    for pair in filter(None, (layout.ids, layout.items)):
        for sign, item in zip((1, -1), pair, strict=True):
            side[(said == keys(item)) & (said > 0)] = sign
    return side


def _marks_draw(table: Table, column: str, names: Texts) -> Mask:
    """From yes and no, the name of the item that tied, or a result among which some are draws."""
    codes, said = pd.factorize(table.text(column))
    said = [_tidy(text) for text in said]
    is_drawn: Mask = np.array([_plain_lead(text) == 0 for text in said])[codes]
    if is_named(column, *VERDICTS):
        return is_drawn
    texts = table.text(column)
    is_drawn |= np.isin(said, list(YES))[codes] | (texts == names[0]) | (texts == names[1])
    is_clear = is_drawn | np.isin(said, list(NO))[codes] | table.missing(column) | (texts == "NA")
    table.refuse(~is_clear, f"{column} should be yes or no; correct it, or --ignore that column")
    return is_drawn


def _lookup(meanings: dict[str, int], said: Sequence[str]) -> Floats:
    return np.array([meanings.get(text, np.nan) for text in said], float)


def _tidy(code: str) -> str:
    return re.sub(r"^\+|(?<=\d)[.,]0$", "", code.strip().casefold()).replace("0,5", "0.5")
