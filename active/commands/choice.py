"""From a table and its labels so far to the rows to label next, or to predictions."""

from collections import Counter
from typing import Any

import numpy as np

import active
from active.features.duplicates import group_duplicates
from active.features.inputs import Features
from active.learners.estimator import as_learner
from active.learners.learner import Learner
from active.learners.stability import FEW_LABELS
from active.live import Labeller
from active.protocol import Strategy
from sims import Ints
from sims.command import names

_MOST_CLUSTERS, _MOST_CLASSES_NAMED, _DRAWN_FOR_EACH = 100, 8, 10


def build(text: str, base: type) -> Any:
    """One of our classes however it is spelt, ``file.py:Class`` or ``sklearn.Class``."""
    name, positional, named = names.parse(text)
    if base is Learner and name.startswith("sklearn.") and ":" not in name and not positional:
        return as_learner({"sklearn": name.rpartition(".")[2], **named})
    return names.build(text, base, "active")


def opening_strategy(labels: int, count: int) -> tuple[Strategy, str]:
    """What to do while there is no model, and how to say so."""
    if labels == 0:
        clusters = active.KMeans(min(count, _MOST_CLUSTERS))
        return active.ClusterStart(active.Margin(), clusters), "as typical of the rows' clusters"
    # From a sample, since the farthest rows of all are outliers.
    spread = active.Subsample(active.KCentre(), _DRAWN_FOR_EACH * count)
    return spread, "as far from the labelled rows, which are all alike so far"


def worth_asking(features: Features, answered: Ints, count: int) -> Ints | None:
    """One of each set of equal rows that has no answer yet, or more if those are too few."""
    groups = group_duplicates(features.matrix)
    firsts = np.unique(groups, return_index=True)[1]
    firsts = firsts[~np.isin(groups[firsts], groups[answered])]
    if features.is_text:  # a model is never sure of an empty document, and learns nothing from it
        firsts = firsts[np.diff(features.matrix.indptr)[firsts] > 0]
    rest = np.setdiff1d(np.arange(features.count), answered)
    return next((rows for rows in (firsts, rest) if len(rows) >= count), None)


def predictions(labeller: Labeller, rows: Ints) -> dict[str, Any]:
    columns = {"prediction": labeller.predict()[rows]}
    if labeller.classes_ is not None and labeller.learner.gives_probabilities:
        columns["probability"] = labeller.predict_proba()[rows].max(axis=1).round(6)
    return columns


def describe(labeller: Labeller, batch: int) -> list[str]:
    """What has been learnt from, and whether more labels still change the predictions."""
    labels = list(labeller.labelled.values())
    if labeller.classes_ is None:
        return [f"The {len(labels):,} labels are taken as measurements; --classes overrides that."]
    if not labels:
        return []
    counts = Counter(labels).most_common()
    named = ", ".join(f"{count:,} {label!r}" for label, count in counts[:_MOST_CLASSES_NAMED])
    more = f" and {len(counts) - _MOST_CLASSES_NAMED:,} more" * (len(counts) > _MOST_CLASSES_NAMED)
    lines = [f"Labels so far: {named}{more}."]
    earlier = Counter(labels[: len(labels) - batch])
    rarest = min(dict(counts), key=earlier.__getitem__)
    if batch and len(counts) > 1 and earlier[rarest] < FEW_LABELS:
        lines.append(f"There are too few labels of {rarest!r} to judge whether more would help.")
    elif batch and (kappa := labeller.stability(batch)):
        lines.append(
            f"Predictions before and after the last {batch:,} labels agree with kappa {kappa:.3f}; "
            "a few rounds above 0.99 is a sign to stop."
        )
    return lines
