"""``regretlab suggest`` for a table."""

import functools
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

import active
from active.binding import default_learner
from active.commands import DEFAULT_COUNT
from active.commands.assessment import audit_sentence, screening_sentence, validation_sentences
from active.commands.batches import AUDIT, Annotations, Reading, gather_answers
from active.commands.choice import GivenScores, build, opening_strategy, stability, worth_asking
from active.commands.models import FEWEST_LABELS, Model, cross_validated, linear_or_curved
from active.commands.output import write_rows
from active.commands.tags import tag_columns
from active.features.files import Asked, read_features
from active.learners.learner import Learner
from active.protocol import Strategy
from sims import Floats, InputError, Ints
from sims.command.overwrite import check_replaceable
from sims.compiling.kernels import uncompiled_if
from sims.tables import ReadOptions, Table, read_table
from sims.tables.cells import some
from sims.tables.classes import class_number, doubt_about

_AUDITED = 100  # rows, for an interval of at most 10 points each way
_SMALL_VALUES, _MOST_NAMED = 20_000, 8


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
    labels: Reading
    audit: bool
    recall: float
    diverse: bool
    standardise: bool
    seed: int
    max_hours: float


@dataclass(frozen=True)
class _Work:
    """The file as read."""

    table: Table
    answers: Annotations
    model: Model
    rest: Ints  # the unlabelled rows

    @functools.cached_property
    def predictions(self) -> tuple[Any, Floats | None]:
        return self.model.predictions(*self.answers.taught())


def carry_out(request: Request) -> list[str]:
    """Write the rows, and give the lines to tell the user."""
    strategy = build(request.strategy, Strategy) if request.strategy else None
    table = read_table(request.path, **request.reading.given())
    if request.out is not None:
        check_replaceable(request.out, [request.path, *request.batches])
    work = _read(request, table)
    features = work.model.features
    is_usual = not (request.strategy or request.learner)  # others may cost far more
    with uncompiled_if(is_usual and features.matrix.size <= _SMALL_VALUES):
        best, assessed = _assessed(request, work)
        if request.audit:
            lines = _audit(request, work)
        elif request.predict:
            lines = _predict(request, best)
        else:  # a strategy that was named, or one for measurements, may need a linear model
            is_free = strategy is None and best.model.learner.is_classifier
            lines = _suggest(request, best if is_free else work, strategy)
    told = [*features.notes, *work.answers.notes, *assessed, *_screening(request, work)]
    return [*told, *lines]


def _read(request: Request, table: Table) -> _Work:
    learner = build(request.learner, Learner) if request.learner else None
    features = read_features(table, request.columns)
    options = request.reading.for_our_layout().given()
    batches = [read_table(path, **options) for path in request.batches]
    how = request.labels
    if learner is not None:
        how = replace(how, as_numbers=not learner.is_classifier)
    answers = gather_answers(table, request.columns.label, batches, how)
    rows, labels, sizes = answers.rows, answers.labels, answers.sizes
    if len(rows) == len(table):
        raise InputError(
            f"every row of {table.name} has a label in {table.find(request.columns.label)!r}, so "
            "none is left: the rows to choose from are those whose label is empty"
        )
    if how.as_numbers is None and not answers.are_tags:
        _check_classes(request.columns.label, labels)
    if answers.are_tags and request.relevant is not None:
        raise InputError("--relevant is for classes, and the labels are lists of tags")
    empty = [batch.path.name for batch, size in zip(batches, sizes, strict=True) if not size]
    read = dict.fromkeys(note for each in (table, *batches) for note in each.notes)
    notes = (*features.notes, *read, *(f"{name} has no label filled in." for name in empty))
    if passed := len(answers.passed):
        notes += (f"Rows answered with ? or n/a stay unlabelled, and are passed over: {passed:,}.",)
    learner = learner or default_learner(features.is_sparse, labels.dtype.kind == "f")
    settings = {
        name: getattr(request, name) for name in ("standardise", "relevant", "seed", "max_hours")
    }
    model = Model(replace(features, notes=notes), learner, answers.are_tags, settings)
    return _Work(table, answers, model, np.setdiff1d(np.arange(len(table)), rows))


def _check_classes(label: str, labels: Any) -> None:
    if doubt := doubt_about(labels):
        raise InputError(f"in {label!r}, {doubt}: add --regression or --classes to say which")
    if labels.dtype.kind != "f" and len(set(labels)) > max(20, 0.8 * len(labels)):
        raise InputError(
            f"nearly every label in {label!r} differs: if that is right, add --classes"
        )


def _assessed(request: Request, work: _Work) -> tuple[_Work, list[str]]:
    """The work with the model to predict with, and how good that model seems."""
    model, answers, said = work.model, work.answers, []
    rows, labels = answers.taught()
    if len(set(labels)) < 2:
        return work, []
    if len(rows) < FEWEST_LABELS:
        said.append("There are too few labels to say whether the model is better than a guess.")
    elif request.learner:
        said = validation_sentences({"": cross_validated(model, rows, labels)}, model.are_tags)
    else:
        model, found = linear_or_curved(model, rows, labels)
        said = validation_sentences(found, model.are_tags)
    best = replace(work, model=model)
    if answers.is_audit.any():
        predicted = best.predictions[0][answers.rows[answers.is_audit]]
        audit = audit_sentence(predicted, answers.labels[answers.is_audit], labels)
        return best, [*said[:1], audit]
    advice = "Chosen rows are not typical ones: --audit gives a batch for an unbiased figure."
    return best, said + [advice] * (not request.audit and len(rows) >= FEWEST_LABELS)


def _screening(request: Request, work: _Work) -> list[str]:
    answers = work.answers
    if request.relevant is None or len(classes := np.unique(answers.labels)) < 2:
        return []
    is_relevant = answers.labels == classes[class_number(request.relevant, classes)]
    return [screening_sentence(is_relevant, answers.own, len(work.table), request.recall)]


def _predict(request: Request, work: _Work) -> list[str]:
    if len(set(work.answers.taught()[1])) < 2:
        raise InputError("--predict needs at least two different labels to learn from")
    predictions, chances = work.predictions
    columns = {"prediction": predictions[work.rest]}
    if chances is not None:
        columns["probability"] = chances[work.rest].max(axis=1).round(6)
    left_out = write_rows(work.table, work.rest, columns, request.out, request.columns.label)
    done = f"Predicted {len(work.rest):,} unlabelled rows with {work.model.learner.label}"
    done += f", in {request.out}." if request.out else "."
    return [*_described(work), *left_out, done]


def _audit(request: Request, work: _Work) -> list[str]:
    count = _count(request, work, _AUDITED)
    # Its own stream for each state of the labels, so that no strategy's draws are repeated.
    rng = np.random.default_rng([request.seed, len(work.rest), _AUDITED])
    rows = rng.choice(work.rest, count, replace=False)
    left_out = write_rows(work.table, rows, {AUDIT: "yes"}, request.out, request.columns.label)
    done = f"Drew {count:,} of {len(work.rest):,} unlabelled rows at random, to test the model on."
    return [*left_out, done, _what_next(request, work)]


def _suggest(request: Request, work: _Work, strategy: Strategy | None) -> list[str]:
    count, model = _count(request, work, DEFAULT_COUNT), work.model
    rows, labels = work.answers.taught()
    answered = np.append(work.answers.rows, work.answers.passed)
    among, lines = worth_asking(model.features, answered, count), _described(work)
    among = work.rest if among is None else among
    strategy = strategy or _usual_strategy(request, model.learner)
    uses_model = strategy.needs_model or isinstance(strategy, active.UncertaintyHerding)
    how = f"by {strategy.label}" + f" with {model.learner.label}" * uses_model
    if uses_model and len(set(labels)) < 2:
        model.labeller(strategy, rows, labels)  # to refuse a bad pair now
        strategy, how = opening_strategy(len(rows), count)
    elif model.are_tags and uses_model:
        strategy, how = _over_tags(model, strategy, rows, labels), f"{how}, over all the tags"
    elif strategy.needs_model and request.diverse and not isinstance(strategy, active.MostRelevant):
        # A search wants every relevant row, however alike they are.
        strategy, how = active.Diverse(strategy), f"{how}, spread out"
    labeller = model.labeller(
        strategy, rows, np.zeros(len(rows), int) if model.are_tags else labels
    )
    chosen, scores = labeller.suggest_with_scores(count, among)
    if not model.are_tags:
        is_last_taught = bool(request.batches) and not work.answers.is_audit[-1:].any()
        lines += stability(labeller, work.answers.sizes[-1] if is_last_taught else 0)
    scores = np.array([float(f"{score:.6g}") for score in scores])
    scores[np.isinf(scores)] = np.nan
    lines += write_rows(work.table, chosen, {"score": scores}, request.out, request.columns.label)
    done = f"Chose {count:,} of {len(work.rest):,} unlabelled rows {how}."
    return [*lines, done, _what_next(request, work)]


def _usual_strategy(request: Request, learner: Learner) -> Strategy:
    if request.relevant is not None:
        return active.MostRelevant()
    if not learner.is_classifier:
        return active.VarianceReduction()
    return active.UncertaintyHerding() if request.diverse else active.Margin()


def _over_tags(model: Model, strategy: Strategy, rows: Ints, labels: Any) -> Strategy:
    """By each row's highest score for any tag."""
    herds = isinstance(strategy, active.UncertaintyHerding)
    scores = model.by_tag(
        active.Margin() if herds else strategy, rows, labels, active.Labeller.scores
    )
    return GivenScores(np.max([*scores.values()], axis=0), herds)


def _described(work: _Work) -> list[str]:
    labels = work.answers.taught()[1]
    if labels.dtype.kind == "f":
        return [f"The {len(labels):,} labels are taken as measurements; --classes overrides that."]
    if work.answers.are_tags:
        counts = Counter({tag: int(has.sum()) for tag, has in tag_columns(labels).items()})
        start = "The labels are lists of tags, each learnt apart (or pass --classes)"
    else:
        counts, start = Counter(labels.tolist()), "Labels so far"
    named = [f"{count:,} {label!r}" for label, count in counts.most_common()]
    return [f"{start}: {some(named, _MOST_NAMED)}."] * bool(named)


def _count(request: Request, work: _Work, usual: int) -> int:
    count = request.count or min(usual, len(work.rest))
    if count > len(work.rest):
        raise InputError(
            f"-n {count} is more than the {len(work.rest):,} unlabelled rows of "
            f"{work.table.path.name}: ask for at most that many"
        )
    return count


def _what_next(request: Request, work: _Work) -> str:
    if request.out is None:
        return "To label them, write them to a file with --out."
    again = shlex.join(str(path) for path in (*request.batches, request.out))
    label = work.table.find(request.columns.label)
    return f"Fill in {label!r} in {request.out}, then run again with --labels {again}"
