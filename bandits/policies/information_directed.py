import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from bandits.binding import bound
from bandits.policies.bases.chances import untried_first
from bandits.policies.bases.tallies import Tallies, new_tallies
from bandits.policies.gaussian_thompson import GaussianThompson
from bandits.policies.thompson import Thompson
from bandits.protocol import Policy
from bandits.setting import Setting
from bandits.shortcuts.quadrature import Laws, integrate
from sims import Flags, Floats, Ints, derived
from sims.numerics.draws import draw_weighted

_CLOSE = 1e-7  # arms whose gaps and information agree so closely are alike


@dataclass(frozen=True)
class InformationDirected(Policy):
    """Pull so as to minimise ``(expected regret)² / (information about the best arm)``.

    Information is the variance, over which arm is best, of an arm's expected mean. The least ratio
    is always reached by a mixture of two arms. Posteriors and ``prior`` are those of Thompson for
    rewards in a known range, and else those of GaussianThompson. A choice costs time in proportion
    to the square of the arms.

    Russo and Van Roy (2018), Operations Research 66(1): variance-based IDS.
    """

    prior: tuple[float, float] | None = None
    beliefs: Any = derived()

    needs_rewards = "sub-gaussian"

    def bind(self, setting: Setting) -> Policy:
        is_bounded = setting.rewards.is_bounded
        beliefs = (
            Thompson(prior=self.prior or (1, 1)) if is_bounded else GaussianThompson(1, self.prior)
        )
        setting.reserve_numbers(setting.tell("arms") ** 2)
        return self.having(beliefs=bound(beliefs, setting))

    def start(self, arms: int) -> Tallies:
        return new_tallies(arms)

    def choose(self, state: Tallies, t: int, rng: Generator) -> int:
        everyone = np.ones(len(state.pulls), np.bool_)
        return draw_weighted(self.choice_probabilities(state, t, everyone), rng)

    def learn(
        self, state: Tallies, arm: int, pulls: int, total: float, squares: float, rng: Generator
    ) -> None:
        state.add(arm, pulls, total)

    def choice_probabilities(self, state: Tallies, t: int, offered: Flags) -> Floats:
        chances, has_untried = untried_first(state.pulls, offered)
        if self.beliefs.pulls_needed and has_untried:
            return chances
        gaps, gains = gaps_and_gains(self.beliefs.laws(state.pulls, state.totals), offered)
        return _best_mixture(gaps, gains, offered)

    def carry_over(self, old: Tallies, new: Tallies, arms: Ints) -> None:
        old.teach(self, new, arms)

    @property
    def _takes_batches(self) -> bool:
        return True


def gaps_and_gains(laws: Laws, offered: Flags) -> tuple[Floats, Floats]:
    """Each arm's expected regret, and its information.

    By Stein's lemma, learning that b is best moves a's mean by ``-lever ties[a, b] / chance[b]``.
    """
    arms = len(offered)
    ties, gaps, gains, bonus = np.zeros((arms, arms)), np.zeros(arms), np.zeros(arms), 0.0
    chances = integrate(laws, offered, ties)
    for arm in range(arms):
        (mean, lever), own = laws.mean_and_lever(arm), 0.0
        for best in range(arms):
            if chances[best] > 0:
                shift = lever * (ties[arm, best] + ties[best, arm])
                gaps[arm] += chances[best] * (laws.mean_and_lever(best)[0] - mean)
                gains[arm], own = gains[arm] + shift * shift / chances[best], own + shift
        gains[arm] += own * own / chances[arm] if chances[arm] > 0 else 0.0
        bonus += own
    for arm in range(arms):
        gaps[arm] = max(gaps[arm] + bonus, 0.0)
    return gaps, gains


def _best_mixture(gaps: Floats, gains: Floats, offered: Flags) -> Floats:
    least, safe, bold, share = (math.inf, math.inf), 0, 0, 0.0
    for a in range(len(gaps)):
        for b in range(len(gaps)):
            more_gap, more_gain = gaps[b] - gaps[a], gains[b] - gains[a]
            if offered[a] and offered[b] and (a == b or (more_gap > 0 and more_gain > 0)):
                mixed = gaps[a] / more_gap - 2 * gains[a] / more_gain if a != b else 0.0
                mixed = min(max(mixed, 0.0), 1.0)
                gap, gain = gaps[a] + mixed * more_gap, gains[a] + mixed * more_gain
                ratio = gap * gap / max(gain, 1e-300), gap
                if ratio < least:
                    least, safe, bold, share = ratio, a, b, mixed
    chances = np.zeros(len(gaps))
    _share_out(chances, 1 - share, safe, gaps, gains, offered)
    _share_out(chances, share, bold, gaps, gains, offered)
    return chances


def _share_out(
    chances: Floats, share: float, like: int, gaps: Floats, gains: Floats, offered: Flags
) -> None:
    """Among the arms that only rounding tells from this one."""
    alike, count = np.zeros(len(gaps)), 0.0
    for arm in range(len(gaps)):
        has_its_gap = abs(gaps[arm] - gaps[like]) <= _CLOSE * gaps[like]
        has_its_gain = abs(gains[arm] - gains[like]) <= _CLOSE * gains[like]
        alike[arm] = offered[arm] and has_its_gap and has_its_gain
        count += alike[arm]
    for arm in range(len(gaps)):
        chances[arm] += share * alike[arm] / count
