import itertools
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats

import active
import sims
from active import ranking
from active.ranking.answers import no_answers
from active.ranking.gibbs import new_chain
from active.ranking.opponents import after_moves, opponents_in
from active.ranking.orders import order_along
from active.ranking.reproductions import REPRODUCTIONS
from tests.active.ranking import naive

EXPORTS = [getattr(ranking, name) for name in ranking.__all__]
RANKERS = [
    each()
    for each in EXPORTS
    if isinstance(each, type) and issubclass(each, active.Ranker) and each is not active.Ranker
]
each_ranker = pytest.mark.parametrize("ranker", RANKERS, ids=lambda ranker: ranker.label)


def ratio(problem, ranker, horizon, runs):
    result = sims.run(problem, ranker, horizon=horizon, runs=runs, seed=1, jobs=1)
    return result.summary().set_index("metric").loc["ratio", "mean"]


def answered(pairs, items, vary=False):
    answers = no_answers(items, len(pairs), vary)
    for winner, loser in pairs:
        answers.request(winner, loser)
        answers.record(True)
    return answers


@each_ranker
def test_protocol_holds_and_compiling_changes_nothing(ranker):
    assert sims.check_policy(ranker, compiled=False)
    problem = active.PlantedOrder(14)
    both = [
        sims.run(problem, ranker, horizon=70, runs=2, jobs=1, compiled=compiled).curves["mean"]
        for compiled in (True, False)
    ]
    np.testing.assert_allclose(*both)


@each_ranker
@pytest.mark.parametrize("vary", [False, True])
@pytest.mark.parametrize(("items", "budget"), [(2, 5), (3, 0), (9, 4), (11, 30)])
def test_any_budget_gives_an_order_within_it(ranker, items, budget, vary):
    wins, answers = naive.tournament(items, 0.2, seed=1), []
    order = active.rank(
        items,
        lambda i, j: wins[i, j],
        budget,
        answers=answers,
        answers_vary=vary,
        ranker=ranker,
        compiled=False,
    )
    assert sorted(order) == list(range(items))
    assert len(answers) <= budget
    assert vary or len({frozenset(pair) for pair in answers}) == len(answers)


@each_ranker
def test_true_answers_and_enough_of_them_give_the_true_order(ranker):
    assert ratio(active.PlantedOrder(40, flips=0), ranker, 780, runs=5) == 1


@pytest.mark.parametrize(
    ("flips", "queries", "most"),
    [(0.1, 20_000, 1.09), (0.1, 50_000, 1.006), (0.2, 20_000, 1.12), (0.2, 50_000, 1.015)],
)
def test_the_default_comes_close_to_the_planted_order(flips, queries, most):
    assert ratio(active.PlantedOrder(1000, flips), active.DistanceBiased(), queries, 10) <= most


@pytest.mark.parametrize("problem", [active.PlantedOrder(300, 0, 10), active.BradleyTerry(300)])
@pytest.mark.parametrize("queries", [6000, 15_000])
def test_the_default_beats_repeated_quicksort_under_other_noise(problem, queries):
    rival = ratio(problem, active.RepeatedQuickSort(), queries, 5)
    assert ratio(problem, active.DistanceBiased(), queries, 5) < rival


def test_sample_and_decompose_beats_its_quicksort_and_random_pairs():
    problem = active.PlantedOrder(300)
    rivals = [
        ratio(problem, each, 12_000, 5) for each in (active.QuickSort(), active.RandomPairs())
    ]
    assert ratio(problem, active.SampleAndDecompose(), 12_000, 5) < 1.05 < min(rivals)


def test_quicksort_costs_at_most_three_times_the_least():
    problem = active.PreferenceTable(naive.tournament(12, 0.15, seed=4))
    assert 1 < ratio(problem, active.QuickSort(), 66, runs=200) < 3


@pytest.mark.parametrize("name", REPRODUCTIONS)
def test_reproductions(name):
    assert [row for row in REPRODUCTIONS[name]() if not row.is_met] == []


def test_gibbs_sweeps_draw_from_the_exact_posterior():
    pairs, odds = [(0, 1), (0, 1), (1, 2), (2, 0), (2, 3), (1, 3), (3, 2), (2, 3)], 0.25
    chain, rng = new_chain(4, len(pairs)), np.random.default_rng(0)
    chain.opponents.take_in(answered(pairs, 4, vary=True), len(pairs))
    places = np.array(list(itertools.permutations(range(4))))
    chances = odds ** sum(places[:, winner] > places[:, loser] for winner, loser in pairs)
    total, powers = np.zeros(4), odds ** np.arange(128)
    for _ in range(4000):
        for item in range(4):
            chain._redraw(item, np.zeros(4), powers, rng)
        total += chain.positions.argsort().argsort()
    np.testing.assert_allclose(total / 4000, chances @ places / chances.sum(), atol=0.08)


@pytest.mark.parametrize("end", [0.7, 200, 1000])
def test_the_order_along_the_line_is_a_stable_sort(end):
    shares = np.random.default_rng(0).beta(0.2, 0.5, 200).round(3)  # crowded, tied, and at the ends
    assert {0, 1} <= set(shares)
    assert order_along(end * shares, end).tolist() == shares.argsort(kind="stable").tolist()


def test_moves_end_where_no_single_move_gains():
    rng = np.random.default_rng(0)
    wins = naive.tournament(15, 0.3, seed=0) * (rng.random((15, 15)) < 0.6)
    order = list(after_moves(rng.permutation(15), opponents_in(answered(np.argwhere(wins), 15))))
    for item, place in itertools.product(order, range(15)):
        rest = [other for other in order if other != item]
        assert naive.cost(wins, [*rest[:place], item, *rest[place:]]) >= naive.cost(wins, order)


def test_moves_are_those_of_a_sweep_over_every_item():
    rng, items = np.random.default_rng(0), 150
    is_asked = (rng.random((items, items)) < 0.04) | (np.arange(items) < 2)  # two long lists
    pairs = np.argwhere(naive.tournament(items, 0.2, seed=0) * (is_asked | is_asked.T))
    order, opponents = rng.permutation(items), opponents_in(answered(pairs, items))
    ours, gained = after_moves(order, opponents_in(answered(pairs, items))), 1
    while gained:
        positions, gained = order.argsort() + 0.5, 0
        for item in range(items):
            positions[item], gain, _ = opponents.best_move(item, positions, 0.0, items)
            gained += gain
        order = positions.argsort(kind="stable")
    assert ours.tolist() == order.tolist()
    opponents.line_up(0, rng.permutation(items) + 0.5)
    assert len({opponents.opponent(0, k) for k in range(items - 1)}) == items - 1


def test_no_single_move_improves_the_defaults_order():
    wins, answers, heard = naive.tournament(40, 0.3, seed=0), [], np.zeros((40, 40))
    order = list(active.rank(40, lambda i, j: wins[i, j], 300, answers=answers))
    heard[tuple(np.transpose(answers))] = 1
    for item, place in itertools.product(order, range(40)):
        rest = [other for other in order if other != item]
        assert naive.cost(heard, [*rest[:place], item, *rest[place:]]) >= naive.cost(heard, order)


def test_the_default_asks_its_share_of_far_pairs():
    ranker, answers = active.DistanceBiased(far=0.4), no_answers(4000, 1000, True)
    ranker.choose(ranker.start(answers), answers, np.random.default_rng(0))
    far = np.sum(abs(answers.winners[:1000] - answers.losers[:1000]) > 1)
    distances = np.arange(2, 4000)  # log-uniform, and dropped if they pass an end
    chance = np.log1p(1 / distances) @ (1 - distances / 4000) / np.log(4000)
    assert stats.binomtest(far, 400, chance).pvalue > 1e-3


@dataclass(frozen=True)
class Faulty(active.Ranker):
    second: int = 1
    last: int = 2

    def choose(self, state, answers, rng):
        answers.request(0, self.second)

    def order(self, state, answers):
        return [0, 1, self.last]


@pytest.mark.parametrize("ranker", [Faulty(0), Faulty(3), Faulty(-1), Faulty(1, 1), Faulty(1, 3)])
def test_a_faulty_ranker_is_caught(ranker):
    with pytest.raises(sims.PluginError, match="the ranker"):
        active.rank(3, lambda i, j: i < j, ranker=ranker, compiled=False)


def test_a_ranker_that_only_repeats_itself_is_stopped():
    answers = []
    active.rank(3, lambda i, j: i < j, answers=answers, ranker=Faulty(), compiled=False)
    assert len(answers) == 1
