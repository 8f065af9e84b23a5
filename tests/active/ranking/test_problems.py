from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import active
import sims
from active.ranking.problems import costs as scoring
from tests.active.ranking import naive
from tests.active.tables import Log


def finals(problem, ranker, horizon, runs=1, **options):
    result = sims.run(problem, ranker, horizon=horizon, runs=runs, seed=3, jobs=1, **options)
    return result.summary().set_index("metric")["mean"]


@dataclass(frozen=True)
class AsksAll(active.Ranker):
    """Asks every pair twice over, keeps what it heard, and gives the items in their own order."""

    heard: object = None

    def choose(self, state, answers, rng):
        for first in range(answers.items):
            for second in range(answers.items):
                if first != second:
                    answers.request(first, second)

    def order(self, state, answers):
        self.heard[:] = zip(answers.winners[: answers.count], answers.losers, strict=False)
        return np.arange(answers.items)


def heard_table(problem, horizon):
    ranker = AsksAll(Log())
    scores = finals(problem, ranker, horizon, compiled=False)
    wins = np.zeros((problem.items, problem.items))
    np.add.at(wins, tuple(np.array(ranker.heard).T), 1)
    return wins, scores


def hidden_order(items):
    """The same seed hides the same order whatever the noise."""
    return np.argsort(-heard_table(active.PlantedOrder(items, flips=0), 10**4)[0].sum(axis=1))


@pytest.mark.parametrize("blur", [None, 4])
def test_scores_match_a_count_over_all_pairs(blur):
    wins, scores = heard_table(active.PlantedOrder(30, flips=0.2, blur=blur), 10**4)
    assert (wins + wins.T == 1 - np.eye(30)).all()  # each pair was paid for once
    ours, planted = naive.cost(wins, np.arange(30)), naive.cost(wins, hidden_order(30))
    assert scores["regret"] == ours - planted
    assert scores["ratio"] == pytest.approx(ours / planted)
    assert scores["kendall"] == naive.cost(np.triu(np.ones((30, 30)), 1), hidden_order(30))


@pytest.mark.parametrize(
    "problem",
    [active.PlantedOrder(120, 0.05, blur=10), active.BradleyTerry(120)],
    ids=["blur", "vary"],
)
def test_sampled_scores_are_unbiased_and_kendall_stays_exact(problem, monkeypatch):
    exact = finals(problem, active.QuickSort(), 2, runs=12, compiled=False)
    monkeypatch.setattr(scoring, "allowance", lambda items, queries: 100)
    sampled = finals(problem, active.QuickSort(), 2, runs=12, compiled=False)
    assert sampled["kendall"] == exact["kendall"]
    assert sampled["regret"] != exact["regret"]
    # About 1,200 pairs are seen in all, so three standard errors are under 7%.
    assert sampled["regret"] == pytest.approx(exact["regret"], rel=0.07)
    assert sampled["ratio"] == pytest.approx(exact["ratio"], rel=0.07)


def test_quicksort_costs_what_a_plain_one_does():
    theirs = [naive.quicksort_ratio(60, 0.1, seed) for seed in range(400)]
    ours = finals(active.PlantedOrder(60), active.QuickSort(), 2000, runs=400)["ratio"]
    assert ours == pytest.approx(np.mean(theirs), abs=3 * np.std(theirs) * (2 / 400) ** 0.5)


@pytest.mark.parametrize("distance", [1, 5, 40])
def test_flips_have_their_stated_chance_and_are_independent(distance):
    problem, pairs = active.PlantedOrder(20_100, flips=0.1, blur=5), 20_000
    problem = type("Fast", (), {**vars(problem), "chances": problem.chances})

    @np.errstate(all="ignore")
    def flips(ahead, behind):
        upset = partial(active.PlantedOrder.upset, problem, 7)
        return np.array([upset(k + ahead, k + distance + behind) for k in range(1, pairs + 1)])

    own = flips(0, 0)
    assert stats.binomtest(int(own.sum()), pairs, 0.1 + 0.4 * np.exp(-distance / 5)).pvalue > 1e-3
    for shift in (1, 1), (0, 1), (-1, 0), (-1, 1):  # the same gap, either item, or the same sum
        assert abs(np.corrcoef(own, flips(*shift))[0, 1]) < 4 / np.sqrt(pairs)


def test_bradley_terry_strengths_are_normal_with_their_stated_spread():
    problem = active.BradleyTerry(2000, spread=1.5)
    hidden = problem.draw(np.random.default_rng(0))
    behind = special.logit([problem.upset(hidden, 0, item) for item in range(2000)])
    assert stats.kstest(behind - behind.mean(), stats.norm(0, 1.5).cdf).pvalue > 1e-3


def test_bradley_terry_answers_are_fresh_and_regret_is_their_expectation():
    wins, scores = heard_table(active.BradleyTerry(4, spread=1), 12_000)
    assert wins.sum() == 12_000
    shares = wins / np.maximum(wins + wins.T, 1)
    assert shares[~np.eye(4, dtype=bool)].min() > 0
    excess = naive.cost(shares, np.arange(4)) - naive.least_cost(shares)
    assert excess > 0.3
    assert scores["regret"] == pytest.approx(excess, abs=0.1)


def test_a_table_is_scored_against_its_best_order():
    wins, ranker = naive.tournament(7, 0.3, seed=1), AsksAll(Log())
    scores = finals(active.PreferenceTable(5 * wins + 1), ranker, 21, compiled=False)
    contradicted = sum(winner > loser for winner, loser in ranker.heard)
    assert scores["regret"] == contradicted - naive.least_cost(wins)


def test_a_table_reads_the_same_from_any_form_of_file(tmp_path):
    wins, names = naive.tournament(6, 0.3, seed=2) * 3, list("fedcba")
    frame = pd.DataFrame(wins, names, names)
    frame[sorted(names)].to_csv(tmp_path / "named.csv")
    frame.to_csv(tmp_path / "header.csv", index=False)
    frame.to_csv(tmp_path / "bare.csv", index=False, header=False)
    pd.DataFrame(wins).to_csv(tmp_path / "numbered.csv")
    expected = active.PreferenceTable(wins).bind(active.QuickSort(), 9).problem.upsets
    for path in tmp_path.iterdir():
        bound = active.PreferenceTable(file=path).bind(active.QuickSort(), 9).problem
        np.testing.assert_array_equal(bound.upsets, expected, path.name)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: active.PlantedOrder(1), "items"),
        (lambda: active.PlantedOrder(10**7), "items"),
        (lambda: active.PlantedOrder(flips=0.6), "flips"),
        (lambda: active.PreferenceTable(), "either"),
        (lambda: active.PreferenceTable([[0, -1], [1, 0]]), "negative"),
        (lambda: active.PreferenceTable([[0, 1, 2], [1, 0, 2]]), "square"),
        (lambda: active.PlantedOrder().bind(sims.Policy(), 10), "needs a ranker"),
        (lambda: active.PlantedOrder().bind(active.QuickSort(), None), "horizon"),
        (lambda: active.BradleyTerry().bind(active.QuickSort(), 10**9), "at most"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(sims.InputError, match=message):
        build()
