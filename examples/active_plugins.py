"""Your own query strategy, learner and pool, raced against margin and random sampling."""

import math
from dataclasses import dataclass

import numpy as np

import active
import sims


@dataclass(frozen=True)
class Gumbel(active.Strategy):
    """Samples rows in proportion to a power of their doubt, instead of taking the most doubtful."""

    power: sims.Positive = 4.0

    def rate(self, state, view, candidates, rng):
        probabilities, scores = view.estimate(candidates), np.empty(len(candidates))
        for i in range(len(candidates)):
            doubt = 1 - max(probabilities[i]) + 1e-12
            scores[i] = self.power * math.log(doubt) - math.log(-math.log(rng.random()))
        return scores


@dataclass(frozen=True)
class NearestMean(active.Learner):
    """Each class is the mean of its rows, and a nearer mean is likelier."""

    def start(self, rows, classes, rng):
        return np.zeros((classes, rows.width)), np.zeros(classes)

    def update(self, model, rows, labelled, first):
        sums, counts = model
        for i in range(first, labelled.count):
            k = int(labelled.labels[i])
            rows.add(labelled.rows[i], labelled.weights[i], sums[k])
            counts[k] += labelled.weights[i]

    def estimate(self, model, rows, which):
        sums, counts = model
        logits = np.zeros((len(which), len(counts)))
        for k in range(len(counts)):
            count, length = max(counts[k], 1.0), 0.0
            for total in sums[k]:
                length += (total / count) ** 2
            for i in range(len(which)):
                logits[i, k] = rows.dot(which[i], sums[k]) / count - length / 2
        return active.to_probabilities(logits)


@dataclass(frozen=True)
class Moons(active.PoolProblem):
    """Two interleaved half circles."""

    rows: sims.Count = 300

    def load(self):
        rng = np.random.default_rng(0)
        y, angles = np.arange(self.rows) % 2, rng.uniform(0, np.pi, self.rows)
        X = np.c_[np.cos(angles) + y, np.sin(angles) * (1 - 2 * y) + y / 2]
        return X + rng.normal(scale=0.1, size=X.shape), y


# Leave out compiled=False for a long study: it then compiles for a few seconds, once.
result = sims.run(
    Moons(learner=NearestMean()),
    [Gumbel(), active.Margin(), active.Random()],
    horizon=30,
    runs=10,
    compiled=False,
)
print(result.summary().query("metric == 'regret'")[["policy", "mean", "stderr"]])
result.plot("chart").savefig("queries.png")
