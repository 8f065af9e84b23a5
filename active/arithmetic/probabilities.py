"""From scores to class probabilities, and their entropy."""

import math

import numpy as np

import sims
from active.arithmetic.accelerating import accelerated
from active.arithmetic.vectors import exponentiate
from sims import Floats


@accelerated
def to_probabilities(logits: Floats) -> Floats:
    """The softmax of each row; one column is the log-odds of two classes. Spoils ``logits``."""
    logits = sims.borrowed(logits)
    count, outputs = logits.shape
    probabilities = np.empty((count, max(outputs, 2)))
    if outputs == 1:
        exponentiate(logits, count)
        for i in range(count):
            first = 1 / (1 + logits[i, 0])
            probabilities[i, 0], probabilities[i, 1] = first, first * logits[i, 0]
        return probabilities
    for i in range(count):
        top = logits[i, 0]
        for k in range(1, outputs):
            top = max(top, logits[i, k])
        for k in range(outputs):
            logits[i, k] -= top
    exponentiate(logits, count * outputs)
    for i in range(count):
        total = 0.0
        for k in range(outputs):
            total += logits[i, k]
        scale = 1 / total
        for k in range(outputs):
            probabilities[i, k] = logits[i, k] * scale
    return probabilities


def entropy(probabilities: Floats) -> float:
    """Shannon's entropy of one distribution, in nats."""
    total = 0.0
    for k in range(len(probabilities)):
        if probabilities[k] > 0:
            total -= probabilities[k] * math.log(probabilities[k])
    return total


def likeliest(probabilities: Floats) -> int:
    """The first class with the highest probability."""
    best = 0
    for k in range(1, len(probabilities)):
        if probabilities[k] > probabilities[best]:
            best = k
    return best
