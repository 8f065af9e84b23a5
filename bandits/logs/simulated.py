"""The log that one run of a simulation writes."""

import dataclasses
from typing import Any

import pandas as pd

import sims
from bandits.contextual.pending import Timing
from bandits.contextual.problems.contextless import in_rounds
from bandits.logs.log import MOST_NUMBERS
from bandits.problems.base import BanditProblem
from sims import InputError
from sims.engine import limits
from sims.engine.agenda import plan
from sims.engine.blocks import Job, Simulator, new_signals
from sims.plugins.error_lines import blamed_on
from sims.plugins.fallback import compiled_if_it_can_be


def simulate_log(
    problem: sims.Problem,
    policy: sims.Policy,
    horizon: int | None = None,
    seed: int = 0,
    run: int = 0,
    compiled: bool | None = None,
) -> pd.DataFrame:
    """A row for each round: its features, and the arm with its reward and probability.

    The problem's instance is that of this ``run`` of ``sims.run`` with this ``seed``. ``attrs``
    has the run's ``regret``. ``evaluate`` and ``Live.warm_start`` read the table as it is.
    """
    (cell,) = plan(problem, policy, horizon, 1, seed, None, compiled).cells
    match, run = cell.match, limits.whole("run", run, 0, limits.RUNS - 1)
    if isinstance(match.problem, BanditProblem):
        match = in_rounds(match, Timing())
    source, ready = match.problem, match.policy
    if not hasattr(source, "feedback") or getattr(source, "is_infinite", False):
        raise InputError(
            f"{cell.problem.label} writes no log: it takes finitely many arms and their rewards"
        )
    if not ready._offers("choice_probabilities"):  # type: ignore[attr-defined]
        raise InputError(
            f"{cell.policy.label} writes no log: that takes a method choice_probabilities"
        )
    feedback: Any = source.feedback
    names = _columns(getattr(source, "sizes", (0, 0, 0)), feedback.keeps_arms)
    if len(names) * match.horizon > MOST_NUMBERS:
        raise InputError(f"the log would hold more than {MOST_NUMBERS:,} numbers")
    feedback = feedback.having(keeps_log=True, room=feedback.timing.room(match.horizon))
    source = source.having(feedback=feedback, takes_batches=False)
    match = dataclasses.replace(match, problem=source, details=len(names) * match.horizon)

    def simulate(is_compiled: bool) -> Any:
        with blamed_on(cell.name):
            simulator = Simulator(Job(match, seed, run + 1, is_compiled, False))
            return simulator.simulate(run, run + 1, new_signals())

    block = compiled_if_it_can_be(simulate, match.compilable and compiled, source, ready)
    table = pd.DataFrame(block.details.reshape(match.horizon, -1), columns=names)
    table = table.astype(
        {name: int for name in names if name == "arm" or name.startswith("offered")}
    )
    table.attrs["regret"] = float(block.finals[0, 0])
    return table[[*names[3:], *names[:3]]]


def _columns(sizes: tuple[int, int, int], keeps_arms: bool) -> list[str]:
    arms, features, arm_features = sizes
    names = ["arm", "reward", "probability", *(f"x{k}" for k in range(features))]
    for arm in range(arms if keeps_arms else 0):
        names += [f"offered_{arm}", *(f"arm_feature_{k}_{arm}" for k in range(arm_features))]
    return names
