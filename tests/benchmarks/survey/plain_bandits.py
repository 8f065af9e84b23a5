"""A plain loop for each policy of finitely many arms, with its default settings.

Each takes Bernoulli means, a horizon and a Generator, and returns each arm's pulls. The loops that
other tests use too are in tests/benchmarks/plain.py and tests/bandits/plain_twins.py.
"""

import ctypes
import math

import numpy as np
from numba import njit
from numba.extending import get_cython_function_address

from tests.bandits.plain_twins import highest, kl_index, plain

inlined = njit(error_model="numpy", inline="always")
beta_quantile = ctypes.CFUNCTYPE(*[ctypes.c_double] * 4, ctypes.c_int)(
    get_cython_function_address("scipy.special.cython_special", "__pyx_fuse_0betaincinv")
)


def by_index(
    summary, index=lambda a, b, c, level, rng: a, level=lambda t, arms: 0.0, pulls_each_once=True
):
    """The loop that plays the highest ``index``; ties fall at random.

    Nothing is worked out twice: ``summary`` gives three numbers when an arm is pulled, and
    ``level`` one in each round. With ``growth``, round t has only the first ``t^growth`` arms.
    """
    summary, index, level = inlined(summary), inlined(index), inlined(level)

    @plain
    def loop(means, horizon, rng, growth=0.0, told_horizon=0):
        arms, share = len(means), (told_horizon or horizon) / len(means)
        pulls, wins = np.zeros(arms), np.zeros(arms)
        a, b, c = np.ones(arms), np.ones(arms), np.ones(arms)
        opened, tried, arrival = 0 if growth else arms, 0, 0.0
        for t in range(horizon):
            if opened < arms and t + 1 > arrival:
                opened, arrival = opened + 1, (opened + 1) ** (1 / growth)
            if pulls_each_once and tried < opened:
                arm, tried = tried, tried + 1
            else:
                x, best, arm, ties = level(t, arms), -np.inf, 0, 0
                for i in range(opened):
                    value = index(a[i], b[i], c[i], x, rng)
                    if value >= best:
                        best, ties = value, ties + 1 if value == best else 1
                        if ties == 1 or rng.random() * ties < 1:
                            arm = i
            pulls[arm] += 1
            wins[arm] += rng.random() < means[arm]
            a[arm], b[arm], c[arm] = summary(pulls[arm], wins[arm] / pulls[arm], share)
        return pulls

    return loop


@inlined
def moss_index(pulls, mean, share):
    return mean + math.sqrt(math.log(share / pulls) / pulls) if pulls < share else mean


def shapes(pulls, mean, share):
    return 1 + pulls * mean, 1 + pulls * (1 - mean), 0.0


greedy = by_index(lambda pulls, mean, share: (mean, 0.0, 0.0))
moss = by_index(lambda pulls, mean, share: (moss_index(pulls, mean, share), 0.0, 0.0))
anytime_moss = by_index(
    lambda pulls, mean, share: (mean, math.log(pulls), 1 / pulls),
    lambda mean, log_pulls, weight, level, rng: (
        mean + math.sqrt(max(level - log_pulls, 0.0) * weight)
    ),
    lambda t, arms: math.log(t / arms),
)
ucb1_tuned = by_index(
    lambda pulls, mean, share: (mean, mean * (1 - mean), 1 / math.sqrt(pulls)),
    lambda mean, variance, root, x, rng: (
        mean + x * root * math.sqrt(min(0.25, variance + math.sqrt(2) * x * root))
    ),
    lambda t, arms: math.sqrt(math.log(t)),
)
log_log_ucbv = by_index(
    lambda pulls, mean, share: (mean, math.sqrt(2 * mean * (1 - mean) / pulls), 3 / pulls),
    lambda mean, linear, square, x, rng: mean + x * (linear + x * square),
    lambda t, arms: math.sqrt(2 * math.log(max(10 * math.log(t), 1.0))),
)
klucb = by_index(
    lambda pulls, mean, share: (mean, 1 / pulls, 0.0),
    lambda mean, weight, _, level, rng: kl_index(mean, level * weight) if mean < 1 else 1.0,
    lambda t, arms: math.log(t),
)
bayes_ucb = by_index(
    shapes, lambda a, b, _, order, rng: beta_quantile(a, b, order, 0), lambda t, arms: t / (t + 1)
)
thompson = by_index(shapes, lambda a, b, _, level, rng: rng.beta(a, b), pulls_each_once=False)
gaussian_thompson = by_index(
    lambda pulls, mean, share: (mean, 0.5 / math.sqrt(pulls), 0.0),
    lambda mean, spread, _, level, rng: mean + spread * rng.standard_normal(),
)


@inlined
def draw(weights, total, rng):
    mass = rng.random() * total
    for arm in range(len(weights) - 1):
        mass -= weights[arm]
        if mass < 0:
            return arm
    return len(weights) - 1


@plain
def doubling_moss(means, horizon, rng):
    pulls, start, length = np.zeros(len(means)), 0, 100
    while start < horizon:
        pulls += moss(means, min(length, horizon - start), rng, 0.0, length)
        start, length = start + length, 2 * length
    return pulls


@plain
def moss_plus_plus(means, horizon, rng):
    p, t, counts = math.ceil(math.log2(horizon) / 2), 0, np.zeros(len(means))
    starts, history = np.zeros(p + 1, np.int64), np.empty(horizon, np.int64)
    for number in range(p):
        # An option under 0 is the virtual arm of round ``-1 - option``.
        real = rng.permutation(len(means))[: 2 ** (p + 1 - number)]
        options = np.append(real, -1 - np.arange(number))
        length = min(2 ** (p + 1 + number), horizon)
        pulls, wins, values = np.zeros((3, len(options)))
        values += np.inf
        starts[number + 1] = min(t + length, horizon)
        while t < starts[number + 1]:
            place = highest(values, rng)
            history[t] = arm = options[place]
            while arm < 0:
                first, end = starts[-1 - arm], starts[-arm]
                arm = history[first + int(rng.random() * (end - first))]
            counts[arm] += 1
            pulls[place] += 1
            wins[place] += rng.random() < means[arm]
            mean = wins[place] / pulls[place]
            values[place], t = moss_index(pulls[place], mean, length / len(options)), t + 1
    return counts


@plain
def epsilon_greedy(means, horizon, rng):
    pulls, wins, values = np.zeros((3, len(means)))
    for t in range(horizon):
        arm = t
        if t >= len(means):
            arm = int(rng.random() * len(means)) if rng.random() < 0.1 else highest(values, rng)
        pulls[arm] += 1
        wins[arm] += rng.random() < means[arm]
        values[arm] = wins[arm] / pulls[arm]
    return pulls


@plain
def explore_then_commit(means, horizon, rng, is_ab_test=False):
    pulls, wins, arm = np.zeros(len(means)), np.zeros(len(means)), -1
    length = len(means) * math.ceil((horizon / len(means)) ** (2 / 3))
    length = math.ceil(horizon / 4) if is_ab_test else length
    for t in range(horizon):
        if t == length:
            arm = highest(wins / pulls, rng)
        elif t < length and is_ab_test:
            arm = int(rng.random() * len(means))
        elif t < length:
            arm = arm + 1 if arm + 1 < len(means) else 0
        pulls[arm] += 1
        wins[arm] += rng.random() < means[arm]
    return pulls


@plain
def boltzmann(means, horizon, rng):
    pulls, wins, weights = np.zeros((3, len(means)))
    total = 0.0
    for t in range(horizon):
        arm = t if t < len(means) else draw(weights, total, rng)
        pulls[arm] += 1
        wins[arm] += rng.random() < means[arm]
        weight = math.exp(10 * wins[arm] / pulls[arm])
        total, weights[arm] = total + weight - weights[arm], weight
    return pulls


@plain
def exp3(means, horizon, rng):
    arms, pulls, weights = len(means), np.zeros(len(means)), np.ones(len(means))
    gamma, total = min(math.sqrt(arms * math.log(arms) / (math.e - 1) / horizon), 1.0), 1.0 * arms
    for _ in range(horizon):
        arm = int(rng.random() * arms) if rng.random() < gamma else draw(weights, total, rng)
        pulls[arm] += 1
        if rng.random() < means[arm]:
            chance = (1 - gamma) * weights[arm] / total + gamma / arms
            gain = weights[arm] * (math.exp(gamma / (chance * arms)) - 1)
            weights[arm], total = weights[arm] + gain, total + gain
            if total > 1e100:
                weights, total = weights / total, 1.0
    return pulls


@plain
def exp3_ix(means, horizon, rng):
    arms, pulls, weights = len(means), np.zeros(len(means)), np.ones(len(means))
    rate, total = math.sqrt(2 * math.log(arms) / (arms * horizon)), 1.0 * arms
    for _ in range(horizon):
        arm = draw(weights, total, rng)
        pulls[arm] += 1
        if rng.random() >= means[arm]:
            weight = weights[arm] * math.exp(-rate / (weights[arm] / total + rate / 2))
            total, weights[arm] = total + weight - weights[arm], weight
            if total < 0.01:  # before the running total loses its digits
                weights, total = weights / weights.sum(), 1.0
    return pulls


@njit(error_model="numpy", fastmath={"reassoc"})
def tsallis_inf(means, horizon, rng):
    """With Newton's method from the last round's x, as in the paper."""
    pulls, losses, chances = np.zeros((3, len(means)))
    shift = math.sqrt(len(means))
    for t in range(horizon):
        scale = math.sqrt(t + 1)
        while True:
            total = slope = 0.0
            for i in range(len(means)):
                root = scale / (losses[i] + shift)
                chances[i] = root * root
                total, slope = total + root * root, slope + root * root * root
            if abs(total - 1) < 1e-9:
                break
            shift += scale * total * (math.sqrt(total) - 1) / slope
        arm = draw(chances, total, rng)
        pulls[arm] += 1
        losses[arm] += (rng.random() >= means[arm]) / chances[arm]
    return pulls


@plain
def forgetful_ucb(means, horizon, rng, has_window):
    """Sliding-window or discounted UCB. The means are reversed halfway; pulls are by their mean."""
    arms, window = len(means), int(4 * math.sqrt(horizon * math.log(horizon)))
    counts, pulls, wins, values = np.zeros((4, arms))
    played, paid = np.zeros(window, np.int64), np.zeros(window)
    discount, recent, slot = 1 - 1 / (4 * math.sqrt(horizon)), 0.0, 0
    for t in range(horizon):
        arm = t
        if t >= arms:
            level = 0.5 * math.log(min(t, window)) if has_window else 2 * math.log(recent)
            for i in range(arms):
                weight = 1 / max(pulls[i], 1e-100)
                values[i] = wins[i] * weight + math.sqrt(level * weight)
            arm = highest(values, rng)
        rank = arm if t < horizon // 2 else arms - 1 - arm
        reward = 1.0 * (rng.random() < means[rank])
        if has_window:
            pulls[played[slot]] -= t >= window
            wins[played[slot]] -= paid[slot]
            played[slot], paid[slot], slot = arm, reward, slot + 1 if slot + 1 < window else 0
        else:
            recent = recent * discount + 1
            for i in range(arms):
                pulls[i] *= discount
                wins[i] *= discount
        counts[rank] += 1
        pulls[arm] += 1
        wins[arm] += reward
    return counts


@plain
def late_thompson(means, horizon, rng, delay, batch):
    counts, wins, losses = np.zeros((3, len(means)))
    played, learnt = np.empty(horizon, np.int64), 0
    for t in range(horizon):
        while t % batch == 0 and learnt + delay < t:
            arm, learnt = played[learnt], learnt + 1
            reward = rng.random() < means[arm]
            wins[arm], losses[arm] = wins[arm] + reward, losses[arm] + 1 - reward
        best = -1.0
        for i in range(len(means)):
            value = rng.beta(1 + wins[i], 1 + losses[i])
            if value > best:
                best, played[t] = value, i
        counts[played[t]] += 1
    return counts


@plain
def several_ucb1(means, horizon, rng, plays):
    pulls, wins, values = np.zeros((3, len(means)))
    for t in range(horizon):
        level = 2 * math.log(max(t * plays, 1))
        for i in range(len(means)):
            values[i] = wins[i] / pulls[i] + math.sqrt(level / pulls[i]) if pulls[i] else np.inf
        for _ in range(plays):
            arm = highest(values, rng)
            pulls[arm], values[arm] = pulls[arm] + 1, -np.inf
            wins[arm] += rng.random() < means[arm]
    return pulls


# These return the arm that they name as the best.


@plain
def ucbe(means, horizon, rng, a):
    pulls, wins, values = np.zeros((3, len(means)))
    for t in range(horizon):
        arm = t if t < len(means) else highest(values, rng)
        pulls[arm] += 1
        wins[arm] += rng.random() < means[arm]
        values[arm] = wins[arm] / pulls[arm] + math.sqrt(a / pulls[arm])
    return highest(wins / pulls, rng)


@plain
def best_of(left, keep, each, means, wins, rng):
    """Pull the arms that are left, ``each`` times, and give those with the most wins."""
    for arm in left:
        for _ in range(each):
            wins[arm] += rng.random() < means[arm]
    return left[np.argsort(rng.random(len(left)) - wins[left])[:keep]]


@plain
def successive_rejects(means, horizon, rng):
    arms, left, wins, had = len(means), np.arange(len(means)), np.zeros(len(means)), 0
    harmonic = 0.5 + (1 / np.arange(2, arms + 1)).sum()
    for size in range(arms, 1, -1):
        due = math.ceil((horizon - arms) / (size * harmonic))
        left, had = best_of(left, size - 1, due - had, means, wins, rng), due
    return left[0]


@plain
def successive_halving(means, horizon, rng):
    left, phases = np.arange(len(means)), math.ceil(math.log2(len(means)))
    for _ in range(phases):
        each = horizon // (len(left) * phases)
        left = best_of(left, (len(left) + 1) // 2, each, means, np.zeros(len(means)), rng)
    return left[0]
