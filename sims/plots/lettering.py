"""Users' text in a figure: never read as mathematics, and made to fit."""

import textwrap
import unicodedata
from typing import Any

from sims.plots.styles import FONT_SIZE, INK
from sims.report.markup import one_line

PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False, "color": INK, "fontsize": FONT_SIZE}
LINE_HEIGHT = 1.25 * FONT_SIZE / 72  # inches


def text_width(text: str) -> float:
    """Inches, a little generous. An estimate, since a browser will use a font of its own."""
    lines = [sum(map(_ems, line)) for line in text.split("\n")]
    return max(lines) * FONT_SIZE / 72


def fitted(text: str, inches: float, lines: int = 1) -> str:
    """Wrapped to ``inches``. What cannot fit loses its middle: labels often differ at the end."""
    text = one_line(text)
    if text_width(text) <= inches:
        return text
    columns = max(4, int(len(text) * inches / text_width(text)))
    keep = min(len(text), columns * lines)
    while True:
        short = text if keep == len(text) else f"{text[: keep // 2]}…{text[1 - keep // 2 :]}"
        wrapped = textwrap.wrap(short, columns)
        if len(wrapped) <= lines or keep <= 4:
            return "\n".join(wrapped)
        keep -= 1


def _ems(character: str) -> float:
    if character in " .,:;()[]'|!ijlftrI":
        return 0.38
    if unicodedata.east_asian_width(character) in "WF" or character in "mwMW%…":
        return 1.0
    return 0.78 if character.isupper() or character in "=+<>" else 0.64
