"""The small panels on which ``sims.check_policy`` tries a rule."""

import sims
from experts.panels.forecasters import NoisyForecasts
from experts.panels.noisy import PerfectExpert
from experts.rules.voting_rule import VotingRule


def trial_problems(rule: sims.Policy) -> list[tuple[sims.Problem, int]]:
    if isinstance(rule, VotingRule):
        return [(PerfectExpert(experts=5), 40)]
    return [(NoisyForecasts(experts=4, absence=0.2), 40)]
