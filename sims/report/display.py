"""How a result shows itself at a prompt and in a notebook."""

from sims.report import markup, tables
from sims.report.console import encodable
from sims.report.numbers import as_texts
from sims.results.cells import Cells

_MOST_TABLES, _MOST_ROWS = 12, 30


def as_plain_text(cells: Cells) -> str:
    """In characters that the standard output can take: on Windows, a pipe's has no α."""
    lines = []
    for block in _blocks(cells):
        if isinstance(block, str):
            lines += ["", _line(block)]
            continue
        header, rows, numeric = as_texts(block)
        rows = [[_line(text) for text in row] for row in (header, *rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        specs = [f"{'>' if r else '<'}{w}" for r, w in zip(numeric, widths, strict=True)]
        lines += ["  ".join(map(format, row, specs)).rstrip() for row in rows]
    return "\n".join(lines[1:])


def _line(text: str) -> str:
    return encodable(markup.one_line(text))


def as_html(cells: Cells) -> str:
    from sims.report.page import fragment

    return fragment(_blocks(cells))


def _blocks(cells: Cells) -> list[object]:
    if "suite" in cells.result.manifest:
        return [block for headed in tables.scorecards(cells) for block in headed]
    rankings = [each for m in (None, *cells.own_metrics) for each in tables.rankings(cells, m)]
    notes = {tables.heading(race): tables.notes(race) for race in cells.races(None)[:_MOST_TABLES]}
    blocks: list[object] = []
    for heading, table in rankings[:_MOST_TABLES]:
        blocks += [heading, table.head(_MOST_ROWS), *notes.pop(heading, [])[:_MOST_ROWS]]
    if len(rankings) > _MOST_TABLES or any(len(table) > _MOST_ROWS for _, table in rankings):
        blocks.append("This is the start of the ranking; ranking() gives all of it.")
    if len(cells.result.failures):
        blocks += ["Failed", cells.result.failures.head(_MOST_ROWS)]
    return blocks or ["An empty result"]
