"""What goes into a study's report, and in what order."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sims.plots.gallery import planned_figures
from sims.report import tables
from sims.report.page import Folded, Picture, Remark, Subheading, write_page
from sims.report.phrases import some
from sims.results.cells import Cell, Cells
from sims.results.exponents import exponents as fitted_exponents
from sims.results.verdicts import comparison

_MOST_FIGURES, _MOST_BYTES = 60, 3_500_000
_MOST_FOR_ALL_PAIRS = 12
_METHOD = (
    "Lower is better. Intervals are 95%: Student's, widened on the side of a long tail. Where"
    " nothing is random there is one run: on data, its interval is a block bootstrap over rounds,"
    " and on a constructed sequence it is exact."
    " Verdicts come from paired differences, corrected for the number of pairs in each ranking"
    " (Bonferroni). “Not distinguishable” means that these runs cannot tell, not that two policies"
    " are equal. “Told” is what a policy knew beyond its feedback."
)


def write_report(cells: Cells, path: Path, folder: Path | None) -> None:
    result = cells.result
    pictures, left_out = pictures_of(cells, folder)
    rankings = {race[0].place: (race, rows) for race, rows in tables.ranked_races(cells)}
    own_rankings = [
        {
            race[0].place: tables.ranking_table(rows)
            for race, rows in tables.ranked_races(cells, metric)
        }
        for metric in cells.own_metrics
    ]
    exponents = dict(iter(fitted_exponents(cells).groupby("problem", sort=False)))
    sections = [("", list(_opening(cells, left_out)))]
    if len(result.failures):
        text = "These cells raised an error, and are in no ranking."
        sections.append(("Failures", [text, result.failures]))
    if len(cells.problems) > 1:
        sections.append(("Over all problems", [*_overview(cells), *pictures.get(None, [])]))
    for problem in cells.problems:
        *shorter, longest = cells.horizons(problem)
        race, rows = rankings[problem, longest]
        blocks = [Subheading(tables.extent(race)), *_verdict(race, rows)]
        blocks += [own[problem, longest] for own in own_rankings if (problem, longest) in own]
        blocks += pictures.get(problem, [])
        if problem in exponents:
            blocks += [
                Subheading("Growth with the horizon"),
                tables.exponent_table(exponents[problem]),
                Remark(tables.exponent_remark(exponents[problem])),
            ]
        blocks += _details(race, rows)
        for horizon in reversed(shorter):
            race, rows = rankings[problem, horizon]
            blocks.append(
                Folded(tables.extent(race), [*_verdict(race, rows), *_details(race, rows)])
            )
        sections.append((problem, blocks))
    sections.append(("How this was made", [_METHOD, *provenance(result.manifest)]))
    write_page(path, _study(result.manifest, "name", "title") or "regretlab report", sections)


def pictures_of(cells: Cells, folder: Path | None) -> tuple[dict[Any, list[Any]], int]:
    """The figures that fit on the page, by problem, and the number that were left out."""
    wanted, images, size = planned_figures(cells), {}, 0
    for figure in sorted(wanted, key=lambda each: each.priority)[:_MOST_FIGURES]:
        image = figure.rendered(cells)
        size += len(image)
        if size > _MOST_BYTES:
            break
        images[figure.name] = image
        if folder is not None:
            figure.save(image, folder)
    pictures: dict[Any, list[Any]] = {}
    for each in wanted:
        if each.name in images:
            caption = "" if each.options.kind == "chart" else each.caption
            pictures.setdefault(each.options.problem, []).append(
                Picture(images[each.name], caption)
            )
    return pictures, len(wanted) - len(images)


def _opening(cells: Cells, left_out: int) -> Iterator[object]:
    if description := _study(cells.result.manifest, "description", "description"):
        yield description
    policies, problems = len(cells.policies), len(cells.problems)
    yield Remark(
        f"{policies:,} {'policy' if policies == 1 else 'policies'} on "
        f"{problems:,} problem{'s' * (problems != 1)}."
        + f" To stay small, this page leaves out {left_out:,} figures;"
        " Result.save_figures draws them all." * bool(left_out)
    )


def _overview(cells: Cells) -> Iterator[object]:
    table = tables.mean_rank_table(cells)
    if (table["problems"] == "1").all():
        yield "No policy ran on more than one problem, so there are no mean ranks."
        return
    yield table
    text = "Ranks are by mean score. A problem's horizons share its weight."
    if (table["problems"] != str(len(cells.problems))).any():
        text += " Not every policy ran on every problem, so compare these with care."
    yield Remark(text)


def _verdict(race: list[Cell], rows: list[Any]) -> Iterator[object]:
    """The ranking, and all that a reader should know before believing it."""
    if len(rows) > 1 and rows[0].verdict == "best":
        yield _headline(rows)
    yield tables.ranking_table(rows)
    if any(row.interval == "blocks of rounds" for row in rows):
        yield Remark(
            "A policy that draws nothing at random is run once. Its interval is a block bootstrap"
            " over rounds: it shows how the score might vary on other data like these."
        )
    yield from tables.sweep_winners(race)
    remarks = [*map(Remark, tables.notes(race))]
    yield from remarks if len(remarks) <= 8 else [Folded(f"{len(remarks):,} notes", remarks)]


def _headline(rows: list[Any]) -> str:
    text = f"{rows[0].policy} has the lowest {rows[0].metric}"
    if all(row.verdict == "worse" for row in rows[1:]):
        return f"{text}, and beats every other policy."
    close = [row.policy for row in rows if row.verdict == "not distinguishable"]
    if not close:
        return f"{text}."
    return f"{text}, but is not distinguishable from {some(close, 4, '; ')}."


def _details(race: list[Cell], rows: list[Any]) -> Iterator[object]:
    cells, place = race[0].cells, race[0].place
    for problem, horizon, title, table in cells.result.tables:
        if (problem, horizon) == place:
            yield from (Subheading(title), table)
    if len(metrics := cells.metrics(*place)) > 1:
        yield Folded("Every metric (mean ± standard error)", [tables.metrics_table(race, metrics)])
    if any(row.runs > 1 for row in rows):
        yield Folded("Quantiles, worst runs and time", [tables.spread_table(rows)])
    if len(race) > 1:
        # All pairs grow as the square, so a large race or study shows each with the next.
        few = len(race) <= _MOST_FOR_ALL_PAIRS and len(cells.by_key) <= 2000
        pairs = itertools.combinations(race, 2) if few else itertools.pairwise(race)
        compared = [comparison(*pair, math.comb(len(race), 2)) for pair in pairs]
        text = "Paired differences" + ("" if few else ", each policy with the next")
        yield Folded(text, [tables.comparison_table(compared)])


def provenance(manifest: dict[str, Any], name: str = "") -> Iterator[object]:
    for part, inner in manifest.get("combined", {}).items():
        yield from provenance(inner, f"{name}{part}: ")
    facts = [f"{package} {version}" for package, version in manifest.get("versions", {}).items()]
    if "seed" in manifest:
        yield Remark(name + ", ".join([f"Seed {manifest['seed']}", *facts]) + ".")


def _study(manifest: dict[str, Any], key: str, override: str) -> str:
    return str(manifest.get(override) or manifest.get("study", {}).get(key) or "")
