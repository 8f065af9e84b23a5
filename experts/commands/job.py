"""One run of ``regretlab blend``: read, check, forecast, and only then write."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from experts.commands.columns import BLEND, UNCHOSEN, Asked, Columns, find_columns, require_panel
from experts.commands.intake import changed_option, continued_columns, read_rows
from experts.commands.ledger import Merged, merge
from experts.commands.outputs import check_outputs, write_outputs
from experts.commands.report import Account
from experts.commands.state import Settings, load_state, save_state
from experts.commands.times import day_order
from experts.oracles.standings import standings
from experts.panels.arrays import Places, extent_of
from experts.panels.history import bound_to_rows, replay
from experts.panels.losses import Loss
from experts.protocol import Rule
from sims import Floats, InputError
from sims.command.lock import locked
from sims.compiling.kernels import uncompiled_if
from sims.components import parameters
from sims.tables import ReadOptions, Table, read_table

_SMALL_WORK = 800_000


@dataclass(frozen=True)
class Job:
    file: Path
    out: Path
    asked: Asked
    rule: Rule
    loss: Loss
    gradient: bool = True
    state: Path | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)
    rivals: Sequence[Rule] = ()  # scored beside the rule
    suggested: Sequence[Rule] = ()  # likewise, but left out where they cannot play
    switches: int = 0
    seed: int = 0
    compiled: bool | None = None

    def options(self) -> dict[str, str]:
        """The options that decide the forecasts."""
        return {
            "--rule": _exactly(self.rule),
            "--loss": _exactly(self.loss),
            "--no-gradient": "" if self.gradient else "on",
            "--delay": str(self.asked.delay),
            "--seed": str(self.seed),
        }


def run_job(job: Job) -> Account:
    table = read_table(job.file, **job.reading.given())
    check_outputs(job.out, job.file, job.state)
    with locked(job.state, is_file=True) if job.state else contextlib.nullcontext():
        columns, merged, settings = _take_in(job, table)
        with uncompiled_if(job.compiled is None and _is_small(job, merged.ledger.forecasts)):
            account = _forecast(job, columns, merged, settings.is_date)
        with locked(job.out):
            # The state goes first, so that no forecast is out unless it is on record.
            if job.state:
                save_state(job.state, replace(merged.ledger, issued=account.predictions), settings)
            write_outputs(job.out, account)
    return account


def _is_small(job: Job, forecasts: Floats) -> bool:
    """Whether plain Python takes under two seconds. A round's work grows with the rule's state."""
    rows, experts = forecasts.shape
    if rows * experts > _SMALL_WORK:
        return False
    rules = dict.fromkeys([job.rule, *job.rivals, *job.suggested])
    with contextlib.suppress(InputError):  # which is reported later
        states = (
            bound_to_rows(rule, experts, job.loss, job.gradient, rows).memory() for rule in rules
        )
        return bool(rows * sum(10 + size / 40 for size in states) <= _SMALL_WORK)
    return False


def _take_in(job: Job, table: Table) -> tuple[Columns, Merged, Settings]:
    old, known = load_state(job.state) if job.state and job.state.exists() else (None, None)
    if old is None or known is None:
        if not len(table):
            raise InputError(f"{table.name} has a header and no rows.")
        columns = find_columns(table, job.asked)
    else:
        for option, value in job.options().items():
            if known.options.get(option) != value:
                raise changed_option(option, known.options.get(option, ""), value)
        if table.options.day_first is None:
            table.options = replace(table.options, day_first=known.day_first)
        columns = continued_columns(table, job.asked, known, old)
    table, date = columns.table, columns.clock.date
    if job.state and not (date or columns.key):
        raise InputError(
            f"{table.name} has no date column, so --state could not tell a new row from an "
            "old one. Name the date with --date, or a column that identifies rows with --key."
        )
    fed, is_date = read_rows(columns, old, known.is_date if known else None)
    if old is None:
        require_panel(columns, job.asked)
    places = Places(columns.experts, table.place)
    for values in (fed.forecasts, fed.outcomes):
        extent_of(values, places)
    job.loss.check(fed.forecasts, fed.outcomes, places)
    settings = _settings(job, columns, known, is_date)
    by_time = ["times", *["issued_at", "known_at"] * (not settings.has_one_row_a_date)]
    identity = ["keys"] if columns.key else by_time if job.state else []
    past = fed.take(slice(0)) if old is None else old
    return columns, merge(past, fed, identity, bool(date), table.place), settings


def _settings(job: Job, columns: Columns, known: Settings | None, is_date: bool) -> Settings:
    table, clock = columns.table, columns.clock
    day_first = table.options.day_first
    if job.state and is_date and day_first is None:
        day_first = day_order(table, clock.date[0])  # tomorrow's one row may not show it
    # An empty column may yet fill with forecasts, so it is not settled.
    passed = {
        c: why for c, why in columns.passed.items() if why != UNCHOSEN or table.kind(c) != "empty"
    }
    return Settings(
        target=str(columns.target),
        date=clock.date,
        by=columns.by,
        key=columns.key,
        experts=columns.experts,
        passed=(known.passed if known else {}) | passed,
        is_date=is_date,
        day_first=day_first,
        options=job.options(),
        issued=clock.issued or "none",
        long=columns.long or (known.long if known else None),
        has_one_row_a_date=known.has_one_row_a_date if known else not clock.issued,
    )


def _forecast(job: Job, columns: Columns, merged: Merged, is_date: bool) -> Account:
    ledger, delay = merged.ledger, job.asked.delay
    series = ledger.series(delay, has_issues=bool(columns.clock.issued))
    places = Places(columns.experts, lambda entry: _place(columns.table, merged, entry))
    totals: dict[str, float] = {}

    def play(rule: Rule, issued: Floats | None) -> tuple[Floats, Floats, bool]:
        rows = replace(series, issued=issued, is_whole=job.state is None)
        played = replay(rows, rule, job.loss, job.gradient, places, job.seed, job.compiled)
        label = rule.label + (", gradient trick" if played[2] else "")
        total = float(np.nansum(job.loss.of(played[0], ledger.outcomes)))
        totals[f"{BLEND}: {label}" if rule is job.rule else label] = total
        return played

    predictions, weights, used_gradient = play(job.rule, ledger.issued)
    for rule in dict.fromkeys([*job.rivals, *job.suggested]):
        if rule != job.rule:
            with contextlib.suppress(*[InputError] * (rule not in job.rivals)):
                play(rule, None)
    rows = ledger.forecasts, ledger.outcomes, job.loss, columns.experts
    scores = standings(*rows, totals, job.switches, series.groups, predictions)
    method = f"{job.rule.label} under {job.loss.label} loss"
    method += f", with{'' if used_gradient else 'out'} the gradient trick"
    method += f", and outcomes delayed by {delay:,}" if delay else ""
    return Account(
        columns,
        merged,
        is_date,
        job.state is not None,
        method,
        job.loss,
        predictions,
        weights,
        scores,
    )


def _place(table: Table, merged: Merged, entry: int) -> str:
    rows = np.flatnonzero(merged.entries == entry)
    return table.place(int(rows[0])) if len(rows) else f"row {entry + 1} of the state"


def _exactly(part: Rule | Loss) -> str:
    """A label that does not round its numbers."""
    values = [value for value in parameters(part).values() if isinstance(value, float)]
    rounded = [repr(value) for value in values if float(f"{value:g}") != value]
    return " ".join([part.label, *rounded])
