"""What a contextual policy is, and what it is shown."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from bandits.protocol import Player
from sims import Flags, Floats, PluginError, State, compile_options
from sims.numerics.draws import draw_weighted

MOST_FEATURES, MOST_ARMS = 10_000, 100_000
LARGEST = 1e100  # of a feature or a reward, so that sums of squares stay finite


@dataclass
class Context(State):
    """What is known before a choice. ``update`` gets it again, however late the reward is."""

    features: Floats
    arm_features: Floats  # a row for each arm
    offered: Flags  # for each arm, whether it may be chosen
    is_limited: bool = False  # some arm is not on offer
    probability: float = math.nan  # that the chosen arm had, for a policy that ``weighs_rewards``


@compile_options(inline=False)
def new_context(arms: int, features: int, arm_features: int) -> Context:
    offered = np.zeros(arms, np.bool_)
    for arm in range(arms):
        offered[arm] = True
    return Context(np.zeros(features), np.zeros((arms, arm_features)), offered)


@dataclass(frozen=True)
class ContextualPolicy(Player):
    """Base of contextual policies: write ``start``, ``choose`` and ``update``.

    Arms are numbered from 0, and ``t`` is the number of rounds so far. A policy that writes
    ``choice_probabilities`` can write a log, and needs no ``choose``.
    """

    def start(self, arms: int, features: int) -> Any:
        """The state of a new run."""
        return None

    def choose(self, state: Any, context: Context, t: int, rng: Generator) -> int:
        """The arm to pull next, from those on offer."""
        return draw_weighted(self.choice_probabilities(state, context, t), rng)

    def update(self, state: Any, context: Context, arm: int, reward: float) -> None:
        """Take in what ``arm`` paid in that context."""

    # The rest is optional.

    weighs_rewards: ClassVar[bool] = False  # ``update`` reads ``context.probability``

    def choice_probabilities(self, state: Any, context: Context, t: int) -> Floats:
        """Each arm's probability of being chosen."""
        raise PluginError("this policy does not state its probabilities")

    @property
    def _draws_from_probabilities(self) -> bool:
        return type(self).choose is ContextualPolicy.choose

    def _learn(self, state: Any, context: Context, arm: int, reward: float, rng: Generator) -> None:
        """What the loop calls, since a context-free policy may draw as it learns."""
        self.update(state, context, arm, reward)
