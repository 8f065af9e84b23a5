"""``bandits.evaluate``: what a log says of a policy that did not write it."""

import os
from typing import Any

import numpy as np
import pandas as pd

from bandits.logs.estimators import Interval, estimates
from bandits.logs.method import checked_method
from bandits.logs.verdict import tabled
from sims import Floats, InputError
from sims.tables.options import as_parameters


def evaluate(
    rewards: Any,
    logged: Any = None,
    target: Any = None,
    *,
    predicted: Any = None,
    expected: Any = None,
    bounds: tuple[float, float] | None = None,
    cap: float | None = None,
    interval: Interval = "robust",
    **options: Any,
) -> pd.DataFrame:
    """Estimates of a target policy's mean reward, each with a 95% interval.

    Give each row's reward, and the probabilities of its arm under the ``logged`` and ``target``
    policies. For the estimates that use a model, give its ``predicted`` reward for that arm and
    its ``expected`` reward under the target, each fitted on other rows.

    Or give a file or a DataFrame first, with a ``policy=``. The other options are then those of
    ``regretlab evaluate``, and the model is fitted for you.

    Args:
        bounds: The least and greatest possible reward; by default, those seen.
        cap: The weight past which rows are clipped, switched or shrunk; by default, √rows.
        interval: "robust" allows for one more row, as heavy and as bad as the log suggests there
            could be. "normal" does not, and is too narrow for a log that an adaptive policy wrote.
            "sequence" is proven for any log at every length, and is far wider.

    The table's ``attrs`` has the ``verdict`` in words, the ``overlap`` and any ``notes``.

    >>> table = evaluate([1, 0, 0, 1] * 50, logged=[0.5] * 200, target=[0.8, 0.2, 0.2, 0.8] * 50)
    >>> table.attrs["verdict"][0]
    'The target would earn about 0.800 a round (95% interval 0.747 to 0.846, by SNIPS).'
    """
    method = checked_method(bounds, cap, interval)
    if logged is None and isinstance(rewards, str | os.PathLike | pd.DataFrame):
        from bandits.logs.job import Job, run_job

        try:
            return run_job(rewards, Job.of(target=target, **options), method)
        except InputError as error:
            raise InputError(as_parameters(str(error))) from None
    if options:
        raise InputError(f"{next(iter(options))} is no option of evaluate on lists of numbers")
    rewards, least, most = _column("rewards", rewards, None)
    logged = _column("logged", logged, len(rewards), (1e-50, 1), "a probability in (0, 1]")[0]
    target = _column("target", target, len(rewards), (0, 1), "a probability in [0, 1]")[0]
    model = None
    if predicted is not None or expected is not None:
        given = ("predicted", predicted), ("expected", expected)
        model = tuple(_column(name, values, len(rewards))[0] for name, values in given)
    bounds = method.bounds_for(least, most)
    found, overlap = estimates(rewards, logged, target, model, bounds, cap, interval)  # type: ignore[arg-type]
    return tabled(found, overlap, bounds, "the target")


def _column(
    name: str,
    given: Any,
    rows: int | None,
    limits: tuple[float, float] = (-1e100, 1e100),
    wanted: str = "a number within ±1e100",
) -> tuple[Floats, float, float]:
    """The values, and bounds on them. One number may stand for every row."""
    try:
        values = np.asarray(given, float)
    except (TypeError, ValueError):
        values = np.zeros(0)
    if values.ndim == 0 and rows is not None and given is not None:
        values = np.full(rows, values)
    if values.ndim != 1 or not len(values):
        raise InputError(f"{name} should be a list of numbers, one for each row")
    if rows not in (None, len(values)):
        raise InputError(f"{name} has {len(values):,} rows, and rewards has {rows:,}")
    if limits == (0, 1) and values.view(np.uint64).max() <= np.float64(1).view(np.uint64):
        return values, 0, 1  # one pass, since a sign or a NaN sets higher bits
    least, most = float(values.min()), float(values.max())
    if not limits[0] <= least <= most <= limits[1]:
        row = np.argmin((limits[0] <= values) & (values <= limits[1]))
        raise InputError(f"{name} is {values[row]:g} in row {row}, which is not {wanted}")
    return values, least, most
