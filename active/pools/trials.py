"""The small pools on which ``sims.check_policy`` tries a strategy."""

import sims
from active.learners.ridge import Ridge
from active.pools.generated import Gaussians


def trial_pools() -> list[tuple[sims.Problem, int]]:
    return [
        (Gaussians(rows=30, initial=0, relevant=1), 7),
        (Gaussians(rows=30, features=3, classes=3, initial=4, batch=3, noise=0.1), 9),
        (Gaussians(rows=30, learner=Ridge(), initial=2), 6),
    ]
