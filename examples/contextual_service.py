"""Serve offers by context, keep a log, and ask it how another policy would have done."""

import numpy as np
import pandas as pd

import bandits

rng, log = np.random.default_rng(0), []
live = bandits.Live(bandits.SquareCB(1), ["book", "game"], features=["one", "age"], seed=1)
for _ in range(5000):
    visitor = {"one": 1, "age": rng.normal()}
    offer, probability = live.choose_with_probability(visitor)
    has_bought = rng.random() < (0.5 if (offer == "book") == (visitor["age"] > 0) else 0.2)
    live.update(offer, has_bought, visitor)
    log.append((visitor["age"], offer, int(has_bought), probability))

live.save("offers.json")
print(bandits.Live.load("offers.json", bandits.SquareCB(1)).probabilities({"one": 1, "age": 2}))

log = pd.DataFrame(log, columns=["age", "arm", "reward", "probability"])
print(*bandits.evaluate(log, always="book").attrs["verdict"], sep="\n")
