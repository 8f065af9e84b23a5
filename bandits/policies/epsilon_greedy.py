from dataclasses import dataclass

from numpy.random import Generator

from bandits.binding import informed
from bandits.policies.bases.chances import untried_first, with_exploration
from bandits.policies.bases.index_policy import IndexState
from bandits.policies.greedy import Greedy
from bandits.protocol import Plan, Policy
from bandits.setting import Setting
from sims import Flags, Floats, Ints, Positive, Probability, State, derived
from sims.numerics.draws import draw_below, draw_wait


@dataclass
class Wanderer(State):
    greedy: IndexState
    next_offer: int = -1  # the next round that may explore
    offered_at: float = 1.0  # the rate that it was drawn with


@dataclass(frozen=True)
class EpsilonGreedy(Policy):
    """Pull each arm once; then a random arm with probability ``epsilon``, and else be greedy.

    With ``decay_after``, the probability is ``epsilon min(1, decay_after / t)``, which can make
    regret logarithmic; a constant one makes it linear.

    Auer, Cesa-Bianchi and Fischer (2002), Machine Learning 47.
    """

    epsilon: Probability = 0.1
    decay_after: Positive | None = None
    greedy: Greedy = derived()

    takes_new_arms = True

    def bind(self, setting: Setting) -> Policy:
        return self.having(greedy=informed(Greedy(), setting))

    def rate(self, t: int) -> float:
        if self.decay_after is None:
            return self.epsilon
        return self.epsilon * min(1.0, self.decay_after / max(t, 1))

    def start(self, arms: int) -> Wanderer:
        return Wanderer(self.greedy.start(arms))

    def open_arms(self, state: Wanderer, arms: int) -> None:
        self.greedy.open_arms(state.greedy, arms)

    def plan(self, state: Wanderer, t: int, limit: int, rng: Generator) -> Plan:
        if not state.greedy.untried.left:
            if self._explores(state, t, limit, rng):
                return draw_below(state.greedy.untried.opened, rng), 1, 0
            limit = min(limit, max(state.next_offer - t, 1))
        return self.greedy.plan(state.greedy, t, limit, rng)

    def _explores(self, state: Wanderer, t: int, limit: int, rng: Generator) -> bool:
        if limit == 1:  # t stands still while rewards are awaited, so no wait may be counted in it
            state.next_offer = -1
            return rng.random() < self.rate(t)
        if state.next_offer < t:  # the wait is geometric; a fall in the rate thins the offers
            state.offered_at = self.rate(t)
            state.next_offer = t + draw_wait(state.offered_at, rng)
        if state.next_offer > t:
            return False
        state.next_offer = -1
        return rng.random() * state.offered_at < self.rate(t)

    def learn(
        self, state: Wanderer, arm: int, pulls: int, total: float, squares: float, rng: Generator
    ) -> None:
        self.greedy.learn(state.greedy, arm, pulls, total, squares, rng)

    def choice_probabilities(self, state: Wanderer, t: int, offered: Flags) -> Floats:
        chances, has_untried = untried_first(state.greedy.tallies.pulls, offered)
        if has_untried:
            return chances
        chances = self.greedy.choice_probabilities(state.greedy, t, offered)
        return with_exploration(chances, self.rate(t), offered)

    def carry_over(self, old: Wanderer, new: Wanderer, arms: Ints) -> None:
        self.greedy.carry_over(old.greedy, new.greedy, arms)

    @property
    def _takes_batches(self) -> bool:
        return self.decay_after is None
