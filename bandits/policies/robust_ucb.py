import heapq
import math
from dataclasses import dataclass
from typing import Annotated

from numpy.random import Generator
from pydantic import Field

from bandits.policies.bases.index_policy import IndexPolicy, IndexState
from bandits.protocol import Plan, Policy
from bandits.setting import Setting
from sims import Flags, Floats, InputError, Ints, Positive, State, derived


@dataclass
class Truncation(State):
    kept: IndexState  # in which a reward that is left out counts as 0
    doomed: list[tuple[float, int, float]]  # a heap: the t past which it is left out, arm, reward


@dataclass(frozen=True)
class _Optimism(IndexPolicy):
    width: float
    power: float

    rises_with_t = is_monotone = True

    @property
    def has_costly_index(self) -> bool:  # type: ignore[override]
        return self.power != 0.5

    def index(self, pulls: float, mean: float, variance: float, t: float) -> float:
        level = 2 * math.log(t) / pulls
        if self.has_costly_index:
            return float(mean + self.width * level**self.power)
        return mean + self.width * math.sqrt(level)


@dataclass(frozen=True)
class RobustUCB(Policy):
    """UCB for heavy tails, on means that leave out the largest rewards.

    It assumes ``E|reward|^p <= u``, where p is ``order`` and u is ``moment``. With L = 2 ln t, an
    arm's i-th reward counts as 0 if ``|reward|^p > u i / L``. The index adds
    ``exploration u^(1/p) (L / pulls)^(1 - 1/p)``, and regret is logarithmic for the paper's 4.
    Unless given, p is 2, or halfway from 1 to a Pareto shape under 3, and it is told u.

    Bubeck, Cesa-Bianchi and Lugosi (2013), IEEE Transactions on Information Theory 59(11), with
    the truncated mean.
    """

    order: Annotated[float, Field(gt=1, le=2)] | None = None
    moment: Positive | None = None
    exploration: Positive = 4.0
    optimism: IndexPolicy = derived()
    exponent: float = derived()
    bound: float = derived()
    safe_pulls: float = derived()  # after these, all of an arm's rewards are kept
    safe_share: float = derived()  # of u i: a reward under it is kept to the end of any run

    takes_new_arms = True

    def bind(self, setting: Setting) -> Policy:
        law, farthest = setting.rewards, setting.facts.get("farthest_mean")
        order = self.order or min(2.0, (1 + law.tail_index) / 2)
        moment = self.moment or law.moment(order, farthest.value if farthest else math.inf)
        if moment is None or not 0 < moment < math.inf:
            raise InputError(f"RobustUCB needs a bound on E|reward|^{order:g}: give moment=")
        setting.told["moment"] = f"E|reward|^{order:g} ≤ {moment:.3g}"
        optimism = _Optimism(self.exploration * moment ** (1 / order), 1 - 1 / order)
        safe_share, largest = 1 / (2 * math.log(setting.longest + 1)), max(-law.low, law.high)
        return self.having(
            optimism=optimism.having(binding=self.binding),
            exponent=order,
            bound=moment,
            safe_share=safe_share,
            safe_pulls=math.inf if setting.is_held else largest**order / (safe_share * moment),
        )

    def start(self, arms: int) -> Truncation:
        return Truncation(self.optimism.start(arms), [(0.0, 0, 0.0) for _ in range(0)])

    def open_arms(self, state: Truncation, arms: int) -> None:
        self.optimism.open_arms(state.kept, arms)

    def plan(self, state: Truncation, t: int, limit: int, rng: Generator) -> Plan:
        self._leave_out(state, t)
        if len(state.doomed):  # a mean changes once that time has passed
            limit = int(min(state.doomed[0][0] - t + 1, limit))
        arm, pulls, flags = self.optimism.plan(state.kept, t, limit, rng)
        return arm, pulls if state.kept.tallies.pulls[arm] >= self.safe_pulls else 1, flags

    def learn(
        self, state: Truncation, arm: int, pulls: int, total: float, squares: float, rng: Generator
    ) -> None:
        self.optimism.learn(state.kept, arm, pulls, total, squares, rng)
        room = self.bound * state.kept.tallies.pulls[arm]
        # The square spares most rewards a power.
        if pulls == 1 and max(squares, 1.0) > self.safe_share * room:
            size = abs(total) ** self.exponent
            if size > self.safe_share * room:
                heapq.heappush(state.doomed, (math.exp(room / (2 * size)), int(arm), float(total)))

    def choice_probabilities(self, state: Truncation, t: int, offered: Flags) -> Floats:
        self._leave_out(state, t)
        return self.optimism.choice_probabilities(state.kept, t, offered)

    def carry_over(self, old: Truncation, new: Truncation, arms: Ints) -> None:
        self.optimism.carry_over(old.kept, new.kept, arms)
        places = {arm: place for place, arm in enumerate(arms)}
        new.doomed.extend(sorted((t, places[a], x) for t, a, x in old.doomed if a in places))

    def _leave_out(self, state: Truncation, t: int) -> None:
        while len(state.doomed) and state.doomed[0][0] < t:
            _, arm, reward = heapq.heappop(state.doomed)
            tallies, lead = state.kept.tallies, state.kept.lead
            tallies.totals[arm] -= reward
            lead.lists.write(
                self.optimism, arm, lead.place, tallies.pulls[arm], tallies.mean(arm), 0.0
            )
            lead.until = -1
