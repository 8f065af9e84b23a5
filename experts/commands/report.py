"""What a blend did, in sentences and as a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import sims
from experts.commands.columns import EXPERT, Columns
from experts.commands.ledger import Merged
from experts.commands.times import is_strict
from experts.panels.charts import series_chart, weights_chart
from experts.panels.losses import Loss
from sims import Floats
from sims.tables.cells import some

_MOST_LISTED, _MOST_GROUPS, _MOST_RIVALS, _POINTS, _LATEST = 100, 4, 6, 200, 100


@dataclass(frozen=True)
class Account:
    """The outcome of a run. Predictions and weights are for every row of the ledger."""

    columns: Columns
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
        roles, merged, ledger = self.columns, self.merged, self.merged.ledger
        said = [f"Experts ({len(roles.experts):,}): {_listed(roles.experts)}."]
        said.append(f"Not experts: {roles.roles.described(EXPERT)}.")
        said += dict.fromkeys(roles.table.notes)
        said.append(f"Rule: {self.method}.")
        date, issued, due = roles.clock
        order = f"the order of {issued or _listed(date)}" if date else "the file's order"
        groups = len(pd.unique(ledger.groups))
        apart = f", in {_count(groups, 'group')} by {_listed(roles.by)}" if roles.by else ""
        said.append(f"{_count(len(ledger), 'row')} in {order}{apart}.")
        if issued:
            when = "before" if is_strict(issued) else "at or before"
            said.append(
                f"A row learns only the outcomes whose {due or date[0]} is {when} its {issued} "
                "(--issued)."
            )
        if self.has_state and merged.new == len(ledger):
            said.append("This run starts a new state.")
        elif self.has_state:
            said.append(
                f"This run: {_count(merged.new, 'new row')}, {merged.repeated:,} seen before, and "
                f"{_count(merged.arrived, 'outcome')} for earlier rows. Scores cover all runs."
            )
        asleep = np.isnan(ledger.forecasts)
        is_tied = (np.diff(ledger.issued_at) == 0) & (ledger.groups[1:] == ledger.groups[:-1])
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
    about += ", for each group apart." if account.columns.by else "."
    if "blend_loss" in (scores := account.shown_scores()):
        about += (
            " An expert is scored on the rows where it was awake, and the blend's loss on those "
            "rows stands beside it."
        )
    sections = [("", account.sentences()), ("Scores", [about, scores])]
    labels, starts, sizes = _groups(ledger.groups)
    if account.columns.by:
        losses = pd.Series(account.loss.of(account.predictions, ledger.outcomes))
        means = losses.groupby(np.repeat(starts, sizes)).mean().to_numpy()
        groups = pd.DataFrame({"group": labels, "rows": sizes, "blend_loss": means})
        note = [f"The {_MOST_GROUPS} largest are drawn below."] * (len(labels) > _MOST_GROUPS)
        sections.append(("Groups", [groups, *note]))
    for group in np.sort(np.argsort(-sizes, kind="stable")[:_MOST_GROUPS]):
        heading = f"Over time: {labels[group]}" if account.columns.by else "Over time"
        rows = slice(starts[group], starts[group] + sizes[group])
        if charts := _charts(account, rows):
            sections.append((heading, charts))
    sims.write_page(
        path, f"Blend of {account.columns.target} in {account.columns.table.name}", sections
    )


def _groups(labels: Any) -> tuple[Any, Any, Any]:
    starts = np.flatnonzero(np.append(True, labels[1:] != labels[:-1]))
    return labels[starts], starts, np.diff(starts, append=len(labels))


def _charts(account: Account, group: slice) -> list[Any]:
    ledger, names = account.merged.ledger, account.columns.experts
    rows = group.start + np.flatnonzero(~np.isnan(account.predictions[group]))
    times: Any = ledger.issued_at[rows].round()
    date, issued, due = account.columns.clock
    if len(rows) < 2 or times[0] == times[-1]:
        return []
    if account.is_date:
        times, x_label = times.astype(np.int64).astype("M8[us]"), issued or date[0]
    else:
        times, x_label = np.arange(1, len(rows) + 1), "row"
    blended, outcomes = account.predictions[rows], ledger.outcomes[rows]
    ends = np.flatnonzero(np.append(times[1:] != times[:-1], True))  # one point for each date
    ends = ends[np.unique(np.linspace(0, len(ends) - 1, _POINTS).round().astype(int))]
    own = account.loss.of(blended, outcomes)[:, None]
    regrets = np.nan_to_num(own - account.loss.of(ledger.forecasts[rows], outcomes[:, None]))
    rivals = np.argsort(-regrets.sum(axis=0), kind="stable")[:_MOST_RIVALS]
    # Where a date is forecast again and again, its last forecast is shown.
    dates = ledger.known_at[rows].round()
    last = len(rows) - 1 - np.unique(dates[::-1], return_index=True)[1] if issued else slice(None)
    latest = np.column_stack([outcomes, blended])[last][-_LATEST:]
    dates = dates.astype(np.int64).astype("M8[us]") if account.is_date else times
    target = str(account.columns.target)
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
            (due or date[0] if account.is_date else x_label, target),
            dates[last][-_LATEST:],
            latest,
            [target, "blend"],
        ),
    ]


def _listed(names: Sequence[str]) -> str:
    return some(names, _MOST_LISTED)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
