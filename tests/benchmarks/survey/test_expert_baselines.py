"""Each expert rule's baseline does the same job: it has the same regret."""

import numpy as np
import pytest

import experts
import sims
from tests.benchmarks.survey.expert_cases import table
from tests.benchmarks.survey.plain_experts import LOOPS


@pytest.mark.parametrize("name", LOOPS)
def test_the_regret_is_ours(name):
    rule, rng = getattr(experts, name)(), np.random.default_rng(0)
    x, y = table(300, 9, isinstance(rule, experts.VotingRule))
    ours = sims.run(experts.Forecasts(x, y), rule, runs=2000, jobs=1).summary().iloc[0]
    theirs = np.array([LOOPS[name](x, y, rng) for _ in range(2000 if ours["runs"] > 1 else 1)])
    noise = 4 * theirs.std() * np.sqrt(2 / len(theirs))
    assert ours["mean"] == pytest.approx(theirs.mean(), rel=1e-6, abs=noise)
