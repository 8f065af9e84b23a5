"""Each query strategy, with its defaults, as a bare scikit-learn loop on two classes.

A strategy is a function of the pool and the fitted model that scores every row of the pool.
"""

import functools
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse
from scipy.special import entr
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.preprocessing import normalize

INITIAL, MEMBERS = 10, 10


@dataclass
class Pool:
    X: np.ndarray
    y: np.ndarray
    rng: np.random.Generator
    labelled: list = field(default_factory=list)

    @functools.cached_property
    def extended(self):
        return np.column_stack([self.X, np.ones(len(self.X))])

    @functools.cached_property
    def squared_lengths(self):
        return np.einsum("ij,ij->i", self.X, self.X)

    @functools.cached_property
    def densities(self):
        similarities = 2 * self.X @ self.X.mean(axis=0) - self.squared_lengths
        return (similarities - similarities.min()) / np.ptp(similarities)

    @functools.cached_property
    def kernel(self):
        return rbf_kernel(normalize(self.X))

    @property
    def unlabelled(self):
        return np.delete(np.arange(len(self.y)), self.labelled)

    def fitted(self, weights):
        """Logistic regression on these counts of the labels."""
        rows, weights = np.array(self.labelled)[weights > 0], weights[weights > 0]
        return LogisticRegression().fit(self.X[rows], self.y[rows], weights)


def random_start(pool):
    return pool.rng.choice(len(pool.y), INITIAL, replace=False)


def labelling(
    X, y, sides, queries, rng, *, scaler, learner, rate, judge=None, start=random_start, pick=None
):
    """The test error after each label, and that of a model given every label of the pool.

    ``sides`` are the pool's rows and the test rows. That last model is ``judge``, if there is one.
    ``pick`` takes the pool and the scores, and gives a row in place of the highest.
    """
    X_pool, X_test, y_test = X[sides[0]], X[sides[1]], y[sides[1]]
    if sparse.issparse(X) and not (is_met := X_pool.getnnz(axis=0) > 0).all():
        X_pool, X_test = X_pool[:, is_met], X_test[:, is_met]  # only the pool's words count
    if scaler:
        scaler = scaler()
        X_pool, X_test = scaler.fit_transform(X_pool), scaler.transform(X_test)
    pool = Pool(X_pool, y[sides[0]], rng)
    model, errors, first = learner(pool), [], start(pool)

    def error(model):
        return np.mean((model.predict(X_test) - y_test) ** 2)  # for classes 0 and 1, the error rate

    for step in range(queries):
        if step < len(first):
            pool.labelled.append(first[step])
        else:
            scores = rate(pool, model)
            scores[pool.labelled] = -np.inf
            pool.labelled.append(pick(pool, scores) if pick else scores.argmax())
        labels = pool.y[pool.labelled]
        if labels.min() < labels.max():
            errors.append(error(model.fit(pool.X[pool.labelled], labels)))
        else:
            errors.append(np.mean(y_test != labels[0]))
    return errors, error((judge() if judge else learner(pool)).fit(pool.X, pool.y))


def random(pool, model):
    return pool.rng.random(len(pool.y))


def margin(pool, model):
    if hasattr(model, "decision_function"):
        return -np.abs(model.decision_function(pool.X))
    return -np.abs(model.predict_proba(pool.X)[:, 1] - 0.5)


def least_confident(pool, model):
    return 1 - np.maximum(*model.predict_proba(pool.X).T)


def entropy(pool, model):
    return np.add(*entr(model.predict_proba(pool.X)).T)


def most_relevant(pool, model):
    return model.decision_function(pool.X)


def subsample(pool, model):
    scores, some = np.full(len(pool.y), -np.inf), pool.rng.choice(pool.unlabelled, 100, False)
    scores[some] = -np.abs(model.decision_function(pool.X[some]))
    return scores


def density_weighted(pool, model):
    return 2 * np.minimum(*model.predict_proba(pool.X).T) * pool.densities


def cluster_start(pool):
    some = pool.rng.permutation(len(pool.y))[:10_000]
    clusters = KMeans(10, random_state=pool.rng.integers(2**31)).fit(pool.X[some])
    largest_first = np.argsort(-np.bincount(clusters.labels_))
    return clusters.transform(pool.X).argmin(axis=0)[largest_first]


def k_centre(pool, model):
    new = pool.labelled[-1:] if hasattr(pool, "gaps") else pool.labelled
    gaps = pool.squared_lengths[new, None] - 2 * pool.X[new] @ pool.X.T + pool.squared_lengths
    pool.gaps = np.minimum(gaps.min(axis=0), getattr(pool, "gaps", np.inf))
    return pool.gaps.copy()


def expected_model_change(pool, model):
    return 2 * _curvatures(pool.X, model) * np.sqrt(pool.squared_lengths + 1)


def badge(pool, model):
    """A batch of one is the row with the longest gradient."""
    return 2 * np.minimum(*model.predict_proba(pool.X).T) ** 2 * pool.squared_lengths


def _curvatures(X, model):
    if hasattr(model, "predict_proba"):
        return np.multiply(*model.predict_proba(X).T)
    return np.ones(len(X))


def _covariance(pool, model):
    known = pool.extended[pool.labelled]
    information = known.T * _curvatures(pool.X[pool.labelled], model) @ known
    return np.linalg.inv(information + np.eye(len(information)))


def _design(pool, model):
    """Each row's Fisher weight, the row times the covariance, and their product with the row."""
    weights, moved = _curvatures(pool.X, model), pool.extended @ _covariance(pool, model)
    return weights, moved, weights * np.einsum("ij,ij->i", moved, pool.extended)


def d_optimal(pool, model):
    return np.log1p(_design(pool, model)[2])


def a_optimal(pool, model):
    weights, moved, leverages = _design(pool, model)
    return weights * np.einsum("ij,ij->i", moved, moved) / (1 + leverages)


def variance_reduction(pool, model):
    weights, moved, leverages = _design(pool, model)
    information = pool.extended.T * weights @ pool.extended / len(weights)
    return weights * np.einsum("ij,ij->i", moved @ information, moved) / (1 + leverages)


def _vote_entropy(pool, coefficients, says):
    share = np.clip(says @ (coefficients @ pool.extended.T > 0) / says.sum(), 0, 1)
    return entr(share) + entr(1 - share)


def _coefficients(model):
    return np.append(model.coef_, model.intercept_)


def _member(pool, counts):
    """The coefficients fitted to a resample, which may hold only one class."""
    labels = pool.y[pool.labelled][counts > 0]
    if len(set(labels)) == 2:
        return _coefficients(pool.fitted(counts))
    return np.append(np.zeros(pool.X.shape[1]), 1 if labels.any() else -1)


def committee(pool, model):
    members = pool.rng.multivariate_normal(_coefficients(model), _covariance(pool, model), MEMBERS)
    return _vote_entropy(pool, members, np.ones(MEMBERS))


def bagging(pool, model):
    counts = pool.rng.poisson(1, (MEMBERS, len(pool.labelled)))
    return _vote_entropy(pool, np.array([_member(pool, c) for c in counts]), np.ones(MEMBERS))


def boosting(pool, model):
    count, members, says = len(pool.labelled), [], []
    weights = np.full(count, 1 / count)
    for _ in range(MEMBERS):
        members.append(_member(pool, pool.rng.multinomial(count, weights)))
        is_wrong = (pool.extended[pool.labelled] @ members[-1] > 0) != pool.y[pool.labelled]
        error = (weights @ is_wrong * count + 0.5) / (count + 1)
        says.append(max(np.log((1 - error) / error), 1e-3))
        weights = weights * np.exp(says[-1] * is_wrong)
        weights /= weights.sum()
    return _vote_entropy(pool, np.array(members), np.array(says))


def _expected_entropies(pool, model, left_out):
    """The pool's summed entropy, less that of ``left_out(rows)``, once each row is labelled."""
    chances, expected = model.predict_proba(pool.X), np.zeros(len(pool.y))
    for row in pool.unlabelled:
        rows = [*pool.labelled, row]
        for label in (0, 1):
            refitted = LogisticRegression().fit(pool.X[rows], [*pool.y[pool.labelled], label])
            entropies = entropy(pool, refitted)
            expected[row] += chances[row, label] * np.delete(entropies, left_out(rows)).sum()
    return expected


def expected_error_reduction(pool, model):
    return -_expected_entropies(pool, model, lambda rows: [])


def expected_information_gain(pool, model):
    before = entropy(pool, model)[pool.unlabelled].sum()
    return before - _expected_entropies(pool, model, lambda rows: rows)


def _coverage_gains(kernel, covered, weights):
    excess = kernel - covered
    return np.maximum(excess, 0, out=excess) @ weights


def max_herding(pool, model):
    weights = np.full(len(pool.y), 1 / len(pool.unlabelled))
    return _coverage_gains(pool.kernel, pool.kernel[pool.labelled].max(axis=0), weights)


def uncertainty_herding(pool, model, size=2000):
    some, scores = pool.unlabelled, np.full(len(pool.y), -np.inf)
    weights = (2 * np.minimum(*model.predict_proba(pool.X).T)[some]) ** 2
    if len(some) > size:  # priority sampling
        priorities = weights / (1 - pool.rng.random(len(some)))
        order = np.argpartition(-priorities, size)
        some, weights = some[order[:size]], weights[order[:size]].clip(priorities[order[size]])
    X = pool.X[some]
    gaps = euclidean_distances(X, X[pool.rng.permutation(len(X))[:20]], squared=True)
    gamma = 1 / np.median(np.where(gaps > 1e-9, gaps, np.inf).min(axis=1))
    covered = rbf_kernel(X, pool.X[pool.labelled], gamma).max(axis=1)
    weights /= len(pool.unlabelled)
    scores[some] = _coverage_gains(rbf_kernel(X, gamma=gamma), covered, weights)
    return scores
