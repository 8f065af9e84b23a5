"""A run's log as a table, and the metrics that a user works out from that table."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from sims.components import Floats, Ints, shown
from sims.engine import limits
from sims.errors import InputError, PluginError
from sims.plugins.error_lines import blamed_on
from sims.protocol import Match

Measure: TypeAlias = Callable[[pd.DataFrame], Any]
Measures: TypeAlias = Measure | Iterable[Measure] | Mapping[str, Measure] | None
_COLUMNS = 6


def new_log(rows: int) -> Floats:
    return np.empty((rows, _COLUMNS))


def log_sizes(match: Match) -> Iterator[int]:
    """Sizes of log to try in turn. Most runs have at most a row a step."""
    yield min(match.horizon, limits.TRACE_ROWS)
    if match.horizon < limits.TRACE_ROWS:
        yield limits.TRACE_ROWS
    raise too_long()


def too_long() -> InputError:
    return InputError(f"its trace has over {limits.TRACE_ROWS:,} rows: lower the horizon")


def trace_table(match: Match, log: Floats, steps: Ints, scores: Floats, cuts: Ints) -> pd.DataFrame:
    own = dict(zip(match.metrics, scores, strict=False))
    table = match.problem.trace_table(match.policy, log, cuts) if len(log) else None
    if table is None:
        table = pd.DataFrame({"step": steps, **own})
    elif (main := match.metrics[0]) not in table:  # known only at the checkpoints
        table[main] = table["step"].map(dict(zip(steps.tolist(), own[main], strict=True)))
        table.loc[table.index[-1:], main] = own[main][-1]  # a run may end early
    elif match.cumulative:  # a table may have summed its steps in another order
        table.loc[table["step"] == steps[-1], main] = own[main][-1]
    table.attrs["scores"] = {name: float(values[-1]) for name, values in own.items()}
    return table


def named_measures(given: Measures) -> dict[str, Measure]:
    if isinstance(given, Mapping):
        named = {
            name if isinstance(name, str) else str(name): measure for name, measure in given.items()
        }
    else:
        is_list = isinstance(given, Iterable) and not isinstance(given, str)
        listed: list[Any] = [] if given is None else list(given) if is_list else [given]  # type: ignore[arg-type]
        named = {getattr(each, "__name__", "<lambda>"): each for each in listed}
        if all(map(callable, listed)) and ("<lambda>" in named or len(named) < len(listed)):
            raise InputError('give each metric a name of its own: metrics={"name": function}')
    for measure in named.values():
        if not callable(measure):
            raise InputError(f"a metric should be a function of a trace, not {shown(measure)}")
    return named


def with_measures(match: Match, measures: dict[str, Measure]) -> Match:
    if not measures:
        return match
    if taken := [name for name in measures if name in (*match.metrics, "bound", "mistake bound")]:
        raise InputError(f"the name {taken[0]!r} is taken: give your metric another")
    return dataclasses.replace(
        match,
        problem=match.problem.traced(),
        metrics=(*match.metrics, *map(str, measures)),
        measures=tuple(measures.values()),
        memory=match.memory + 200 * min(match.horizon, limits.TRACE_ROWS),
    )


def measured(match: Match, table: pd.DataFrame, steps: Ints) -> Floats:
    """Each measure at each checkpoint. One that gives a single number has only the last."""
    curves = np.full((len(match.measures), len(steps)), np.nan)
    rows = np.searchsorted(table["step"], steps, "right") - 1
    for curve, name, measure in zip(
        curves, match.metrics[-len(match.measures) :], match.measures, strict=True
    ):
        with blamed_on(f"the metric {name!r}"):
            values = _numbers(measure(table.copy()), table)
        if values.ndim == 0:
            curve[-1] = values
        else:
            curve[rows >= 0] = values[rows[rows >= 0]]
    return curves


def _numbers(given: Any, table: pd.DataFrame) -> Floats:
    values = np.asarray(given)
    is_aligned = not isinstance(given, pd.Series) or given.index.equals(table.index)
    if values.dtype.kind not in "biuf" or values.shape not in ((), (len(table),)) or not is_aligned:
        raise PluginError(
            f"it should return one number, or one for each of the trace's {len(table):,} rows in "
            f"their order, not {shown(given)}"
        )
    return values.astype(float)
