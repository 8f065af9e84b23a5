"""A ranker of your own, raced against the default: a Swiss tournament."""

from dataclasses import dataclass

import numpy as np

import active
import sims


@dataclass(frozen=True)
class Swiss(active.Ranker):
    """In each round, every item meets one that stands at most ``reach`` places behind it."""

    reach: sims.Count = 10

    def choose(self, state: None, answers: active.Answers, rng: np.random.Generator) -> None:
        order = self.order(state, answers)  # by default, a Bradley-Terry fit
        for place in range(answers.items - 1):
            other = min(place + 1 + int(self.reach * rng.random()), answers.items - 1)
            answers.request(order[place], order[other])


result = sims.run(
    active.PlantedOrder(items=200, flips=0.1),
    [Swiss(), active.DistanceBiased()],
    horizon=4000,
    runs=10,
    seed=1,
)
print(result.summary()[["policy", "metric", "mean", "stderr"]])
result.plot().savefig("ranker_plugin.png")
