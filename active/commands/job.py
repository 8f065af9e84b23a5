"""``regretlab suggest`` for a table."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

import active
from active.binding import default_learner
from active.commands import DEFAULT_COUNT
from active.commands.batches import Annotations, gather_answers
from active.commands.choice import build, describe, opening_strategy, predictions, worth_asking
from active.commands.output import write_rows
from active.features.files import Asked, read_features
from active.features.inputs import Features
from active.learners.learner import Learner
from active.live import Labeller
from active.protocol import Strategy
from sims import InputError, Ints
from sims.command.overwrite import check_replaceable
from sims.compiling.kernels import uncompiled_if
from sims.tables import ReadOptions, Table, read_table
from sims.tables.classes import doubt_about, refuse_tags

_SMALL_VALUES = 20_000


@dataclass(frozen=True)
class Request:
    """The command's options."""

    path: Path
    columns: Asked
    count: int | None
    out: Path | None
    batches: Sequence[Path]
    predict: bool
    reading: ReadOptions
    strategy: str | None
    learner: str | None
    relevant: str | None
    as_numbers: bool | None
    diverse: bool
    standardise: bool
    seed: int
    max_hours: float


@dataclass(frozen=True)
class _Work:
    """The file as read."""

    table: Table
    features: Features
    answers: Annotations
    learner: Learner
    rest: Ints  # the unlabelled rows


def carry_out(request: Request) -> list[str]:
    """Write the rows, and give the lines to tell the user."""
    strategy = build(request.strategy, Strategy) if request.strategy else None
    table = read_table(request.path, **request.reading.given())
    if request.out is not None:
        check_replaceable(request.out, [request.path, *request.batches])
    work = _read(request, table)
    is_usual = not (request.strategy or request.learner)  # others may cost far more
    with uncompiled_if(is_usual and work.features.matrix.size <= _SMALL_VALUES):
        lines = _predict(request, work) if request.predict else _suggest(request, work, strategy)
    return [*work.features.notes, *lines]


def _read(request: Request, table: Table) -> _Work:
    learner = build(request.learner, Learner) if request.learner else None
    features = read_features(table, request.columns)
    options = request.reading.for_our_layout().given()
    batches = [read_table(path, **options) for path in request.batches]
    for each in [table, *batches] * (request.as_numbers is None):
        refuse_tags(each, request.columns.label)
    as_numbers = request.as_numbers if learner is None else not learner.is_classifier
    answers = gather_answers(table, request.columns.label, batches, as_numbers)
    rows, labels, sizes = answers.rows, answers.labels, answers.sizes
    if len(rows) == len(table):
        raise InputError(
            f"every row of {table.name} has a label in {table.find(request.columns.label)!r}, so "
            "none is left: the rows to choose from are those whose label is empty"
        )
    if as_numbers is None:
        _check_classes(request.columns.label, labels)
    empty = [batch.path.name for batch, size in zip(batches, sizes, strict=True) if not size]
    how = dict.fromkeys(note for each in (table, *batches) for note in each.notes)
    notes = (*features.notes, *how, *(f"{name} has no label filled in." for name in empty))
    if passed := len(answers.passed):
        notes += (f"Rows answered with ? or n/a stay unlabelled, and are passed over: {passed:,}.",)
    learner = learner or default_learner(features.is_sparse, labels.dtype.kind == "f")
    rest = np.setdiff1d(np.arange(len(table)), rows)
    features = replace(features, notes=notes)
    return _Work(table, features, answers, learner, rest)


def _check_classes(label: str, labels: Any) -> None:
    if doubt := doubt_about(labels):
        raise InputError(f"in {label!r}, {doubt}: add --regression or --classes to say which")
    if labels.dtype.kind != "f" and len(set(labels)) > max(20, 0.8 * len(labels)):
        raise InputError(
            f"nearly every label in {label!r} differs: if that is right, add --classes"
        )


def _taught(request: Request, work: _Work, strategy: Strategy, relevant: str | None) -> Labeller:
    return Labeller(
        replace(work.features, notes=()),
        strategy,
        work.learner,
        standardise=request.standardise,
        relevant=relevant,
        seed=request.seed,
        max_hours=request.max_hours,
    ).teach(work.answers.rows, work.answers.labels)


def _predict(request: Request, work: _Work) -> list[str]:
    if len(set(work.answers.labels)) < 2:
        raise InputError("--predict needs at least two different labels to learn from")
    labeller = _taught(request, work, active.Random(), request.relevant)
    write_rows(work.table, work.rest, predictions(labeller, work.rest), request.out)
    done = f"Predicted {len(work.rest):,} unlabelled rows with {work.learner.label}"
    return [*describe(labeller, 0), f"{done}{f', in {request.out}' if request.out else ''}."]


def _suggest(request: Request, work: _Work, strategy: Strategy | None) -> list[str]:
    count = request.count or min(DEFAULT_COUNT, len(work.rest))
    if count > len(work.rest):
        raise InputError(
            f"-n {count} is more than the {len(work.rest):,} unlabelled rows of "
            f"{work.table.path.name}: ask for at most that many"
        )
    if strategy is None and request.relevant is not None:
        strategy = active.MostRelevant()
    strategy = strategy or (
        active.Margin() if work.learner.is_classifier else active.VarianceReduction()
    )
    how = f"by {strategy.label}"
    if strategy.needs_model and len(set(work.answers.labels)) < 2:
        _taught(request, work, strategy, request.relevant)  # to refuse a bad pair now
        strategy, how = opening_strategy(len(work.answers.rows), count)
    elif strategy.needs_model:
        how += f" with {work.learner.label}"
        # A search wants every relevant row, however alike they are.
        if request.diverse and not isinstance(strategy, active.MostRelevant):
            strategy, how = active.Diverse(strategy), f"{how}, spread out"
    labeller = _taught(request, work, strategy, request.relevant)
    among = worth_asking(work.features, np.append(work.answers.rows, work.answers.passed), count)
    rows, scores = labeller.suggest_with_scores(count, among)
    scores = np.array([float(f"{score:.6g}") for score in scores])
    scores[np.isinf(scores)] = np.nan
    write_rows(work.table, rows, {"score": scores}, request.out)
    lines = describe(labeller, work.answers.sizes[-1] if request.batches else 0)
    lines.append(f"Chose {count:,} of {len(work.rest):,} unlabelled rows {how}.")
    if request.out is None:
        return [*lines, "To label them, write them to a file with --out."]
    again = shlex.join(str(path) for path in (*request.batches, request.out))
    label = work.table.find(request.columns.label)
    return [*lines, f"Fill in {label!r} in {request.out}, then run again with --labels {again}"]
