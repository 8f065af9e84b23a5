"""One offline HTML file of paragraphs, tables and figures. All text is escaped."""

import functools
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup

from sims.errors import InputError
from sims.protocol import Chart
from sims.report.numbers import as_texts
from sims.tables.atomic import write_atomically

_MOST_ROWS, _MOST_COLUMNS = 1000, 50


@dataclass(frozen=True)
class Picture:
    svg: bytes  # as matplotlib wrote it, with its text escaped
    caption: str


@dataclass(frozen=True)
class Subheading:
    text: str


@dataclass(frozen=True)
class Remark:
    """Small print."""

    text: str


@dataclass(frozen=True)
class Folded:
    """Blocks that stay hidden until the reader opens them."""

    text: str
    blocks: Sequence[object]


@dataclass(frozen=True)
class _Earlier:
    """What a page holds so far: figures need ids of their own, and series keep their colours."""

    figures: Iterator[int] = field(default_factory=itertools.count)
    series: list[str] = field(default_factory=list)


def write_page(
    path: str | os.PathLike[str],
    title: str,
    sections: Mapping[str, Sequence[object]] | Iterable[tuple[str, Sequence[object]]],
) -> None:
    """Write a page in the report's style.

    ``sections`` maps each heading to its blocks: text, a DataFrame (shown without its index) or
    a ``sims.Chart``. An empty heading is left out.
    """
    earlier = _Earlier()
    pairs = sections.items() if isinstance(sections, Mapping) else sections
    parts = [(heading, _prepared(blocks, earlier)) for heading, blocks in pairs]
    html = _templates().get_template("page.html").render(title=title, sections=parts)
    with write_atomically(path) as temporary:
        temporary.write_text(html, encoding="utf-8")


def fragment(blocks: Sequence[object]) -> str:
    """Blocks without a page or its style, for a notebook."""
    macros: Any = _templates().get_template("blocks.html").module
    return str(macros.show(_prepared(blocks, _Earlier())))


def _prepared(blocks: Sequence[object], earlier: _Earlier) -> list[dict[str, Any]]:
    """Blocks as the template takes them. Neighbouring figures share a grid."""
    prepared: list[dict[str, Any]] = []
    for block in blocks:
        if isinstance(block, Chart):
            block = _drawn(block, earlier.series)
        if isinstance(block, Picture):
            if not prepared or prepared[-1]["kind"] != "figures":
                prepared.append({"kind": "figures", "figures": []})
            prepared[-1]["figures"].append(
                (_inline(block.svg, next(earlier.figures)), block.caption)
            )
        elif isinstance(block, pd.DataFrame):
            header, rows, numeric = as_texts(block.iloc[:_MOST_ROWS, :_MOST_COLUMNS])
            prepared.append({"kind": "table", "header": header, "rows": rows, "numeric": numeric})
            if (len(rows), len(header)) != block.shape:
                text = "The first {:,} rows and {:,} columns, of {:,} and {:,}."
                prepared += _prepared(
                    [Remark(text.format(len(rows), len(header), *block.shape))], earlier
                )
        elif isinstance(block, Folded):
            inner = _prepared(block.blocks, earlier)
            prepared.append({"kind": "folded", "text": block.text, "blocks": inner})
        elif isinstance(block, Subheading | Remark):
            prepared.append({"kind": type(block).__name__.lower(), "text": block.text})
        elif isinstance(block, str):
            prepared.append({"kind": "paragraph", "text": block})
        else:
            raise InputError(
                f"A page holds text, DataFrames and Charts, not {type(block).__name__}"
            )
    return prepared


def _drawn(chart: Chart, series: list[str]) -> Picture:
    from sims.plots.figures import draw_chart
    from sims.plots.files import render

    series.extend(map(str, chart.points["series"].unique()))
    return Picture(render(draw_chart(chart, series)), "")


def _inline(svg: bytes, number: int) -> Markup:
    """Drop the XML prologue and the page-wide style, and keep ids apart from other figures'."""
    text = svg[svg.index(b"<svg") :].decode()
    text = re.sub(r'<style.*?</style>|(?<=<g) id="[\w.]+"|\n *(?=<)', "", text)
    text = re.sub(r'(<(?:path|clipPath|image)[^>]* id="|<use xlink:href="#)', rf"\1f{number}", text)
    return Markup(re.sub(r'(<\w[^<>]* clip-path="url\(#)', rf"\1f{number}", text))


@functools.cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(os.path.join(os.path.dirname(__file__), "templates"))
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
