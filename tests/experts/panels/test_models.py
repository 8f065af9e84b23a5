import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import MultinomialNB

import experts
import sims

RNG = np.random.default_rng(0)
X = RNG.random((40, 3))
Y = X @ [1, 2, 3] + RNG.normal(size=40)
LABELS = np.where(X[:, 0] > 0.5, "yes", "no")


class Memory:
    """Predicts how many rows it has learnt, and 1000 for one of those."""

    def fit(self, X, y):
        self.rows = {tuple(row) for row in X}

    def predict(self, X):
        return [1000 if tuple(row) in self.rows else len(self.rows) for row in X]


def test_each_row_is_predicted_before_it_is_learnt():
    model = Memory()
    every_row = experts.model_panel([model], X, Y, warm_up=5, growth=0)
    assert every_row.forecasts[:, 0].tolist() == list(range(5, 40))
    doubling = experts.model_panel([model], X, Y, warm_up=5, growth=1)
    assert doubling.forecasts[:, 0].tolist() == [5] * 5 + [10] * 10 + [20] * 20
    np.testing.assert_array_equal(doubling.outcomes, Y[5:])
    assert not vars(model)


def test_classifiers_and_regressors_vote_or_give_probabilities():
    models = {"logistic": LogisticRegression(), "linear": LinearRegression()}
    panel = experts.model_panel(models, pd.DataFrame(X, index=range(40, 0, -1)), LABELS, growth=3)
    assert (panel.names, panel.loss) == (("logistic", "linear"), "zero_one")
    fitted = LogisticRegression().fit(X[:10], LABELS[:10])
    np.testing.assert_array_equal(panel.forecasts[:, 0], fitted.predict(X[10:]) == "yes")
    assert panel.bind(experts.WeightedMajority(), None).horizon == 30
    soft = experts.model_panel(models, X, LABELS, "log", growth=3)
    np.testing.assert_allclose(soft.forecasts[:, 0], fitted.predict_proba(X[10:])[:, 1])


def test_learning_in_steps_equals_refitting_for_naive_bayes():
    stepwise, refitted = (
        experts.model_panel([MultinomialNB()], sparse.coo_array(X), LABELS, "log", incremental=flag)
        for flag in (True, False)
    )
    np.testing.assert_allclose(stepwise.forecasts, refitted.forecasts)


@pytest.mark.parametrize(
    ("models", "y", "options", "said"),
    [
        ([LogisticRegression()], Y, {}, "is a classifier"),
        ([LogisticRegression()], LABELS, {"warm_up": 1}, "raise warm_up"),
        ([LinearRegression], Y, {}, "an object with fit"),
        ([Memory()], Y, {"warm_up": 40}, "leaves none"),
        ([Memory()], Y[:5], {}, "each of the 40 rows"),
        ([], Y, {}, "at least one"),
    ],
)
def test_bad_input(models, y, options, said):
    with pytest.raises(sims.InputError, match=said):
        experts.model_panel(models, X, y, **options)
