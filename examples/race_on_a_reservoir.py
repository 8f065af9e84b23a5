"""Race four policies on infinitely many arms, and save a figure for a paper."""

import bandits
import sims

result = sims.run(
    bandits.InfiniteArms(beta=1),
    {
        "UCB-V (tuned, 0.1 ln t)": bandits.FirstArms(bandits.UCBV(exploration=0.1)),
        "1-failure": bandits.KFailure(k=1),
        "two-target": bandits.TwoTarget(m=3),
        "CBT": bandits.CBT(),
    },
    horizon=[10**3, 10**4, 10**5],
    runs=100,
    seed=1,
)
print(result.exponents().round(2).to_string(index=False))
result.plot("scaling").savefig("scaling.pdf")
