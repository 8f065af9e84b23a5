"""Small tables, and ways to run on them without compiling a whole loop."""

from dataclasses import dataclass, field

import numpy as np
from sklearn import datasets

import active
import sims


def standardised(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    return (X - X.mean(axis=0)) / np.where(X.std(axis=0) > 0, X.std(axis=0), 1), y


def blobs(classes, rows=40, features=3, seed=0):
    """Overlapping classes in turn, or for 0 classes a noisy linear target."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, features))
    if classes == 0:
        return X, X @ rng.normal(size=features) + 2 + rng.normal(size=rows) / 2
    y = np.arange(rows) % classes
    return X + rng.normal(size=(classes, features))[y], y


def counts(classes=3, rows=60, words=12):
    rng, y = np.random.default_rng(0), np.arange(rows) % classes
    return rng.poisson(rng.gamma(0.7, size=(classes, words))[y]).astype(float), y


def taught(X, y, strategy, learner=None, labels=12, **options):
    return active.Labeller(X, strategy, learner, **options).teach(range(labels), y[:labels])


def run(pool, strategies, horizon=None, runs=2, seed=0):
    return sims.run(pool, strategies, horizon, runs, seed=seed, jobs=1, compiled=False)


def curve(result, metric, policy=None):
    rows = result.curves[result.curves["metric"] == metric]
    rows = rows if policy is None else rows[rows["policy"] == policy]
    return rows.set_index("step")["mean"]


class Log(list):
    """Shared by all the copies of a plug-in."""

    __hash__ = object.__hash__

    def __deepcopy__(self, memo):
        return self


@dataclass(frozen=True)
class Spy(active.Margin):
    """Keeps each run's view, and the number of labels at each update of the latest run."""

    views: object = field(default_factory=Log, repr=False)
    updates: object = field(default_factory=Log, repr=False)

    def start(self, view, rng):
        self.views.append(view)
        self.updates.clear()

    def update(self, state, view, first, rng):
        self.views[-1] = view
        self.updates.append(view.labelled.count)
