"""Pull-by-pull twins of the policies, written from their papers with nothing from the package."""

import math

import numpy as np
from numba import njit
from scipy import stats

import sims

UCB1, UCBV, MOSS, KLUCB, GREEDY, THOMPSON, GAUSSIAN_THOMPSON, EPSILON = range(8)


@njit
def _kl(p, q):
    wins = p * math.log(p / q) if p > 0 else 0.0
    return wins + ((1 - p) * math.log((1 - p) / (1 - q)) if p < 1 else 0.0)


@njit
def _index(rule, pulls, wins, t, share, rng):
    mean = wins / pulls if pulls else 0.0
    if rule == THOMPSON:
        return rng.beta(1 + wins, 1 + pulls - wins)
    if pulls == 0:
        return np.inf
    if rule == UCB1:
        return mean + math.sqrt(2 * math.log(t) / pulls)
    if rule == UCBV:
        level = 0.2 * math.log(t) / pulls
        return mean + math.sqrt(2 * mean * (1 - mean) * level) + 3 * level
    if rule == MOSS:
        return mean + math.sqrt(max(math.log(share / pulls), 0) / pulls)
    if rule == GAUSSIAN_THOMPSON:
        return rng.normal(mean, 0.5 / math.sqrt(pulls))
    if rule == KLUCB and mean < 1:
        low, high = mean, 1.0
        for _ in range(18):
            middle = (low + high) / 2
            low, high = (middle, high) if pulls * _kl(mean, middle) < math.log(t) else (low, middle)
        return low
    return mean


@njit
def final_regrets(rule, means, horizon, runs, rng, noise=0.0):
    """Bernoulli rewards, or normal ones of this ``noise``, scaled to a deviation of 1/2."""
    regrets, arms = np.zeros(runs), len(means)
    for run in range(runs):
        pulls, wins = np.zeros(arms), np.zeros(arms)
        for t in range(horizon):
            best, arm, ties = -np.inf, 0, 0
            for i in range(arms):
                index = _index(rule, pulls[i], wins[i], t, horizon / arms, rng)
                if index >= best:
                    best, ties = index, ties + 1 if index == best else 1
                    if ties == 1 or rng.random() * ties < 1:
                        arm = i
            if rule == EPSILON and t >= arms and rng.random() < 0.2 * min(1, 50 / t):
                arm = int(rng.random() * arms)
            pulls[arm] += 1
            if noise:
                wins[arm] += rng.normal(means[arm], noise) / (2 * noise)
            else:
                wins[arm] += rng.random() < means[arm]
            regrets[run] += means.max() - means[arm]
    return regrets


def finals(problem, policy, horizon, runs, seed=1, **options):
    result = sims.run(problem, policy, horizon, runs=runs, seed=seed, jobs=1, **options)
    return result.finals.query("metric == 'regret'")["value"].to_numpy()


def chance_of_same_law(ours, theirs):
    """The smaller p-value of two tests: on the whole distribution, and on its mean."""
    ours, theirs = np.round(ours, 6), np.round(theirs, 6)
    if ours.std() == theirs.std() == 0:
        return float(ours[0] == theirs[0])
    whole = stats.ks_2samp(ours, theirs, method="asymp").pvalue
    return min(whole, stats.ttest_ind(ours, theirs, equal_var=False).pvalue)
