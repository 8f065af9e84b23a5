"""What a blend did, in sentences and as a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import sims
from experts.commands.columns import EXPERT, Columns
from experts.commands.intake import Fed
from experts.commands.ledger import POINT, Merged
from experts.commands.method import Blend
from experts.commands.times import dates_of, is_strict
from experts.oracles.comparison import MOST_PARTS, verdict_sentences
from experts.panels.charts import series_chart, weights_chart
from experts.panels.time_order import edges_of
from experts.quantiles.scores import central_intervals
from sims import Floats, Ints
from sims.tables.cells import some

_MOST_LISTED, _MOST_RIVALS, _POINTS, _LATEST = 100, 6, 200, 100


@dataclass(frozen=True)
class Account:
    """The outcome of a run."""

    columns: Columns
    fed: Fed
    merged: Merged
    blend: Blend
    has_state: bool
    has_truth: bool
    joined: Sequence[str]  # the experts that are new to the state

    def shown_scores(self) -> pd.DataFrame:
        """The blend's loss stands beside the others' only if their rows differ."""
        scores = self.blend.scores
        if scores["rows"].nunique() > 1:
            return scores
        return scores.drop(columns=[name for name in scores if name.startswith("blend_")])

    def verdicts(self) -> list[str]:
        return verdict_sentences(self.blend.comparison, self.blend.measure)

    def sentences(self) -> list[str]:
        roles, merged, ledger = self.columns, self.merged, self.merged.ledger
        said = [f"Experts ({len(roles.experts):,}): {_listed(roles.experts)}."]
        said.append(f"Not experts: {roles.roles.described(EXPERT)}.")
        said += dict.fromkeys(roles.table.notes)
        said += self.blend.described
        noun = "row" if POINT in self.blend.levels else "task"
        date, issued, due = roles.clock
        order = f"the order of {issued or _listed(date)}" if date else "the file's order"
        groups = len(pd.unique(ledger.groups))
        apart = f", in {_count(groups, 'group')} by {_listed(roles.by)}" if roles.by else ""
        said.append(f"{_count(len(ledger), noun)} in {order}{apart}.")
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
                f"This run: {_count(merged.new, f'new {noun}')}, {merged.repeated:,} seen before, "
                f"and {_count(merged.arrived, 'outcome')} for earlier rows. Scores cover all "
                "runs."
            )
        if self.joined:
            said.append(f"New experts, asleep in the earlier rows: {_listed(self.joined)}.")
        asleep = np.asarray(np.isnan(ledger.forecasts).all(axis=1))
        is_tied = (np.diff(ledger.issued_at) == 0) & (ledger.groups[1:] == ledger.groups[:-1])
        counts = {
            "Rows that share a date with the one before, and so were forecast together": is_tied,
            "Rows that wait for an outcome": np.isnan(ledger.outcomes),
            "Rows with no forecast at all, whose blend is empty": asleep.all(axis=1),
            "Repeated rows, learnt once": merged.repeated * (not self.has_state),
            "Rows whose outcome has been revised, for the blends still to come": merged.corrected,
            "Rows whose forecasts have changed, where the issued blend stands": merged.revised,
        }
        for what, rows in counts.items():
            said += [f"{what.replace('Row', noun.title())}: {np.sum(rows):,}."] * bool(np.any(rows))
        names, known = np.array(roles.experts, object), ~np.isnan(ledger.outcomes)
        if (never := asleep.all(axis=0)).any():
            said.append(f"Never awake: {_listed(list(names[never]))}.")
        copies = (ledger.forecasts[:, 0] == ledger.outcomes[:, None]).sum(axis=0) == known.sum()
        if self.has_truth and len(unmatched := np.setdiff1d(ledger.groups, ledger.groups[known])):
            said.append(f"Warning: --truth has no outcome at all for {some([*unmatched])}.")
        if known.sum() >= 10 and copies.any():
            said.append(
                f"Always exactly right, so maybe no forecast: {_listed(list(names[copies]))}."
            )
        return said


def write_report(path: Path, account: Account) -> None:
    ledger = account.merged.ledger
    scores, blend = account.shown_scores(), account.blend
    about = []
    if POINT in blend.levels:
        apart = ", for each group apart" * bool(account.columns.by)
        about.append(f"Mean losses. Oracles are chosen with hindsight{apart}.")
    if "wis" in scores:
        about.append(
            "wis is the mean weighted interval score, where less is better. coverage_90 is the "
            "share of outcomes inside the central 90% interval, and should be near 0.9."
        )
    if any(name.startswith("blend_") for name in scores):
        about.append(
            "An expert is scored on the rows where it was awake, and the blend's loss on those "
            "rows stands beside it."
        )
    how = (
        f"A ratio is the blend's {blend.measure} over the other's, on the same rows: below 1, the "
        "blend is ahead. Its 95% interval comes from blocks of consecutive dates. The best model "
        "is chosen with hindsight in each part, among those awake at least half as often as any, "
        f"which flatters it. By chance, one part in 20 looks different. At most {MOST_PARTS} "
        "groups are shown."
    )
    sections: list[tuple[str, Sequence[object]]] = [
        ("Is the blend better?", [*account.verdicts(), how, blend.comparison]),
        ("Scores", [" ".join(about), scores]),
        ("How the table was read", account.sentences()),
    ]
    del sections[: blend.comparison.empty]
    labels, starts, sizes = _groups(ledger.groups)
    if account.columns.by:
        losses = pd.Series(blend.losses.blend)
        means = losses.groupby(np.repeat(starts, sizes)).mean().to_numpy()
        groups = pd.DataFrame({"group": labels, "rows": sizes, "blend_loss": means})
        sections.append(("Groups", [groups]))
    largest = int(sizes.argmax())
    latest = slice(starts[largest], starts[largest] + sizes[largest])
    if charts := _charts(account, latest, f" of {labels[largest]}" * bool(account.columns.by)):
        sections.insert(-1 - bool(account.columns.by), ("Over time", charts))
    sims.write_page(
        path, f"Blend of {account.columns.target} in {account.columns.table.name}", sections
    )


def _groups(labels: Any) -> tuple[Any, Any, Any]:
    starts = np.flatnonzero(np.append(True, labels[1:] != labels[:-1]))
    return labels[starts], starts, np.diff(starts, append=len(labels))


def _charts(account: Account, group: slice, of_group: str) -> list[Any]:
    """Weights and regret over all groups, and the latest rows of one."""
    blend, ledger, names = account.blend, account.blend.ledger, account.columns.experts
    (date, issued, due), is_date = account.columns.clock, account.fed.is_date
    is_given = ~np.isnan(blend.predictions[:, : 1 if POINT in blend.levels else None])
    rows = np.flatnonzero(is_given.any(axis=1))
    rows = rows[ledger.issued_at[rows].argsort(kind="stable")]
    edges = edges_of(ledger.issued_at[rows])
    if len(edges) < 3:
        return []
    shown = np.unique(np.linspace(0, len(edges) - 2, _POINTS).round().astype(int))
    dates = [rows[edges[k] : edges[k + 1]] for k in shown]
    times = dates_of(ledger.issued_at[rows[edges[shown]]]) if is_date else shown + 1
    x_label = issued or date[0] if is_date else "round"
    levels = slice(is_given.shape[1])
    weights = [np.nansum(ledger.weights[d, levels], (0, 1)) / is_given[d].sum() for d in dates]
    regrets = np.nan_to_num(blend.losses.beside[rows] - blend.losses.experts[rows])
    rivals = np.argsort(-regrets.sum(axis=0), kind="stable")[:_MOST_RIVALS]
    # Where a date is forecast again and again, its last forecast is shown.
    own = group.start + np.flatnonzero(is_given[group].any(axis=1))[::-1]
    own = own[np.unique(ledger.known_at[own], return_index=True)[1]][-_LATEST:]
    target = str(account.columns.target)
    curves = {target: ledger.outcomes[own]} | _blend_curves(blend, own)
    is_mean = bool(of_group) or POINT not in blend.levels
    return [
        weights_chart(
            "Mean weights" if is_mean else "Weights", x_label, times, np.array(weights), names
        ),
        series_chart(
            "Regret against the best experts: below 0, the blend is ahead",
            "lines",
            (x_label, "regret"),
            times,
            regrets[:, rivals].cumsum(axis=0)[edges[shown + 1] - 1],
            [names[k] for k in rivals],
        ),
        series_chart(
            f"The latest rows{of_group}",
            "lines",
            (due or date[0] if is_date else "row", target),
            dates_of(ledger.known_at[own]) if is_date else own - group.start + 1,
            np.column_stack([*curves.values()]),
            [*curves],
        ),
    ][: 2 + (len(own) > 1)]


def _blend_curves(blend: Blend, rows: Ints) -> dict[str, Floats]:
    """The middle of the blend, and the ends of its widest usual interval."""
    levels, values = blend.levels, blend.predictions[rows]
    middle = 0 if POINT in levels else int(np.abs(levels - 0.5).argmin())
    curves = {"blend": values[:, middle]}
    if blend.interval:
        width, radii = blend.interval, blend.ledger.radii[rows]
        ends = values[:, 0] - radii, values[:, 0] + radii
    elif intervals := central_intervals(levels):
        width = max(intervals)
        ends = values[:, intervals[width][0]], values[:, intervals[width][1]]
    else:
        return curves
    return curves | {f"{width:g}%, lower": ends[0], f"{width:g}%, upper": ends[1]}


def _listed(names: Sequence[str]) -> str:
    return some(names, _MOST_LISTED)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
