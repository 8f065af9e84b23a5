"""What a live policy knows before it starts: priors, and a log."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bandits.contextual.adapters import Blind
from bandits.contextual.protocol import LARGEST
from bandits.logs import columns
from bandits.logs.table_logs import places_among
from bandits.service.roster import Roster
from bandits.service.steps import Steps
from bandits.service.terms import Terms
from bandits.setting import Record
from sims import Floats, InputError, Ints, tables
from sims.engine.limits import whole
from sims.tables.options import ReadOptions


class Rows(NamedTuple):
    """As ``Steps.learn_rows`` takes them, but with the rewards on their own scale."""

    arms: Ints
    outcomes: Floats
    features: Floats
    arm_features: Floats


def teach_priors(steps: Steps, terms: Terms, record: Record, priors: dict[int, Any]) -> None:
    """Each arm's prior is (mean, pulls): as if it had paid that mean over so many pulls."""
    blind = steps.policy
    if not isinstance(blind, Blind) or blind.weighs_rewards or not blind._offers("carry_over"):
        raise InputError(f"{terms.policy.label} takes no priors: give it a log with warm_start")
    play, (low, high) = steps.play, terms.rewards.bounds
    for arm, prior in sorted(priors.items(), reverse=True):
        try:
            mean, pulls = prior
            is_possible = low <= mean <= high and abs(mean) <= LARGEST
        except (TypeError, ValueError):
            is_possible = False
        if not is_possible:
            raise InputError(
                f"a prior is (mean, pulls), with a mean in [{low:g}, {high:g}], not {prior!r}"
            )
        pulls = whole("a prior's pulls", pulls, 1, 10**6)
        mean = (mean - record.offset) * record.factor
        square = mean if blind.policy.binding.rewards_are_binary else mean * mean
        sizes = [pulls] if blind.policy._has_own_learn else [1] * pulls
        for size in sizes:
            blind.policy.learn(play.state, arm, size, mean * size, square * size, play.rng)
        play.t += pulls
    steps.play = play


def logged_rows(
    log: Any,
    terms: Terms,
    roster: Roster,
    named: columns.Named,
    needs_chances: bool,
    **reading: Any,
) -> Rows:
    """Every row, checked. Features are taken as they are."""
    if isinstance(log, pd.DataFrame):
        return _rows(tables.as_table(log, "the log"), terms, roster, named, needs_chances)
    if not isinstance(log, str | os.PathLike):
        raise InputError(f"the log should be a DataFrame or a file, not {type(log).__name__}")
    with tables.opened(Path(log), ReadOptions(**reading)) as table:
        return _rows(table, terms, roster, named, needs_chances)


def _rows(
    table: tables.Table, terms: Terms, roster: Roster, named: columns.Named, needs_chances: bool
) -> Rows:
    roles = tables.Roles(table, named.ignore)
    arm, reward, probability = columns.main_columns(roles, named)
    if needs_chances and probability is None:
        raise InputError(f"{terms.policy.label} needs each row's probability: give probability=")
    names, codes = columns.arms_in(table, arm)
    arms = [str(name) for name in roster.names]
    slots = places_among(arms, names)[codes]
    table.refuse(slots < 0, "is not one of the arms", arm)
    rewards, (low, high) = columns.filled(table, reward), terms.rewards.bounds
    is_wrong = (
        (rewards < low) | (rewards > high) | (terms.rewards.is_bernoulli & (rewards % 1 != 0))
    )
    table.refuse(is_wrong, f"is not a reward of {terms.rewards.label}", reward)
    chances = columns.probabilities_in(table, probability) if probability else np.ones(len(table))
    columns.offers_in(roles, arms)
    own = columns.arm_features_in(roles, arms, named.arm_features)
    if terms.arm_features not in (0, own.shape[2]):
        raise InputError(f"{table.name} has {own.shape[2]} arm features, not {terms.arm_features}")
    listed = named.features or terms.feature_names
    used = table.find_all([*map(str, listed)]) if listed else roles.free("number")
    used = used if terms.features else []
    if len(used) != terms.features:
        raise InputError(
            f"{table.name} has {len(used)} columns of features ({', '.join(used)}), and the policy "
            f"takes {terms.features}: name them with features="
        )
    features = np.empty((len(table), len(used)))
    for place, column in enumerate(used):
        features[:, place] = columns.filled(table, column)
    return Rows(
        slots, np.column_stack([rewards, chances]), features, own[:, :, : terms.arm_features]
    )
