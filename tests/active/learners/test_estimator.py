import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import active
import sims
from tests.active.tables import blobs

X, Y = blobs(3, rows=60)


def scores(pool):
    result = sims.run(pool, [active.Margin()], horizon=13, runs=1, seed=1, compiled=False)
    return result.summary()["mean"].tolist()


@pytest.mark.parametrize("names", [[1, 2, 3], ["c", "a", "b"]])
def test_class_weights_refer_to_the_users_own_labels(names):
    y, estimator = np.array(names)[Y], LogisticRegression(class_weight={names[0]: 50})
    labeller = active.Labeller(X, active.Margin(), estimator).teach(range(40), y[:40])
    expected = estimator.fit(X[:40], y[:40]).predict_proba(X)
    np.testing.assert_allclose(labeller.predict_proba(), expected)


def test_scores_of_pairs_are_not_taken_for_scores_of_classes():
    pairs = SVC(decision_function_shape="ovo")
    assert scores(active.Pool(X, Y, learner=pairs)) == scores(active.Pool(X, Y, learner=SVC()))


def test_a_pipeline_that_needs_counts_gets_them_unscaled():
    bare = active.Pool(abs(X), Y, learner=MultinomialNB())
    assert scores(active.Pool(abs(X), Y, learner=make_pipeline(MultinomialNB()))) == scores(bare)


def test_a_pipeline_may_read_a_column_of_free_text():
    texts, y = active.Documents(rows=150).load()
    texts[1] = texts[0]
    frame = pd.DataFrame({"id": range(150), "body": texts})
    picking = make_column_transformer((TfidfVectorizer(), "body"))
    pool = active.Pool(frame, y, learner=make_pipeline(picking, LogisticRegression()))
    plain = active.Pool(texts, y, learner=make_pipeline(TfidfVectorizer(), LogisticRegression()))
    assert len(pool.examples.sizes) == 149
    assert scores(pool) == scores(plain)


def test_a_clusterer_is_no_learner():
    with pytest.raises(sims.InputError, match="classifier or regressor"):
        active.Pool(X, Y, learner=KMeans())


def test_a_study_names_an_estimator(tmp_path):
    (tmp_path / "study.toml").write_text(
        'horizon = 13\nruns = 1\nseed = 1\n[[policy]]\nuse = "active.Margin"\n[[problem]]\n'
        'use = "active.Circle"\nrows = 80\nlearner = { sklearn = "SVC", C = 10 }\n'
    )
    means = sims.load_study(tmp_path / "study.toml").run().summary()["mean"].tolist()
    assert means == scores(active.Circle(rows=80, learner=SVC(C=10)))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"sklearn": "svc"}, "did you mean 'SVC'"),
        ({"sklearn": "os.system"}, "no scikit-learn classifier"),
        ({"sklearn": "SVC", "kernal": "rbf"}, "did you mean 'kernel'"),
        ({"sklearn": "VotingClassifier"}, "build it in Python"),
    ],
)
def test_a_badly_named_estimator_is_refused(table, message):
    with pytest.raises(sims.InputError, match=message):
        active.Circle(learner=table)
