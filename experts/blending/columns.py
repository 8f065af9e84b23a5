"""What each column of a file is for: the target, the time, a group, a key, an expert, or none.

The choice is always reported. A numeric column is an expert unless its name, its habit of counting
or its scale says otherwise.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from experts.blending.times import find_time_columns, refuse_countdown
from experts.names import INPUTS, label_reason, words_of
from sims import Floats, InputError
from sims.tables import Table

BLEND, UNCHOSEN = "blend", "not among the experts"
_KINDS = {"date": "a date", "identifier": "an id or index", "text": "text"}
_ENOUGH_ROWS = 10  # to judge a column by its values


@dataclass(frozen=True)
class Roles:
    """Columns by name. As a request, what is left empty is worked out from the table."""

    target: str | None
    date: Sequence[str] = ()  # several for year, month and day; "none" for the file's order
    by: Sequence[str] = ()
    key: Sequence[str] = ()
    experts: Sequence[str] = ()
    passed: dict[str, str] = field(default_factory=dict)  # the other columns, and why


def find_roles(table: Table, asked: Roles, needs_experts: bool = True) -> Roles:
    """Spell ``asked`` as the table does, and fill in its time columns and its experts."""
    target = None if asked.target is None else table.find(asked.target)
    by, key, experts = (_found(table, names) for names in (asked.by, asked.key, asked.experts))
    ignored = _found(table, list(asked.passed))
    if list(asked.date) == ["none"] and table.first_of("none") is None:
        date = []
    else:
        taken = {target, *by, *experts, *ignored}
        date = _found(table, asked.date) or find_time_columns(table, taken, by)
    if target in (*by, *key, *date):
        raise InputError(f"The target {target!r} cannot also be a date, a group or a key.")
    reasons = dict.fromkeys(ignored, "ignored") | dict.fromkeys(key, "the key")
    reasons |= dict.fromkeys(by, "the group") | dict.fromkeys(date, "the date")
    for column in experts:
        if column == target or column in reasons:
            role = reasons.get(column, "the target")
            raise InputError(f"Column {column!r} is {role}, so it cannot be an expert.")
    outcomes = None if target is None else table.numbers(target)
    passed = {}
    for column in table.columns:
        if column != target and column not in experts:
            chosen = UNCHOSEN if experts else None
            if reason := reasons.get(column) or chosen or why_no_expert(table, column, outcomes):
                passed[column] = reason
    experts = experts or [c for c in table.columns if c != target and c not in passed]
    if not (date or asked.date):
        refuse_countdown(table, [c for c in passed if c not in (*ignored, *by)], by)
    if needs_experts and not experts:
        others = "; ".join(f"{column!r} is {why}" for column, why in list(passed.items())[:12])
        raise InputError(
            f"{table.path.name} has no column of forecasts{others and f' ({others})'}. "
            "If it has, name them with --experts."
        )
    return Roles(target, date, by, key, experts, passed)


def why_no_expert(table: Table, column: str, outcomes: Floats | None) -> str | None:
    kind = table.kind(column)
    if re.fullmatch(rf"(?:earlier )*{BLEND}", words_of(column)):
        return "an earlier blend"
    if reason := _KINDS.get(kind) or label_reason(column, only_certain=True):
        return reason
    if kind == "empty":  # an expert that has yet to wake, unless its name says otherwise
        return label_reason(column)
    try:
        values = table.numbers(column)
    except InputError:  # a stray word among codes is another code; among forecasts it is a slip
        if reason := label_reason(column):
            return reason
        raise
    values = values[~np.isnan(values)]
    is_whole = bool((values == np.round(values)).all())
    if is_whole and (reason := label_reason(column)):
        return reason
    if re.fullmatch(INPUTS, words_of(column)):
        return "an input or an error, by its name"
    truth = np.zeros(0) if outcomes is None else outcomes[~np.isnan(outcomes)]
    if is_whole and _counts(values) and not _counts(truth):
        return "a counter"
    return "on another scale than the target" if _is_off_scale(values, truth) else None


def _counts(values: Floats) -> bool:
    """Whether nearly every change is the same step, as with hours, weekdays and serial numbers."""
    steps = np.diff(values[:10_000])
    steps = steps[steps != 0]
    if len(steps) < _ENOUGH_ROWS - 1:
        return False
    return bool(np.unique(steps, return_counts=True)[1].max() >= 0.8 * len(steps))


def _is_off_scale(values: Floats, truth: Floats) -> bool:
    """Whether the two never overlap and differ severalfold in size, like degrees and megawatts."""
    if not len(truth) or (values.min() <= truth.max() and truth.min() <= values.max()):
        return False
    small, large = sorted([np.median(np.abs(values)), np.median(np.abs(truth))])
    return bool(0 < small < large / (5 if len(truth) >= _ENOUGH_ROWS else 100))


def _found(table: Table, names: Sequence[str]) -> list[str]:
    """The columns that ``names`` mean. One name may list several, with commas."""
    parts = [[name] if table.first_of(name) is not None else name.split(",") for name in names]
    return list(dict.fromkeys(table.find(name.strip()) for part in parts for name in part))
