"""The model behind ``regretlab suggest``: a learner taught on a file, and how to choose it."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import active
from active.commands.tags import joined, tag_columns
from active.features.inputs import Features
from active.learners.learner import Learner
from active.live import Labeller
from active.protocol import Strategy
from sims import Floats, Ints

FOLDS, FEWEST_LABELS = 5, 10
_FEWEST_COMPARED = 20
_MOST_VALIDATED, _MOST_TAGS_COMPARED = 2000, 10


@dataclass(frozen=True)
class Model:
    features: Features
    learner: Learner
    are_tags: bool
    options: dict[str, Any]  # for a Labeller

    def labeller(self, strategy: Strategy, rows: Ints, labels: NDArray[Any]) -> Labeller:
        features = replace(self.features, notes=())
        return Labeller(features, strategy, self.learner, **self.options).teach(rows, labels)

    def by_tag(
        self, strategy: Strategy, rows: Ints, labels: Any, ask: Callable[[Labeller], Any]
    ) -> dict[str, Any]:
        """What each tag's model says, for the tags that some rows have and some lack."""
        columns = tag_columns(labels).items()
        return {
            tag: ask(self.labeller(strategy, rows, has)) for tag, has in columns if not has.all()
        }

    def predictions(self, rows: Ints, labels: NDArray[Any]) -> tuple[NDArray[Any], Floats | None]:
        """For every row, with the probability of each class if the learner gives them.

        For tags, there is one probability: that of the whole list predicted.
        """
        if self.are_tags:
            chances = dict.fromkeys(tag_columns(labels), np.ones(self.features.count))
            chances |= self.by_tag(
                active.Random(), rows, labels, lambda each: each.predict_proba()[:, 1]
            )
            table = np.reshape([*chances.values()], (-1, self.features.count)).T
            sets, codes = np.unique(table > 0.5, axis=0, return_inverse=True)
            lists = np.array([joined(np.array([*chances])[each]) for each in sets], object)
            return lists[codes], np.maximum(table, 1 - table).prod(axis=1, keepdims=True)
        labeller = self.labeller(active.Random(), rows, labels)
        if labeller.classes_ is None or not self.learner.gives_probabilities:
            return labeller.predict(), None
        probabilities = labeller.predict_proba()
        return labeller.classes_[probabilities.argmax(axis=1)], probabilities

    def on(self, rows: Ints) -> "Model":
        features = self.features
        raw = None if features.raw is None else features.raw.take(rows)
        part = replace(features, matrix=features.matrix[rows], raw=raw, wording=None)
        return replace(self, features=part, options=self.options | {"relevant": None})


@dataclass(frozen=True)
class Validation:
    """For some labelled rows, what the model predicts without them."""

    labels: NDArray[Any]
    predictions: NDArray[Any]
    losses: Floats  # squared errors, of the probabilities where there are any


def misses_of(predicted: NDArray[Any], true: NDArray[Any]) -> Any:
    """Squared errors of measurements; for classes, 1 where the prediction is wrong."""
    return (predicted - true) ** 2 if true.dtype.kind == "f" else 1.0 * (predicted != true)


def cross_validated(model: Model, rows: Ints, labels: NDArray[Any]) -> Validation:
    some = np.random.default_rng(0).permutation(len(rows))[:_MOST_VALIDATED]
    some = some[labels[some].argsort(kind="stable")]  # so that each fold has its share of a class
    model, labels, folds = model.on(rows[some]), labels[some], np.arange(len(some)) % FOLDS
    predictions, losses = labels.copy(), np.zeros(len(some))
    for fold in range(FOLDS):
        known, held = np.flatnonzero(folds != fold), folds == fold
        with warnings.catch_warnings(action="ignore"):  # the model proper gives them again
            predicted, chances = model.predictions(known, labels[known])
        predictions[held] = predicted[held]
        if chances is not None and not model.are_tags:
            is_true = labels[held, None] == np.unique(labels[known])
            losses[held] = ((chances[held] - is_true) ** 2).sum(axis=1)
        else:
            losses[held] = misses_of(predicted[held], labels[held])
    return Validation(labels, predictions, losses)


def linear_or_curved(
    model: Model, rows: Ints, labels: NDArray[Any]
) -> tuple[Model, dict[str, Validation]]:
    """The curved learner, if it leads the linear one by a standard error. Else the linear one.

    The validations have the chosen learner's first.
    """
    if (
        model.features.is_sparse
        or len(rows) < _FEWEST_COMPARED
        or (model.are_tags and len(tag_columns(labels)) > _MOST_TAGS_COMPARED)
    ):
        return model, {"linear": cross_validated(model, rows, labels)}
    from active.commands.curved import curved_learner, linear_twin

    is_classifier = model.learner.is_classifier
    curved = replace(model, learner=curved_learner(is_classifier))
    tried = {"linear": replace(model, learner=linear_twin(is_classifier)), "curved": curved}
    found = {name: cross_validated(each, rows, labels) for name, each in tried.items()}
    gains = found["linear"].losses - found["curved"].losses
    linear_misses, curved_misses = ((v.predictions != v.labels).sum() for v in found.values())
    is_right_more = curved_misses < linear_misses or not is_classifier
    if is_right_more and gains.mean() > gains.std(ddof=1) / len(gains) ** 0.5:
        return curved, dict(reversed(found.items()))
    return model, found
