import numpy as np
import pytest
from scipy.sparse import csr_matrix
from scipy.special import logsumexp
from sklearn import naive_bayes
from sklearn.preprocessing import normalize

import active
from tests.active.tables import blobs, counts, curve, run, taught

LABELS = 6


def em_model(X, y, learner, iterations):
    semi = active.SemiSupervised(learner, weight=0.5, iterations=iterations)
    return taught(X, y, active.Random(), semi, LABELS)._ready().view


@pytest.mark.parametrize("name", ["MultinomialNB", "BernoulliNB"])
def test_em_matches_a_twin_made_of_scikit_learn(name):
    """After each batch, since an update starts from the counts of the one before."""
    X, y = counts()
    semi = active.SemiSupervised(getattr(active, name)(), weight=0.5, iterations=3)
    labeller = active.Labeller(X, active.Random(), semi)
    for first, last in (0, LABELS), (LABELS, 7), (7, 20):
        twin, rest = getattr(naive_bayes, name)().fit(X[:last], y[:last]), X[last:]
        for _ in range(3):
            weights = np.r_[np.ones(last), 0.5 * twin.predict_proba(rest).T.ravel()]
            labels = np.r_[y[:last], np.arange(3).repeat(len(rest))]
            twin.fit(np.vstack([X[:last], rest, rest, rest]), labels, weights)
        ours = labeller.teach(range(first, last), y[first:last]).predict_proba()
        np.testing.assert_allclose(ours, twin.predict_proba(X), atol=1e-10)


@pytest.mark.parametrize(
    "learner", [active.MultinomialNB(), active.BernoulliNB(), active.GaussianNB()]
)
def test_em_never_lowers_its_objective(learner):
    X, y = blobs(3, rows=60) if isinstance(learner, active.GaussianNB) else counts()
    objectives = []
    for iterations in range(10):
        view = em_model(X, y, learner, iterations)
        model = view.model[1]
        joint, weights = (
            learner.log_joint(model, view.rows, np.arange(60)),
            model.coefficients[:, :-1],
        )
        prior = {
            "MultinomialNB": weights.sum(),
            "BernoulliNB": (weights - 2 * np.logaddexp(0, weights)).sum(),
            "GaussianNB": 0,
        }[type(learner).__name__]
        known = joint[np.arange(LABELS), y[:LABELS]].sum()
        objectives.append(prior + known + 0.5 * logsumexp(joint[LABELS:], axis=1).sum())
    assert np.diff(objectives).min() > -1e-7
    assert objectives[-1] > objectives[0] + 1


def test_em_helps_where_the_model_is_true():
    learners = [active.MultinomialNB(), active.SemiSupervised()]
    result = run(active.Documents(rows=1500), list(map(active.WithLearner, learners)), 20, runs=3)
    alone, with_em = (curve(result, "error", name)[20] for name in result.curves["policy"].unique())
    assert with_em < alone / 2


@pytest.mark.parametrize("pseudo", [0, 3])
@pytest.mark.parametrize("relevant", [0, 1])
def test_rocchio_ranks_by_its_formula(pseudo, relevant):
    X, y = counts(classes=2)
    X += np.random.default_rng(0).random(X.shape)
    unit, start = normalize(X), np.arange(12.0)
    good, bad = unit[:10][y[:10] == relevant], unit[:10][y[:10] != relevant]

    def cosines(good):
        return unit[10:] @ (
            start / np.linalg.norm(start) + 0.75 * good.mean(0) - 0.15 * bad.mean(0)
        )

    wanted = cosines(np.vstack([good, unit[10:][np.argsort(-cosines(good))[:pseudo]]]))
    learner = active.Rocchio(pseudo=pseudo, query=start)
    labeller = taught(csr_matrix(X), y, active.MostRelevant(), learner, 10, relevant=relevant)
    assert labeller.suggest(50).tolist() == (10 + np.argsort(-wanted)).tolist()


def test_a_query_ranks_before_any_label():
    X, learner = csr_matrix([[1.0, 0], [1, 1], [0, 1]]), active.Rocchio(query=[0, 2])
    labeller = active.Labeller(X, active.MostRelevant(), learner, relevant="yes")
    assert labeller.suggest(3).tolist() == [2, 1, 0]
