"""Any scikit-learn estimator as the learner."""

import warnings
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import PlainValidator

import sims
from active.features.rows import Rows, as_matrix
from active.learners.labelled import Labelled
from active.learners.learner import Learner
from active.learners.sklearn_names import named_estimator
from active.setting import Setting
from sims import Floats, Ints
from sims.components import shown
from sims.numerics.exponentials import softmax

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
    the run. One that holds a text vectoriser or a ``ColumnTransformer``, or whose first step is a
    function that can read them, is given the documents or DataFrame as they came. Classes
    keep their names, as ``class_weight`` expects.
    While the labels are too few to fit, it predicts their frequencies or their mean.

    >>> from sklearn.svm import SVC
    >>> Estimator(SVC()).fit([[0.0], [1.0]], ["a", "b"]).predict([[0.9]]).tolist()
    ['b']
    """

    estimator: Any
    warns: bool = sims.derived(True)  # a simulation fits the whole pool first, which shows faults
    names: Any = sims.derived(None)  # of the classes, as the estimator is given them

    reads_this_raw: bool = sims.derived(False)

    compilable = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not _is_estimator(self.estimator):
            raise sims.InputError(f"{shown(self.estimator)} is no classifier or regressor")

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
        return any(_input_tag(step, "positive_only", False) for step in _all_in(self.estimator))

    @property
    def takes_raw(self) -> bool:  # type: ignore[override]
        return self.reads_this_raw or any(map(_reads_raw, _all_in(self.estimator)))

    def for_input(self, X: Any) -> Self:
        """This learner, told whether it can read ``X`` as it is where its steps do not say."""
        first = _first_step(self.estimator)
        is_open = hasattr(first, "func") or not type(first).__module__.startswith("sklearn.")
        if self.takes_raw or not is_open or not hasattr(first, "transform") or X is None:
            return self
        return self.having(reads_this_raw=_can_transform(first, X))

    def start(self, rows: Rows, classes: int, rng: np.random.Generator) -> EstimatorModel:
        fallback = np.full(classes, 1 / classes) if classes else np.zeros(1)
        return EstimatorModel(None, fallback, int(rng.integers(2**31)))

    def update(self, model: EstimatorModel, rows: Rows, labelled: Labelled, first: int) -> None:
        which, labels, weights = labelled.since(0)
        copies = np.repeat(np.arange(len(which)), np.ceil(weights).astype(int))
        which, labels, totals = which[copies], labels[copies], labelled.totals
        was_fitted, model.fitted = model.fitted is not None, None
        model.fallback = totals / totals.sum() if len(totals) else labels.mean(keepdims=True)
        if len(totals) and labelled.classes_seen() < 2:
            return
        estimator, X = _fresh(self.estimator, model.seed), _input(rows, which)
        try:
            estimator.fit(X, self.names[labels.astype(int)] if len(totals) else labels)
            if len(which) < _ROWS_ALWAYS_ENOUGH and not was_fitted:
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
                continue
            seen = np.searchsorted(self.names, model.fitted.classes_)
            if self.gives_probabilities:
                part[:, seen] = model.fitted.predict_proba(X)
            elif self.grades_confidence:
                logits = np.array(model.fitted.decision_function(X), float, order="C")
                part[:, seen] = softmax(logits.reshape(len(part), -1))
            else:
                part[np.arange(len(part)), np.searchsorted(self.names, model.fitted.predict(X))] = 1
        return estimates

    def bind(self, setting: Setting) -> Self:
        # A Pipeline may make its rows dense.
        is_bare = not (self.takes_raw or any(hasattr(e, "steps") for e in _all_in(self.estimator)))
        if setting.is_sparse and is_bare and not _input_tag(self.estimator, "sparse", True):
            raise sims.InputError(f"{self.label} takes no sparse rows: use Logistic")
        names = setting.names
        if names is None or (names.dtype.kind == "f" and (names % 1).any()):
            names = np.arange(setting.classes)  # scikit-learn takes fractions for measurements
        return self.having(warns=not setting.is_simulated, names=names)

    def update_seconds(self, setting: Setting) -> float:
        return 2e-3 + 10 * super().update_seconds(setting)

    def estimate_seconds(self, setting: Setting) -> float:
        return 10 * super().estimate_seconds(setting)


def _all_in(estimator: Any) -> list[Any]:
    """The estimator, and every step or estimator inside it."""
    inner = estimator.get_params(deep=True).values()
    return [estimator, *(e for e in inner if hasattr(e, "fit") and not isinstance(e, type))]


def _reads_raw(step: Any) -> bool:
    """Whether it takes text or picks columns, which no earlier step could make of our features."""
    from active.text.minwise import MinwiseHasher

    is_reader = hasattr(step, "transform") and not hasattr(step, "steps")
    takes_text = isinstance(step, MinwiseHasher) or not _input_tag(step, "two_d_array", True)
    return hasattr(step, "transformers") or (is_reader and takes_text)


def _first_step(estimator: Any) -> Any:
    for name in "steps", "transformer_list":
        if steps := [s for _, s in getattr(estimator, name, ()) if hasattr(s, "fit")]:
            return _first_step(steps[0])
    inner = getattr(estimator, "estimator", None)
    return _first_step(inner) if hasattr(inner, "fit") else estimator


def _can_transform(step: Any, X: Any) -> bool:
    from sklearn.base import clone
    from sklearn.utils import check_array

    sample = X.take(np.arange(min(len(X), _ROWS_ALWAYS_ENOUGH)))
    try:
        with warnings.catch_warnings(action="ignore"):
            made = clone(step, safe=False).fit(sample, np.arange(len(sample)) % 2).transform(sample)
        check_array(made, accept_sparse=True, ensure_all_finite=False)
    except Exception:
        return False
    return True


def _input_tag(estimator: Any, name: str, default: bool) -> bool:
    tags = getattr(estimator, "__sklearn_tags__", None)
    return default if tags is None else bool(getattr(tags().input_tags, name))


def _fresh(estimator: Any, seed: int) -> Any:
    """An unfitted copy that is seeded, and scores each class and not each pair of classes."""
    from sklearn.base import clone

    copy, changes = clone(estimator), dict[str, Any]()
    for path, value in copy.get_params().items():
        name = path.rpartition("__")[2]
        if name == "random_state" and value is None:
            changes[path] = seed
        elif name == "decision_function_shape":
            changes[path] = "ovr"
    return copy.set_params(**changes) if changes else copy


def _input(rows: Rows, which: Ints) -> Any:
    return vars(rows)["raw"].take(which) if "raw" in vars(rows) else as_matrix(rows, which)


def _is_estimator(value: Any) -> bool:
    """Whether it learns from labels, which a clusterer or an outlier detector does not."""
    methods = ("fit", "predict", "get_params")
    if isinstance(value, type) or not all(hasattr(value, name) for name in methods):
        return False
    tags = getattr(value, "__sklearn_tags__", None)
    return tags is None or tags().estimator_type in ("classifier", "regressor", None)


def as_learner(value: Any) -> Learner:
    if isinstance(value, Learner):
        return value
    if isinstance(value, dict) and "sklearn" in value:
        value = named_estimator(**value)
    if not _is_estimator(value):
        raise sims.InputError(
            "should be a learner such as active.Logistic(), or a scikit-learn classifier or "
            "regressor such as SVC()"
        )
    return Estimator(value)


AnyLearner = Annotated[Learner, PlainValidator(as_learner)]
