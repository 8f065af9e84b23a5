"""Fit a learner and a strategy to a job, or say why they cannot do it."""

import math

from active.learners.learner import Learner
from active.learners.logistic import Logistic
from active.learners.ridge import Ridge
from active.protocol import Strategy, StrategySetting
from active.setting import Setting
from active.strategies.wrapper import bound
from sims import InputError
from sims.components import shown
from sims.plugins.wrappers import overrides, with_held

_SECONDS_WORTH_A_WARNING = 120


def default_learner(is_sparse: bool, is_continuous: bool) -> Learner:
    """Ridge for measurements, and else logistic regression.

    Sparse rows are mostly of unit length, with a few words each. C = 1 shrinks such a model so
    hard that it predicts the commoner class for hundreds of random labels, which would flatter
    any strategy that happens to ask for balanced classes.
    """
    if is_continuous:
        return Ridge()
    return Logistic(C=100.0, balanced=True) if is_sparse else Logistic()


def pair(learner: Learner, strategy: Strategy, setting: Setting) -> tuple[Learner, Strategy]:
    """Both, bound to the setting."""
    if not isinstance(strategy, Strategy):
        raise InputError(f"{shown(strategy)} is not a query strategy, such as active.Margin()")
    if not overrides(learner, "bind"):
        learner = with_held(learner, Learner, lambda inner: inner.bind(setting))
    learner = learner.bind(setting)
    ready = bound(strategy, with_learner(setting, learner))
    if setting.is_stream and (ready.reads_whole_pool or learner.reads_unlabelled):
        reader = strategy if ready.reads_whole_pool else learner
        raise InputError(
            f"{reader.label} reads the whole pool, and a stream shows one row at a time: use a "
            "pool, or a strategy such as Margin with a supervised learner"
        )
    return learner, ready


def with_learner(setting: Setting, learner: Learner) -> StrategySetting:
    return StrategySetting(**vars(setting), learner=learner)


def check_duration(
    strategy: Strategy, choosing: float, learning: float, setting: Setting, max_hours: float
) -> tuple[str, ...]:
    """Refuse work of more than ``max_hours``; give a warning to pass on if it is merely long."""
    seconds = choosing + learning
    if seconds < min(_SECONDS_WORTH_A_WARNING, 3600 * max_hours):
        return ()
    if choosing > learning:
        remedy = (
            f"subsample the candidates with active.Subsample({strategy.label}, size=100), use a "
            "smaller pool, or ask in larger batches"
        )
    else:
        remedy = "the learner is the cost, so subsample the pool's rows or ask in larger batches"
    amount, unit = (seconds / 3600, "hours") if seconds > 7200 else (seconds / 60, "minutes")
    rounded = round(amount, 1 - math.floor(math.log10(amount)))
    forecast = f"{strategy.label} would take about {rounded:,g} {unit} on {setting.rows:,} rows"
    if seconds > 3600 * max_hours:
        raise InputError(f"{forecast}: {remedy}. To run it anyway, raise max_hours.")
    return (f"{forecast}, each time it is run: {remedy}.",)
