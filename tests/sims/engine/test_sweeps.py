from dataclasses import dataclass

import numpy as np
import pytest

import sims
from sims.compiling import kernels
from tests.sims.toys import Coin, Guesser


@dataclass(frozen=True)
class Contrary(sims.Policy):
    policy: Guesser
    share: sims.Probability = 0.5

    def guess(self, rng):
        return self.policy.guess(rng) != (rng.random() < self.share)


def test_nested_settings_equal_policies_built_by_hand():
    swept = sims.sweep(Contrary(Guesser()), {"share": [0, 1], "policy.heads": [0.25, 0.75]})
    by_hand = [Contrary(Guesser(heads), share) for share in (0, 1) for heads in (0.25, 0.75)]
    result, expected = (sims.run(Coin(), each, 9, 9, compiled=False) for each in (swept, by_hand))
    assert result.finals["value"].equals(expected.finals["value"])
    assert result.sweeps.iloc[-1].tolist()[1:] == [
        "Contrary(Guesser) [share=1, policy.heads=0.75]",
        *("policy", "Contrary(Guesser)", "policy.heads", "0.75"),
    ]


def test_a_problem_can_be_swept():
    problems = {"coin": sims.sweep(Coin(), {"bias": [0, 1]})}
    result = sims.run(problems, Guesser(1), 10, 2)
    assert result.scores["mean"].tolist() == [10, 0]
    assert result.sweeps[["side", "group"]].to_numpy().tolist() == [["problem", "coin"]] * 2
    assert result.remeasured.empty


def test_200_settings_compile_once_and_the_winner_is_measured_afresh():
    sims.run(Coin(), Guesser(), 1, 1)
    entries = len(kernels._OBTAINED)
    # On a fair coin all settings are equal, so the best looks better than it is.
    swept = {"mine": sims.sweep(Guesser(), {"heads": np.linspace(0, 1, 200)})}
    results = [sims.run(Coin(0.5), swept, 100, 4, seed) for seed in range(6)]
    assert len(kernels._OBTAINED) == entries
    for result in results:
        best = result.scores["policy"][result.scores["mean"].idxmin()]
        assert result.remeasured[["group", "policy", "runs"]].iloc[0].tolist() == ["mine", best, 4]
    assert np.mean([each.scores["mean"].min() for each in results]) < 48
    assert np.mean([each.remeasured["mean"][0] for each in results]) == pytest.approx(50, abs=2.5)


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"shore": [1]}, "did you mean 'share'"),
        ({"policy.heads": [2]}, "heads should be less"),
        ({"share.x": [1]}, "no parameters to sweep"),
        ({"share": 1}, "list of values"),
        ({}, "needs parameters"),
        ({"share": range(1000), "policy.heads": range(1000)}, "1,000,000 settings"),
    ],
)
def test_bad_sweeps_are_refused(grid, message):
    with pytest.raises(sims.InputError, match=message):
        sims.sweep(Contrary(Guesser()), grid)


def test_a_parameter_is_suggested_whatever_its_case():
    @dataclass(frozen=True)
    class Capital(Guesser):
        C: float = 1.0

    with pytest.raises(sims.InputError, match="did you mean 'C'"):
        sims.sweep(Capital(), {"c": [1, 2]})
