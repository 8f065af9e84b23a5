"""The small problems on which ``sims.check_policy`` tries a strategy or a ranker."""

import sims
from active.learners.ridge import Ridge
from active.pools.generated import Gaussians
from active.ranking import BradleyTerry, PlantedOrder, Ranker
from active.sequences import GeneratedSentences, SentenceStrategy


def trial_problems(strategy: sims.Policy) -> list[tuple[sims.Problem, int]]:
    if isinstance(strategy, Ranker):
        return [(PlantedOrder(items=12), 40), (BradleyTerry(items=5), 30)]
    if isinstance(strategy, SentenceStrategy):
        return [(GeneratedSentences(count=30, batch=30), 90)]
    return [
        (Gaussians(rows=30, initial=0, relevant=1), 7),
        (Gaussians(rows=30, features=3, classes=3, initial=4, batch=3, noise=0.1), 9),
        (Gaussians(rows=30, learner=Ridge(), initial=2), 6),
    ]
