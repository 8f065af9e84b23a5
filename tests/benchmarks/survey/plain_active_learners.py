"""The learners that scikit-learn lacks, with their defaults, for two classes."""

import numpy as np
from numba import njit
from scipy.special import expit
from sklearn.neighbors import KNeighborsClassifier


class Classifier:
    def __init__(self, pool):
        self.pool = pool

    def predict(self, X):
        return self.decision_function(X) > 0


class Neighbours(KNeighborsClassifier):
    def fit(self, X, y):
        # Brute force is several times faster here than the tree that scikit-learn would choose.
        self.n_neighbors, self.algorithm = min(5, len(y)), "brute"
        return super().fit(X, y)


class Rocchio(Classifier):
    """For rows of unit length, as tf-idf leaves them."""

    def fit(self, X, y):
        rejected, found = np.array([(y == k) / np.sum(y == k) for k in (0, 1)]) @ X
        self.query = 0.75 * found - 0.15 * rejected
        self.midpoint = self.query @ (found + rejected) / 2
        return self

    def decision_function(self, X):
        return X @ self.query - self.midpoint


class SemiSupervised(Classifier):
    def fit(self, X, y):
        known = np.column_stack([1 - y, y])
        words, sizes, pool = X.T @ known, known.sum(axis=0), self.pool
        self._settle(words, sizes)
        if len(y) < len(pool.y):
            for _ in range(5):
                second = expit(self.decision_function(pool.X))
                shares = np.column_stack([1 - second, second])
                shares[pool.labelled] = 0
                self._settle(words + pool.X.T @ shares, sizes + shares.sum(axis=0))
        return self

    def _settle(self, words, sizes):
        logs = np.log((words + 1) / (words + 1).sum(axis=0))
        self.weights, self.bias = logs[:, 1] - logs[:, 0], np.log(sizes[1] / sizes[0])

    def decision_function(self, X):
        return X @ self.weights + self.bias


class PocketPerceptron(Classifier):
    running = None

    def fit(self, X, y):
        signed = np.column_stack([X, np.ones(len(y))]) * (2.0 * y - 1)[:, None]
        if self.running is None:
            self.running, self.pocket = np.zeros((2, signed.shape[1]))
            if len(y) < len(self.pool.y):  # the loop fits nothing until it has seen two classes
                for count in range(1, len(y)):
                    _pocket_passes(signed[:count], self.running, self.pocket)
        _pocket_passes(signed, self.running, self.pocket)
        return self

    def decision_function(self, X):
        return X @ self.pocket[:-1] + self.pocket[-1]


@njit(fastmath=True)
def _pocket_passes(signed, running, pocket):
    def keep_if_better(fewest):
        mistakes = np.sum(signed @ running <= 0)
        if mistakes <= fewest:
            pocket[:] = running
        return min(mistakes, fewest)

    fewest, streak, longest = np.sum(signed @ pocket <= 0), 0, 0
    for _ in range(20):
        for i in range(len(signed)):
            output = 0.0
            for j in range(len(running)):
                output += signed[i, j] * running[j]
            if output > 0:
                streak += 1
                continue
            if streak > longest:
                fewest, longest = keep_if_better(fewest), streak
            running += signed[i]
            streak = 0
        fewest = keep_if_better(fewest)
        if streak >= len(signed):
            break


class ComplexNetwork(Classifier):
    """Eight complex hidden units, trained by Adam from where it last stopped."""

    def __init__(self, pool):
        self.rng, inputs = pool.rng, pool.X.shape[1] // 2 + 1
        self.parameters = np.zeros(16 * inputs + 2 * 17)
        self.parameters[:-34] = self.rng.normal(0, (2 * inputs) ** -0.5, 16 * inputs)
        self.hidden = self.parameters[:-34].view(complex).reshape(inputs, 8)
        self.output = self.parameters[-34:].reshape(17, 2)
        self.mean = self.square = self.steps = self.seen = 0

    def _forward(self, X):
        sums = X.view(complex) @ self.hidden[:-1] + self.hidden[-1]
        norms = np.abs(sums)
        units = sums / (1 + norms)
        return norms, units, units.view(float) @ self.output[:-1] + self.output[-1]

    def decision_function(self, X):
        return self._forward(X)[2] @ [-1, 1]

    def gradient(self, X, y):
        norms, units, logits = self._forward(X)
        errors = np.outer(expit(logits @ [-1, 1]) - y, [-1, 1])
        back = (errors @ self.output[:-1].T).view(complex)
        back = back / (1 + norms) - units * (units.conj() * back).real / norms
        parts = X.view(complex).conj().T @ back, back.sum(axis=0)
        parts += units.view(float).T @ errors, errors.sum(axis=0)
        return np.concatenate([part.ravel().view(float) for part in parts]) / len(y)

    def fit(self, X, y):
        steps, self.seen = max(int(200 * (len(y) ** 0.5 - self.seen**0.5)), 20), len(y)
        batches = self.rng.integers(len(y), size=(steps, 32))
        for step in range(steps):
            batch = batches[step] if len(y) > 32 else slice(None)
            slope = self.gradient(X[batch], y[batch]) + 0.01 * self.parameters / len(y)
            self.mean, self.square = 0.9 * self.mean + 0.1 * slope, 0.99 * self.square
            self.square += 0.01 * slope**2
            self.steps += 1
            rate = 0.05 * (1 - 0.99**self.steps) ** 0.5 / (1 - 0.9**self.steps) * (1 - step / steps)
            self.parameters -= rate * self.mean / (np.sqrt(self.square) + 1e-8)
        return self
