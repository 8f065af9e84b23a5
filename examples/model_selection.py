"""Choose among 256 classifiers by a weighted majority, and see where capacity turns to overfitting.

Each classifier predicts a row before it learns it, so its mistakes are an honest test score. The
majority needs no validation set, and ends close to the best classifier with hindsight.
"""

import itertools
from dataclasses import dataclass

import matplotlib.pyplot as plt
import numpy as np
from numpy.polynomial import legendre, polynomial

import experts

FEATURES = {
    "linear": (polynomial.polyvander2d, 1),
    "quadratic": (polynomial.polyvander2d, 2),
    "degree-10": (polynomial.polyvander2d, 10),
    "Legendre": (legendre.legvander2d, 10),
}


def sample(rows, rng):
    """Points inside or outside an ellipse, with one label in ten flipped."""
    X = rng.uniform(-1, 1, (rows, 2))
    return X, (X[:, 0] ** 2 + 1.5 * X[:, 1] ** 2 < 0.75) != (rng.random(rows) < 0.1)


def expand(X, basis, degree):
    powers = np.add.outer(np.arange(degree + 1), np.arange(degree + 1)).ravel()
    return basis(X[:, 0], X[:, 1], [degree, degree])[:, powers <= degree]


@dataclass
class Classifier:
    """Four ways to train a linear classifier. Any object with fit and predict would do."""

    method: str
    iterations: int
    step: float
    features: str
    penalty: str
    strength: float

    def fit(self, X, y):
        Z = expand(X, *FEATURES[self.features]) * (2 * y[:, None] - 1)  # right where Z @ w > 0
        rng, step = np.random.default_rng(0), self.step / np.mean(np.sum(Z**2, axis=1))
        w, fewest = np.zeros(Z.shape[1]), np.inf
        for _ in range(self.iterations):
            margins = Z @ w
            if self.method == "linear regression":
                w = w + step * (1 - margins) @ Z / len(Z)
            elif self.method == "logistic regression":
                w = w + 2 * step * (1 - np.tanh(margins / 2)) @ Z / len(Z)
            elif len(wrong := np.flatnonzero(margins <= 0)):
                w = w + step * Z[wrong[rng.integers(len(wrong))]]
            shrink = step * self.strength
            w = w / (1 + shrink) if self.penalty == "L2" else w - w.clip(-shrink, shrink)
            errors = np.count_nonzero(Z @ w <= 0) if self.method == "pocket" else 0
            if errors <= fewest:
                self.weights, fewest = w, errors

    def predict(self, X):
        return expand(X, *FEATURES[self.features]) @ self.weights > 0


rng = np.random.default_rng(1)
methods = ["perceptron", "pocket", "linear regression", "logistic regression"]
grid = itertools.product(methods, [10, 60], [0.3, 1.5], FEATURES, ["L1", "L2"], [1e-4, 0.03])
models = {", ".join(map(str, setting)): Classifier(*setting) for setting in grid}
panel = experts.model_panel(models, *sample(600, rng), warm_up=20, growth=0.7)
fit = experts.blend(panel.forecasts, panel.outcomes, experts.WeightedMajority(), "zero_one")

mistakes = (panel.forecasts != panel.outcomes[:, None]).cumsum(axis=0)
majority = (fit.predictions != panel.outcomes).cumsum()
print(f"Mistakes in {len(majority)} rows: the weighted majority made {majority[-1]}.")
print(f"The median of {len(models)} classifiers made {np.median(mistakes[-1]):.0f}, and the best:")
for k in mistakes[-1].argsort()[:5]:
    print(f"  {mistakes[-1, k]}  {panel.names[k]}")

figure, (race, capacity) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
race.plot(mistakes, color="0.85", linewidth=0.5)
race.plot(mistakes[:, mistakes[-1].argmin()], label="best classifier, with hindsight")
race.plot(majority, label="weighted majority")
race.set(title=f"{len(models)} classifiers", xlabel="rows", ylabel="mistakes")
race.legend()

degrees, test = range(1, 11), sample(2000, rng)
trainings = [sample(80, rng) for _ in range(20)]
for colour, strength in (("C3", 1e-8), ("C2", 0.01)):
    errors = np.zeros((len(degrees), 2))
    for degree in degrees:
        unseen = expand(test[0], legendre.legvander2d, degree)
        for X, y in trainings:
            Z = expand(X, legendre.legvander2d, degree)
            w = np.linalg.solve(Z.T @ Z + strength * len(Z) * np.eye(Z.shape[1]), (2 * y - 1) @ Z)
            errors[degree - 1] += np.mean((Z @ w > 0) != y), np.mean((unseen @ w > 0) != test[1])
    for part, style, means in zip(("training", "test"), ("--", "-"), errors.T, strict=True):
        label = f"{part}, L2 strength {strength:g}"
        capacity.plot(degrees, means / len(trainings), style, color=colour, label=label)
capacity.set(title="Linear regression on 80 rows", xlabel="degree of the Legendre features")
capacity.set(ylabel="error rate", ylim=(0, None))
capacity.legend()
figure.savefig("model_selection.png", dpi=150)
print("Wrote model_selection.png")
