"""The small problems on which ``sims.check_policy`` tries a policy."""

import sims
from bandits.problems.finite import BernoulliArms
from bandits.problems.infinite import InfiniteArms


def trial_problems(policy: sims.Policy) -> list[tuple[sims.Problem, int]]:
    return [(BernoulliArms([0.3, 0.6, 0.5, 0.5, 0.1]), 400), (InfiniteArms(beta=1), 400)]
