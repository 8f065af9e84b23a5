"""scikit-learn's manner for any learner: ``fit``, ``predict`` and the rest."""

import dataclasses
import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import sims
from active.features.inputs import encode, raw_of
from active.features.scalers import Scaler
from active.learners.labelled import Labelled
from active.setting import setting_of
from sims import Floats
from sims.components import parameters
from sims.tables.classes import code_labels


def _set_private(learner: Any, name: str, value: Any) -> None:
    if not name.startswith("_"):
        raise dataclasses.FrozenInstanceError(f"cannot assign to field {name!r}")
    vars(learner)[name] = value


def _delete_private(learner: Any, name: str) -> None:
    _set_private(learner, name, None)
    del vars(learner)[name]


@dataclasses.dataclass(frozen=True)
class Trained:
    """A model with all that is needed to use it on new rows."""

    learner: Any
    model: Any
    scaler: Scaler
    classes: NDArray[Any] | None

    def estimate(self, X: Any) -> Floats:
        rows = self.scaler.more(X)
        estimates: Floats = self.learner.ask(self.model, rows, np.arange(rows.count))
        return estimates

    def decide(self, estimates: Floats) -> NDArray[Any]:
        """The predictions that these estimates amount to."""
        return estimates[:, 0] if self.classes is None else self.classes[estimates.argmax(axis=1)]


class Fitting:
    """Lets a learner stand in a Pipeline or a cross-validation. A run ignores any such fit."""

    _fit: Trained

    def __new__(cls, *arguments: Any, **keywords: Any) -> Any:
        # Parameters stay frozen, but a Pipeline keeps private attributes on its steps.
        kind: Any = cls
        kind.__setattr__, kind.__delattr__ = _set_private, _delete_private
        return super().__new__(cls)

    def fit(self: Any, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Any:
        """Learn from all of ``X``, taken as it is, and return this learner."""
        reader = self.for_input(raw_of(X))
        features = encode(X, reader.takes_raw)
        labels, classes = code_labels(y, features.count, self.is_classifier)
        scaler = Scaler(features, standardise=False, learner=reader)
        rows = scaler.rows
        for note in features.notes:
            warnings.warn(note, stacklevel=2)
        weights = np.ones(rows.count) if sample_weight is None else np.array(sample_weight, float)
        if weights.shape != labels.shape or not (np.isfinite(weights) & (weights >= 0)).all():
            raise sims.InputError("sample_weight should be a number from 0 up for each row")
        if not (kept := np.flatnonzero(weights)).size:
            raise sims.InputError("sample_weight is zero for every row")
        count = 0 if classes is None else max(len(classes), 2)
        totals: Any = np.bincount(labels.astype(int), weights, count) if count else np.zeros(0)
        learner = reader.bind(
            setting_of(features, count, names=classes, is_uneven=features.is_uneven)
        )
        model = learner.start(rows, count, np.random.default_rng(0))
        learner.teach(
            model, rows, Labelled(kept, labels[kept], weights[kept], totals, len(kept)), 0
        )
        self._fit = Trained(learner, model, scaler, classes)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        return self._fitted().decide(self._fitted().estimate(X))

    def predict_proba(self, X: Any) -> Floats:
        """A column for each of ``classes_``."""
        return self._fitted().estimate(X)[:, : len(self.classes_)]

    def score(self, X: Any, y: ArrayLike) -> float:
        """Accuracy, or R² for real labels."""
        from sklearn.metrics import accuracy_score, r2_score

        metric = r2_score if self._fitted().classes is None else accuracy_score
        return float(metric(y, self.predict(X)))

    @property
    def classes_(self) -> NDArray[Any]:
        if (classes := self._fit.classes) is None:
            raise AttributeError(f"{type(self).__name__} predicts numbers, so it has no classes")
        return classes

    def get_params(self: Any, deep: bool = True) -> dict[str, Any]:
        return parameters(self)

    def set_params(self: Any, **values: Any) -> Any:
        """Change parameters in place, as a grid search does to its own clone."""
        vars(self).update(vars(dataclasses.replace(self, **values)))
        return self

    def __sklearn_clone__(self: Any) -> Any:
        return dataclasses.replace(self)

    def __sklearn_is_fitted__(self) -> bool:
        return "_fit" in vars(self)

    def __sklearn_tags__(self: Any) -> Any:
        from sklearn.utils import ClassifierTags, RegressorTags, Tags, TargetTags

        if self.is_classifier:
            return Tags("classifier", TargetTags(True), classifier_tags=ClassifierTags())
        return Tags("regressor", TargetTags(True), regressor_tags=RegressorTags())

    def _fitted(self) -> Trained:
        if not self.__sklearn_is_fitted__():
            raise sims.InputError(f"{type(self).__name__} has not been fitted: call fit first")
        return self._fit
