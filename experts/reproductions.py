"""Reference values for ``regretlab reproduce``."""

from collections.abc import Iterator

import experts
import sims

_DE_ROOIJ = "the sequences of de Rooij et al. (2014), as computed by a plain implementation"
_REGRETS = {  # follow the leader, Hedge at rate 1, AdaHedge, FlipFlop
    1: (499.75, 122.587, 13.170, 31.673),
    2: (0.5, 75.488, 13.384, 0.5),
    3: (0.5, 2.035, 14.660, 0.5),
    4: (0.5, 1.252, 1.472, 0.5),
}


def _regret(panel: experts.Panel, rule: experts.Rule, horizon: int) -> float:
    # These take less time to run than to compile.
    result = sims.run(panel, rule, horizon=horizon, runs=10, seed=1, jobs=1, compiled=False)
    return float(result.scores["mean"].iloc[0])


def two_experts() -> Iterator[sims.Reproduced]:
    """Regret on the four sequences that tell hedging from following the leader."""
    rules = experts.FollowTheLeader(), experts.Hedge(1.0), experts.AdaHedge(), experts.FlipFlop()
    for sequence, regrets in _REGRETS.items():
        for rule, reference in zip(rules, regrets, strict=True):
            measured = _regret(experts.TwoExperts(sequence), rule, 1000)
            case = f"{rule.label} on sequence {sequence}"
            yield sims.Reproduced(case, reference, measured, 0.0005, _DE_ROOIJ)


def halving() -> Iterator[sims.Reproduced]:
    """An adversary forces Halving to its bound of log₂ N mistakes."""
    for power in (3, 6, 9):
        measured = _regret(experts.Adversary(2**power, mistakes=0), experts.Halving(), 12)
        yield sims.Reproduced(f"{2**power} experts", power, measured, 0.0, "Littlestone (1988)")


REPRODUCTIONS = {"two-experts": two_experts, "halving": halving}
