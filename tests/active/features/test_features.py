import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import active
import sims
from active.features.inputs import encode
from active.features.rows import as_matrix
from active.features.scalers import source_of
from tests.active.tables import Spy, curve, run


def frame(rows=30):
    rng = np.random.default_rng(0)
    columns = {
        "Unnamed: 0": np.arange(rows),
        "customer_id": rng.permutation(1000)[:rows],
        "joined": pd.date_range("2024-01-01", periods=rows),
        "seen": pd.date_range("2024-01-01", periods=rows).strftime("%Y-%m-%d"),
        "name": [f"person {i}" for i in range(rows)],
        "size": np.r_[np.nan, rng.normal(size=rows - 1)],
        "colour": np.resize(["red", "blue", None], rows),
        "member": np.resize([True, False], rows),
    }
    return pd.DataFrame(columns).assign(label=np.resize(list("aab"), rows))


def test_ids_and_dates_are_left_out_with_a_note_from_frames_and_files(tmp_path):
    frame().to_csv(tmp_path / "people.csv", index=False)
    for pool in (active.Pool(frame(), "label"), active.FilePool(tmp_path / "people.csv", "label")):
        matrix, note = pool.examples.features.matrix, pool.bind(active.Margin(), 15).notes[0]
        np.testing.assert_allclose(matrix[:, 0], frame()["size"])
        np.testing.assert_array_equal(matrix[:3, 1:4], [[0, 0, 1], [0, 1, 0], [1, 0, 0]])
        assert matrix.shape[1] <= 6
        assert all(repr(name) in note for name in frame().columns[:5])


def test_a_labeller_warns_of_columns_left_out_and_codes_new_rows_alike():
    table = frame().drop(columns="label")
    with pytest.warns(UserWarning, match="customer_id"):
        labeller = active.Labeller(table).teach(range(20), frame()["label"][:20])
    shuffled = table.iloc[::-1, ::-1]
    np.testing.assert_allclose(labeller.predict_proba(shuffled), labeller.predict_proba()[::-1])


def test_an_index_in_a_bare_array_is_pointed_out():
    with pytest.warns(UserWarning, match="Column 0 of X goes up by one"):
        active.Labeller(np.c_[np.arange(30), np.ones(30)])


def test_labels_left_among_the_features_are_refused():
    with pytest.raises(sims.InputError, match="still holds the labels"):
        active.Pool(frame(), frame()["label"])


def test_a_file_pool_leaves_out_unlabelled_rows_and_keeps_what_it_is_told_to(tmp_path):
    table = frame()
    table.loc[:4, "label"] = None
    table.to_csv(tmp_path / "a.csv", index=False)
    pool = active.FilePool(
        tmp_path / "a.csv", "Label", keep="customer_id", ignore=["colour", "member"]
    )
    np.testing.assert_allclose(pool.examples.features.matrix, table[["customer_id", "size"]][5:])
    table.assign(label="a").to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(sims.InputError, match="fewer than two classes"):
        active.FilePool(tmp_path / "a.csv", "label").bind(active.Margin(), 5)


def test_tf_idf_is_scikit_learns_fitted_on_the_pool_alone():
    texts = [*active.Documents(rows=30, length=8).load()[0], "", "only unseen words"]
    source, pool, test = source_of(encode(texts), True, None), np.arange(20), np.arange(20, 32)
    twin, measures = TfidfVectorizer().fit(texts[:20]), source.measure(pool)
    for which in (pool, test):
        ours = as_matrix(source.scaled(which, measures), np.arange(len(which)))
        np.testing.assert_allclose(
            ours.toarray(), twin.transform([texts[i] for i in which]).toarray()
        )


def test_sparse_rows_are_never_made_dense():
    rng, rows, spy = np.random.default_rng(0), 20_000, Spy()
    y = np.arange(rows) % 2
    columns = np.c_[y, rng.integers(2, 2**22, size=(rows, 3))]  # 670 GB if dense
    X = csr_matrix((np.ones(4 * rows), columns.ravel(), np.arange(rows + 1) * 4), (rows, 2**22))
    assert curve(run(active.Pool(X, y, initial=2, batch=10), spy, 22, runs=1), "error")[22] == 0
    labeller = active.Labeller(X, active.Diverse(active.Margin())).teach([0, 1], [0, 1])
    assert len(labeller.suggest(3)) == 3
    assert (labeller.predict(X[:9]) == y[:9]).all()


def test_the_default_text_learner_lets_random_sampling_find_spam(shared):
    def missed(learner):
        options = {"header": False, "learner": learner, "initial": 0, "batch": 400}
        pool = active.FilePool(shared / "text" / "sms.tsv", "1", text="2", **options)
        return curve(run(pool, active.Random(), 400), "balanced_error")[400]

    assert missed(active.Logistic(C=1)) > 0.45
    assert missed(None) < 0.2


@pytest.mark.filterwarnings("ignore:Not used as features")
@pytest.mark.parametrize("is_text", [True, False])
def test_a_pipeline_that_makes_its_own_features_gets_the_raw_rows(is_text):
    if is_text:
        (X, y), first = active.Documents(rows=60, emphasis=9).load(), TfidfVectorizer()
    else:
        X, y = frame(60).drop(columns="label"), frame(60)["label"]
        first = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["colour"]))
    pipeline = make_pipeline(first, LogisticRegression(C=100))
    labeller = active.Labeller(X, active.Diverse(active.Margin()), pipeline).teach(
        range(20), y[:20]
    )
    wanted = clone(pipeline).fit(X[:20], y[:20]).predict_proba(X)
    np.testing.assert_allclose(labeller.predict_proba(), wanted)
    np.testing.assert_allclose(labeller.predict_proba(X[30:]), wanted[30:])
    pool = active.Pool(X, y, learner=pipeline, initial=0, batch=10)
    assert curve(run(pool, active.Margin(), 30), "error")[30] < 0.1


def test_an_estimator_that_cannot_be_fitted_is_never_passed_over_in_silence():
    (X, y), broken = active.Circle(rows=200).load(), LogisticRegression(C=-1)
    with pytest.warns(UserWarning, match="cannot be fitted yet"):
        active.Labeller(X, learner=broken).teach(range(20), y[:20]).suggest()
    with pytest.raises(sims.PluginError, match="'C' parameter"):
        run(active.Pool(X, y, learner=broken), active.Margin(), 20)


def test_a_labeller_survives_pickling():
    texts, y = active.Documents(rows=60).load()
    labeller = active.Labeller(texts).teach(range(20), y[:20])
    wanted = labeller.predict_proba(texts)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(labeller)).predict_proba(texts), wanted)
