import random
from dataclasses import dataclass

import pytest

import sims
from sims.plugins.promises import Promising
from tests.sims.engine.family import Broken
from tests.sims.toys import Guesser


@dataclass(frozen=True)
class Promising(Promising, Guesser):
    makes_promises = False

    def check_defined(self, horizon):
        return []

    def check_declarations(self, horizon, compiled):
        if self.heads > 0.5:
            raise sims.PluginError("it is not fair")
        return ["is fair"]


@dataclass(frozen=True)
class Unseeded(Guesser):
    def guess(self, rng):
        return random.random() < 0.5


@dataclass(frozen=True)
class Overflowing(Guesser):
    big: int = 2**62

    def guess(self, rng):
        return self.big << 2 > 1


def test_a_sound_policy_passes_each_check():
    assert sims.check_policy(Guesser())[-1] == "Coin(bias=0.7): gives the same numbers compiled"
    assert "Coin(bias=0.7): is fair" in sims.check_policy(Promising(), compiled=False)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (Promising(0.9), "it is not fair"),
        (Unseeded(), "ignore the seed"),
        (Overflowing(), r"passes 2\*\*63"),
        (Broken(), r"family.py, line \d+"),
    ],
)
def test_each_fault_is_found(policy, message):
    with pytest.raises(sims.PluginError, match=message):
        sims.check_policy(policy)


def test_checking_nothing_is_no_pass():
    with pytest.raises(sims.InputError, match="no trial problem takes"):
        sims.check_policy(Guesser(), trials=[(Guesser().trial_problems()[0][0], None)])
