"""Would Thompson sampling have earned more than your past A/B tests did?

    python replace_ab_tests.py tests.csv

The file has a row for each variant, with the columns test, impressions and clicks. With no file,
some tests are made up. Each test's traffic is taken to be a quarter of all that its variants would
get, which comes in 28 batches.
"""

import sys

import numpy as np
import pandas as pd

import bandits
import sims

if len(sys.argv) > 1:
    variants = pd.read_csv(sys.argv[1])
else:
    rng = np.random.default_rng(0)
    clicks = rng.binomial(4000, rng.beta(40, 1960, 80))
    variants = pd.DataFrame({"test": np.arange(80) // 4, "impressions": 4000, "clicks": clicks})

# Measured rates differ partly by chance, which would flatter any policy that adapts. So draw each
# true rate from what the counts allow, given how much the variants of one test really differ.
tests = variants.groupby("test")
level = (tests["clicks"].transform("sum") + 1) / tests["impressions"].transform("sum")
ratio, noise = (
    variants["clicks"] / variants["impressions"] / level,
    1 / (level * variants["impressions"]),
)
freedom = 1 - 1 / tests["clicks"].transform("size")
spread = max(np.average((ratio - 1) ** 2 / freedom - noise, weights=1 / noise), 1e-4)
shape, scale = (1 / spread + ratio / noise), 1 / (1 / spread + 1 / noise)
variants["rate"] = np.minimum(level * np.random.default_rng(1).gamma(shape, scale), 1)

policies = {
    "A/B test, keep the leader": bandits.ABTest(),
    "A/B test, switch if p < 0.05": bandits.ABTest(significance=0.05),
    "Thompson": bandits.Thompson(),
}
earned = []
for seed, (_, test) in enumerate(variants.groupby("test")):
    batch = test["impressions"].sum() // 7
    problem = bandits.Delayed(bandits.BernoulliArms(test["rate"]), batch=batch)
    regrets = sims.run(problem, policies, 28 * batch, runs=20, seed=seed).summary()
    earned.append(28 * batch * test["rate"].max() - regrets.set_index("policy")["mean"])
earned = pd.DataFrame(earned)

usual = earned["A/B test, keep the leader"]
print(f"Clicks over {len(earned):,} tests, against keeping the leader of an A/B test:")
for policy, clicks in earned.drop(columns=usual.name).items():
    gain = clicks.sum() / usual.sum()
    error = (clicks - gain * usual).sem() / usual.mean()
    print(f"{policy}: {gain - 1:+.2%} ± {1.96 * error:.2%}; more in {(clicks > usual).mean():.0%}")
