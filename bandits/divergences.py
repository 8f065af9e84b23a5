"""Upper confidence limits for a Bernoulli mean."""

import math

from sims import compile_options


@compile_options(inline=False)
def kl_upper(mean: float, level: float) -> float:
    """The largest q with ``KL(mean, q) <= level``, by Halley's method from an upper bound."""
    if mean >= 1 or level <= 0:
        return min(mean, 1.0)
    if mean <= 0:
        return -math.expm1(-level)
    miss = 1 - mean
    gap = min(math.sqrt(min(2 * miss, 0.5) * level), level + math.sqrt(level * (level + 2 * mean)))
    if gap > miss / 2:  # near 1, where the divergence is nearly its second term
        gap = min(gap, -miss * math.expm1((mean * math.log(mean) - level) / miss))
    for _ in range(50):
        room = miss - gap
        if room < 1e-15:
            break
        excess = -mean * math.log1p(gap / mean) - miss * math.log1p(-gap / miss) - level
        near, far = 1 / (mean + gap), 1 / room
        slope, bend = gap * near * far, mean * near * near + miss * far * far
        step = excess * slope / max(slope * slope - excess * bend / 2, slope * slope / 2)
        gap -= step
        if abs(step) < 1e-5 * min(gap, room):
            break
    return mean + gap


@compile_options(inline=False)
def beta_upper_quantile(a: float, b: float, tail: float) -> float:
    """The x that a Beta(a, b) draw exceeds with probability ``tail`` <= 1/2, for a, b >= 1.

    Newton's method on the log tail against ln(1 - x), which is concave, from Chernoff's bound.
    """
    trials, target = a + b - 1, math.log(tail)
    room = max(1 - kl_upper((a - 1) / trials, -target / trials), 1e-300)
    norm = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
    for _ in range(50):
        fraction = _continued_fraction(b, a, room)
        log_tail = norm + b * math.log(room) + a * math.log1p(-room) + math.log(fraction / b)
        step = (target - log_tail) * fraction * (1 - room) / b
        room *= math.exp(step)
        if abs(target - log_tail) < 1e-6 + 1e-14 * trials:  # the log tail is no more exact
            break
    return 1 - room


def _continued_fraction(a: float, b: float, x: float) -> float:
    """That of the incomplete beta function (DLMF 8.17.22), by Lentz's method."""
    upper, lower = 1.0, 1 / (1 - (a + b) * x / (a + 1))
    value = lower
    for term in range(2, 100_000):
        m = term // 2
        top = -(a + m) * (a + b + m) if term % 2 else m * (b - m)
        part = top * x / ((a + term - 1) * (a + term))
        upper, lower = 1 + part / upper, 1 / (1 + part * lower)
        value *= upper * lower
        if term % 2 and abs(upper * lower - 1) < 1e-13:
            break
    return value
