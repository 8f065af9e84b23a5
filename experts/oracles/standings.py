"""One table of every rule, oracle and expert."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

import sims
from experts.oracles.hindsight import Hindsight, Oracle
from experts.panels.losses import FaceValue, Loss, kind_of
from sims import Floats

# Past these, a table leaves out an oracle that would take far longer than the rules did.
_MOST_FACTORED = 10**10  # rows × experts², for square loss
_MOST_PROGRAMMED = 10**6  # rows × experts, for other losses
_MOST_GROUPS = 2000


def standings(
    forecasts: Floats,
    outcomes: Floats,
    loss: Loss,
    names: Sequence[str],
    totals: Mapping[str, float],
    switches: int = 0,
    groups: Sequence[Any] = (slice(None),),
    blended: Floats | None = None,
) -> pd.DataFrame:
    """Mean losses, least first. ``totals`` are the rules' total losses; each group has its oracles.

    With ``blended``, the blend's loss on the rows where each expert was awake stands beside it.
    """
    losses = loss.of(forecasts, outcomes[:, None])
    awake = ~np.isnan(losses)
    scored = np.asarray(awake.any(axis=1))
    rows, counts = int(scored.sum()), awake.sum(axis=0)
    if rows:
        groups = [group for group in groups if scored[group].any()]
        oracles = _oracles(forecasts, outcomes, loss, switches, groups)
    else:
        oracles = {}
    sums = np.sum(losses, axis=0, where=awake)
    entries = [
        *((name, "rule", rows, total) for name, total in totals.items()),
        *((name, "oracle", rows, total) for name, total in oracles.items()),
        *zip(names, ["expert"] * len(names), counts, sums, strict=True),
    ]
    table = pd.DataFrame(entries, columns=["name", "kind", "rows", "loss"])
    table["loss"] /= table["rows"].where(table["rows"] > 0)
    if kind_of(loss) == "square":
        table["rmse"] = np.sqrt(table["loss"])
    if blended is not None:
        own = np.where(scored, loss.of(blended, outcomes), 0.0)
        beside = np.append(np.full(len(table) - len(names), own.sum()), own @ awake)
        table["blend_loss"] = beside / table["rows"].where(table["rows"] > 0)
        if "rmse" in table:
            table["blend_rmse"] = np.sqrt(table["blend_loss"])
    return table.sort_values("loss", kind="stable", ignore_index=True)


def _oracles(
    forecasts: Floats, outcomes: Floats, loss: Loss, switches: int, groups: Sequence[Any]
) -> dict[str, float]:
    """Each oracle's total loss. One that is too costly or not found is NaN, and says so."""
    wanted: dict[str, Callable[[Hindsight], Oracle]] = {"best expert": Hindsight.expert}
    if loss.is_convex and not isinstance(loss, FaceValue):
        wanted["best convex mix"] = functools.partial(Hindsight.mix, convex=True)
        if kind_of(loss) != "log":
            wanted["best linear mix"] = functools.partial(Hindsight.mix, convex=False)
    if switches:
        name = f"best sequence, {switches:,} switch{'es' * (switches > 1)}"
        wanted[name] = functools.partial(Hindsight.sequence, switches=switches)
    if kind_of(loss) == "square":
        is_large = forecasts.size * forecasts.shape[1] > _MOST_FACTORED
    else:
        is_large = forecasts.size > _MOST_PROGRAMMED
    tables = [Hindsight(forecasts[group], outcomes[group], loss) for group in groups]
    totals = {}
    for name, oracle in wanted.items():
        if name.endswith("mix") and (is_large or len(groups) > _MOST_GROUPS):
            totals[f"{name} (left out: too large)"] = np.nan
            continue
        try:
            totals[name] = sum(oracle(table).loss * len(table.outcomes) for table in tables)
        except sims.InputError:
            raise
        except sims.RegretlabError:
            totals[f"{name} (not found)"] = np.nan
    return totals
