import math
from dataclasses import dataclass

from numpy.random import Generator

from bandits.policies.bases.index_policy import IndexPolicy, IndexState
from bandits.protocol import Policy
from bandits.setting import Setting
from sims import InputError, Positive, derived


@dataclass(frozen=True)
class UCBE(IndexPolicy):
    """UCB with the far greater optimism that finding the best arm takes.

    Plays the highest ``mean + sqrt(a / pulls)`` and names the arm with the highest mean. Unless
    given, ``a = 25 (horizon - arms) / (36 H₁)``. That needs the complexity ``H₁ = Σ 1 / gap²``,
    which is not known in practice; the chance of error is then at most
    ``2 horizon arms exp(-2 a / 25)``.

    Audibert, Bubeck and Munos (2010), Conference on Learning Theory.
    """

    a: Positive | None = None
    level: float = derived()

    needs_rewards = "sub-gaussian"
    ignores_t = is_monotone = True

    def bind(self, setting: Setting) -> Policy:
        if self.a is not None:
            return self.having(level=self.a)
        if "complexity" not in setting.facts:
            raise InputError("UCBE needs fixed means with one best arm to work out a: give a=")
        complexity = setting.tell("complexity") / setting.record.factor**2
        spare_pulls = max(setting.tell("horizon") - setting.tell("arms"), 0)
        return self.having(level=25 * spare_pulls / (36 * complexity))

    def index(self, pulls: float, mean: float, variance: float, t: float) -> float:
        return mean + math.sqrt(self.level / pulls)

    def recommend(self, state: IndexState, rng: Generator) -> int:
        return state.tallies.best_arm(rng)
