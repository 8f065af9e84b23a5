import numpy as np
import pytest
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist
from sklearn import datasets, linear_model, naive_bayes, neighbors
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import active
import sims
from tests.active.tables import blobs, counts, standardised, taught


def exact_logistic(**options):
    return linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-12, **options)


TWINS = {
    "binary": (active.Logistic(C=3), exact_logistic(C=3), blobs(2)),
    "softmax": (active.Logistic(), exact_logistic(), blobs(4)),
    "wide": (active.Logistic(), exact_logistic(), blobs(3, features=50)),
    "balanced": (active.Logistic(balanced=True), exact_logistic(class_weight="balanced"), blobs(3)),
    "gaussian": (active.GaussianNB(), naive_bayes.GaussianNB(), blobs(3)),
    "multinomial": (active.MultinomialNB(), naive_bayes.MultinomialNB(), counts()),
    "bernoulli": (active.BernoulliNB(0.5), naive_bayes.BernoulliNB(alpha=0.5), counts()),
    "neighbours": (active.NearestNeighbours(2), neighbors.KNeighborsClassifier(2), blobs(3)),
    "weighted neighbours": (
        active.NearestNeighbours(2, by_distance=True),
        neighbors.KNeighborsClassifier(2, weights="distance"),
        blobs(3),
    ),
}


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@pytest.mark.parametrize("name", TWINS)
def test_each_update_equals_a_fresh_fit(name):
    ours, theirs, (X, y) = TWINS[name]
    labeller = active.Labeller(X, active.Random(), ours).teach([0], y[:1])
    for count in range(2, 26):
        labeller.teach(count - 1, y[count - 1]).predict_proba()
        if count in (2, 3, 8, 25):
            wanted = theirs.fit(X[:count], y[:count]).predict_proba(X)
            np.testing.assert_allclose(labeller.predict_proba(), wanted, atol=1e-6)
    np.testing.assert_allclose(ours.fit(X[:25], y[:25]).predict_proba(X), wanted, atol=1e-6)
    assert (ours.predict(X) == theirs.predict(X)).all()


@pytest.mark.parametrize("name", ["softmax", "multinomial", "bernoulli", "weighted neighbours"])
def test_sparse_rows_give_the_dense_result(name):
    learner, (X, y) = TWINS[name][0], counts()
    X *= np.random.default_rng(0).uniform(1, 2, X.shape)  # no ties in distance
    dense = learner.fit(X[:30], y[:30]).predict_proba(X)
    sparse = learner.fit(csr_matrix(X[:30]), y[:30]).predict_proba(csr_matrix(X))
    np.testing.assert_allclose(sparse, dense, atol=1e-6)


@pytest.fixture
def _small_trees(monkeypatch):
    monkeypatch.setattr("active.learners.nearest_neighbours._LARGE_POOL", 0)


@pytest.mark.usefixtures("_small_trees")
@pytest.mark.parametrize("features", [1, 3, 13])
def test_neighbours_from_the_tree_are_scikit_learns(features):
    X, y = blobs(3, rows=1500, features=features)
    X[0] *= 1000
    theirs = neighbors.KNeighborsClassifier(4, weights="distance").fit(X[:900], y[:900])
    ours = active.NearestNeighbours(4, by_distance=True).fit(X[:900], y[:900])
    np.testing.assert_allclose(
        ours.predict_proba(X[900:]), theirs.predict_proba(X[900:]), atol=1e-4
    )


@pytest.mark.usefixtures("_small_trees")
@pytest.mark.parametrize("k", [3, 200])
def test_of_equally_near_neighbours_the_earliest_vote(k):
    rng = np.random.default_rng(0)
    X, y = rng.integers(6, size=(800, 3)).astype(float), rng.integers(2, size=800)
    labeller = active.Labeller(X, active.Random(), active.NearestNeighbours(k))
    for count in (700, 705):  # through the tree, and then one label at a time
        nearest = cdist(X, X[:count]).argsort(kind="stable")[:, :k]
        ours = labeller.teach(range(count), y[:count]).predict_proba()
        np.testing.assert_allclose(ours[:, 1], y[nearest].mean(axis=1))


@pytest.mark.usefixtures("_small_trees")
def test_a_row_named_twice_meets_each_neighbour_once():
    X, y = blobs(3, rows=900)
    view = taught(X, y, active.Random(), active.NearestNeighbours(), 500)._ready().view
    which = np.arange(500, 900).repeat(2)
    theirs = neighbors.KNeighborsClassifier().fit(X[:500], y[:500]).predict_proba(X[which])
    np.testing.assert_allclose(view.estimate(which), theirs)


def test_neighbours_are_found_among_timestamps():
    X, y = blobs(2)
    near, far = (active.NearestNeighbours().fit(X + shift, y) for shift in (0, 1.7e9))
    assert (near.predict_proba(X) == far.predict_proba(X + 1.7e9)).all()


@pytest.mark.parametrize("name", ["breast_cancer", "wine"])
def test_logistic_converges_on_unscaled_features(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    ours, theirs = active.Logistic().fit(X, y), exact_logistic().fit(X, y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-6)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-7)


def test_logistic_recovers_from_a_label_that_it_thought_impossible():
    X, y = np.array([[-1.0], [1.0], [-2.0], [2.0], [300.0]]), np.array([0, 1, 0, 1, 0])
    labeller = active.Labeller(X, learner=active.Logistic(C=1e4)).teach(range(4), y[:4])
    assert labeller.predict_proba()[4, 0] < 1e-100
    wanted = exact_logistic(C=1e4).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(labeller.teach(4, 0).predict_proba(), wanted, atol=1e-7)


def test_two_classes_seen_of_many_give_the_binary_model():
    from active.features.rows import as_rows
    from active.learners.labelled import no_labels

    (X, y), learner, labelled = blobs(2), active.Logistic(), no_labels(40, 4)
    model = learner.start(as_rows(X), 4, None)
    for row in range(40):
        labelled.append(row, 1 + 2 * y[row])
    learner.update(model, as_rows(X), labelled, 0)
    estimates = learner.estimate(model, as_rows(X), np.arange(40))
    np.testing.assert_allclose(
        estimates[:, [1, 3]], exact_logistic().fit(X, y).predict_proba(X), atol=1e-7
    )
    assert not estimates[:, [0, 2]].any()


def test_ridge_with_weights_and_a_large_offset():
    (X, y), weights = blobs(0), np.arange(40) % 3
    ours = active.Ridge(2.5).fit(X + 1e6, y, weights)
    theirs = linear_model.Ridge(2.5).fit(X + 1e6, y, weights)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, rtol=1e-8)
    labeller = active.Labeller(X, active.Random(), active.Ridge())
    for row in range(20):
        predictions = labeller.teach(row, y[row]).predict()
    np.testing.assert_allclose(predictions, linear_model.Ridge().fit(X[:20], y[:20]).predict(X))


def test_shared_variance_is_the_pooled_one():
    X, y = blobs(3, rows=41)
    twin = naive_bayes.GaussianNB().fit(X, y)
    twin.var_[:] = twin.class_prior_ @ twin.var_
    ours = active.GaussianNB(shared_variance=True).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), twin.predict_proba(X), atol=1e-10)


@pytest.mark.parametrize("classes", [2, 3])
def test_perceptron(classes):
    X, y = blobs(classes, rows=200)
    theirs = linear_model.Perceptron(shuffle=False, tol=None, max_iter=7).fit(X, y)
    assert (active.Perceptron(7, pocket=False).fit(X, y).predict(X) == theirs.predict(X)).all()


def test_the_pocket_is_never_worse_than_any_pass():
    X, y = blobs(2, rows=200)
    lasts = [
        active.Perceptron(passes, pocket=False).fit(X, y).score(X, y) for passes in range(1, 9)
    ]
    assert active.Perceptron(8).fit(X, y).score(X, y) >= max(lasts) > lasts[-1]


def test_learners_work_in_a_pipeline_and_a_grid_search():
    X, y = standardised("iris")
    grid = {"logistic__C": [1e-4, 10.0]}
    search = GridSearchCV(make_pipeline(StandardScaler(), active.Logistic()), grid).fit(X, y)
    assert search.best_params_ == {"logistic__C": 10.0}
    assert search.best_score_ > 0.95


def test_predicting_before_fitting_is_explained():
    with pytest.raises(sims.InputError, match="call fit first"):
        active.Logistic().predict([[1.0]])


def test_the_intercept_is_that_of_the_columns_as_given():
    rows = np.array([[0.0], [1.0], [3.0]]) + 1e6
    ridge = active.Ridge().fit(rows, [0.5, 1.0, 3.0])
    np.testing.assert_allclose(rows @ ridge.coef_ + ridge.intercept_, ridge.predict(rows))
