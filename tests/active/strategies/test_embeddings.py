"""MaxHerding and BADGE, against scikit-activeml's picks and their definitions."""

import json

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import active
from active.strategies import badge, coverage, max_herding
from tests.active.tables import blobs


@pytest.fixture
def banking(shared):
    folder = shared / "active" / "embeddings"
    data = np.load(folder / "banking20.npz")
    pool = np.random.default_rng(0).permutation(len(data["y"]))[:1200]
    X = data["X"][pool] / np.linalg.norm(data["X"][pool].astype(float), axis=1, keepdims=True)
    return X, data["y"][pool][:100], json.loads((folder / "embedding_picks.json").read_text())


def test_max_herding_makes_scikit_activemls_picks(banking):
    X, y, theirs = banking
    rows, scores = (
        active.Labeller(X, active.MaxHerding()).teach(range(100), y).suggest_with_scores(20)
    )
    assert rows.tolist() == theirs["max_herding"]["picks"]
    np.testing.assert_allclose(scores, theirs["max_herding"]["score"], rtol=1e-6)


def test_badge_has_scikit_activemls_chances(banking, monkeypatch):
    X, y, theirs = banking
    picks, shares = iter(theirs["badge"]["picks"][1:]), []
    labeller = active.Labeller(X, active.BADGE(), active.Logistic(C=100)).teach(range(100), y)
    candidates = np.arange(100, 1200)

    def drawn(chances, is_taken, rng):
        place = next(picks) - 100
        shares.append(chances[place] / chances.sum())
        return place

    monkeypatch.setattr(badge, "_drawn", drawn)
    assert labeller.suggest(20, candidates).tolist() == theirs["badge"]["picks"]
    np.testing.assert_allclose(shares, theirs["badge"]["score"][1:], rtol=1e-4)


def test_badge_draws_in_proportion_and_never_twice():
    X = np.array([[-2, 0], [2, 0], [0, 3], [0, 3], [0, -1], [0, -2]])
    labeller = active.Labeller(X, active.BADGE()).teach([0, 1], [0, 1])
    seconds = [labeller.suggest(2)[1] for _ in range(500)]
    assert np.bincount(seconds)[2:] / 500 == pytest.approx([0, 0, 0.2, 0.8], abs=0.06)
    assert sorted(labeller.suggest(4)) == [2, 3, 4, 5]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("labels", [0, 9])
def test_coverage_in_tiles_is_the_plain_greedy_choice(monkeypatch, form, labels):
    monkeypatch.setattr(coverage, "_TILE", 7)
    rng = np.random.default_rng(0)
    X, known, weights = rng.normal(3, 1, (40, 3)), rng.normal(3, 1, (labels, 3)), rng.random(40)
    picks, gains = coverage.Coverage(form(X), form(known), weights, 2.0, lambda: None).picks(
        12, rng
    )
    kernel = np.exp(-cdist(np.vstack([X, known]), X, "sqeuclidean") / 2)
    highest = kernel[40:].max(axis=0, initial=0)
    for pick, gain in zip(picks, gains, strict=True):
        plain = np.maximum(kernel[:40] - highest, 0) @ weights / 40
        assert (pick, gain) == (plain.argmax(), pytest.approx(plain.max()))
        highest = np.maximum(highest, kernel[pick])


def test_a_sample_by_priority_stands_for_the_pool():
    rng = np.random.default_rng(0)
    doubts, totals = rng.random(50) ** 2, np.zeros(50)
    for _ in range(4000):
        places, weights = max_herding._sampled(doubts, 10, rng)
        totals[places] += weights / 10
    np.testing.assert_allclose(totals / 4000, doubts**2 / 50, atol=6e-4)


def test_max_herding_carries_on_as_it_would_start_afresh():
    X, y = blobs(2, rows=60)
    labeller = active.Labeller(X, active.MaxHerding())
    for among in (None, None, range(30), range(30), None):
        known = labeller.labelled
        afresh = active.Labeller(X, active.MaxHerding()).teach([*known], [*known.values()])
        rows, scores = labeller.suggest_with_scores(3, among)
        np.testing.assert_allclose((rows, scores), afresh.suggest_with_scores(3, among))
        labeller.teach(rows[1:], y[rows[1:]])
    labeller.teach(rows[0], y[rows[0]])
    np.testing.assert_allclose(labeller.scores(), afresh.teach(rows, y[rows]).scores())
