"""Twins of the contextual policies, from their papers, with dense inverses and no shortcuts."""

import numpy as np
from numba import njit

UCB, THOMPSON = range(2)


def joined(features, arm_features, arm, form):
    """An arm's row in the one regression that a form of model amounts to."""
    own = np.outer(np.eye(len(arm_features))[arm], features).ravel()
    return np.concatenate([own] * (form != "shared") + [arm_features[arm]] * (form != "disjoint"))


def posterior(rounds, form, penalty):
    """From (features, arm features, arm, reward): the weights and the matrix A."""
    rows = np.array([joined(x, z, arm, form) for x, z, arm, _ in rounds])
    matrix = rows.T @ rows + penalty * np.eye(rows.shape[1])
    return np.linalg.solve(matrix, rows.T @ [each[3] for each in rounds]), matrix


@njit
def linear_regrets(rule, arms, features, horizon, runs, delay, batch, rng):
    """On the Gaussian problem, with ties at random."""
    regrets = np.zeros(runs)
    for run in range(runs):
        truth = rng.standard_normal((arms, features)) / np.sqrt(features)
        contexts = rng.standard_normal((horizon, features))
        inverses, sums = np.zeros((arms, features, features)) + np.eye(features), 0 * truth
        chosen, learnt = np.zeros(horizon, np.int64), 0
        for t in range(horizon):
            while t % batch == 0 and learnt + delay < t:
                x, arm = contexts[learnt], chosen[learnt]
                gain = (inverses[arm] * x).sum(axis=1)
                inverses[arm] -= np.outer(gain, gain) / (1 + (gain * x).sum())
                sums[arm] += x * ((truth[arm] * x).sum() + rng.standard_normal())
                learnt += 1
            scores = 1e-9 * rng.random(arms)
            for arm in range(arms):
                gain = (inverses[arm] * contexts[t]).sum(axis=1)
                draw = 1.0 if rule == UCB else rng.standard_normal()
                scores[arm] += (gain * sums[arm]).sum() + draw * np.sqrt((gain * contexts[t]).sum())
            chosen[t], means = scores.argmax(), (truth * contexts[t]).sum(axis=1)
            regrets[run] += means.max() - means[chosen[t]]
    return regrets
