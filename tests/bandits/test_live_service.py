"""``Live`` as a service uses it."""

import copy
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import Ridge

import bandits
import sims
from tests.bandits.contextual.test_policies import POLICIES as CONTEXTUAL
from tests.bandits.contextual.test_policies import Remembers
from tests.bandits.test_policies import name

CONTEXT_FREE = [
    *(bandits.UCB1(), bandits.Greedy(), bandits.EpsilonGreedy(0.3), bandits.Boltzmann(0.5)),
    *(bandits.Thompson(), bandits.GaussianThompson(), bandits.Exp3(0.6), bandits.Exp3IX(0.1)),
    *(
        bandits.TsallisINF(),
        bandits.SlidingWindowUCB(30),
        bandits.DiscountedUCB(0.95),
        bandits.TsallisINF(),
    ),
    bandits.ABTest(500),
]
STATING = CONTEXT_FREE + CONTEXTUAL
MEANS = {"a": 0.4, "b": 0.5, "c": 0.6, "d": 0.3, "e": 0.95}
X = [1.0, -0.3]


def live_of(policy, arms="abcd", **options):
    options = {"horizon": 1000, "features": 2, "seed": 1, "compiled": False} | options
    return bandits.Live(policy, list(arms), **options)


def drive(live, steps, seed=0):
    rng, arms = np.random.default_rng(seed), []
    for _ in range(steps):
        x = [1, rng.normal()]
        arms.append(live.choose(x))
        live.update(arms[-1], rng.random() < MEANS[arms[-1]], x)
    return arms


@pytest.mark.parametrize("policy", [*STATING, bandits.Doubling(bandits.Exp3(), 25)], ids=name)
def test_choices_fall_as_the_probabilities_say_among_all_arms_or_some(policy):
    live = live_of(policy)
    drive(live, 150)
    for among in None, ["d", "a"]:
        chances = live.probabilities(X, among=among)
        assert chances.sum() == pytest.approx(1)
        assert among is None or chances[["b", "c"]].sum() == 0
        draws = 300 if name(policy) == "Exp4" else 1500
        counts = pd.Series([live.choose(X, among=among) for _ in range(draws)]).value_counts()
        for arm, chance in chances.items():
            assert stats.binomtest(counts.get(arm, 0), draws, min(chance, 1)).pvalue > 1e-5


@pytest.mark.parametrize("policy", STATING, ids=name)
def test_asking_for_probabilities_changes_no_draw(policy):
    asked, quiet = live_of(policy), live_of(policy)
    for seed in range(4):
        asked.probabilities(X, among=["a"])
        assert drive(asked, 8, seed) == drive(quiet, 8, seed)


@pytest.mark.parametrize("policy", [p for p in STATING if name(p) != "Exp4"], ids=name)
def test_arms_come_and_go_and_the_others_keep_what_was_learnt(policy):
    live = live_of(policy)
    drive(live, 60)
    before = live.probabilities(X, among=["a", "c", "d"]).drop("b")
    live.retire_arm("b")
    live.add_arm("e")
    assert live.arms == ["a", "c", "d", "e"]
    if name(policy) not in ("TsallisINF", "SlidingWindowUCB"):  # these depend on all the arms
        np.testing.assert_allclose(
            live.probabilities(X, among=list("acd")).drop("e"), before, atol=1e-7
        )
    chosen = drive(live, 900)
    assert "b" not in chosen
    assert name(policy) == "ContextualGreedy" or chosen[-300:].count("e") > 110
    with pytest.raises(sims.InputError, match="'b' has been retired"):
        live.update("b", 1, X)


@pytest.mark.parametrize("policy", [bandits.UCB1(), bandits.Thompson(), bandits.LinUCB()], ids=name)
def test_compiled_and_plain_agree_through_changes_of_arms(policy):
    def story(live):
        chosen = drive(live, 50)
        live.add_arm("e")
        chosen += [*drive(live, 50), live.choose(X, among=["a", "d"])]
        live.retire_arm("a")
        return chosen + drive(live, 50)

    assert story(live_of(policy, compiled=True)) == story(live_of(policy))


def test_priors_count_as_pulls():
    live = bandits.Live(bandits.Thompson(), ["a", "b"], priors={"a": (0.3, 100)})
    assert live.probabilities()["a"] == pytest.approx(31 / 102)
    live.retire_arm("b")
    live.add_arm("c", prior=(0.3, 100))
    assert live.probabilities().tolist() == pytest.approx([0.5, 0.5])
    sure = bandits.Live(bandits.Thompson(prior=(2, 98)), 2)
    sure.update(0, 1)
    draws = np.random.default_rng(0).beta([3, 2], 98, (10**6, 2))
    assert sure.probabilities()[0] == pytest.approx(np.mean(draws[:, 0] > draws[:, 1]), abs=0.002)


@pytest.mark.parametrize(
    "policy", [bandits.UCB1(), bandits.Exp3(0.1), bandits.SquareCB()], ids=name
)
def test_a_warm_start_is_the_same_as_the_updates(policy, tmp_path):
    log = bandits.simulate_log(bandits.LogisticArms(3, 2), bandits.Exp3(), 200, compiled=False)
    log.to_csv(tmp_path / "log.csv", sep=";", decimal=",", index=False)
    by_hand, from_frame, from_file = (live_of(policy, range(3)) for _ in range(3))
    for row in log.itertuples():
        by_hand.update(row.arm, row.reward, [row.x0, row.x1], probability=row.probability)
    from_frame.warm_start(log)
    from_file.warm_start(tmp_path / "log.csv")
    for live in from_frame, from_file:
        assert live.pulls == 200
        np.testing.assert_allclose(live.probabilities(X), by_hand.probabilities(X))


def test_threads_lose_no_update():
    live = bandits.Live(bandits.LinUCB(0), 2, features=30, seed=0)
    twin, rows = copy.copy(live), np.random.default_rng(0).normal(size=(8000, 30))

    def serve(x, live=live):
        live.choose_with_probability(x)
        live.update(int(x[0] > 0), x[1], x)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(serve, rows))
    for x in rows:
        serve(x, twin)
    fits = [each._steps.play.state.fit.own.weights for each in (live, twin)]
    np.testing.assert_allclose(*fits, atol=1e-10)
    assert live.pulls == 8000


@pytest.mark.parametrize(
    ("policy", "compiled"),
    [
        *((policy, False) for policy in [*STATING, bandits.SuccessiveRejects(), Remembers()]),
        *((policy, True) for policy in (bandits.Thompson(), bandits.LinUCB(), bandits.Bagging())),
    ],
    ids=lambda each: each if isinstance(each, bool) else name(each),
)
def test_a_saved_policy_a_pickle_and_a_copy_carry_on_with_the_same_draws(
    policy, compiled, tmp_path
):
    live = live_of(policy, compiled=compiled)
    drive(live, 30)
    awaited = live.choose(X)
    live.save(tmp_path / "saved")
    twins = [pickle.loads(pickle.dumps(live)), copy.copy(live), copy.deepcopy(live)]
    twins += [
        bandits.Live.load(tmp_path / "saved", policy, compiled=way) for way in {False, compiled}
    ]
    for each in live, *twins:
        each.update(awaited, 1, X)
    expected = drive(live, 30)
    assert all(drive(twin, 30) == expected for twin in twins)


def test_a_reservoir_is_saved_too(tmp_path):
    def steps(live):
        return [(arm := live.choose(), live.update(arm, live.pulls % 3 > 0))[0] for _ in range(40)]

    live = bandits.Live(bandits.EmpiricalCBT(), horizon=500, seed=0)
    steps(live)
    live.save(tmp_path / "saved")
    assert steps(bandits.Live.load(tmp_path / "saved", bandits.EmpiricalCBT())) == steps(live)


@pytest.mark.parametrize(
    "policy",
    [
        *(bandits.Thompson(), bandits.UCB1(), bandits.LinUCB()),
        *(bandits.SlidingWindowUCB(20), bandits.DiscountedUCB(0.95), bandits.TsallisINF()),
    ],
    ids=name,
)
def test_files_of_version_1_open(policy):
    live = live_of(policy)
    drive(live, 30)
    saved = Path(__file__).parent / "live_state_1" / f"{name(policy)}.json"
    assert drive(bandits.Live.load(saved, policy), 30) == drive(live, 30)


@pytest.mark.parametrize(
    ("policy", "rewards"),
    [
        (bandits.KLUCB(), bandits.Poisson()),
        (bandits.IMED(), bandits.Exponential()),
        (bandits.RobustUCB(moment=9, exploration=0.1), bandits.Pareto(1.5)),
    ],
    ids=name,
)
def test_a_loaded_policy_is_told_the_same_of_its_rewards(policy, rewards, tmp_path):
    live = live_of(policy, rewards=rewards)
    drive(live, 30)
    live.save(tmp_path / "saved")
    assert drive(bandits.Live.load(tmp_path / "saved", policy), 100) == drive(live, 100)


def test_robust_ucb_counts_every_pull_of_a_prior():
    priors = {"a": (0.6, 5000), "b": (0.7, 5000), "c": (0.65, 200)}
    assert live_of(bandits.RobustUCB(), "abc", priors=priors).choose(X) == "c"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[: len(text) // 2], "is damaged"),
        (lambda text: text.replace("AAAA", "AAAB", 1), "changed since it was saved"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "format version 2"),
        (lambda text: json.dumps([1]), "not a saved"),
        (lambda text: text, r"holds LinUCB\(alpha=1.0, .*, and not LinUCB\(alpha=2"),
    ],
)
def test_a_damaged_file_or_another_policy_is_refused(change, message, tmp_path):
    live_of(bandits.LinUCB()).save(file := tmp_path / "saved")
    file.write_text(change(file.read_text()))
    with pytest.raises(sims.InputError, match=message):
        bandits.Live.load(file, bandits.LinUCB(2))


def test_what_cannot_be_saved_leaves_the_old_file(tmp_path):
    (file := tmp_path / "saved").write_text("old")
    with pytest.raises(sims.InputError, match="only pickle can store"):
        live_of(bandits.SquareCB(model=Ridge())).save(file)
    with pytest.raises(sims.InputError, match="holds a Banner"):
        live_of(bandits.UCB1(), [type("Banner", (), {})()]).save(file)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


LOG = pd.DataFrame({"arm": ["a", "z"], "reward": [1, 0], "x": [0.5, 0.1], "y": [0.2, 0.4]})


@pytest.mark.parametrize("policy", [bandits.Thompson(), bandits.LinearThompson()], ids=name)
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda live: live.choose([1, 2, 3]), "should have 2 numbers, not 3"),
        (lambda live: live.choose(), "needs a context"),
        (lambda live: live.choose([1, np.nan]), "nan at place 1"),
        (lambda live: live.choose(["a", 1]), "should be numbers"),
        (lambda live: live.choose(X, among=["z"]), "'z' is not one of the arms"),
        (lambda live: live.choose(X, among=[]), "at least one arm"),
        (lambda live: live.update("a", 1, [np.inf, 1]), "inf at place 0"),
        (lambda live: live.update("a", np.nan, X), "reward nan"),
        (lambda live: live.update([], 1, X), "not one of the arms"),
        (lambda live: live.update("a", 1, X, probability=0), r"in \(0, 1\]"),
        (lambda live: live.update("a", 1, X, probability=1.2), r"in \(0, 1\]"),
        (lambda live: live.update("a", 1, X, among=["b"]), "not among the arms"),
        (lambda live: live.add_arm("a"), "already"),
        (lambda live: live.add_arm("e", prior=(30, 70, 1)), "prior"),
        (lambda live: live.retire_arm("z"), "not one of the arms"),
        (lambda live: live.warm_start(LOG), "row 1.*'z' is not one of the arms"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(policy, call, message):
    live = live_of(policy)
    drive(live, 10)
    arm, twin = live.choose(X), copy.copy(live)
    with pytest.raises(sims.InputError, match=message):
        call(live)
    live.update(arm, 1), twin.update(arm, 1)
    assert drive(live, 20) == drive(twin, 20)


def test_an_update_needs_its_context_once_several_are_awaited():
    live = bandits.Live(bandits.LinUCB(), ["a"], features=["age", "visits"], compiled=False)
    live.choose({"visits": 2, "age": 1}), live.choose(pd.Series({"age": 3, "visits": 4}))
    with pytest.raises(sims.InputError, match="give update the context"):
        live.update("a", 1)
    with pytest.raises(sims.InputError, match="no value for 'visits'"):
        live.update("a", 1, {"age": 1})


def test_a_subclass_that_plays_otherwise_claims_no_probabilities():
    class Lazy(bandits.Exp3):
        def choose(self, state, t, rng):
            return 0

    with pytest.raises(sims.InputError, match="cannot give its probabilities"):
        live_of(Lazy(0.1)).probabilities(X)
