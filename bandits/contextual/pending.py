"""When rewards arrive, and the choices that are waiting for theirs."""

import heapq
import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from bandits.contextual.protocol import Context, new_context
from sims import Component, Flags, Floats, Ints, PluginError, State, compile_options
from sims.numerics.draws import draw_below
from sims.numerics.vectors import copy


@dataclass(frozen=True)
class Timing(Component):
    """The reward of round t can be learnt before round ``t + delay + 1``, if a batch ends then."""

    delay: float = 0.0  # its mean
    batch: int = 1
    is_exponential: bool = False
    delays: Ints | None = None  # to draw from

    @property
    def is_fixed(self) -> bool:
        return self.delays is None and not self.is_exponential

    @property
    def is_late(self) -> bool:
        return self.delay > 0 or self.batch > 1

    def room(self, horizon: int) -> int:
        """For the rewards awaited at once. A random count passes this with a chance under 1e-20."""
        awaited = self.delay + self.batch + 1
        spare = 0.0 if self.is_fixed else 12 * math.sqrt(awaited) + 60
        return int(min(awaited + spare, horizon))

    def due(self, t: int, rng: Generator) -> int:
        """The first round that the reward of round ``t`` may inform."""
        delay = int(self.delay)
        if self.delays is not None:
            delay = self.delays[draw_below(len(self.delays), rng)]
        elif self.is_exponential:
            delay = math.ceil(self.delay * rng.standard_exponential())
        return t + delay + 1


@dataclass
class Pending(State):
    """A slot for each awaited reward. With a fixed delay the slots form a ring, and else a heap."""

    dues: Ints
    arms: Ints
    rewards: Floats
    probabilities: Floats
    features: Floats
    arm_features: Floats
    offered: Flags
    heap: list[tuple[int, int, int]]  # when it is due, its round and its slot
    free: list[int]
    context: Context  # of the reward last taken
    first: int = 0
    count: int = 0

    def put(
        self, timing: Timing, t: int, due: int, context: Context, arm: int, reward: float
    ) -> None:
        room = len(self.dues)
        if self.count == room:
            raise PluginError("more rewards are awaited than there is room for")
        if timing.is_fixed:
            slot = self.first + self.count
            slot -= room * (slot >= room)
        else:
            slot = self.free.pop() if self.free else self.count
            heapq.heappush(self.heap, (due, t, slot))
        self.dues[slot], self.arms[slot], self.rewards[slot] = due, arm, reward
        self.probabilities[slot], self.count = context.probability, self.count + 1
        copy(self.features[slot], context.features)
        for other in range(self.offered.shape[1]):
            self.offered[slot, other] = context.offered[other]
            copy(self.arm_features[slot, other], context.arm_features[other])

    def is_due(self, timing: Timing, t: int) -> bool:
        if self.count == 0:
            return False
        return bool((self.dues[self.first] if timing.is_fixed else self.heap[0][0]) <= t)

    def take(self, timing: Timing) -> tuple[int, float]:
        """The arm and reward that are due first."""
        slot, context = self.first, self.context
        if timing.is_fixed:
            self.first = slot + 1 if slot + 1 < len(self.dues) else 0
        else:
            slot = heapq.heappop(self.heap)[2]
            self.free.append(slot)
        self.count -= 1
        copy(context.features, self.features[slot])
        context.probability, context.is_limited = self.probabilities[slot], False
        for other in range(self.offered.shape[1]):
            context.offered[other] = self.offered[slot, other]
            context.is_limited |= not context.offered[other]
            copy(context.arm_features[other], self.arm_features[slot, other])
        return self.arms[slot], self.rewards[slot]


@compile_options(inline=False)
def new_pending(room: int, like: Context, keeps_arms: bool) -> Pending:
    """It ``keeps_arms``, their features and which were offered, only where these can change."""
    (arms, arm_features), features = like.arm_features.shape, len(like.features)
    kept = arms if keeps_arms else 0
    return Pending(
        np.zeros(room, np.int64),
        np.zeros(room, np.int64),
        np.zeros(room),
        np.zeros(room),
        np.zeros((room, features)),
        np.zeros((room, kept, arm_features)),
        np.zeros((room, kept), np.bool_),
        [(0, 0, 0) for _ in range(0)],
        [0 for _ in range(0)],
        new_context(arms, features, arm_features),
    )
