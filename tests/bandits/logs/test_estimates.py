import json

import numpy as np
import pandas as pd
import pytest

import bandits
import sims
from bandits.logs import sequence
from bandits.logs.log import Log
from bandits.logs.reward_model import CrossFit
from tests.bandits.logs.adaptive import coverage

NAMES = {
    **{name: name for name in ("IPS", "SNIPS", "DM", "DR")},
    "clipped IPS": "IPS clipped at 3",
    "SNDR": "self-normalised DR",
    "switch DR": "switch DR at 3",
    "shrunk DR": "shrunk DR at 9",
}


def by_name(*arguments, **options):
    return bandits.evaluate(*arguments, **options).set_index("estimator")


@pytest.mark.parametrize("shift", [0, 1e9])
def test_estimates_and_errors_are_those_of_their_formulas(shift):
    rng, rows = np.random.default_rng(0), 40_000
    r, q, d = rng.normal(size=(3, rows)) + shift
    p, target = rng.uniform(0.01, 1, (2, rows))
    w = target / p
    table = by_name(r, p, target, predicted=q, expected=d, cap=5)
    snips, error = w @ (r - shift) / w.sum(), w @ (r - q) / w.sum()
    terms = {
        "IPS": w * r,
        "SNIPS": shift + snips + w * (r - shift - snips) / w.mean(),
        "DR": d + w * (r - q),
        "SNDR": d + error + w * (r - q - error) / w.mean(),
    }
    for name, each in terms.items():
        assert table["estimate"][name] == pytest.approx(each.mean(), rel=1e-12, abs=1e-12)
        assert table["stderr"][name] == pytest.approx(each.std(ddof=1) / 200, rel=1e-6)
    assert table["estimate"]["clipped IPS"] == pytest.approx(np.mean(np.minimum(w, 5) * r))
    assert table["estimate"]["switch DR"] == pytest.approx(np.mean(d + w * (w <= 5) * (r - q)))


@pytest.mark.parametrize(
    ("kind", "target"),
    [("random", "thompson"), ("random", "favourite"), ("bts", "uniform"), ("bts", "favourite")],
)
def test_against_obp_and_vw_estimators(shared, kind, target, monkeypatch):
    monkeypatch.setattr(sequence, "HIGHEST_GUESS", np.inf)  # theirs leaves out that limit
    folder = shared / "contextual"
    expected = json.loads((folder / "reference/ope.json").read_text())[
        f"{kind} log, target {target}"
    ]
    log, keys = pd.read_csv(folder / f"data/obd_men_{kind}.csv.gz"), ["user_feature_0", "position"]
    inputs = pd.read_csv(folder / "reference/ope_inputs.csv").assign(uniform=1 / 34)
    chances, model = (
        inputs.pivot(index=keys, columns="item_id", values=name)
        .loc[pd.MultiIndex.from_frame(log[keys])]
        .to_numpy()
        for name in (target, "predicted")
    )
    cells = np.arange(len(log)), log["item_id"].to_numpy()

    def estimated(model, **options):
        given = log["click"], log["propensity_score"], chances[cells]
        return by_name(*given, predicted=model[cells], expected=(chances * model).sum(1), **options)

    table = estimated(model, cap=3, interval="normal")
    for ours, theirs in NAMES.items():
        assert table["estimate"][ours] == pytest.approx(expected[theirs], rel=1e-8)
    for fact in "mean weight", "largest weight", "effective rows":
        assert table.attrs["overlap"][fact.replace(" ", "_")] == pytest.approx(
            expected[fact], rel=1e-8
        )
    ends = table.loc["IPS", ["low", "high"]].tolist()
    assert ends == pytest.approx(expected["IPS normal interval"], rel=1e-8)
    ends = estimated(model, interval="sequence").loc["IPS", ["low", "high"]].tolist()
    assert ends == pytest.approx(expected["confidence sequence"], rel=1e-8)

    model, features = np.empty(model.shape), pd.get_dummies(log[keys[0]]).to_numpy(float)
    for rows in log.groupby("position").indices.values():
        columns = cells[1][rows], log["click"].to_numpy(float)[rows], None, features[rows]
        part = Log("", [""] * 34, *columns, np.zeros((len(rows), 34, 0)))
        model[rows] = CrossFit(part, rows % 3, has_interactions=False).predictions(slice(None))
    for name in "DM", "DR":
        assert estimated(model)["estimate"][name] == pytest.approx(
            expected[f"cross-fitted {name}"], rel=1e-8
        )


def test_an_adaptive_logs_model_never_looks_ahead():
    rng = np.random.default_rng(0)
    columns = rng.integers(3, size=900), rng.normal(size=900), None, rng.normal(size=(900, 2))
    log = Log("", [""] * 3, *columns, rng.normal(size=(900, 3, 1)))
    before = CrossFit(log, None).predictions(slice(None))
    log.rewards[500:] = log.rewards[500:][::-1].copy()
    after = CrossFit(log, None).predictions(slice(None))
    np.testing.assert_allclose(before[:501], after[:501], atol=1e-12)
    assert not np.allclose(before[600:], after[600:])


def test_the_usual_interval_covers_on_an_adaptive_log_where_the_normal_one_does_not():
    table = coverage([0.5, 0.6], logs=700, intervals=("robust", "normal"))["coverage"]
    assert table["robust"].min() >= 0.94
    assert table["normal"].min() < 0.92


def test_the_usual_interval_is_hardly_wider_on_a_good_log():
    rng = np.random.default_rng(0)
    given = rng.random(5000) < 0.3, 0.25, rng.integers(4, size=5000) == 0
    robust, normal = (by_name(*given, interval=each) for each in ("robust", "normal"))
    assert ((robust["high"] - robust["low"]) < 1.05 * (normal["high"] - normal["low"])).all()


@pytest.mark.parametrize(
    ("logged", "target", "message"),
    [
        ([0.001] + [0.9] * 999, 0.5, "only 4 effective rows"),
        (1.0, 0.5, "seldom or never makes"),
        (0.25, 0.5, "probabilities are wrong"),
        (0.5, 0.0, "only 0 effective rows"),
    ],
)
def test_a_log_that_cannot_answer_says_so(logged, target, message):
    table = bandits.evaluate([0, 1] * 500, logged, target)
    assert message in table.attrs["verdict"][0]
    assert not table["recommended"].any()


def test_choices_that_the_log_could_not_make_widen_the_interval_by_their_share():
    rewards, is_closed = np.zeros(10_000), np.arange(10_000) < 500
    table = by_name(rewards, np.where(is_closed, 1, 0.5), np.where(is_closed, 0, 0.5))
    assert (table["high"] > 0.05).all()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (
            ([1, 0], [0.5, 0], [1, 1]),
            r"logged is 0 in row 1, which is not a probability in \(0, 1\]",
        ),
        (([1, 0], [0.5, 1.5], [1, 1]), "logged is 1.5 in row 1"),
        (([1, np.nan], [0.5, 0.5], [1, 1]), "rewards is nan in row 1"),
        (([1, 0], [0.5, 0.5], [1, -1]), "target is -1 in row 1"),
        (([1, 0], [0.5], [1, 1]), "logged has 1 rows, and rewards has 2"),
        (([], [], []), "rewards should be a list"),
        (([1, 0], [0.5, 0.5]), "target should be a list"),
    ],
)
def test_bad_numbers_are_named(given, message):
    with pytest.raises(sims.InputError, match=message):
        bandits.evaluate(*given)
