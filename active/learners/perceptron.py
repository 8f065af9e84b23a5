"""The perceptron, with Gallant's pocket."""

import math
from dataclasses import dataclass

import numpy as np

import sims
from active.features.rows import Rows, check_rows
from active.learners.labelled import Labelled
from active.learners.learner import Learner
from active.learners.linear import project
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated
from sims.numerics.exponentials import softmax
from sims.numerics.vectors import dot_at


@dataclass
class PerceptronModel(sims.State):
    running: Floats  # the weights that training moves
    coefficients: Floats  # the weights that predict


@dataclass(frozen=True)
class Perceptron(Learner):
    """On each mistake, add the row to the weights, or take it away; each class against the rest.

    After each batch it goes on from its last weights, for up to ``passes`` passes over the labels
    in their order. If a margin γ separates rows within radius R, it makes at most (R / γ)²
    mistakes. Where nothing separates them, ``pocket`` keeps the weights that have got the fewest
    labels wrong. Without it, a fit is scikit-learn's ``Perceptron(shuffle=False, tol=None)`` on
    dense rows. Its "probabilities" are a softmax of scaled outputs, good only for ordering rows.

    >>> Perceptron().fit([[-1.0], [1.0]], ["a", "b"]).predict([[2.0]]).tolist()
    ['b']

    Rosenblatt (1958), Psychological Review 65(6); Gallant (1990), IEEE Transactions on Neural
    Networks 1(2).
    """

    passes: sims.Count = 20
    pocket: bool = True

    gives_probabilities = False

    def start(self, rows: Rows, classes: int, rng: np.random.Generator) -> PerceptronModel:
        shape = (classes if classes > 2 else 1, rows.width + 1)
        return PerceptronModel(np.zeros(shape), np.zeros(shape))

    def update(self, model: PerceptronModel, rows: Rows, labelled: Labelled, first: int) -> None:
        _train(model, rows, labelled, self.passes, self.pocket)

    def estimate(self, model: PerceptronModel, rows: Rows, which: Ints) -> Floats:
        check_rows(rows.count, which)
        return softmax(project(rows, which, _of_unit_length(model.coefficients)))


@accelerated
def _of_unit_length(weights: Floats) -> Floats:
    scaled, length = weights.copy(), math.sqrt(dot_at(weights, 0, weights, 0, weights.size))
    if length > 0:
        for at in range(scaled.size):
            scaled.flat[at] /= length
    return scaled


@accelerated
def _train(
    model: PerceptronModel, rows: Rows, labelled: Labelled, passes: int, pocket: bool
) -> None:
    model, rows, labelled = sims.borrowed(model), sims.borrowed(rows), sims.borrowed(labelled)
    weights, (outputs, stride) = model.running, model.running.shape
    for k in range(outputs):
        fewest = _mistakes(model.coefficients, k, rows, labelled) if pocket else math.inf
        streak = longest = 0
        for _ in range(passes):
            for i in range(labelled.count):
                if _margin(weights, k, rows, labelled, i) > 0:
                    streak += 1
                    continue
                # Counting mistakes takes a pass, so only a record streak earns it.
                if pocket and streak > longest:
                    fewest, longest = _keep_if_better(model, k, rows, labelled, fewest), streak
                step = labelled.weights[i] * _sign(weights, k, labelled, i)
                rows.add(labelled.rows[i], step, weights, k * stride)
                weights[k, stride - 1] += step
                streak = 0
            fewest = _keep_if_better(model, k, rows, labelled, fewest if pocket else math.inf)
            if streak >= labelled.count:
                break


def _sign(weights: Floats, k: int, labelled: Labelled, i: int) -> float:
    return 1.0 if labelled.labels[i] == (k if len(weights) > 1 else 1) else -1.0


def _margin(weights: Floats, k: int, rows: Rows, labelled: Labelled, i: int) -> float:
    output = rows.dot(labelled.rows[i], weights, k * weights.shape[1]) + weights[k, -1]
    return float(_sign(weights, k, labelled, i) * output)


@sims.compile_options(inline=False)
def _mistakes(weights: Floats, k: int, rows: Rows, labelled: Labelled) -> float:
    weights, rows, labelled = sims.borrowed(weights), sims.borrowed(rows), sims.borrowed(labelled)
    total = 0.0
    for i in range(labelled.count):
        total += labelled.weights[i] * (_margin(weights, k, rows, labelled, i) <= 0)
    return total


def _keep_if_better(
    model: PerceptronModel, k: int, rows: Rows, labelled: Labelled, fewest: float
) -> float:
    mistakes = _mistakes(model.running, k, rows, labelled)
    if mistakes <= fewest:
        for j in range(model.running.shape[1]):
            model.coefficients[k, j] = model.running[k, j]
    return min(mistakes, fewest)
