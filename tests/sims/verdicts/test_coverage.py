import numpy as np
from scipy import stats

import bandits
import sims
from sims.results.estimates import mean_of


def test_intervals_cover_real_regret_at_100_runs():
    """The law is that of 20,000 runs, whose mean is then known exactly."""
    policies = {"two-target": bandits.TwoTarget(m=3), "m = 6": bandits.TwoTarget(m=6)}
    result = sims.run(bandits.InfiniteArms(beta=1), policies, horizon=10_000, runs=20_000, seed=1)
    first, second = result.finals.query("metric == 'regret'")["value"].to_numpy().reshape(2, -1)
    for name, law in {"two-target": first, "m = 3 minus m = 6": first - second}.items():
        samples, truth = np.random.default_rng(0).choice(law, (10_000, 100)), law.mean()
        low, high = np.transpose([mean_of(each, "runs").interval() for each in samples])
        covered = np.mean((low <= truth) & (truth <= high))
        student = np.mean(stats.ttest_1samp(samples, truth, axis=1).pvalue > 0.05)
        print(f"\n{name}: {covered:.1%}, Student's {student:.1%}")
        assert 0.94 <= covered <= 0.97
        assert covered > student  # which is in that range too, with no allowance for skew
