"""The fixed weights with the least total loss. Each solver reaches the optimum or raises."""

from typing import Any

import numpy as np

import sims
from experts.panels.losses import Loss, StandardLoss, kind_of
from sims import Floats

_BLOCK = 2**19  # values factored at a time


def best_weights(forecasts: Floats, outcomes: Floats, loss: Loss, convex: bool) -> Floats:
    """The best weights on the simplex if ``convex``, or else among all numbers."""
    if not loss.is_convex:
        raise sims.InputError(f"The best mix needs a convex loss, and {loss.label} has no slope.")
    if kind_of(loss) == "square":
        return (_nearest_in_hull if convex else _least_squares)(forecasts, outcomes)
    if isinstance(loss, StandardLoss) and loss.is_piecewise_linear:
        return _linear_programme(forecasts, outcomes, loss, convex)
    if kind_of(loss) == "log" and not convex:
        raise sims.InputError("A linear mix of probabilities is no probability: use best_convex.")
    return _descend(forecasts, outcomes, loss, convex)


def _triangle(table: Floats) -> Floats:
    """A few rows that give every mix of the columns the same norm as ``table`` does."""
    rows = max(_BLOCK // table.shape[1], 4 * table.shape[1])
    triangle = table[:0]
    for start in range(0, len(table), rows):
        stacked = np.vstack([triangle, table[start : start + rows]])
        triangle = np.asarray(np.linalg.qr(stacked, mode="r"))
    return triangle


def _least_squares(forecasts: Floats, outcomes: Floats) -> Floats:
    triangle = _triangle(np.column_stack([forecasts, outcomes]))
    sizes = np.maximum(np.linalg.norm(triangle[:, :-1], axis=0), 1e-300)
    weights: Floats = np.linalg.lstsq(triangle[:, :-1] / sizes, triangle[:, -1], rcond=1e-12)[0]
    return np.asarray(weights / sizes)


def _nearest_in_hull(forecasts: Floats, outcomes: Floats) -> Floats:
    """The u ≥ 0 that minimises ‖E u‖² + (Σ u - 1)² is a multiple of the best convex weights."""
    from scipy.optimize import nnls

    errors = _triangle(forecasts - outcomes[:, None])
    sizes = np.linalg.norm(errors, axis=0)
    if not sizes.all():
        return np.asarray((sizes == 0) / (sizes == 0).sum())
    system = np.vstack([errors, np.full(len(sizes), sizes.min())]) / sizes
    wanted = np.append(np.zeros(len(errors)), 1.0)
    weights = nnls(system, wanted, maxiter=30 * len(sizes))[0] / sizes
    return np.asarray(weights / weights.sum())


def _linear_programme(
    forecasts: Floats, outcomes: Floats, loss: StandardLoss, convex: bool
) -> Floats:
    """Solved as its dual, which has a constraint for each expert and not for each round."""
    from scipy.optimize import linprog

    under, over = (np.broadcast_to(cost, len(outcomes)) for cost in loss.unit_costs(outcomes))
    bounds = np.column_stack([-under, over]) / over.mean()
    errors = forecasts - outcomes[:, None]
    unit = float(np.abs(errors).mean(axis=0).min()) or float(np.abs(errors).max()) or 1.0
    zeros = np.zeros(errors.shape[1])
    problem: dict[str, Any]
    if convex:  # maximise z, with z ≤ d · errors for each expert
        problem = {
            "c": np.append(np.zeros(len(outcomes)), -1.0),
            "A_ub": np.column_stack([-errors.T / unit, zeros + 1]),
            "b_ub": zeros,
            "bounds": np.vstack([bounds, [-np.inf, np.inf]]),
        }
    else:
        problem = {"c": outcomes / unit, "A_eq": forecasts.T / unit, "b_eq": zeros}
        problem["bounds"] = bounds
    solution = linprog(**problem, method="highs-ipm", options={"presolve": False})
    if not solution.success:
        raise sims.RegretlabError(f"The best mix was not found: {solution.message}")
    if not convex:
        return np.asarray(solution.eqlin.marginals)
    weights = np.maximum(-solution.ineqlin.marginals, 0)
    return np.asarray(weights / weights.sum())


def _descend(forecasts: Floats, outcomes: Floats, loss: Loss, convex: bool) -> Floats:
    from scipy.optimize import Bounds, LinearConstraint, minimize

    experts = forecasts.shape[1]
    even = np.full(experts, 1 / experts)
    unit = abs(float(loss.of(forecasts @ even, outcomes).mean())) or 1.0

    def objective(weights: Floats) -> tuple[float, Floats]:
        mixed = forecasts @ weights
        slopes = loss.slopes_of(mixed, outcomes) / (len(outcomes) * unit)
        return float(loss.of(mixed, outcomes).mean()) / unit, slopes @ forecasts

    simplex = {"bounds": Bounds(0, 1), "constraints": LinearConstraint(np.ones(experts), 1, 1)}
    options = {"ftol": 1e-12, "maxiter": 1000}
    solution = minimize(
        objective, even, jac=True, method="SLSQP", options=options, **(simplex if convex else {})
    )
    if not solution.success:
        raise sims.RegretlabError(f"The best mix was not found: {solution.message}")
    return np.asarray(solution.x)
