"""Choose a policy in simulation, then put the same object to work on visitors as they come."""

from collections import Counter

import numpy as np

import bandits
import sims

candidates = {"Thompson": bandits.Thompson(), "UCB1": bandits.UCB1()}
guess = bandits.BernoulliArms([0.04, 0.05, 0.07])
winner = sims.run(guess, candidates, horizon=20_000, seed=1).ranking()["policy"].iloc[0]

click_rates = {"plain": 0.03, "bold": 0.08, "playful": 0.05}  # unknown to the policy
live, visitors = (
    bandits.Live(candidates[winner], list(click_rates), seed=1),
    np.random.default_rng(1),
)
shown: Counter[str] = Counter()
for _ in range(20_000):
    headline = live.choose()
    live.update(headline, visitors.random() < click_rates[headline])
    shown[headline] += 1
print(winner, "showed", shown.most_common())
