import math

import numpy as np
import pytest
from scipy import signal, stats

from sims.results.estimates import linearised, mean_of, total_of

# Each law's sampler and mean, and the least coverage that docs/results.md leads one to expect.
LAWS = {
    "normal": (lambda rng, size: rng.normal(size=size), 0, 0.94),
    "exponential": (lambda rng, size: rng.exponential(size=size), 1, 0.94),
    "lognormal": (lambda rng, size: rng.lognormal(size=size), math.exp(0.5), 0.94),
    "very skewed": (lambda rng, size: rng.lognormal(0, 1.5, size), math.exp(1.125), 0.91),
    "pareto": (lambda rng, size: rng.pareto(2.5, size), 1 / 1.5, 0.92),
    "difference": (lambda rng, size: rng.lognormal(size=size) - rng.lognormal(size=size), 0, 0.94),
}


def coverage(estimates, truth):
    low, high = np.transpose([estimate.interval() for estimate in estimates])
    return np.mean((low <= truth) & (truth <= high))


@pytest.mark.parametrize("law", LAWS)
def test_intervals_cover_at_100_runs(law):
    sample, truth, least = LAWS[law]
    samples = sample(np.random.default_rng(1), (10_000, 100))
    covered = coverage([mean_of(each, "runs") for each in samples], truth)
    student = np.mean(stats.ttest_1samp(samples, truth, axis=1).pvalue > 0.05)
    print(f"\n{law}: {covered:.1%}, Student's {student:.1%}")
    assert least <= covered <= 0.97


def test_a_symmetric_sample_gets_students_interval():
    values = np.array([1.0, 2, 4, 6, 7])
    peer = stats.ttest_1samp(values, 0)
    assert mean_of(values, "runs").interval() == pytest.approx(tuple(peer.confidence_interval()))
    assert mean_of(values, "runs").p_value() == pytest.approx(peer.pvalue)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("shift", [0.8, 2.2, 3.5])
def test_the_interval_reaches_zero_at_the_p_value(sign, shift):
    estimate = mean_of(sign * (np.random.default_rng(2).lognormal(size=50) - shift), "runs")
    assert min(map(abs, estimate.interval(1 - estimate.p_value()))) == pytest.approx(0, abs=1e-7)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_scale_of_the_scores_does_not_matter(scale):
    values = np.random.default_rng(3).exponential(size=30)
    scaled = np.divide(mean_of(values * scale, "runs").interval(), scale)
    assert scaled == pytest.approx(mean_of(values, "runs").interval())


def test_unequal_numbers_of_runs_are_paired_where_they_overlap():
    rng, gaps = np.random.default_rng(4), []
    for _ in range(3000):
        luck = 3 * rng.normal(size=100)
        a, b = mean_of(luck + rng.normal(size=100), "runs"), mean_of(luck[:60], "runs")
        gaps.append(linearised(a.value - b.value, [(1, a), (-1, b)]))
    exact = math.sqrt(1 / 100 + 9 * (1 / 60 - 1 / 100))
    assert np.mean([gap.stderr for gap in gaps]) == pytest.approx(exact, rel=0.02)
    assert 0.935 < coverage(gaps, 0) < 0.97


def test_the_closed_form_is_the_block_bootstrap():
    rng = np.random.default_rng(5)
    rounds = rng.exponential(size=2000)
    resampled = rng.choice(rounds.reshape(20, 100).sum(axis=1), (50_000, 20)).sum(axis=1)
    estimate = total_of(rounds.cumsum(), np.arange(1.0, 2001), "rounds")
    assert estimate.stderr == pytest.approx(resampled.std() * math.sqrt(20 / 19), rel=0.01)


def test_blocks_allow_for_dependence_between_rounds():
    noise = np.random.default_rng(6).normal(size=(2000, 2000))
    totals = signal.lfilter([1], [1, -0.8], noise).cumsum(axis=1)[:, 19::20]
    covered = coverage([total_of(each, np.arange(20.0, 2001, 20), "rounds") for each in totals], 0)
    print(f"\nautocorrelated rounds: {covered:.1%}")
    assert 0.93 < covered < 0.97
