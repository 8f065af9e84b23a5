"""Expected regrets from simulations of ours that share no code with this package."""

import csv
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import resources

from numpy.random import Generator

import bandits
import sims

_SOURCE = "our separate simulation"
_STANDARD_ERRORS = 4


@dataclass(frozen=True)
class Sine(bandits.Reservoir):
    """The chance of failure q has density ``(π/2) sin(πq)``, so β = 2 and α = π²/4."""

    def draw(self, rng: Generator) -> float:
        return math.acos(2 * rng.random() - 1) / math.pi


def reference_rows() -> list[dict[str, str]]:
    """The set-up follows Chan and Hu's tables (arXiv:1805.11793); the digits are not theirs."""
    text = (resources.files("bandits") / "infinite_arms_reference.csv").read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines()))


def reproduce_row(row: dict[str, str]) -> sims.Reproduced:
    reservoir = Sine() if row["reservoir"] == "sin" else bandits.Power()
    settings = dict(pair.split("=", 1) for pair in row["params"].split(";") if pair)
    return _measured(
        f"{row['policy']}, {row['reservoir']} reservoir, {int(row['horizon']):,} pulls",
        bandits.InfiniteArms(reservoir=reservoir),
        _policy(row["policy"], settings),
        (int(row["horizon"]), max(int(row["runs"]), 200)),
        (float(row["regret"]), float(row["stderr"])),
    )


def infinite_arms() -> Iterator[sims.Reproduced]:
    return map(reproduce_row, reference_rows())


def finite_arms() -> Iterator[sims.Reproduced]:
    for policy, reference in (
        (bandits.Thompson(), (28.46, 0.19)),
        (bandits.UCB1(), (130.19, 0.25)),
        (bandits.UCB1Tuned(), (36.11, 0.14)),
    ):
        case = f"{type(policy).__name__}, 10 uniform arms, 1,000 pulls"
        yield _measured(case, bandits.RandomArms(10), policy, (1000, 10_000), reference)


def _policy(name: str, settings: dict[str, str]) -> bandits.Policy:
    if name.startswith("two-target"):
        return bandits.TwoTarget(int(settings["m"]), (int(settings["l1"]), int(settings["l2"])))
    if name == "CBT":
        return bandits.CBT(float(settings["target"]))
    if name == "UCB-F":
        return bandits.UCBF("sqrt-log", arms=int(settings["K"]))
    with_m: dict[str, Callable[[int], bandits.Policy]] = {
        "m-run": bandits.MRun,
        "m-run-nonrecall": bandits.NonRecallingMRun,
        "m-learning": bandits.MLearning,
    }
    if name in with_m:
        return with_m[name](int(settings["m"]))
    return {"empCBT": bandits.EmpiricalCBT(), "1-failure": bandits.KFailure(1)}[name]


def _measured(
    case: str,
    problem: sims.Problem,
    policy: bandits.Policy,
    size: tuple[int, int],
    reference: tuple[float, float],
) -> sims.Reproduced:
    score = sims.run(problem, policy, horizon=size[0], runs=size[1], seed=1).summary().iloc[0]
    tolerance = _STANDARD_ERRORS * math.hypot(reference[1], score["stderr"])
    return sims.Reproduced(case, reference[0], score["mean"], tolerance, _SOURCE)


REPRODUCTIONS = {"infinite-arms": infinite_arms, "finite-arms": finite_arms}
