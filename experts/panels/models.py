"""Model selection as a panel: each model predicts a row before it learns it."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

import sims
from experts.panels.losses import AnyLoss, as_loss, kind_of
from experts.panels.tables import Forecasts
from sims import Floats
from sims.engine.limits import HORIZON, whole


def model_panel(
    models: Mapping[str, Any] | Sequence[Any],
    X: Any,
    y: Any,
    loss: AnyLoss | None = None,
    gradient: bool = True,
    *,
    warm_up: int | None = None,
    growth: float = 0.1,
    incremental: bool = False,
) -> Forecasts:
    """The forecasts that scikit-learn-style models make of rows that they have not seen.

    Copies of the models are fitted on the first ``warm_up`` rows, which are not in the panel: by
    default 10, or as many as show both classes. They predict the next rows, and are fitted again
    each time the past has grown by the fraction ``growth``; 0 refits after every row. With
    ``incremental``, a model that has ``partial_fit`` is given only the new rows.

    If ``y`` has two values, the greater is 1 and the other 0, and the loss is "zero_one" unless
    given. Classifiers then vote, as do regressors, by their side of 1/2. Under any other loss, a
    classifier gives its probability if it has one. For any other ``y`` the loss is "square".

    >>> from sklearn.linear_model import LinearRegression
    >>> X, y = [[0], [1], [2], [3]], [0, 2, 4, 6]
    >>> model_panel([LinearRegression()], X, y, warm_up=2).forecasts.round(6).tolist()
    [[4.0], [6.0]]
    """
    named = _named(models)
    X = X if hasattr(X, "shape") else np.asarray(X)
    X = X.tocsr() if hasattr(X, "tocsr") else X
    outcomes, is_binary = _outcomes(y, X.shape[0])
    loss = ("zero_one" if is_binary else "square") if loss is None else loss
    votes = kind_of(as_loss(loss)) == "zero_one"
    if votes and not is_binary:
        raise sims.InputError("zero_one loss needs a y with exactly two values.")
    if warm_up is None:
        warm_up = max(10, int((outcomes != outcomes[0]).argmax()) + 1 if is_binary else 0)
    edges = _refits(whole("warm_up", warm_up, 1, HORIZON), len(outcomes), growth)
    forecasts = np.empty((len(outcomes) - edges[0], len(named)))
    for k, (name, model) in enumerate(named.items()):
        contestant = _Contestant(name, model, is_binary, incremental)
        for seen, end in itertools.pairwise(edges):
            ahead = contestant.fit_and_predict(X, outcomes, seen, end, votes)
            forecasts[seen - edges[0] : end - edges[0], k] = ahead
    return Forecasts(forecasts, outcomes[edges[0] :], loss, gradient, names=tuple(named))


class _Contestant:
    def __init__(self, name: str, model: Any, is_binary: bool, incremental: bool) -> None:
        from sklearn.base import clone, is_classifier

        if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "predict")):
            raise sims.InputError(f"Model {name!r} should be an object with fit and predict.")
        self.name, self.is_binary, self.seen = name, is_binary, 0
        self.model = clone(model, safe=False)
        self.is_incremental = incremental and hasattr(model, "partial_fit")
        self.is_classifier = hasattr(model, "__sklearn_tags__") and is_classifier(model)
        if self.is_classifier and not is_binary:
            raise sims.InputError(f"Model {name!r} is a classifier, so y must have two values.")

    def fit_and_predict(self, X: Any, y: Floats, seen: int, end: int, votes: bool) -> Floats:
        rows = getattr(X, "iloc", X)
        try:
            if self.is_incremental:
                classes = {"classes": [0.0, 1.0]} if self.is_classifier else {}
                self.model.partial_fit(rows[self.seen : seen], y[self.seen : seen], **classes)
            else:
                self.model.fit(rows[:seen], y[:seen])
            self.seen = seen
            if self.is_binary and not votes and hasattr(self.model, "predict_proba"):
                return np.asarray(self.model.predict_proba(rows[seen:end])[:, 1], np.float64)
            values = np.asarray(self.model.predict(rows[seen:end]), np.float64).reshape(end - seen)
        except (ValueError, IndexError) as error:
            raise sims.InputError(
                f"Model {self.name!r} failed on the first {seen:,} rows (if they are too few, "
                f"raise warm_up): {error}"
            ) from error
        if votes:
            return np.where(np.isnan(values), np.nan, values > 0.5)
        return np.clip(values, 0, 1) if self.is_binary else values


def _named(models: Mapping[str, Any] | Sequence[Any]) -> dict[str, Any]:
    if not (isinstance(models, Mapping | list | tuple) and models):
        raise sims.InputError("models should be a list or a dict of at least one model.")
    if isinstance(models, Mapping):
        return {str(name): model for name, model in models.items()}
    return {f"{k}: {' '.join(repr(model).split())}": model for k, model in enumerate(models)}


def _outcomes(y: Any, rows: int) -> tuple[Floats, bool]:
    import pandas as pd

    labels = np.asarray(y)
    if labels.shape != (rows,):
        raise sims.InputError(f"y should have one value for each of the {rows:,} rows of X.")
    if (missing := pd.isna(labels)).any():
        raise sims.InputError(f"y has no value in row {missing.argmax()}.")
    classes = np.unique(labels)
    if len(classes) == 2:
        return (labels == classes[1]).astype(np.float64), True
    if labels.dtype.kind not in "biuf":
        raise sims.InputError(
            f"y should hold numbers or two classes, not {len(classes):,} classes."
        )
    return labels.astype(np.float64), False


def _refits(warm_up: int, rows: int, growth: float) -> list[int]:
    if warm_up >= rows:
        raise sims.InputError(f"warm_up takes {warm_up:,} rows of {rows:,}, and leaves none.")
    if not 0 <= growth < np.inf:
        raise sims.InputError(f"growth should be a fraction of at least 0, not {growth!r}.")
    edges = [warm_up]
    while edges[-1] < rows:
        edges.append(min(edges[-1] + max(int(edges[-1] * growth), 1), rows))
    return edges
