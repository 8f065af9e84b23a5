import itertools

import numpy as np
import pandas as pd
import pytest

import active
import sims
from active.ranking import uncertainty
from tests.active.ranking import naive


def link(fit, i, j):
    """What one comparison adds to the Hessian."""
    ends = np.eye(len(fit.items))[i] - np.eye(len(fit.items))[j]
    return np.outer(ends, ends) / (2 + 2 * np.cosh(ends @ fit.strengths))


def hessian(fit):
    wins = zip(fit._wins.winners, fit._wins.losers, fit._wins.weights, strict=True)
    links = (weight * link(fit, i, j) for i, j, weight in wins)
    return sum(links) + np.eye(len(fit.items)) / fit.prior**2


def test_the_fit_agrees_with_choix():
    choix = pytest.importorskip("choix")
    winners, losers = naive.matches(30, 1500, seed=1)
    pairs = list(zip(winners, losers, strict=True))
    theirs = choix.opt_pairwise(30, pairs, alpha=0.5, tol=1e-9)
    np.testing.assert_allclose(active.fit_strengths(winners, losers).strengths, theirs, atol=1e-5)
    unpenalised = active.fit_strengths(winners, losers, prior=1000).strengths
    np.testing.assert_allclose(unpenalised, choix.ilsr_pairwise(30, pairs), atol=1e-5)


def test_two_items_have_their_log_odds_with_a_draw_as_half():
    fit = active.fit_strengths(
        ["a", "b", "a"], ["b", "a", "b"], draws=[0, 0, 1], weights=[7, 2, 2], prior=1000
    )
    assert fit.strengths[0] - fit.strengths[1] == pytest.approx(np.log(8 / 3), abs=1e-5)
    assert fit.stderr == pytest.approx(np.sqrt(1 / 8 + 1 / 3) / 2, abs=1e-5)
    assert fit.comparisons.tolist() == [11, 11]


@pytest.mark.parametrize("prior", [0.01, 1, 1000])
@pytest.mark.parametrize("seed", range(5))
def test_lopsided_results_still_reach_the_maximum(prior, seed):
    winners, losers = naive.matches(40, 70, seed)
    weights = 10 ** np.random.default_rng(seed).uniform(0, 5, 70)
    fit = active.fit_strengths(winners, losers, weights=weights, prior=prior)
    pulls = fit._wins.weights / (
        1 + np.exp(fit.strengths[fit._wins.winners] - fit.strengths[fit._wins.losers])
    )
    size = len(fit.items)
    slope = np.bincount(fit._wins.winners, pulls, size) - np.bincount(fit._wins.losers, pulls, size)
    np.testing.assert_allclose(slope, fit.strengths / prior**2, atol=1e-6)


@pytest.mark.parametrize(("most_exact", "tolerance"), [(3000, 1e-8), (10, 0.025)])
def test_standard_errors_match_the_inverse_hessian(monkeypatch, most_exact, tolerance):
    """With few matches an item, so that the prior and the opponents' own errors both count."""
    monkeypatch.setattr(uncertainty, "MOST_EXACT", most_exact)
    fit = active.fit_strengths(*naive.matches(400, 800, seed=2))
    centre = np.eye(len(fit.items)) - 1 / len(fit.items)
    expected = np.sqrt(np.diag(centre @ np.linalg.inv(hessian(fit)) @ centre))
    np.testing.assert_allclose(fit.stderr, expected, rtol=tolerance)
    assert np.mean(fit.stderr / expected) == pytest.approx(1, abs=2 / 400)  # centring is rough
    pairs = fit.next_pairs(20)
    assert len({*pairs["first"], *pairs["second"]}) > 15


def test_a_few_next_pairs_of_many_items_begin_the_longer_list(monkeypatch):
    monkeypatch.setattr(uncertainty, "MOST_EXACT", 10)
    monkeypatch.setattr(uncertainty, "_WORK", 0)
    fit = active.fit_strengths(*naive.matches(400, 800, seed=2))
    pd.testing.assert_frame_equal(fit.next_pairs(12), fit.next_pairs(150)[:12])


def test_next_pairs_are_the_greedy_design():
    fit = active.fit_strengths(*naive.matches(9, 40, seed=3))
    known, left = hessian(fit), set(itertools.combinations(range(9), 2))
    for row in fit.next_pairs(6).itertuples():
        best = max(left, key=lambda pair: np.linalg.det(known + link(fit, *pair)))
        assert {row.first, row.second} == set(best)
        growth = np.linalg.det(known + link(fit, *best)) / np.linalg.det(known)
        assert row.information == pytest.approx(np.log2(growth) / 2)
        known, left = known + link(fit, *best), left - {best}


def test_next_pairs_join_groups_and_can_avoid_repeats():
    fit = active.fit_strengths(list("abxy") * 9, list("bayx") * 9)
    assert fit.groups.tolist() == [1, 1, 2, 2]
    assert fit.next_pairs(99)["compared"].tolist() == [0, 0, 0, 0, 18, 18]
    assert len(fit.next_pairs(99, repeats=False)) == 4


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"losers": [2]}, "2 and 1"),
        ({"losers": [2, None]}, "comparison 1 lacks"),
        ({"losers": [0, 2]}, "comparison 0 has one item twice"),
        ({"weights": [1, -1]}, "weights"),
        ({"prior": 0}, "prior"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(sims.InputError, match=message):
        active.fit_strengths(**{"winners": [0, 1], "losers": [1, 2], **change})


def test_effects_and_every_kind_of_error_match_statsmodels(shared):
    folder = shared / "ranking" / "leaderboards"
    votes, fits = (pd.read_csv(folder / f"llm_votes{end}") for end in (".csv.gz", ".fits.csv"))
    fits = fits[:59]  # the effects come after the items
    lost, ratio = (
        votes["winner"] == "model_b",
        (votes["chars_a"] - votes["chars_b"]) / (votes["chars_a"] + votes["chars_b"] + 1),
    )
    sides = (
        votes["model_a"].mask(lost, votes["model_b"]),
        votes["model_b"].mask(lost, votes["model_a"]),
    )
    first = 1 - 2 * lost
    style = {"first": first, "length": first * (ratio - ratio.mean()) / ratio.std(ddof=0)}
    errors = {"se": {}, "se_sandwich": {"sandwich": True}}
    errors |= {f"se_by_{name}": {"clusters": votes[name]} for name in ("pair", "prompt")}
    for (model, covariates), (kind, how) in itertools.product(
        [("plain", {}), ("style", style)], errors.items()
    ):
        fit = active.fit_strengths(
            *sides, draws=votes["winner"] == "tie", prior=1000, covariates=covariates, **how
        )
        np.testing.assert_allclose(fit.strengths, fits[model], atol=1e-6)
        np.testing.assert_allclose(fit.stderr, fits[f"{model}_{kind}"], atol=1e-6)
    assert fit.effects()["effect"].round(4).tolist() == [0.0904, 0.0658]


@pytest.mark.parametrize("how", [{}, {"sandwich": True}, {"clusters": np.arange(3000) // 5}])
def test_a_large_fit_agrees_with_a_small_one(monkeypatch, how):
    rng, results = np.random.default_rng(0), naive.matches(60, 3000, seed=2)
    how = how | {"covariates": {"x": rng.normal(0.2, 1, 3000) + results[0] / 30 - results[1] / 30}}
    exact = active.fit_strengths(*results, **how)
    expected = exact.stderr, exact.effects()["stderr"]
    monkeypatch.setattr(uncertainty, "MOST_EXACT", 10)
    monkeypatch.setattr("active.ranking.hessian._MOST_FACTORED", 10)
    sampled = active.fit_strengths(*results, **how)
    np.testing.assert_allclose(sampled.strengths, exact.strengths, atol=1e-6)
    assert np.mean(sampled.stderr / expected[0]) == pytest.approx(1, abs=0.1)
    np.testing.assert_allclose(sampled.effects()["stderr"], expected[1], rtol=0.2)


@pytest.mark.parametrize("how", [{"sandwich": True}, {"clusters": True}])
def test_a_weight_is_that_many_rows(how):
    winners, losers = naive.matches(6, 40, seed=3)
    counts, fits = np.arange(40) % 5 + 1, []
    for rows, weights in [(np.arange(40), counts), (np.repeat(np.arange(40), counts), None)]:
        options = {"clusters": rows % 7} if "clusters" in how else how
        options = options | {"covariates": {"home": rows % 3 - 1}, "draws": rows % 4 == 0}
        fits.append(active.fit_strengths(winners[rows], losers[rows], weights=weights, **options))
    pd.testing.assert_frame_equal(*(fit.table().iloc[:, :5] for fit in fits))


def test_rank_intervals_cover_the_true_ranks():
    covered = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        truth, first = rng.normal(0, 1, 40), rng.integers(40, size=1200)
        second = (first + rng.integers(1, 40, 1200)) % 40
        won = rng.logistic(size=1200) < truth[first] - truth[second]
        table = active.fit_strengths(
            np.where(won, first, second), np.where(won, second, first)
        ).table()
        ranks = (-truth).argsort().argsort()[table["item"]] + 1
        covered += [*((table["best_rank"] <= ranks) & (ranks <= table["worst_rank"]))]
    assert 0.945 < np.mean(covered) < 0.985  # whole ranks make an interval a little wide
