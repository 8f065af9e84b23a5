import heapq
from dataclasses import dataclass

from numpy.random import Generator

from bandits.policies.bases.one_arm_at_a_time import note_if_arms_all_fail
from bandits.policies.cbt import Losses, confidence_width
from bandits.protocol import UNTIL_FAILURE, Plan, Policy
from bandits.setting import Setting
from sims import Positive, State, derived


@dataclass
class Bench(State):
    playing: Losses
    # A heap of the other arms: bound, a draw to break ties, arm, and its three sums.
    waiting: list[tuple[float, float, int, float, float, float]]
    arm: int = 0
    total_loss: float = 0.0


@dataclass(frozen=True)
class EmpiricalCBT(Policy):
    """CBT with the target ``(total loss so far) / n``, so that it needs neither α nor β.

    Plays the arm with the least lower bound on its loss if that is within the target, and
    otherwise a new arm. ``width`` is CBT's.

    Chan and Hu, arXiv:1805.11793.
    """

    width: Positive | None = None
    confidence: float = derived()
    all_pulls: int = derived()

    works_on = "infinite"
    needs_rewards = "unit"

    def bind(self, setting: Setting) -> Policy:
        note_if_arms_all_fail(setting)
        confidence = confidence_width(self.width, setting)
        return self.having(confidence=confidence, all_pulls=setting.tell("horizon"))

    def start(self, arms: int) -> Bench:
        return Bench(Losses(), [(2.0**62, 0.0, -1, 0.0, 0.0, 0.0)])  # its one entry never plays

    def plan(self, state: Bench, t: int, limit: int, rng: Generator) -> Plan:
        losses, target = state.playing, state.total_loss / self.all_pulls
        if losses.pulls:
            bound, least = losses.lower_bound(self.confidence), state.waiting[0][0]
            if bound > target or bound >= least:
                entry = (bound, rng.random(), state.arm, losses.pulls, losses.total, losses.squares)
                heapq.heappush(state.waiting, entry)
                if min(bound, least) <= target:
                    entry = heapq.heappop(state.waiting)
                else:
                    entry = (0.0, 0.0, len(state.waiting) - 1, 0.0, 0.0, 0.0)
                _, _, state.arm, losses.pulls, losses.total, losses.squares = entry
        return state.arm, limit, UNTIL_FAILURE

    def learn(
        self, state: Bench, arm: int, pulls: int, total: float, squares: float, rng: Generator
    ) -> None:
        state.playing.add(pulls, total, squares)
        state.total_loss += pulls - total
