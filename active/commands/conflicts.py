"""Rows that were labelled more than once."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from active.annotators import merge_labels
from active.commands import MERGES
from sims import InputError, Ints
from sims.tables import Table
from sims.tables.cells import Texts, some


class Answers(NamedTuple):
    """An entry for each answer."""

    tasks: Ints  # numbered from 0
    authors: Texts
    labels: NDArray[Any]
    places: list[tuple[Table, int]]  # where it was typed
    rows: Ints  # of the input


def settled(
    answers: Answers, table: Table, label: str, merge: str | None, said: list[str]
) -> NDArray[Any]:
    """Each task's label. Without ``merge``, conflicts are an error that lists them all."""
    by_task = pd.Series(answers.labels).groupby(answers.tasks)
    repeated, conflicts = (by_task.size() > 1).sum(), np.flatnonzero(by_task.nunique() > 1)
    lines = [
        f"Of {repeated:,} rows that were labelled more than once, {len(conflicts):,} conflict."
    ]
    if answers.labels.dtype.kind == "f":
        labels, way = by_task.median().to_numpy(), "their median"
    else:
        merged = merge_labels(*answers[:3], MERGES[merge or "majority"])
        labels, way = (
            merged.labels.to_numpy(object),
            "Dawid-Skene" if merge != "majority" else "majority",
        )
        alpha = f" (Krippendorff's alpha {merged.alpha:.2f})" * bool(np.isfinite(merged.alpha))
        lines[0] += f" Pairs of answers agree {merged.agreement:.0%} of the time{alpha}."
        if merge and len(conflicts):
            shares = [f"{name} {row.matching:.0%}" for name, row in merged.annotators.iterrows()]
            lines.append(f"Answers that match the merged labels: {some(shares, 20)}.")
    entries = by_task.indices
    for task in conflicts:
        places = [answers.places[entry] for entry in entries[task]]
        told = [
            f"{t.part([row], [t.find(label)]).text(label)[0]!r} in {t.place(row)}"
            for t, row in places
        ]
        outcome = f"; merged as {labels[task]!r}" * bool(merge)
        lines.append(
            f"  {table.place(answers.rows[entries[task][0]])}: {' and '.join(told)}{outcome}"
        )
    if len(conflicts) and not merge:
        advice = "Correct them, or merge them with --merge dawid-skene or --merge majority."
        raise InputError("\n".join([*lines, advice]))
    said += [*lines, *[f"The conflicts are merged by {way}."] * bool(len(conflicts))]
    return np.asarray(labels)
