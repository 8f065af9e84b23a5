"""What a blend did, in sentences and as a page."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import sims
from experts.blending.columns import Roles
from experts.blending.ledger import Merged
from experts.charts import series_chart, weights_chart
from experts.losses import Loss
from sims import Floats

_MOST_LISTED, _MOST_GROUPS, _MOST_RIVALS, _POINTS, _LATEST = 100, 4, 6, 200, 100


@dataclass(frozen=True)
class Account:
    """The outcome of a run. Predictions and weights are for every row of the ledger."""

    file: str
    roles: Roles
    merged: Merged
    is_date: bool
    has_state: bool
    method: str
    loss: Loss
    predictions: Floats
    weights: Floats
    scores: pd.DataFrame

    def shown_scores(self) -> pd.DataFrame:
        """The blend's loss stands beside the others' only if their rows differ."""
        if self.scores["rows"].nunique() > 1:
            return self.scores
        return self.scores.drop(columns=["blend_loss", "blend_rmse"], errors="ignore")

    def sentences(self) -> list[str]:
        roles, merged, ledger = self.roles, self.merged, self.merged.ledger
        said = [f"Experts ({len(roles.experts):,}): {_listed(roles.experts)}."]
        by_reason = defaultdict(list)
        for column, reason in roles.passed.items():
            by_reason[reason].append(column or "(unnamed)")
        if by_reason:
            parts = [f"{_listed(columns)} ({reason})" for reason, columns in by_reason.items()]
            said.append(f"Not experts: {'; '.join(parts)}.")
        said.append(f"Rule: {self.method}.")
        order = f"the order of {_listed(roles.date)}" if roles.date else "the file's order"
        groups = len(pd.unique(ledger.groups))
        apart = f", in {_count(groups, 'group')} by {_listed(roles.by)}" if roles.by else ""
        said.append(f"{_count(len(ledger), 'row')} in {order}{apart}.")
        if self.has_state and merged.new == len(ledger):
            said.append("This run starts a new state.")
        elif self.has_state:
            said.append(
                f"This run: {_count(merged.new, 'new row')}, {merged.repeated:,} seen before, and "
                f"{_count(merged.arrived, 'outcome')} for earlier rows. Scores cover all runs."
            )
        asleep = np.isnan(ledger.forecasts)
        is_tied = (np.diff(ledger.times) == 0) & (ledger.groups[1:] == ledger.groups[:-1])
        counts = {
            "Rows that share a date with the one before, and so were forecast together": is_tied,
            "Rows that wait for an outcome": np.isnan(ledger.outcomes),
            "Rows with no forecast at all, whose blend is empty": asleep.all(axis=1),
            "Repeated rows, learnt once": merged.repeated * (not self.has_state),
            "Rows whose forecasts have changed, where the issued blend stands": merged.revised,
        }
        said += [f"{what}: {np.sum(rows):,}." for what, rows in counts.items() if np.any(rows)]
        names, known = np.array(roles.experts, object), ~np.isnan(ledger.outcomes)
        if (never := asleep.all(axis=0)).any():
            said.append(f"Never awake: {_listed(list(names[never]))}.")
        copies = (ledger.forecasts == ledger.outcomes[:, None]).sum(axis=0) == known.sum()
        if known.sum() >= 10 and copies.any():
            said.append(
                f"Always exactly right, so maybe no forecast: {_listed(list(names[copies]))}."
            )
        return said


def write_report(path: Path, account: Account) -> None:
    ledger = account.merged.ledger
    about = "Mean losses. Oracles are chosen with hindsight"
    about += ", for each group apart." if account.roles.by else "."
    if "blend_loss" in (scores := account.shown_scores()):
        about += (
            " An expert is scored on the rows where it was awake, and the blend's loss on those "
            "rows stands beside it."
        )
    sections = [("", account.sentences()), ("Scores", [about, scores])]
    labels, starts, sizes = _groups(ledger.groups)
    if account.roles.by:
        losses = pd.Series(account.loss.of(account.predictions, ledger.outcomes))
        means = losses.groupby(np.repeat(starts, sizes)).mean().to_numpy()
        groups = pd.DataFrame({"group": labels, "rows": sizes, "blend_loss": means})
        note = [f"The {_MOST_GROUPS} largest are drawn below."] * (len(labels) > _MOST_GROUPS)
        sections.append(("Groups", [groups, *note]))
    for group in np.sort(np.argsort(-sizes, kind="stable")[:_MOST_GROUPS]):
        heading = f"Over time: {labels[group]}" if account.roles.by else "Over time"
        rows = slice(starts[group], starts[group] + sizes[group])
        if charts := _charts(account, rows):
            sections.append((heading, charts))
    sims.write_page(path, f"Blend of {account.roles.target} in {account.file}", sections)


def _groups(labels: Any) -> tuple[Any, Any, Any]:
    starts = np.flatnonzero(np.append(True, labels[1:] != labels[:-1]))
    return labels[starts], starts, np.diff(starts, append=len(labels))


def _charts(account: Account, group: slice) -> list[Any]:
    ledger, names = account.merged.ledger, account.roles.experts
    rows = group.start + np.flatnonzero(~np.isnan(account.predictions[group]))
    times: Any = ledger.times[rows]
    if len(rows) < 2 or times[0] == times[-1]:
        return []
    if account.is_date:
        times, x_label = times.astype(np.int64).astype("M8[us]"), account.roles.date[0]
    else:
        times, x_label = np.arange(1, len(rows) + 1), "row"
    blended, outcomes = account.predictions[rows], ledger.outcomes[rows]
    ends = np.flatnonzero(np.append(times[1:] != times[:-1], True))  # one point for each date
    ends = ends[np.unique(np.linspace(0, len(ends) - 1, _POINTS).round().astype(int))]
    own = account.loss.of(blended, outcomes)[:, None]
    regrets = np.nan_to_num(own - account.loss.of(ledger.forecasts[rows], outcomes[:, None]))
    rivals = np.argsort(-regrets.sum(axis=0), kind="stable")[:_MOST_RIVALS]
    latest = np.column_stack([outcomes, blended])[-_LATEST:]
    target = str(account.roles.target)
    return [
        weights_chart("Weights", x_label, times[ends], account.weights[rows[ends]], names),
        series_chart(
            "Regret against the best experts: below 0, the blend is ahead",
            "lines",
            (x_label, "regret"),
            times[ends],
            regrets[:, rivals].cumsum(axis=0)[ends],
            [names[k] for k in rivals],
        ),
        series_chart(
            "The latest rows",
            "lines",
            (x_label, target),
            times[-_LATEST:],
            latest,
            [target, "blend"],
        ),
    ]


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + more


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
