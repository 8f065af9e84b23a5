"""Pull-by-pull loops of some policies, written from their papers. Benchmarks time them too.

Each takes Bernoulli means, a horizon and a Generator, and returns each arm's pulls.
"""

import math

import numpy as np
from numba import njit

plain = njit(error_model="numpy")


@plain
def kl(p, q):
    p, q = min(max(p, 1e-15), 1 - 1e-15), min(max(q, 1e-15), 1 - 1e-15)
    return p * math.log(p / q) + (1 - p) * math.log((1 - p) / (1 - q))


@plain
def highest(values, rng):
    best, chosen, ties = -np.inf, 0, 0
    for i in range(len(values)):
        if values[i] >= best:
            best, ties = values[i], ties + 1 if values[i] == best else 1
            if ties == 1 or rng.random() * ties < 1:
                chosen = i
    return chosen


@plain
def one_pull_each(means, rng):
    wins = np.zeros(len(means))
    for i in range(len(means)):
        wins[i] = rng.random() < means[i]
    return np.ones(len(means)), wins, np.zeros(len(means))


@plain
def shuffled(count, rng):
    """``rng.permutation``, which takes numba seconds to compile."""
    order = np.zeros(count, np.int64)
    for i in range(count):
        j = int(rng.random() * (i + 1))
        order[i], order[j] = order[j], i
    return order


@plain
def imed(means, horizon, rng):
    pulls, wins, values = one_pull_each(means, rng)
    for _ in range(len(means), horizon):
        best = 0.0
        for i in range(len(means)):
            best = max(best, wins[i] / pulls[i])
        for i in range(len(means)):
            values[i] = -pulls[i] * kl(wins[i] / pulls[i], best) - math.log(pulls[i])
        arm = highest(values, rng)
        pulls[arm] += 1
        wins[arm] += rng.random() < means[arm]
    return pulls


@plain
def perturbed_history(means, horizon, rng):
    pulls, wins, values = one_pull_each(means, rng)
    for _ in range(len(means), horizon):
        for i in range(len(means)):
            coins = (11 * int(pulls[i]) + 9) // 10
            values[i] = (wins[i] + rng.binomial(coins, 0.5)) / (pulls[i] + coins)
        arm = highest(values, rng)
        pulls[arm] += 1
        wins[arm] += rng.random() < means[arm]
    return pulls


@plain
def robust_ucb(means, horizon, rng):
    """With p = 2 and u = 1, a success counts while its number among the arm's pulls is 2 ln t."""
    pulls, values = np.zeros(len(means)), np.zeros(len(means))
    wins, early, left_out = np.zeros(len(means)), np.zeros((len(means), 80)), 0
    for t in range(horizon):
        arm = t
        if t >= len(means):
            level = 2 * math.log(t)
            left_out = math.ceil(level) - 1
            for i in range(len(means)):
                kept = wins[i] - early[i, min(left_out, int(pulls[i]))]
                values[i] = kept / pulls[i] + 4 * math.sqrt(level / pulls[i])
            arm = highest(values, rng)
        pulls[arm] += 1
        wins[arm] += rng.random() < means[arm]
        if pulls[arm] < 80:
            early[arm, int(pulls[arm])] = wins[arm]
    return pulls


@plain
def kl_index(mean, level):
    low, high = mean, 1.0
    for _ in range(16):
        middle = (low + high) / 2
        low, high = (middle, high) if kl(mean, middle) < level else (low, middle)
    return low


@plain
def has_changed(sums, n, delta, stride=1):
    for s in range(stride, n, stride):
        before, after, mean = sums[s] / s, (sums[n] - sums[s]) / (n - s), sums[n] / n
        if s * kl(before, mean) + (n - s) * kl(after, mean) >= math.log(n**1.5 / delta):
            return True
    return False


@plain
def glr_klucb(means, horizon, rng, turn=10**18, every=1, stride=1):
    """The means are reversed at ``turn``. The paper's code tests every 10 pulls, at stride 5."""
    arms, episode, start = len(means), 1, 0
    sums, counts = np.zeros((arms, horizon + 1)), np.zeros(arms, np.int64)
    pulls, values, order = np.zeros(arms), np.zeros(arms), shuffled(arms, rng)
    for t in range(horizon):
        share = math.sqrt(episode * arms * math.log(horizon) / horizon)
        place = (t - start) % max(int(arms / share), arms)
        if place < arms:
            arm = order[place]
        else:
            for i in range(arms):
                values[i] = kl_index(
                    sums[i, counts[i]] / counts[i], math.log(t - start) / counts[i]
                )
            arm = highest(values, rng)
        rank = arm if t < turn else arms - 1 - arm
        pulls[rank] += 1
        n = counts[arm] = counts[arm] + 1
        sums[arm, n] = sums[arm, n - 1] + (rng.random() < means[rank])
        if n % every == 0 and has_changed(sums[arm], n, horizon**-0.5, stride):
            episode, start, counts[:], order = episode + 1, t + 1, 0, shuffled(arms, rng)
    return pulls


@plain
def gaps_and_gains(a, b, points):
    """Russo and Van Roy's algorithm 2, on an even grid."""
    arms, x = len(a), (np.arange(points) + 0.5) / points
    logs, other_logs = np.log(x), np.log(1 - x)
    mass, below = np.zeros((arms, points)), np.zeros((arms, points))
    moment = np.zeros((arms, points))
    all_below = np.ones(points)
    for i in range(arms):
        scale = math.lgamma(a[i] + b[i]) - math.lgamma(a[i]) - math.lgamma(b[i])
        total = weighted = 1e-300
        for k in range(points):
            mass[i, k] = (
                math.exp(scale + (a[i] - 1) * logs[k] + (b[i] - 1) * other_logs[k]) / points
            )
            below[i, k] = total + mass[i, k] / 2
            moment[i, k] = (weighted + mass[i, k] * x[k] / 2) / below[i, k]
            total, weighted = total + mass[i, k], weighted + mass[i, k] * x[k]
            all_below[k] *= below[i, k]
    means, gains, best = a / (a + b), np.zeros(arms), 0.0
    for j in range(arms):
        wins = mass[j] * all_below / below[j]
        chance = wins.sum() + 1e-300
        best += wins @ x
        for i in range(arms):
            gains[i] += chance * (wins @ (x if i == j else moment[i]) / chance - means[i]) ** 2
    return best - means, gains


@plain
def information_directed(means, horizon, rng, points=1000):
    pulls, wins = np.zeros(len(means)), np.zeros(len(means))
    for _ in range(horizon):
        gaps, gains = gaps_and_gains(1 + wins, 1 + pulls - wins, points)
        least, arm, order = np.inf, 0, shuffled(len(means), rng)
        for i in order:
            for j in order:
                q = gaps[i] / (gaps[j] - gaps[i]) - 2 * gains[i] / (gains[j] - gains[i])
                q = min(max(q, 0.0), 1.0) if math.isfinite(q) else 0.0
                ratio = (gaps[i] + q * (gaps[j] - gaps[i])) ** 2
                ratio /= gains[i] + q * (gains[j] - gains[i]) + 1e-300
                if ratio < least:
                    least, arm = ratio, j if rng.random() < q else i
        pulls[arm] += 1
        wins[arm] += rng.random() < means[arm]
    return pulls


@plain
def is_sure(pulls, wins, delta):
    a = 0
    for b in range(len(pulls)):
        a = b if wins[b] / pulls[b] > wins[a] / pulls[a] else a
    for b in range(len(pulls)):
        if b != a:
            pooled = (wins[a] + wins[b]) / (pulls[a] + pulls[b])
            ratio = pulls[a] * kl(wins[a] / pulls[a], pooled)
            ratio += pulls[b] * kl(wins[b] / pulls[b], pooled)
            if ratio <= math.log(4 * math.sqrt(pulls[a] * pulls[b]) * (len(pulls) - 1) / delta):
                return False
    return True


@plain
def shares(means, steps=20):
    """Garivier and Kaufmann's theorem 5, by one bisection inside another."""
    best, ratios = means.max(), np.ones(len(means))
    if (means == best).sum() > 1:
        return (means == best) / (means == best).sum()
    low, high = 0.0, kl(best, means[means < best].max())
    for _ in range(steps):
        level, total = (low + high) / 2, 0.0
        for i in range(len(means)):
            if means[i] < best:
                bottom, top = means[i], best
                for _ in range(steps):
                    pooled = (bottom + top) / 2
                    ratios[i] = (best - pooled) / (pooled - means[i])
                    is_over = kl(best, pooled) + ratios[i] * kl(means[i], pooled) > level
                    bottom, top = (pooled, top) if is_over else (bottom, pooled)
                total += kl(best, pooled) / kl(means[i], pooled)
        low, high = (low, level) if total > 1 else (level, high)
    return ratios / ratios.sum()


@plain
def track_and_stop(means, horizon, rng, delta=0.05):
    pulls, wins, _ = one_pull_each(means, rng)
    for t in range(len(means), horizon):
        if is_sure(pulls, wins, delta):
            break
        is_forced = pulls.min() < math.sqrt(t) - len(means) / 2
        arm = highest(-pulls if is_forced else t * shares(wins / pulls) - pulls, rng)
        pulls[arm] += 1
        wins[arm] += rng.random() < means[arm]
    return pulls


@plain
def posterior_winner(pulls, wins, values, rng):
    for i in range(len(pulls)):
        values[i] = rng.beta(1 + wins[i], 1 + pulls[i] - wins[i])
    return values.argmax()


@plain
def top_two_thompson(means, horizon, rng, delta=0.05):
    pulls, wins, values = one_pull_each(means, rng)
    for _ in range(len(means), horizon):
        if is_sure(pulls, wins, delta):
            break
        arm = leader = posterior_winner(pulls, wins, values, rng)
        if rng.random() < 0.5:
            while arm == leader:
                arm = posterior_winner(pulls, wins, values, rng)
        pulls[arm] += 1
        wins[arm] += rng.random() < means[arm]
    return pulls


@plain
def lucb(means, horizon, rng, delta=0.05):
    pulls, wins, values = one_pull_each(means, rng)
    for t in range(len(means), horizon, 2):
        level = math.log(1.25 * len(means) / delta) / 2 + 2 * math.log(t)
        for i in range(len(means)):
            values[i] = wins[i] / pulls[i]
        leader = highest(values, rng)
        lower = values[leader] - math.sqrt(level / pulls[leader])
        for i in range(len(means)):
            values[i] += math.sqrt(level / pulls[i])
        values[leader] = -np.inf
        other = highest(values, rng)
        if values[other] < lower:
            break
        for arm in leader, other:
            pulls[arm] += 1
            wins[arm] += rng.random() < means[arm]
    return pulls


@plain
def successive_elimination(means, horizon, rng, delta=0.05):
    pulls, wins, left = np.zeros(len(means)), np.zeros(len(means)), np.ones(len(means), np.bool_)
    for n in range(1, horizon):
        best, count = 0.0, 0
        for i in range(len(means)):
            if left[i]:
                pulls[i] += 1
                wins[i] += rng.random() < means[i]
                best = max(best, wins[i])
        margin = math.sqrt(2 * n * math.log(4 * len(means) * n * n / delta))
        for i in range(len(means)):
            left[i] = left[i] and best - wins[i] <= margin
            count += left[i]
        if count == 1:
            break
    return pulls


@plain
def several_thompson(means, horizon, rng, plays=2):
    pulls, wins, values = np.zeros((3, len(means)))
    for _ in range(horizon):
        posterior_winner(pulls, wins, values, rng)
        for _ in range(plays):
            arm = values.argmax()
            pulls[arm], values[arm] = pulls[arm] + 1, -1.0
            wins[arm] += rng.random() < means[arm]
    return pulls
