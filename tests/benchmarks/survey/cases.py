"""A timed case for every exported policy, rule, strategy, learner and ranker.

The sizes are none that a speed target names.
"""

import active
import bandits
import experts
import sims
from tests.benchmarks.survey import active_cases, bandit_cases, expert_cases
from tests.benchmarks.survey.size import kind_of

BASES = {
    *("bandits.Policy", "bandits.Foreign", "bandits.IndexPolicy", "bandits.ContextualPolicy"),
    *("experts.Rule", "experts.RegretRule", "experts.VotingRule"),
    *("active.Strategy", "active.Uncertainty", "active.SentenceStrategy"),
    *("active.Learner", "active.Ranker"),
}
FAMILIES = {"bandits": bandit_cases, "experts": expert_cases, "active": active_cases}
NEEDED = bandit_cases.NEEDED | active_cases.NEEDED
FEATURES = bandit_cases.FEATURES  # problems that change how a policy plays


def exports():
    return [
        name
        for package in (bandits, experts, active)
        for short in sorted(package.__all__)
        if isinstance(kind := getattr(package, short), type)
        and issubclass(kind, sims.Policy | active.Learner)
        and (name := f"{package.__name__}.{short}") not in BASES
    ]


def size_of(name, scale):
    if name in FEATURES:
        return FEATURES[name](scale)
    return FAMILIES[name.partition(".")[0]].size_of(kind_of(name), name, scale)
