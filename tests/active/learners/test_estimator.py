import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.ensemble import VotingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC, LinearSVC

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


def bigrams():
    return TfidfVectorizer(ngram_range=(2, 2))


def first_letters(documents):
    return [[ord(document[0]) - 100] for document in documents]


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(active.MinwiseHasher(ngram_range=(2, 2)), LogisticRegression()),
        make_pipeline(make_union(bigrams(), TfidfVectorizer()), LogisticRegression()),
        make_pipeline(FunctionTransformer(np.copy), bigrams(), LogisticRegression()),
        make_pipeline(FunctionTransformer(first_letters), LogisticRegression()),
        GridSearchCV(make_pipeline(bigrams(), LogisticRegression()), {}, cv=2),
        CalibratedClassifierCV(make_pipeline(bigrams(), LinearSVC(random_state=0)), cv=2),
        VotingClassifier([("one", make_pipeline(bigrams(), LogisticRegression()))], voting="soft"),
    ],
)
def test_whatever_reads_text_gives_what_scikit_learn_gives(estimator):
    texts = [f"{start} at all {n}" for n in range(30) for start in ("not bad", "bad not")]
    labels = ["good", "poor"] * 30
    labeller = active.Labeller(texts, learner=estimator).teach(range(40), labels[:40])
    expected = estimator.fit(texts[:40], labels[:40]).predict_proba(texts[40:])
    np.testing.assert_allclose(labeller.predict_proba(texts[40:]), expected)
    result = sims.run(active.Pool(texts, labels, learner=estimator), active.Random(), 20, 1)
    assert result.summary().query("metric == 'error'")["mean"].item() == 0


def test_a_function_of_the_coded_features_still_gets_them():
    dense = make_pipeline(FunctionTransformer(lambda X: X.toarray()), LogisticRegression())
    labeller = active.Labeller(["good day", "bad day"] * 3, learner=dense).teach([0, 1], [1, 0])
    assert labeller.predict(["good", "bad"]).tolist() == [1, 0]
