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
def _apply(matrix, x, product):
    """Fill in the matrix times x, and give x times that."""
    for i in range(len(matrix)):
        product[i] = _dot(matrix[i], x)
    return _dot(product, x)


@njit
def _dot(left, right):
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@njit
def _regret(rule, truth, contexts, noises, draws, inverses, delay, batch):
    (arms, features), regret, learnt = truth.shape, 0.0, 0
    sums, gain, chosen = np.zeros(truth.shape), np.zeros(features), [0] * len(contexts)
    for t in range(len(contexts)):
        while t % batch == 0 and learnt + delay < t:
            x, arm = contexts[learnt], chosen[learnt]
            scale = 1 + _apply(inverses[arm], x, gain)
            for i in range(features):
                sums[arm, i] += x[i] * (_dot(truth[arm], x) + noises[learnt])
                for j in range(features):
                    inverses[arm, i, j] -= gain[i] * gain[j] / scale
            learnt += 1
        top = best = -np.inf
        for arm in range(arms):
            width = np.sqrt(_apply(inverses[arm], contexts[t], gain))
            draw = 1 + 1e-9 * draws[t, arm] if rule == UCB else draws[t, arm]
            if _dot(gain, sums[arm]) + draw * width > top:
                top, chosen[t] = _dot(gain, sums[arm]) + draw * width, arm
            best = max(best, _dot(truth[arm], contexts[t]))
        regret += best - _dot(truth[chosen[t]], contexts[t])
    return regret


def linear_regrets(rule, arms, features, horizon, runs, delay, batch, rng):
    """On the Gaussian problem, with ties at random."""
    regrets = np.zeros(runs)
    for run in range(runs):
        truth = rng.standard_normal((arms, features)) / np.sqrt(features)
        normals = map(rng.standard_normal, [(horizon, features), horizon, (horizon, arms)])
        inverses = np.tile(np.eye(features), (arms, 1, 1))
        regrets[run] = _regret(rule, truth, *normals, inverses, delay, batch)
    return regrets
