"""Step a learning policy through a log, and note what it would have done in each row.

In a replay it learns a row only if it chose that row's arm. On a uniform log, the rows that it
learns then have the law of a real run: Li, Chu, Langford and Wang (2011), arXiv:1003.5956.
"""

from typing import Any

import numpy as np

from bandits.contextual.binding import bound_in_context, note_if_it_insists, patient
from bandits.contextual.loop import check_chances, checked_choice
from bandits.logs.log import Log
from bandits.problems.rewards import Bernoulli, BetaRewards, Rewards
from bandits.protocol import Player
from bandits.service.steps import Steps
from bandits.setting import Setting
from sims import Flags, Floats, Ints, PluginError
from sims.compiling.handles import held
from sims.numerics.memory import read_row
from sims.numerics.vectors import copy
from sims.plugins.copies import fresh
from sims.plugins.mistakes import refuse_mistakes
from sims.protocol import horizon_fact

_FEW_ROWS = 500  # a log no longer than this is replayed as plain Python


class Replay:
    """Call it with each stretch of rows in turn. It gives the policy's probabilities for them.

    For a policy that does not state those, its one choice stands for them.
    """

    def __init__(
        self,
        log: Log,
        policy: Player,
        learns_all: bool,
        bounds: tuple[float, float],
        seed: int,
        raw: Floats | None,
    ) -> None:
        """The policy sees the ``raw`` features, or else the log's with an intercept."""
        self._raw = raw
        self._log, (rows, arms, own) = log, log.arm_features.shape
        self.is_kept = np.zeros(rows, bool)
        horizon = rows if learns_all else max(rows // arms, 1)
        features = self._features(slice(0)).shape[1]
        law, facts = _law(log.rewards, bounds), horizon_fact(horizon)
        setting = Setting(arms, rows, law, features=features, arm_features=own, facts=facts)
        rng, is_limited = np.random.default_rng(seed), log.offered is not None
        ready = patient(bound_in_context(fresh(policy, rng), setting, is_limited), setting)
        refuse_mistakes(policy)
        if is_limited:
            note_if_it_insists(ready, setting)
        self.notes = [f"{policy.label}: {note}" for note in setting.record.notes]
        self._rewards = (log.rewards - setting.record.offset) * setting.record.factor
        ready = ready.having(states=ready._offers("choice_probabilities"), learns_all=learns_all)
        self._steps = Steps(ready, (arms, features, own), horizon, rng, rows > _FEW_ROWS and None)

    def __call__(self, rows: slice) -> Floats:
        log = self._log
        assert log.probabilities is not None
        outcomes = np.column_stack([self._rewards[rows], log.probabilities[rows]])
        shown = self._features(rows), log.arm_features[rows], log.offers(rows)
        chances = np.zeros(shown[2].shape)
        given = (np.array(each, order="C") for each in (log.arms[rows], *shown))
        self._steps.call(_step_through, *given, outcomes, chances, self.is_kept[rows])
        return chances

    def _features(self, rows: slice) -> Floats:
        if self._raw is not None:
            return self._raw[rows]
        return np.pad(self._log.features[rows], ((0, 0), (0, 1)), constant_values=1)


def _law(rewards: Floats, bounds: tuple[float, float]) -> Rewards:
    if bounds == (0, 1) and (rewards % 1 == 0).all():
        return Bernoulli()
    return BetaRewards(least=bounds[0], most=bounds[1] if bounds[1] > bounds[0] else bounds[0] + 1)


def _step_through(
    policy: Any,
    handle: Any,
    arms: Ints,
    features: Floats,
    arm_features: Floats,
    offers: Flags,
    outcomes: Floats,
    chances: Floats,
    is_kept: Flags,
) -> None:
    play = held(handle)
    state, context = play.state, play.context
    for row in range(len(arms)):
        read_row(context.features, features, row)
        context.is_limited = False
        for arm in range(offers.shape[1]):
            context.offered[arm] = offers[row, arm]
            context.is_limited |= not offers[row, arm]
            copy(context.arm_features[arm], arm_features[row, arm])
        if policy.states:
            stated = policy.choice_probabilities(state, context, play.t)
            check_chances(stated, context)
            copy(chances[row], stated)
        chosen = checked_choice(policy.choose(state, context, play.t, play.rng), context)
        if not 0 <= chosen < offers.shape[1]:
            raise PluginError("the policy chose arm {}; there are {}", chosen, offers.shape[1])
        if not policy.states:
            chances[row, chosen] = 1.0
        is_kept[row] = chosen == arms[row]
        if is_kept[row] or policy.learns_all:
            context.probability = outcomes[row, 1] if policy.learns_all else chances[row, chosen]
            policy._learn(state, context, arms[row], outcomes[row, 0], play.rng)
            play.t += 1
