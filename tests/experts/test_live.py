import copy
import pickle

import numpy as np
import pandas as pd
import pytest

import experts
import sims
from tests.experts.samples import forecasts

X, Y = forecasts(30, 3, absence=0.3)


@pytest.mark.parametrize("delay", [0, 3])
@pytest.mark.parametrize(
    ("rule", "compiled"),
    [
        (experts.MLPoly(), True),
        (experts.EWA(), False),
        (experts.Ridge(), False),
        (experts.FollowThePerturbedLeader(), False),
    ],
)
def test_stepping_gives_the_blend_of_the_whole_table(rule, compiled, delay):
    live, predictions, weights = experts.Live(rule, 3, seed=0, compiled=compiled), [], []
    for t, row in enumerate(X):
        predictions.append(live.predict(row))
        weights.append(live.weights)
        if t >= delay:
            live.update(Y[t - delay])
    fit = experts.blend(X, Y, rule, delay=delay, compiled=compiled)
    np.testing.assert_array_equal(predictions, fit.predictions)
    np.testing.assert_array_equal(weights, fit.weights)


def test_outcomes_come_in_any_order_or_never():
    live = experts.Live(experts.EWA(0.5), ["a", "b"], gradient=False, compiled=False)
    for key, row in {
        "mon": {"a": 0, "b": 2},
        "tue": pd.Series({"b": 1, "a": 3}),
        "wed": [5, 9],
    }.items():
        live.predict(row, key)
    live.update(3, "tue")
    live.update(None, "wed")
    live.update(0)
    live.predict([0, 0])
    np.testing.assert_allclose(live.weights, np.exp([0, -4]) / np.exp([0, -4]).sum())


@pytest.mark.parametrize("duplicate", [copy.copy, lambda live: pickle.loads(pickle.dumps(live))])
def test_a_copy_carries_on_apart(duplicate):
    live = experts.Live(experts.MLPoly(), 3)
    for row, outcome in zip(X[:9], Y, strict=False):
        live.predict(row)
        live.update(outcome)
    live.predict(X[9])
    twin, blends = duplicate(live), []
    for each in (live, twin):
        each.update(Y[9])
        blends.append(each.predict([1, 2, 4]))
    assert blends[0] == blends[1] != 7 / 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda live: live.predict([1]), "2 experts and 1 forecasts"),
        (lambda live: live.predict({"c": 1}), "'c' is not one of"),
        (lambda live: live.predict([1, "x"]), "should be numbers"),
        (lambda live: live.predict([1, np.inf]), "column 'b'"),
        (lambda live: live.predict([1, 2], "k"), "still waits"),
        (lambda live: live.update(np.inf), "inf"),
        (lambda live: live.update(1, "j"), "no round 'j'"),
    ],
)
def test_bad_input_leaves_the_rule_as_it_was(call, message):
    live = experts.Live(experts.MLPoly(), ["a", "b"], compiled=False)
    live.predict([0, 4], "k")
    with pytest.raises(sims.InputError, match=message):
        call(live)
    live.update(3)
    assert live.predict([0, 4]) == 4
