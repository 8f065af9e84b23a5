"""Policies that try a reservoir's arms in turn, and judge each by its successes and failures."""

from dataclasses import dataclass

from numpy.random import Generator

from bandits.protocol import NEW_ARM, UNTIL_FAILURE, Plan, Policy
from bandits.setting import Setting
from sims import State


@dataclass
class Trial(State):
    """The record of the arm on trial, and of the best one before it."""

    successes: int = 0
    failures: int = 0
    arm: int = 0
    arms_tried: int = 1
    best_arm: int = 0
    best_successes: int = -1
    # ``plan`` reuses the numbers 0 and 1. ``choose`` gives each new arm a new number: these two.
    first_number: int = 0
    second_number: int = 0

    def stay(self, limit: int) -> Plan:
        """Pull the arm until it next fails."""
        return self.arm, limit, UNTIL_FAILURE

    def replace(self, limit: int) -> Plan:
        """Drop the arm, and pull a new one until it fails."""
        self.successes = self.failures = 0
        self.arms_tried += 1
        return self.arm, limit, NEW_ARM | UNTIL_FAILURE

    def remember(self) -> None:
        """Set the arm aside if its run is the longest yet. Tied arms are alike, so any will do."""
        if self.successes > self.best_successes:
            self.best_arm, self.best_successes = self.arm, self.successes
            self.arm = 1 - self.arm


@dataclass(frozen=True)
class CountsFailures(Policy):
    """Base of the policies of Berry, Chen, Zame, Heath and Shepp (1997), and their successors."""

    works_on = "infinite"
    needs_rewards = "bernoulli"

    def bind(self, setting: Setting) -> Policy:
        note_if_arms_all_fail(setting)
        return self.tuned(setting)

    def tuned(self, setting: Setting) -> Policy:
        """This policy with its thresholds set."""
        return self

    def start(self, arms: int) -> Trial:
        return Trial()

    def choose(self, state: Trial, t: int, rng: Generator) -> int:
        arm, _, flags = self.plan(state, t, 1, rng)
        if flags & NEW_ARM:
            number = max(state.first_number, state.second_number) + 1
            if arm == 0:
                state.first_number = number
            else:
                state.second_number = number
        return state.first_number if arm == 0 else state.second_number

    def learn(
        self, state: Trial, arm: int, pulls: int, total: float, squares: float, rng: Generator
    ) -> None:
        state.successes += int(total)
        state.failures += pulls - int(total)


def note_if_arms_all_fail(setting: Setting) -> None:
    if "best_mean" in setting.facts and (best := setting.facts["best_mean"].value) < 0.99:
        setting.record.notes.append(
            f"Made for reservoirs whose best arms almost never fail. The best mean here is "
            f"{best:.2g}, so it drops good arms too."
        )
