"""The small problems on which ``sims.check_policy`` tries a policy."""

import sims
from bandits.contextual.problems.linear_arms import LogisticArms
from bandits.contextual.protocol import ContextualPolicy
from bandits.problems.finite import BernoulliArms
from bandits.problems.infinite import InfiniteArms


def trial_problems(policy: sims.Policy) -> list[tuple[sims.Problem, int]]:
    if isinstance(policy, ContextualPolicy):
        return [
            (LogisticArms(arms=3, features=4), 200),
            (LogisticArms(arms=4, features=3, arm_features=2, offered=3), 200),
        ]
    return [(BernoulliArms([0.3, 0.6, 0.5, 0.5, 0.1]), 400), (InfiniteArms(beta=1), 400)]
