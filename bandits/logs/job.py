"""From a file and a target to a table of estimates."""

import contextlib
import dataclasses
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from bandits.contextual.scaling import prepared
from bandits.foreign import as_policy
from bandits.logs import propensities
from bandits.logs.columns import Named
from bandits.logs.estimators import Estimate, estimates
from bandits.logs.log import Log
from bandits.logs.method import Method
from bandits.logs.reward_model import FOLDS, CrossFit
from bandits.logs.table_logs import places_among, table_log
from bandits.logs.verdict import tabled
from bandits.logs.vowpal_wabbit import is_vowpal_wabbit, vowpal_wabbit_log
from bandits.protocol import Player
from sims import Floats, InputError, tables
from sims.engine.limits import SEED, whole
from sims.tables.cells import some
from sims.tables.options import ReadOptions
from sims.tables.text import unpacked

_CHUNK = 2**19  # numbers in a table of rows by arms


@dataclasses.dataclass(frozen=True)
class Job:
    named: Named
    reading: ReadOptions
    policy: Any = None  # a policy, or "uniform"
    always: Any = None  # an arm
    target: str | None = None  # a column of probabilities
    choice: str | None = None  # a column of arms
    learn_all: bool = False
    standardise: bool = True
    seed: int = 0

    @classmethod
    def of(cls, **options: Any) -> Self:
        named = Named(**{name: options.pop(name) for name in Named._fields if name in options})
        reading = {name: options.pop(name) for name in ReadOptions().given() if name in options}
        if unknown := options.keys() - {field.name for field in dataclasses.fields(cls)[2:]}:
            raise InputError(f"{min(unknown)} is no option of evaluate")
        return cls(named, ReadOptions(**reading), **options)


def run_job(
    source: str | os.PathLike[str] | pd.DataFrame, job: Job, method: Method
) -> pd.DataFrame:
    if sum(each is not None for each in (job.policy, job.always, job.target, job.choice)) != 1:
        raise InputError(
            "Say what to evaluate, in one way: a --policy such as uniform or LinUCB; one arm, with "
            "--always; or a column, with --target for probabilities or --choice for arms."
        )
    log = _read(source, job)
    raw = None if job.standardise else prepared(log.features, False, False)
    log.features = prepared(log.features, True, False)
    if log.probabilities is None:
        propensities.fill_in(log, job.named.probability)
    assert log.probabilities is not None
    bounds = method.bounds_for(float(log.rewards.min()), float(log.rewards.max()))
    why_not = propensities.why_not_uniform(log)
    subject, chances_of = _target(log, job, raw, bounds, why_not)
    target, model = log.target, None
    if chances_of is not None:
        target, model = _through_the_rows(log, chances_of, is_adaptive=bool(why_not))
    assert target is not None
    found, overlap = estimates(log.rewards, log.probabilities, target, model, bounds, *method[1:])
    if (is_kept := getattr(chances_of, "is_kept", None)) is not None and not (
        why_not or job.learn_all
    ):
        found.append(_replayed(log, is_kept, bounds, method))
    table = tabled(found, overlap, bounds, subject, log.has_sure_features)
    if model is not None and not log.has_sure_features:
        log.notes.append(
            "DM, the DR estimates and a contextual policy are right only if each feature was known "
            "before the choice. Name such columns with --features, and SNDR may be recommended."
        )
    table.attrs["verdict"].append(f"The policy that wrote the log earned {log.rewards.mean():.4g}.")
    table.attrs["notes"] = list(dict.fromkeys(log.notes))
    return table


def _read(source: Any, job: Job) -> Log:
    if isinstance(source, pd.DataFrame):
        return table_log(tables.as_table(source, "the log"), job.named, job.target, job.choice)
    path, start = Path(source), b""
    with contextlib.suppress(InputError):  # which the table's reader explains
        start = unpacked(path, None, [])[:200_000]
    if job.reading.separator or not is_vowpal_wabbit(start.decode("utf-8-sig", "ignore")):
        table = tables.read_table(path, **job.reading.given())
        return table_log(table, job.named, job.target, job.choice)
    if job.target or job.choice or job.named.features or job.named.ignore:
        raise InputError(f"{path.name} is Vowpal Wabbit's text, which has no columns to name")
    return vowpal_wabbit_log(path, tables.read_text(path, job.reading.encoding))


def _target(
    log: Log, job: Job, raw: Floats | None, bounds: tuple[float, float], why_not_uniform: str
) -> tuple[str, Callable[[slice], Floats] | None]:
    """Its name, and its probabilities for a stretch of rows by arms, where all are known."""
    if job.target is not None:
        return f"the policy in column {job.target}", None
    if isinstance(job.policy, str) and job.policy.lower() in ("uniform", "random"):
        return "a uniform choice", lambda rows: (t := log.offers(rows)) / t.sum(1, keepdims=True)
    if job.policy is not None:
        return _learner(log, job, raw, bounds, why_not_uniform)
    subject, choices = f"the policy in column {job.choice}", log.choices
    if choices is None:
        if (arm := places_among(log.arm_names, [str(job.always)])[0]) < 0:
            raise InputError(f"{log.name} never tries {job.always!r}; it has {some(log.arm_names)}")
        subject, choices = f"always choosing {log.arm_names[arm]}", np.full(len(log), arm)
    if share := np.mean(choices < 0):
        log.notes.append(
            f"In {share:.1%} of the rows, the choice is an arm that the log never tries."
        )
    return subject, lambda rows: 1.0 * (choices[rows, None] == np.arange(len(log.arm_names)))


def _learner(
    log: Log, job: Job, raw: Floats | None, bounds: tuple[float, float], why_not_uniform: str
) -> tuple[str, Callable[[slice], Floats]]:
    from bandits.logs.replay import Replay

    policy = as_policy(job.policy) or job.policy
    if not isinstance(policy, Player):
        raise InputError(
            f'policy should be "uniform", or a bandit policy that is built, not {policy!r}'
        )
    learns_all, seed = bool(why_not_uniform or job.learn_all), whole("seed", job.seed, 0, SEED)
    replay = Replay(log, policy, learns_all, bounds, seed, raw)
    if why_not_uniform:
        log.notes.append(f"There is no replay, since the log is not uniform: {why_not_uniform}.")
    log.notes += [
        "The policy learns each row after it has chosen for it, as if warm-started from the log. "
        "Exploring for itself, it would learn from other rows."
        if learns_all
        else "The policy starts from nothing, and learns only the rows where it chose the logged "
        f"arm. So this is its mean over its first {log.even_chances().sum():,.0f} rounds or so.",
        *replay.notes,
    ]
    return policy.label + ", learning from the log," * learns_all, replay


def _through_the_rows(
    log: Log, chances_of: Callable[[slice], Floats], is_adaptive: bool
) -> tuple[Floats, tuple[Floats, Floats]]:
    """For each row: the target's probability of its arm, and ``evaluate``'s two predictions."""
    model = CrossFit(log, None if is_adaptive else np.arange(len(log)) % FOLDS)
    target, predicted, expected = np.empty((3, len(log)))
    step = max(_CHUNK // (len(log.arm_names) * (1 + log.arm_features.shape[2])), 1)
    step = min(step, 20_000)  # so that Ctrl-C gets in
    for rows in (slice(first, first + step) for first in range(0, len(log), step)):
        chances, rewards = chances_of(rows), model.predictions(rows)
        cells = np.arange(len(chances)), log.arms[rows]
        target[rows], predicted[rows] = chances[cells], rewards[cells]
        untried = (1 - chances.sum(axis=1)) * rewards.mean(axis=1)
        expected[rows] = np.einsum("ra,ra->r", chances, rewards) + untried
    return target, (predicted, expected)


def _replayed(log: Log, is_kept: Any, bounds: tuple[float, float], method: Method) -> Estimate:
    even = log.even_chances()
    found, _ = estimates(log.rewards, even, 1.0 * is_kept, None, bounds, *method[1:])
    log.notes.append(f"Replay kept {is_kept.sum():,} rows.")
    return found[1]._replace(estimator="replay")
