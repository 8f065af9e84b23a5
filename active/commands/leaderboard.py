"""Choose the model for the results that were read, fit it, and say what it found."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import sims
from active.commands.circumstances import AS_GIVEN, CLUSTER, DAY, IS_HOME, RATIO, SIDE
from active.commands.layouts import Layout
from active.ranking.strengths import ELO, Strengths, fit_strengths
from sims.tables.cells import some

_CLEAR = 3  # standard errors
_MOST_INFLATION, _SPARE_PAIRS = 10, 10
_FEW_CLUSTERS, _FEW_NAMES, _MOST_DRAWN = 30, 3, 25


def fit_results(
    results: pd.DataFrame, asked: Layout, prior: float, sandwich: bool
) -> tuple[Strengths, list[str]]:
    options: dict[str, Any] = {"draws": results["draw"], "weights": results["weight"]}
    options |= {"prior": prior, "sandwich": sandwich}
    said = []
    if CLUSTER in results:  # a result from --next is a cluster of its own
        codes = pd.factorize(results[CLUSTER])[0]
        options["clusters"] = np.where(codes < 0, -1 - np.arange(len(codes)), codes)
        if (options["clusters"] == options["clusters"][0]).all():
            raise sims.InputError(f"--cluster {asked.cluster} has only one value")
    if asked.half_life:
        ages = (results[DAY].max() - results[DAY]).fillna(0)
        options["discounts"] = 0.5 ** (ages / asked.half_life)
        said.append(f"A result's weight halves every {asked.half_life:,g} days before the last.")

    def fit(advantage: dict[str, Any], **changes: Any) -> Strengths:
        covariates = advantage | _covariates(
            results, any((v != 0).all() for v in advantage.values())
        )
        return fit_strengths(
            results["winner"], results["loser"], covariates=covariates, **options | changes
        )

    sides = results[SIDE].fillna(0) if SIDE in results else pd.Series(0, results.index)
    is_home = IS_HOME in results and results[IS_HOME].any()
    name = "Home advantage" if is_home else "The advantage of coming first"
    decided = (sides * results["weight"])[~results["draw"]]
    chosen = None
    if sides.any() and (decided > 0).any() and (decided < 0).any():
        chosen = fit({name: sides})
        effect, (pairs, is_reversed) = chosen.effects().iloc[0], _pairs(results, sides)
        is_confounded = effect.inflation > _MOST_INFLATION
        if not is_reversed:  # among few pairs, A > B > C > A at home would look like an advantage
            is_confounded |= pairs.max() + 1 < len(chosen.items) + _SPARE_PAIRS
        if not (is_reversed or is_confounded or asked.advantage):
            by_pair = fit({name: sides}, clusters=pairs).effects().iloc[0]
            effect = max(effect, by_pair, key=lambda each: each.high - each.low)
        is_fitted, verdict = _judged(effect, is_confounded, asked.advantage)
        chosen, said = chosen if is_fitted else None, [verdict, *said]
    elif asked.advantage:
        raise sims.InputError("--advantage needs wins by both sides, away from neutral ground")
    chosen = chosen or fit({})
    said += [
        f"Effect of {row.covariate}: {_sized(row)}."
        for row in chosen.effects().itertuples()
        if row.covariate != name
    ]
    return chosen, said + _errors(chosen, asked.cluster, sandwich) + _groups(chosen)


def _covariates(results: pd.DataFrame, is_centred: bool) -> dict[str, Any]:
    """A ratio is standardised. It is centred only where the advantage can take up its mean."""
    found = {}
    for column in results:
        if column.startswith(AS_GIVEN):
            found[column.removeprefix(AS_GIVEN)] = results[column].fillna(0)
        elif column.startswith(RATIO):
            firsts, weights = (results[column] * results["sign"]).fillna(0), results["weight"]
            mean = np.average(firsts, weights=weights)
            spread = np.sqrt(np.average((firsts - mean) ** 2, weights=weights)) or 1.0
            name = f"{column.removeprefix(RATIO)}, for each standard deviation"
            found[name] = results["sign"] * (firsts - mean * is_centred) / spread
    return found


def _pairs(results: pd.DataFrame, sides: pd.Series) -> tuple[sims.Ints, bool]:
    """A number for each row's pair, and whether any pair has met on different terms."""
    won, lost = (results[side].cat.codes.to_numpy(np.int64) for side in ("winner", "loser"))
    pairs = pd.factorize(np.minimum(won, lost) << 32 | np.maximum(won, lost))[0]
    terms = np.where(won < lost, sides, -sides)
    any_terms = np.empty(pairs.max() + 1)
    any_terms[pairs] = terms
    return pairs, bool((any_terms[pairs] != terms).any())


def _judged(effect: Any, is_confounded: bool, asked: bool | None) -> tuple[bool, str]:
    name = effect.covariate
    if is_confounded:
        doubt = "Items seldom change sides, so it cannot be told from their strengths."
        told = f"fitted: {_sized(effect)}" if asked else "not fitted"
        return bool(asked), f"{name} is {told}. {doubt}"
    reach = (effect.high - effect.effect) / 1.96  # a standard error, widened for few clusters
    if asked or abs(effect.effect) > _CLEAR * reach:
        hint = "" if asked else " --no-advantage leaves it out."
        return True, f"{name} is fitted: {_sized(effect)}.{hint}"
    told = f"not fitted, as it is not clear: {_sized(effect)}"
    return False, f"{name} is {told}. --advantage fits it."


def _sized(row: Any) -> str:
    form = ".4f" if abs(row.high - row.low) > 0.002 else ".4g"
    return f"{row.effect:{form}} in log odds (95% interval {row.low:{form}} to {row.high:{form}})"


def _errors(fit: Strengths, cluster: str | None, sandwich: bool) -> list[str]:
    if not cluster:
        return ["The errors are sandwich estimates."] * sandwich
    doubt = ", which are few, so the errors are rough" * (fit.clusters < _FEW_CLUSTERS)
    return [f"The errors are clustered by {cluster}: {fit.clusters:,} clusters{doubt}."]


def _groups(fit: Strengths) -> list[str]:
    if (groups := fit.groups.max()) == 1:
        return []
    warnings = [
        f"Warning: {groups:,} groups of items were never compared with each other, even "
        "through others, so the order between groups is not known."
    ]
    for group in range(1, min(groups, 5) + 1):
        members = list(fit.items[fit.groups == group])
        warnings.append(f"  group {group}: {some(members, _FEW_NAMES)}")
    return warnings


def write_report(
    path: Path, title: str, fit: Strengths, order: pd.DataFrame, found: list[str], read: list[str]
) -> None:
    top = order.head(_MOST_DRAWN)
    is_elo = "elo" in order
    values, reach = (
        top["elo" if is_elo else "strength"],
        fit.reach * top["stderr"] * (ELO if is_elo else 1),
    )
    points = {"series": top["item"], "x": top.index, "y": values}
    heading = f"The first {len(top)} of {len(order):,}" if len(top) < len(order) else "All items"
    chart = sims.Chart(
        f"{heading}, with 95% intervals",
        "intervals",
        "item",
        "Elo rating" if is_elo else "strength (log odds)",
        pd.DataFrame(points | {"low": values - reach, "high": values + reach}),
    )
    key = (
        "An item that is stronger by 1 wins 73% of the time, with a draw as half a win. "
        "best_rank and worst_rank are the ends of a 95% interval for its rank."
    )
    sections: dict[str, list[Any]] = {"": [*found, chart], "The order": [key, order]}
    sections["How it was read"] = read
    sims.write_page(path, f"Leaderboard of {title}", sections)
