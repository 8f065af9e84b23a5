"""``sims.check_policy``: test a policy against the protocol and against what it declares."""

import numpy as np

from sims.components import Floats, parts_of, shown
from sims.engine.race import run
from sims.errors import InputError, PluginError
from sims.plugins.copies import fresh
from sims.plugins.error_lines import blamed_on
from sims.plugins.promises import Promising
from sims.protocol import Policy, Problem
from sims.studies.families import trial_problems

_RUNS = 3


def check_policy(
    policy: Policy, trials: list[tuple[Problem, int]] | None = None, compiled: bool = True
) -> list[str]:
    """Return a line for each check passed, or raise PluginError at the first that fails.

    ``trials`` are problems with their horizons; by default, small ones of the policy's family.
    """
    if not isinstance(policy, Policy):
        raise InputError(f"check_policy takes a policy that is built, not {shown(policy)}")
    trials = trial_problems(policy) if trials is None else trials
    passed, refusals = [], []
    for problem, horizon in trials:
        name = f"{policy.label} on {problem.label}"
        try:
            with blamed_on(name):
                match = problem.bind(fresh(policy), horizon)
        except InputError as refusal:
            refusals.append(str(refusal))
            continue
        plain = _curves(problem, policy, horizon, compiled=False)
        if not np.array_equal(plain, _curves(problem, policy, horizon, False), equal_nan=True):
            raise PluginError(
                f"{name}: one seed gave two results. Draw only from the rng that you are "
                "passed, and keep all that changes in the state"
            )
        checks = ["follows the protocol", "repeats itself from a seed"]
        with blamed_on(name):
            for part in parts_of(fresh(match.policy)):
                if isinstance(part, Promising):
                    checks += part.check_defined(horizon) + part.check_declarations(horizon, False)
        if compiled and match.compilable:
            fast = _curves(problem, policy, horizon, compiled=True)
            if not np.allclose(fast, plain, rtol=1e-6, atol=1e-9, equal_nan=True):
                raise PluginError(
                    f"{name}: compiled and uncompiled runs differ. Look for integers past "
                    "2**63, and for randomness or state outside the protocol"
                )
            checks.append("gives the same numbers compiled")
        passed += [f"{problem.label}: {check}" for check in dict.fromkeys(checks)]
    if not passed:
        raise InputError("\n".join(["no trial problem takes this policy:", *refusals]))
    return passed


def _curves(problem: Problem, policy: Policy, horizon: int, compiled: bool) -> Floats:
    result = run(problem, policy, horizon, _RUNS, jobs=1, compiled=compiled)
    return np.asarray(result.curves["mean"], float)
