"""Any scikit-learn estimator as the learner."""

import warnings
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import PlainValidator

import sims
from active.arithmetic.probabilities import to_probabilities
from active.labelled import Labelled
from active.learners.learner import Learner
from active.rows import Rows, as_matrix
from active.setting import Setting
from sims import Floats, Ints
from sims.components import shown

_CHUNK = 65_536  # rows predicted at a time, so that a large pool is never copied whole
_ROWS_ALWAYS_ENOUGH = 100  # past this, an estimator that fails is not short of labels


@dataclass
class EstimatorModel(sims.State):
    fitted: Any  # None while the labels are too few for the estimator
    fallback: Floats  # the estimate meanwhile: class frequencies, or the mean
    seed: int


@dataclass(frozen=True)
class Estimator(Learner):
    """A scikit-learn estimator or Pipeline, cloned and fitted anew after each batch, uncompiled.

    A pool or ``Labeller`` wraps an estimator in this by itself. Without ``predict_proba``, the
    softmax of ``decision_function`` stands in. Any ``random_state`` left as None is seeded from
    the run. A Pipeline that starts with a text vectoriser or a ``ColumnTransformer`` is given the
    documents or DataFrame as they came.
    While the labels are too few to fit, it predicts their frequencies or their mean.

    >>> from sklearn.svm import SVC
    >>> Estimator(SVC()).fit([[0.0], [1.0]], ["a", "b"]).predict([[0.9]]).tolist()
    ['b']
    """

    estimator: Any
    warns: bool = sims.derived(True)  # a simulation fits the whole pool first, which shows faults

    compilable = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not _is_estimator(self.estimator):
            raise sims.InputError(f"{shown(self.estimator)} is not a scikit-learn estimator")

    @property
    def label(self) -> str:
        return shown(self.estimator)

    @property
    def is_classifier(self) -> bool:  # type: ignore[override]
        from sklearn.base import is_regressor

        return not (hasattr(self.estimator, "__sklearn_tags__") and is_regressor(self.estimator))

    @property
    def gives_probabilities(self) -> bool:  # type: ignore[override]
        return hasattr(self.estimator, "predict_proba")

    @property
    def grades_confidence(self) -> bool:  # type: ignore[override]
        return self.gives_probabilities or hasattr(self.estimator, "decision_function")

    @property
    def takes_counts(self) -> bool:  # type: ignore[override]
        tags = getattr(self.estimator, "__sklearn_tags__", None)
        return tags is not None and bool(tags().input_tags.positive_only)

    @property
    def takes_raw(self) -> bool:  # type: ignore[override]
        first = self.estimator
        while hasattr(first, "steps"):
            first = first.steps[0][1]
        tags = getattr(first, "__sklearn_tags__", None)
        reads_text = tags is not None and not tags().input_tags.two_d_array
        return reads_text or hasattr(first, "transformers")

    def start(self, rows: Rows, classes: int, rng: np.random.Generator) -> EstimatorModel:
        fallback = np.full(classes, 1 / classes) if classes else np.zeros(1)
        return EstimatorModel(None, fallback, int(rng.integers(2**31)))

    def update(self, model: EstimatorModel, rows: Rows, labelled: Labelled, first: int) -> None:
        from sklearn.base import clone

        which, labels, weights = labelled.since(0)
        copies = np.repeat(np.arange(len(which)), np.ceil(weights).astype(int))
        which, labels, totals = which[copies], labels[copies], labelled.totals
        model.fitted = None
        model.fallback = totals / totals.sum() if len(totals) else labels.mean(keepdims=True)
        if len(totals) and labelled.classes_seen() < 2:
            return
        estimator = clone(self.estimator)
        unseeded = [name for name, value in estimator.get_params().items() if value is None]
        if seeds := [name for name in unseeded if name.rpartition("__")[2] == "random_state"]:
            estimator.set_params(**dict.fromkeys(seeds, model.seed))
        X = _input(rows, which)
        try:
            estimator.fit(X, labels.astype(int) if len(totals) else labels)
            if len(which) < _ROWS_ALWAYS_ENOUGH:
                estimator.predict(X[:1])  # nearest neighbours only now find their rows too few
        except ValueError as error:
            if labelled.count >= min(_ROWS_ALWAYS_ENOUGH, rows.count):
                raise sims.PluginError(f"{self.label} cannot be fitted: {error}") from error
            if self.warns:
                message = f"{self.label} cannot be fitted yet, so it ignores the features: {error}"
                warnings.warn(message, stacklevel=1)
        else:
            model.fitted = estimator

    def estimate(self, model: EstimatorModel, rows: Rows, which: Ints) -> Floats:
        if model.fitted is None:
            return np.tile(model.fallback, (len(which), 1))
        estimates = np.zeros((len(which), len(model.fallback)))
        for first in range(0, len(which), _CHUNK):
            X, part = _input(rows, which[first : first + _CHUNK]), estimates[first:][:_CHUNK]
            if len(model.fallback) == 1:
                part[:, 0] = model.fitted.predict(X)
            elif self.gives_probabilities:
                part[:, model.fitted.classes_] = model.fitted.predict_proba(X)
            elif self.grades_confidence:
                logits = np.array(model.fitted.decision_function(X), float, order="C")
                part[:, model.fitted.classes_] = to_probabilities(logits.reshape(len(part), -1))
            else:
                part[np.arange(len(part)), model.fitted.predict(X)] = 1
        return estimates

    def bind(self, setting: Setting) -> Self:
        tags = getattr(self.estimator, "__sklearn_tags__", None)
        is_bare = not hasattr(self.estimator, "steps")  # a Pipeline may make its rows dense
        if setting.is_sparse and tags and is_bare and not tags().input_tags.sparse:
            raise sims.InputError(f"{self.label} takes no sparse rows: use Logistic")
        return self.having(warns=not setting.is_simulated)

    def update_seconds(self, setting: Setting) -> float:
        return 2e-3 + 10 * super().update_seconds(setting)

    def estimate_seconds(self, setting: Setting) -> float:
        return 10 * super().estimate_seconds(setting)


def _input(rows: Rows, which: Ints) -> Any:
    return vars(rows)["raw"].take(which) if "raw" in vars(rows) else as_matrix(rows, which)


def _is_estimator(value: Any) -> bool:
    methods = ("fit", "predict", "get_params")
    return not isinstance(value, type) and all(hasattr(value, name) for name in methods)


def as_learner(value: Any) -> Learner:
    if isinstance(value, Learner):
        return value
    if not _is_estimator(value):
        raise sims.InputError(
            "should be a learner such as active.Logistic(), or a scikit-learn estimator"
        )
    return Estimator(value)


AnyLearner = Annotated[Learner, PlainValidator(as_learner)]
