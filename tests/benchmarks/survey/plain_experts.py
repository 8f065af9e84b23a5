"""A plain loop for each expert rule with its default settings, under square loss.

Each takes forecasts, outcomes and a Generator, and returns the regret against the best expert.
"""

import math

import numpy as np
from numba import njit

LOOPS = {}
inlined = njit(inline="always", error_model="numpy")


def loop(name, rows=1, initial=0.0):
    """Make a loop of a step, which predicts from ``x`` and only then learns from ``y``.

    The step keeps so many ``rows`` with a number for each expert in ``s``, and the rest in ``z``.
    """

    def make(step):
        step = inlined(step)

        @njit(error_model="numpy")
        def play(forecasts, outcomes, rng):
            n = forecasts.shape[1]
            s, z = np.full((rows, n), initial), np.zeros(150)
            totals, total = np.zeros(n), 0.0
            for t in range(len(outcomes)):
                x, y = forecasts[t], outcomes[t]
                total += (step(s, z, x, y, t + 1, n, rng) - y) ** 2
                for k in range(n):
                    totals[k] += (x[k] - y) ** 2
            return total - totals.min()

        LOOPS[name] = play
        return play

    return make


@inlined
def softened(scores, rate, x):
    """The mean of ``x`` under weights in proportion to exp(rate × scores)."""
    top, mass, mixed = -np.inf, 0.0, 0.0
    for score in scores:
        top = max(top, score)
    for k in range(len(x)):
        weight = math.exp(rate * (scores[k] - top))
        mass += weight
        mixed += weight * x[k]
    return mixed / mass


@inlined
def mean(weights, x):
    mass = mixed = 0.0
    for k in range(len(x)):
        mass += weights[k]
        mixed += weights[k] * x[k]
    return mixed / mass if mass > 0 else x.mean()


@loop("Uniform")
def uniform(s, z, x, y, t, n, rng):
    return x.mean()


@loop("Hedge")
def hedge(s, z, x, y, t, n, rng):
    p = softened(s[0], math.sqrt(8 * math.log(n) / t) / z[0] if z[0] else 0.0, x)
    low, high = np.inf, -np.inf
    for k in range(n):
        r = 2 * (p - y) * (p - x[k])
        s[0, k] += r
        low, high = min(low, r), max(high, r)
    z[0] = max(z[0], high - low)
    return p


@inlined
def scale_of(rate):
    return 2.0 ** ((rate + 2) % 12 - 2)


@loop("EWA", 12)
def tuned_ewa(s, z, x, y, t, n, rng):
    leader, issued = z[:12].argmin(), 0.0
    for c in range(12):
        p = softened(s[c], scale_of(c) / math.sqrt(z[50 + c]) if t > 1 else 0.0, x)
        issued, squares = p if c == leader else issued, 0.0
        for k in range(n):
            r = 2 * (p - y) * (p - x[k])
            s[c, k] += r
            squares += r * r
        z[c] += (p - y) ** 2
        z[50 + c] += squares / n
    return issued


@loop("FixedShare", 48, 1.0)
def tuned_share(s, z, x, y, t, n, rng):
    leader, issued = z[:48].argmin(), 0.0
    for c in range(48):
        p, squares, top, mass = mean(s[c], x), 0.0, -np.inf, 0.0
        issued, share = p if c == leader else issued, 10.0 ** (c % 4 - 4)
        for k in range(n):
            r = 2 * (p - y) * (p - x[k])
            squares, top = squares + r * r, max(top, r)
        z[c] += (p - y) ** 2
        z[50 + c] += squares / n
        rate = scale_of(c // 4) / math.sqrt(z[50 + c])
        for k in range(n):
            s[c, k] *= math.exp(rate * (2 * (p - y) * (p - x[k]) - top))
            mass += s[c, k]
        floor, kept = share / n, (1 - share) / mass
        for k in range(n):
            s[c, k] = floor + kept * s[c, k]
    return issued


@inlined
def weighted(s, x):
    """The mean under the weights ``s[0] exp(s[1])``."""
    top, mass, mixed = -np.inf, 0.0, 0.0
    for k in range(len(x)):
        top = max(top, s[1, k])
    for k in range(len(x)):
        weight = s[0, k] * math.exp(s[1, k] - top)
        mass += weight
        mixed += weight * x[k]
    return mixed / mass if mass > 0 else x.mean()


@loop("BOA", 4)
def boa(s, z, x, y, t, n, rng):
    p = weighted(s, x)
    for k in range(n):
        r = 2 * (p - y) * (p - x[k])
        s[2, k] += 2.2 * r * r
        rate = s[0, k] = 1 / math.sqrt(s[2, k])
        s[3, k] += r - rate * r * r
        s[1, k] = rate * s[3, k]
    return p


@loop("MLProd", 4)
def ml_prod(s, z, x, y, t, n, rng):
    p, log_n = weighted(s, x), math.log(n)
    for k in range(n):
        r = 2 * (p - y) * (p - x[k])
        s[2, k], s[3, k] = s[2, k] + r * r, max(s[3, k], abs(r))
        rate = min(0.5 / s[3, k], math.sqrt(log_n / (1 + s[2, k])))
        s[1, k] = (rate / s[0, k] * s[1, k] if t > 1 else 0.0) + math.log(1 + rate * r)
        s[0, k] = rate
    return p


@loop("MLEWA", 3)
def ml_ewa(s, z, x, y, t, n, rng):
    p = softened(s[0], math.sqrt(math.log(n)), x)
    for k in range(n):
        r = 2 * (p - y) * (p - x[k])
        s[1, k], s[2, k] = s[1, k] + r, s[2, k] + r * r
        s[0, k] = s[1, k] / math.sqrt(s[2, k])
    return p


@loop("MLPoly", 2)
def ml_poly(s, z, x, y, t, n, rng):
    mass, mixed, largest = 0.0, 0.0, z[0]
    for k in range(n):
        weight = max(s[0, k], 0.0) / (s[1, k] + largest)
        mass += weight
        mixed += weight * x[k]
    p = mixed / mass if mass > 0 else x.mean()
    for k in range(n):
        r = 2 * (p - y) * (p - x[k])
        s[0, k], s[1, k], largest = s[0, k] + r, s[1, k] + r * r, max(largest, r * r)
    z[0] = largest
    return p


@loop("CRPSLearning", 4)
def crps_learning(s, z, x, y, t, n, rng):
    p, log_n = softened(s[0], 1.0, x), math.log(n)
    for k in range(n):
        r = 2 * (p - y) * (p - x[k])
        s[1, k], s[2, k] = s[1, k] + r * r, max(s[2, k], abs(r))
        rate = min(0.5 / s[2, k], math.sqrt(log_n / s[1, k]))
        s[3, k] += (r - rate * r * r) / 2
        s[0, k] = rate * s[3, k]
    return p


@loop("Squint", 3)
def squint(s, z, x, y, t, n, rng):
    """The closed form as it is printed, which overflows where ours does not."""
    p, peak = mean(s[0], x), z[0]
    for k in range(n):
        r = 2 * (p - y) * (p - x[k])
        s[1, k], s[2, k], peak = s[1, k] + r, s[2, k] + r * r, max(peak, abs(r))
    for k in range(n):
        root = math.sqrt(s[2, k]) / peak
        low = -s[1, k] / peak / (2 * root)
        if low > 25:
            s[0, k] = (1 - 0.5 / low**2) / (low * math.sqrt(math.pi) * root)
        else:
            s[0, k] = math.exp(low * low) * (math.erfc(low) - math.erfc(low + root / 2)) / root
    z[0] = peak
    return p


@inlined
def hedged(s, rate, x, y):
    """The prediction of exponential weights, up to an infinite rate, and its mixability gap."""
    top, mass, mixed = -np.inf, 0.0, 0.0
    for k in range(len(x)):
        top = max(top, s[0, k])
    for k in range(len(x)):
        weight = math.exp(rate * (s[0, k] - top)) if rate < np.inf else 1.0 * (s[0, k] == top)
        mass += weight
        mixed += weight * x[k]
    p, next_top, next_mass = mixed / mass, -np.inf, 0.0
    for k in range(len(x)):
        s[0, k] += 2 * (p - y) * (p - x[k])
        next_top = max(next_top, s[0, k])
    if rate == np.inf:
        return p, next_top - top
    for k in range(len(x)):
        next_mass += math.exp(rate * (s[0, k] - next_top))
    return p, next_top - top + math.log(next_mass / mass) / rate


@loop("AdaHedge")
def ada_hedge(s, z, x, y, t, n, rng):
    p, gap = hedged(s, math.log(n) / z[0], x, y)
    z[0] += gap
    return p


@loop("FlipFlop")
def flip_flop(s, z, x, y, t, n, rng):
    is_hedging = int(z[2])
    p, gap = hedged(s, math.log(n) / z[1] if is_hedging else np.inf, x, y)
    z[is_hedging] += gap
    z[2] = z[1] <= 1.243 * z[0] if is_hedging else z[0] > 2.37 / 1.243 * z[1]
    return p


@loop("FollowTheLeader")
def follow_the_leader(s, z, x, y, t, n, rng):
    least, ties, mixed = np.inf, 0, 0.0
    for k in range(n):
        if s[0, k] < least:
            least, ties, mixed = s[0, k], 0, 0.0
        if s[0, k] == least:
            ties, mixed = ties + 1, mixed + x[k]
        s[0, k] += (x[k] - y) ** 2
    return mixed / ties


@loop("FollowThePerturbedLeader")
def perturbed_leader(s, z, x, y, t, n, rng):
    head_start = max(z[0], 1e-300) * math.sqrt(t / (1 + math.log(n)))
    least, leader, low, high = np.inf, 0, np.inf, -np.inf
    for k in range(n):
        score, loss = s[0, k] - head_start * rng.standard_exponential(), (x[k] - y) ** 2
        if score < least:
            least, leader = score, k
        s[0, k], low, high = s[0, k] + loss, min(low, loss), max(high, loss)
    z[0] = max(z[0], high - low)
    return x[leader]


@loop("AggregatingAlgorithm")
def aggregating(s, z, x, y, t, n, rng):
    low, high = (z[0], z[1]) if t > 1 else (np.inf, -np.inf)
    top, if_low, if_high = -np.inf, 0.0, 0.0
    for k in range(n):
        low, high, top = min(low, x[k]), max(high, x[k]), max(top, s[0, k])
    rate = 2 / (high - low) ** 2
    for k in range(n):
        if_low += math.exp(rate * (s[0, k] - top - (x[k] - low) ** 2))
        if_high += math.exp(rate * (s[0, k] - top - (x[k] - high) ** 2))
        s[0, k] -= (x[k] - y) ** 2
    z[0], z[1] = min(low, y), max(high, y)
    return low + (high - low) * (0.5 + math.log(if_high / if_low) / 4)


@loop("OGD", 1, 1.0)
def ogd(s, z, x, y, t, n, rng):
    if t == 1:
        s[0] /= n
    p, squares = mean(s[0], x), 0.0
    for k in range(n):
        squares += (2 * (p - y) * x[k]) ** 2
    z[0] = max(z[0], math.sqrt(squares))
    step, level, kept = 2 * (p - y) / (z[0] * math.sqrt(t)), -np.inf, n + 1
    for k in range(n):
        s[0, k] -= step * x[k]
    while True:
        mass, count = 0.0, 0
        for k in range(n):
            if s[0, k] > level:
                mass, count = mass + s[0, k], count + 1
        if count >= kept:
            break
        level, kept = (mass - 1) / count, count
    for k in range(n):
        s[0, k] = max(s[0, k] - level, 0.0)
    return p


def least_squares(counts_today):
    @njit(error_model="numpy")
    def play(forecasts, outcomes, rng):
        """Ten penalties side by side, each with its inverse matrix, by Sherman and Morrison."""
        n, unit = forecasts.shape[1], np.mean((forecasts[0] - outcomes[0]) ** 2)
        inverses, weights = np.zeros((10, n, n)), np.full((10, n), 0.0 if counts_today else 1 / n)
        for c in range(10):
            inverses[c] = np.eye(n) / (unit * 10.0 ** ((c + 4) % 10 - 3))
        totals, scores, gain, total = np.zeros(n), np.zeros(10), np.zeros(n), 0.0
        for t in range(len(outcomes)):
            x, y, leader = forecasts[t], outcomes[t], scores.argmin()
            for c in range(10):
                gain[:], p, leverage = 0.0, 0.0, 1.0
                for i in range(n):
                    for j in range(n):
                        gain[j] += inverses[c, i, j] * x[i]
                for i in range(n):
                    p, leverage = p + weights[c, i] * x[i], leverage + gain[i] * x[i]
                loss = ((p / leverage if counts_today else p) - y) ** 2
                scores[c], total = scores[c] + loss * (t > 0), total + loss * (c == leader)
                for i in range(n):
                    step = gain[i] / leverage
                    weights[c, i] += step * (y - p)
                    for j in range(n):
                        inverses[c, i, j] -= step * gain[j]
            for k in range(n):
                totals[k] += (x[k] - y) ** 2
        return total - totals.min()

    return play


LOOPS |= {"Ridge": least_squares(False), "VovkAzouryWarmuth": least_squares(True)}


@inlined
def vote(share, rng):
    return 1.0 * (rng.random() < 0.5 if share == 0.5 else share > 0.5)


@inlined
def reweighed(s, x, y, factor):
    """The weighted share that votes 1. Then the wrong lose weight, with no guard on underflow."""
    share = mean(s[0], x)
    for k in range(len(x)):
        s[0, k] *= 1.0 if x[k] == y else factor
    return share


@loop("Halving", 1, 1.0)
def halving(s, z, x, y, t, n, rng):
    return vote(reweighed(s, x, y, 0.0), rng)


@loop("WeightedMajority", 1, 1.0)
def weighted_majority(s, z, x, y, t, n, rng):
    return vote(reweighed(s, x, y, 0.5), rng)


@loop("RandomisedWeightedMajority", 1, 1.0)
def randomised_majority(s, z, x, y, t, n, rng):
    return 1.0 * (rng.random() < reweighed(s, x, y, 0.5))


@loop("Winnow", 1, 1.0)
def winnow(s, z, x, y, t, n, rng):
    support = 0.0
    for k in range(n):
        support += s[0, k] * x[k]
    p = 1.0 * (support >= n)
    for k in range(n if p != y else 0):
        s[0, k] *= (2.0 if y else 0.5) if x[k] else 1.0
    return p


@loop("Perceptron")
def perceptron(s, z, x, y, t, n, rng):
    margin, side = z[0], 2 * y - 1
    for k in range(n):
        margin += s[0, k] * (2 * x[k] - 1)
    if side * margin <= 0:
        z[0] += side
        for k in range(n):
            s[0, k] += side * (2 * x[k] - 1)
    return vote(0.5 + margin, rng)
