"""Each strategy's scores against its definition, worked out the slow way."""

import copy

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import chisquare, entropy, sem
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics.pairwise import cosine_similarity

import active
from active.learners.labelled import no_labels
from active.strategies.boosting import resample, reweigh
from tests.active.tables import blobs, counts, taught

LABELS = 12


def fitted(X, y, weights=None):
    return LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(X, y, weights)


def extended(X):
    return np.c_[X, np.ones(len(X))]


def informations(X, y, classes):
    """Each row's Fisher information, as the expected outer product of its gradient."""
    if classes == 0:
        return np.array([np.outer(x, x) for x in extended(X)])
    chances, found = fitted(X[:LABELS], y[:LABELS]).predict_proba(X), []
    for x, p in zip(extended(X), chances, strict=True):
        gradients = [np.kron((p - hot)[classes == 2 :], x) for hot in np.eye(classes)]
        found.append(sum(q * np.outer(g, g) for q, g in zip(p, gradients, strict=True)))
    return np.array(found)


def scores(X, y, strategy, learner=None):
    return taught(X, y, strategy, learner, LABELS).scores()[LABELS:]


@pytest.mark.parametrize(
    ("classes", "form"), [(0, np.asarray), (2, np.asarray), (3, np.asarray), (0, csr_matrix)]
)
def test_optimal_designs(classes, form):
    X, y = blobs(classes, rows=83, features=6)  # more than a block of candidates
    X *= (np.abs(X) > 1.3) | (form is np.asarray)
    each = informations(X, y, classes)
    now, pool = each[:LABELS].sum(0) + np.eye(each.shape[1]), each.mean(0)
    criteria = {
        active.AOptimal(): lambda a: -np.trace(np.linalg.inv(a)),
        active.DOptimal(): lambda a: np.linalg.slogdet(a)[1],
        active.VarianceReduction(): lambda a: -np.trace(np.linalg.solve(a, pool)),
    }
    for strategy, criterion in criteria.items():
        wanted = [criterion(now + added) - criterion(now) for added in each[LABELS:]]
        np.testing.assert_allclose(scores(form(X), y, strategy), wanted, atol=1e-7)


@pytest.mark.parametrize("classes", [2, 3])
def test_expected_model_change(classes):
    X, y = blobs(classes)
    chances, wanted = fitted(X[:LABELS], y[:LABELS]).predict_proba(X), []
    for x, p in zip(extended(X), chances, strict=True):
        lengths = [np.linalg.norm(np.kron((p - hot)[classes == 2 :], x)) for hot in np.eye(classes)]
        wanted.append(p @ lengths)
    np.testing.assert_allclose(
        scores(X, y, active.ExpectedModelChange()), wanted[LABELS:], atol=1e-7
    )


@pytest.mark.parametrize(
    "learner",
    [
        active.Logistic(),
        active.BernoulliNB(),
        active.NearestNeighbours(3),
        active.SemiSupervised(active.GaussianNB(), iterations=1),
    ],
    ids=lambda learner: type(learner).__name__,
)
def test_lookahead(learner):
    (X, y), rest = blobs(3, rows=18), np.arange(LABELS, 18)

    def chances(*more):
        labeller = taught(X, y, active.Random(), learner, LABELS)
        return (labeller.teach(*more) if more else labeller).predict_proba()

    now, after = chances(), np.zeros(len(rest))
    for i, row in enumerate(rest):
        for label in range(3):
            after[i] += now[row, label] * entropy(chances(row, label)[rest[rest != row]].T).sum()
    reduction = active.ExpectedErrorReduction(over="unlabelled")
    np.testing.assert_allclose(scores(X, y, reduction, learner), -after, atol=1e-6)
    gains = scores(X, y, active.ExpectedInformationGain(), learner)
    np.testing.assert_allclose(gains, entropy(now[rest].T).sum() - after, atol=1e-6)


def disagreement(members, weights, measure):
    members, weights = np.array(members), np.array(weights) / sum(weights)
    if measure == "vote":
        members = members == members.max(axis=2, keepdims=True)
    consensus = np.tensordot(weights, members, 1)
    if measure == "kl":
        return weights @ [entropy(each, consensus, axis=1) for each in members]
    return entropy(consensus, axis=1) - weights @ entropy(members, axis=2)


@pytest.mark.parametrize("measure", ["vote", "kl", "js"])
def test_bagging(measure):
    X, y = blobs(3)
    labeller = taught(X, y, active.Bagging(4, measure), labels=30)
    samples = [sample.since(0) for _, sample in labeller._ready().state]
    members = [fitted(X[rows], *rest).predict_proba(X[30:]) for rows, *rest in samples]
    np.testing.assert_allclose(
        labeller.scores()[30:], disagreement(members, [1] * 4, measure), atol=1e-6
    )


def test_bagging_for_regression_is_the_variance_and_its_copies_are_poisson():
    X, y = blobs(0)
    labeller = taught(X, y, active.Bagging(200), labels=30)
    samples = [sample.since(0) for _, sample in labeller._ready().state]
    members = [np.array(model.coefficients[0]) for model, _ in labeller._ready().state]
    np.testing.assert_allclose(labeller.scores()[30:], (members @ extended(X[30:]).T).var(axis=0))
    copies = np.bincount(np.concatenate([weights for *_, weights in samples]).astype(int))
    np.testing.assert_allclose(copies[1:4] / 6000, np.exp(-1) / [1, 2, 6], atol=0.02)


def test_boosting():
    X, y = blobs(3, rows=60)
    labeller = taught(X, y, active.Boosting(4, "js"), labels=45)
    view, rng = labeller._ready().view, copy.deepcopy(labeller._rng)
    weights, members, says = np.ones(45), [], []
    for _ in range(4):
        rows, labels, copies = resample(view.labelled, np.log(weights), rng).since(0)
        member = fitted(X[rows], labels, copies)
        wrong = member.predict(X[:45]) != y[:45]
        error = (45 * np.average(wrong, weights=weights) + 0.5) / 46
        says.append(np.log((1 - error) / error) + np.log(2))
        weights = weights * np.exp(says[-1] * wrong)
        members.append(member.predict_proba(X[45:]))
    np.testing.assert_allclose(labeller.scores()[45:], disagreement(members, says, "js"), atol=1e-6)


def test_boosting_samples_by_weight_and_survives_a_perfect_member():
    labelled, rng, drawn = no_labels(3, 2), np.random.default_rng(0), np.zeros(3)
    for row in range(3):
        labelled.append(row, row % 2)
    for _ in range(2000):
        rows, _, copies = resample(labelled, np.log([1.0, 3, 6]), rng).since(0)
        drawn[rows] += copies
    np.testing.assert_allclose(drawn / 6000, [0.1, 0.3, 0.6], atol=0.02)
    assert reweigh(np.zeros(3), np.eye(2)[[0, 1, 0]], labelled) == pytest.approx(np.log(7))


def test_committee_draws_from_the_laplace_posterior():
    (X, y), rng = blobs(3), np.random.default_rng(0)
    model, precision = fitted(X[:LABELS], y[:LABELS]), informations(X, y, 3)[:LABELS].sum(0)
    mean = np.c_[model.coef_, model.intercept_].ravel()
    drawn = rng.multivariate_normal(mean, np.linalg.inv(precision + np.eye(12)), 4000)
    members = softmax(extended(X[LABELS:]) @ drawn.reshape(-1, 3, 4).mT, axis=2)
    wanted = disagreement(members, np.ones(4000), "js")
    np.testing.assert_allclose(scores(X, y, active.Committee(2000, "js")), wanted, atol=0.025)


def test_committee_for_regression_tracks_the_predictive_variance():
    X, y = blobs(0)
    fit, known, rest = Ridge().fit(X[:LABELS], y[:LABELS]), *np.split(extended(X), [LABELS])
    squares = np.sum((fit.predict(X[:LABELS]) - y[:LABELS]) ** 2) + fit.coef_ @ fit.coef_
    covariance = squares / (LABELS - 1) * np.linalg.inv(known.T @ known + np.eye(4))
    wanted = np.diag(rest @ covariance @ rest.T)
    error = np.sqrt(2 / 2000)  # of a normal sample's variance, as a share of it
    np.testing.assert_allclose(scores(X, y, active.Committee(2000)), wanted, rtol=4 * error)


@pytest.mark.parametrize(
    "learner", [active.MultinomialNB(), active.BernoulliNB(), active.GaussianNB()]
)
def test_naive_bayes_posteriors(learner):
    (X, y), rng = counts(), np.random.default_rng(0)
    model = taught(X, y, active.Random(), learner, 60)._ready().view.model
    draws = [learner.draw(model, 0, rng) for _ in range(1500)]
    drawn, fit = np.array([each.coefficients[:, :-1] for each in draws]), model.coefficients[:, :-1]
    if isinstance(learner, active.GaussianNB):  # Gamma(10) precisions, with Student means
        np.testing.assert_allclose((drawn / fit).var(axis=0), 0.1, rtol=0.25)
        errors = (np.array([each.sums for each in draws]) - model.sums) ** 2 * fit * 20
        np.testing.assert_allclose(errors.mean(axis=0), 20 / 18, rtol=0.25)
        assert errors.mean() == pytest.approx(20 / 18, abs=4 * sem(errors, axis=None))
        return
    is_words = isinstance(learner, active.MultinomialNB)
    link = np.exp if is_words else lambda odds: 1 / (1 + np.exp(-odds))
    total = model.sums.sum(axis=1, keepdims=True) + 12 if is_words else 22
    np.testing.assert_allclose(link(drawn).mean(axis=0), link(fit), atol=0.015)
    errors = (link(drawn) - link(fit)) ** 2 * (total + 1) / (link(fit) * (1 - link(fit)))
    np.testing.assert_allclose(errors.mean(axis=0), 1, rtol=0.4)
    assert errors.mean() == pytest.approx(1, abs=4 * sem(errors.mean(axis=(1, 2))))


@pytest.mark.parametrize("density", ["cosine", "distance"])
@pytest.mark.parametrize("form", [np.array, csr_matrix])
def test_density_weighting_equals_the_full_matrix(density, form):
    X, y = counts()
    similarities = cosine_similarity(X) if density == "cosine" else -cdist(X, X, "sqeuclidean")
    means = similarities.mean(axis=1)
    means -= min(means.min(), 0)
    wanted = scores(form(X), y, active.Margin()) * (means[LABELS:] / means.max()) ** 2
    weighted = active.DensityWeighted(active.Margin(), density, beta=2)
    np.testing.assert_allclose(scores(form(X), y, weighted), wanted, atol=1e-12)


def test_density_weighting_keeps_the_order_of_negative_scores():
    X, y = blobs(2, rows=20)
    plain = active.ExpectedErrorReduction()
    weighted = scores(X, y, active.DensityWeighted(plain, beta=1e-9))
    np.testing.assert_allclose(weighted, scores(X, y, plain) - scores(X, y, plain).min(), atol=1e-6)


def test_k_centre():
    X, y = blobs(2)
    chosen = list(range(LABELS))
    for _ in range(10):
        chosen.append(cdist(X, X[chosen]).min(axis=1).argmax())
    assert taught(X, y, active.KCentre()).suggest(10).tolist() == chosen[LABELS:]


def test_random_picks_every_row_alike():
    labeller = taught(*blobs(2, rows=LABELS + 5), active.Random())
    picks = [labeller.suggest(1)[0] - LABELS for _ in range(500)]
    assert chisquare(np.bincount(picks, minlength=5)).pvalue > 1e-3


def test_diverse_batches():
    X, y = blobs(2, rows=100)
    margins = taught(X, y, active.Margin()).scores()
    shortlist = np.argsort(-margins)[:20]
    chosen = [shortlist[0]]
    for _ in range(3):
        appeal = margins[shortlist] * cdist(X[shortlist], X[chosen]).min(axis=1)
        chosen.append(shortlist[appeal.argmax()])
    assert taught(X, y, active.Diverse(active.Margin())).suggest(4).tolist() == chosen


def test_a_diverse_batch_avoids_copies_that_a_plain_one_takes():
    X, y = blobs(2)
    X = np.vstack([X, X[LABELS:], X[LABELS:]])
    plain, diverse = (
        taught(X, y, each).suggest(6) for each in (active.Margin(), active.Diverse(active.Margin()))
    )
    assert (len(np.unique(X[plain], axis=0)), len(np.unique(X[diverse], axis=0))) == (2, 6)


def test_subsample_rates_only_its_sample():
    X, y = blobs(2)
    some, every = scores(X, y, active.Subsample(active.Margin(), 5)), scores(X, y, active.Margin())
    assert np.isfinite(some).sum() == 5
    np.testing.assert_allclose(some[np.isfinite(some)], every[np.isfinite(some)])
