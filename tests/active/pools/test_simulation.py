from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVC

import active
import sims
from active.features.duplicates import group_duplicates
from active.pools.split import split
from tests.active.tables import Spy, blobs, curve, run, standardised


def replay_split(pool, seed=0):
    examples, quota = pool.examples, pool.examples.features.count - pool.pool_rows
    return split(examples.groups, examples.sizes, quota, sims.run_streams(seed, 0)[0])


@pytest.mark.parametrize("batch", [1, 4])
def test_scores_match_a_replay_with_scikit_learn(batch):
    X, y = blobs(3, rows=100)
    pool, spy = active.Pool(X * [1, 50, 1] + 7, y, batch=batch), Spy()
    result, (inside, test) = run(pool, spy, 24, runs=1), replay_split(pool)
    Z, asked = StandardScaler().fit(X[inside]).transform(X), inside[spy.views[0].labelled.rows[:24]]

    def predict(rows):
        if len(set(y[rows])) == 1:
            return np.full(len(test), y[rows[0]])
        return LogisticRegression(tol=1e-10).fit(Z[rows], y[rows]).predict(Z[test])

    assert spy.updates == [*range(1, 10), *range(10, 24, batch), 24]
    known = [max(count for count in spy.updates if count <= step) for step in range(1, 25)]
    errors = np.array([np.mean(predict(asked[:count]) != y[test]) for count in known])
    whole = np.mean(predict(inside) != y[test])
    np.testing.assert_allclose(curve(result, "error"), errors)
    np.testing.assert_allclose(curve(result, "regret"), np.cumsum(errors - whole))
    np.testing.assert_allclose(curve(result, "area"), errors.cumsum() / np.arange(1, 25))
    balanced = 1 - balanced_accuracy_score(y[test], predict(asked))
    assert curve(result, "balanced_error")[24] == pytest.approx(balanced)


def test_nothing_is_fitted_on_test_rows_or_on_labels_not_asked_for():
    X, y = blobs(2, rows=80)
    X[::7, 1] = np.nan
    (inside, test), first, second = replay_split(active.Pool(X, y)), Spy(), Spy()
    run(active.Pool(X, y), first, 20, runs=1)
    asked = first.views[0].labelled.rows[:20]
    other_X, other_y = X.copy(), 1 - y
    other_X[test] = 1000 * other_X[test] + 5
    other_y[inside[asked]] = y[inside[asked]]
    run(active.Pool(other_X, other_y), second, 20, runs=1)
    np.testing.assert_array_equal(second.views[0].rows.values, first.views[0].rows.values)
    np.testing.assert_array_equal(second.views[0].labelled.rows[:20], asked)


def test_starting_rows_ignore_the_labels_and_are_shared_by_strategies():
    (X, y), spies = blobs(2), [Spy(), Spy()]
    for spy, labels in zip(spies, [y, np.arange(40) < 2], strict=True):
        run(active.Pool(X, labels), spy, 10, runs=1)
    np.testing.assert_array_equal(*(spy.views[0].labelled.rows[:10] for spy in spies))
    result = run(active.Pool(X, y), [active.Random(), active.KCentre()], 10)
    assert (curve(result, "error", "Random") == curve(result, "error", "KCentre")).all()


def test_duplicates_stay_on_one_side():
    X, y = blobs(2, rows=30)
    X[0, 0], X[1, 1] = 0.0, np.nan
    copies = X * 1.0
    copies[0, 0] = -0.0
    pool = active.Pool(np.vstack([X, copies, X[:5]]), np.r_[y, y, y[:5]])
    for seed in range(20):
        inside, test = replay_split(pool, seed)
        assert not set(inside % 30) & set(test % 30)
        assert 18 <= len(test) <= 20


def test_rows_that_differ_are_not_duplicates():
    from scipy.sparse import csr_matrix

    X = np.array(np.unravel_index(np.arange(3**7), [3] * 7), float).T.copy()
    for form in (np.array, csr_matrix):
        assert group_duplicates(form(np.vstack([X, X[:3]]))).tolist() == [*range(3**7), 0, 1, 2]


def test_noise_changes_that_share_of_labels_to_other_classes():
    (X, y), spy = blobs(3, rows=3000), Spy()
    pool = active.Pool(X, y, noise=0.2, initial=0, batch=2000)
    run(pool, spy, 2000, runs=1)
    rows, labels, _ = spy.views[0].labelled.since(0)
    shifts = (labels.astype(int) - y[replay_split(pool)[0][rows]]) % 3
    np.testing.assert_allclose(np.bincount(shifts) / 2000, [0.8, 0.1, 0.1], atol=0.025)


def test_recall_counts_the_relevant_rows_found():
    pool = active.Imbalanced(rows=300, rare=0.1, separation=6, relevant=1)
    result = run(pool, [active.MostRelevant(), active.Random()], 210, runs=3)
    assert curve(result, "recall", "Random")[210] == pytest.approx(1)
    assert curve(result, "recall", "Random")[63] < 0.5
    assert curve(result, "recall", "MostRelevant")[63] == pytest.approx(1)
    assert active.labels_saved(result, metric="recall")["saved"].max() > 100


def test_a_stream_spends_its_budget_evenly_on_uncertain_rows():
    stream, spy = active.Stream(active.Gaussians(rows=1000), budget=80), Spy()
    spent = curve(run(stream, spy, runs=1), "labels")
    assert (spent[10], spent[700]) == (10, 80)
    assert 30 < spent[350] < 60
    view = spy.views[0]
    doubts = view.estimate(np.arange(700)).min(axis=1)
    assert doubts[view.labelled.rows[20:80]].mean() > 2.5 * doubts.mean()


def test_the_same_model_from_scikit_learn_gives_the_same_run():
    X, y = standardised("iris")
    theirs = make_pipeline(LogisticRegression(solver="newton-cholesky", tol=1e-10))
    pools = [active.Pool(X[50:], y[50:], learner=each) for each in (active.Logistic(), theirs)]
    ours, theirs = (curve(run(pool, active.Margin(), 20), "error") for pool in pools)
    np.testing.assert_allclose(ours, theirs)


@pytest.mark.parametrize(
    ("learner", "strategy"),
    [
        (make_pipeline(PolynomialFeatures(), LogisticRegression(C=100)), active.Entropy()),
        (SVC(C=100), active.Diverse(active.Margin())),
        (KNeighborsClassifier(), active.Bagging(3)),
        (RandomForestClassifier(5), active.Margin()),
    ],
    ids=["pipeline", "no probabilities", "too few rows at first", "random"],
)
def test_any_estimator_is_a_learner(learner, strategy):
    pool = active.Circle(rows=300, learner=learner, initial=3, batch=20)
    first, again = (curve(sims.run(pool, strategy, 83, 1, jobs=1), "error") for _ in range(2))
    assert first[83] < 0.2
    assert (first == again).all()


def test_learners_in_one_race_share_one_reference():
    pool, bayes = active.Documents(rows=200), active.MultinomialNB()
    result = run(
        pool, {"own": active.Margin(), "bayes": active.WithLearner(bayes, active.Margin())}, 20
    )
    alone = run(active.Documents(rows=200, learner=bayes), active.Margin(), 20)
    np.testing.assert_allclose(curve(result, "error", "bayes"), curve(alone, "error"))
    references = [curve(result, "whole_pool_error", name)[20] for name in ("own", "bayes")]
    assert references[0] == references[1] != curve(alone, "whole_pool_error")[20]


def test_a_large_pool_is_held_in_single_precision(monkeypatch):
    X, y = blobs(2, rows=200)
    double, spy = curve(run(active.Pool(X + 1e9, y), active.Margin(), 30), "error"), Spy()
    monkeypatch.setattr("active.features.scalers.MOST_CELLS_IN_DOUBLE", 100)
    np.testing.assert_allclose(curve(run(active.Pool(X + 1e9, y), spy, 30), "error"), double)
    assert spy.views[0].rows.values.dtype == np.float32


def test_labels_saved_can_be_negative_or_unknown():
    means = {
        "Random": [0.5, 0.3, 0.1, 0.1],
        "good": [0.1] * 4,
        "slow": [0.5, 0.5, 0.2, 0.1],
        "bad": [0.5] * 4,
    }
    curves = pd.DataFrame(means, index=[1, 2, 3, 4]).melt(
        ignore_index=False, var_name="policy", value_name="mean"
    )
    curves = curves.reset_index(names="step").assign(problem="p", horizon=4, metric="error")
    np.testing.assert_array_equal(active.labels_saved(curves)["saved"], [0, 2, -1, np.nan])
    np.testing.assert_array_equal(active.labels_saved(curves, 0.3)["labels"], [2, 1, 3, np.nan])


def test_the_report_has_the_queried_points_and_copes_with_negative_regret(tmp_path):
    # Pure noise, so the whole pool is no better than a few labels.
    X, y = np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) % 2
    result = run(active.Pool(X, y), [active.Random(), active.Margin()], 40, runs=4)
    assert result.finals.query("metric == 'regret'")["value"].min() < 0
    queried = result.charts.query("series == 'queried' and policy == 'Margin'")
    assert len(queried) == 40
    assert set(queried["x"]) < set(X[:, 0])
    result.report(tmp_path / "report.html")
    assert "Labels to reach a mean error" in (tmp_path / "report.html").read_text()


X, Y = blobs(3)
REFUSED = [
    (lambda: active.Pool(X, Y).bind(active.Margin(), 29), "29 queries are more than the 28 rows"),
    (lambda: active.Pool(X, Y * 0), "at least two classes"),
    (lambda: active.Pool(X, Y[1:]), "40 rows but the labels"),
    (lambda: active.Pool(X, [None, *Y[1:]]), "label of row 0 is missing"),
    (lambda: active.Pool(np.where(X > 2, np.inf, X), Y), r"row \d+, column \d is inf"),
    (lambda: active.Pool(X, np.r_[X[1:, 0], np.inf]), "label of row 39 is infinite"),
    (lambda: active.Pool(X, X[:, 0], learner=active.Logistic()), "too many to be classes"),
    (lambda: active.Pool(*active.Bundled("diabetes").load()), "214 different whole numbers"),
    (lambda: active.Pool(X[:, 0], Y), "a row for each example"),
    (lambda: active.Pool(X, Y, learner=LogisticRegression), "should be a learner"),
    (lambda: active.Pool(X * 0, Y).bind(active.Margin(), 5), "only 1 different rows"),
    (lambda: active.Pool(X, Y).bind(active.Logistic(), 5), "not a query strategy"),
    (lambda: active.Pool(X, Y).bind(active.MostRelevant(), 5), "which class is relevant"),
    (lambda: active.Pool(X, Y, relevant="x").bind(active.Random(), 5), "not one of the classes"),
    (lambda: active.Stream(active.Pool(X, Y), 99).bind(active.Margin(), None), "from its budget"),
    (
        lambda: active.Stream(active.Pool(X, Y), 9).bind(active.VarianceReduction(), 20),
        "whole pool",
    ),
    (lambda: active.Documents(learner=active.GaussianNB()).bind(active.Margin(), 5), "no sparse"),
    (lambda: active.Documents(vocabulary=9000).bind(active.Committee(), 5), "at most 2,000"),
]


@pytest.mark.parametrize(("attempt", "message"), REFUSED, ids=[text for _, text in REFUSED])
def test_bad_input_is_refused_before_any_work(attempt, message):
    with pytest.raises(sims.InputError, match=message):
        attempt()


@pytest.mark.parametrize(
    ("strategy", "learner", "message"),
    [
        (active.Margin(), active.Ridge(), "Margin needs a classifier"),
        (active.Boosting(), active.Ridge(), "needs a classifier"),
        (active.Diverse(active.DOptimal()), active.GaussianNB(), "DOptimal needs .* Fisher"),
        (active.ExpectedModelChange(), SVC(), "known gradient"),
        (active.ExpectedErrorReduction(), SVC(), "with probabilities"),
        (active.Bagging(disagreement="kl"), active.Perceptron(), "with probabilities"),
        (active.DensityWeighted(active.Diverse(active.Margin())), None, "would do nothing"),
        (active.Committee(), active.NearestNeighbours(), "no posterior"),
        (active.Random(), active.MultinomialNB(), "negative values"),
    ],
)
def test_a_strategy_that_does_not_suit_the_learner_fails_at_once(strategy, learner, message):
    with pytest.raises(sims.InputError, match=message):
        active.Pool(X, Y, learner).bind(strategy, 20)
    with pytest.raises(sims.InputError, match=message):
        active.Labeller(X, strategy, learner)


def test_hours_of_work_are_announced_with_the_way_out():
    pool, costly = active.Gaussians(rows=200_000), active.ExpectedErrorReduction()
    with pytest.raises(sims.InputError, match=r"about \d+ hours on 140,000 rows.*Subsample"):
        pool.bind(costly, 100)
    assert pool.bind(active.Subsample(costly, size=100), 100).horizon == 100
    with pytest.warns(UserWarning, match="hours"):
        pool.having(max_hours=1000.0).bind(costly, 100)


@dataclass(frozen=True)
class Repeats(active.Strategy):
    def choose(self, state, view, candidates, count, rng):
        return view.labelled.rows[:count], np.zeros(count)


def test_choosing_a_labelled_row_is_caught():
    with pytest.raises(sims.PluginError, match="no unlabelled row"):
        run(active.Pool(X, Y), Repeats(), 20)


def test_the_picture_of_a_dataframe_names_its_axes():
    rows, labels = active.Circle(rows=40).load()
    pool = active.Pool(pd.DataFrame(rows, columns=["height", "weight"]), labels)
    chart = pool.bind(active.Random(), 5).problem.picture.chart(np.arange(3))
    assert (chart.x_label, chart.y_label) == ("height", "weight")
