"""How a text file marks its cells: the separator, and whether quotation marks enclose them."""

import re
from collections import Counter
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

# In order of preference: tabs and semicolons are seldom in every row by chance, as commas are.
SEPARATORS = "\t;,|"
ONE_COLUMN = "\x1f"  # a separator that nobody types
_ENCLOSED = re.compile(r'(?m)(?:^|(?<=[\t;,|])) *+"(?:[^"]++|"")*+"(?= *+(?:[\t;,|]|$))')
_SAMPLE_BYTES = 1 << 20
_SAMPLE_LINES = 40


@dataclass(frozen=True)
class Dialect:
    """What an output file copies from its input. Excel needs the byte-order mark to see UTF-8."""

    separator: str = ","
    decimal: str = "."
    byte_order_mark: bool = False


def sniff_separator(data: bytes) -> str:
    """The separator, or ``ONE_COLUMN``."""
    sample = data[:_SAMPLE_BYTES].decode(errors="ignore")
    if declared := re.match(r'(?i)"?sep=([\t -/:-@|])"?[,;\t]*\n', sample):
        return declared[1]
    sample = _ENCLOSED.sub("x", sample)
    lines = [line for line in sample.split("\n") if line.strip()]
    lines = [line for line in lines if not line.startswith("# ")][:_SAMPLE_LINES] or lines
    if not lines or _is_one_column(lines):
        return ONE_COLUMN

    def agreement(separator: str) -> int:
        """The lines that have it, and again those that have it as often as most do."""
        counts = Counter(line.count(separator) for line in lines if separator in line)
        return counts.total() + max(counts.values(), default=0)

    best = max(SEPARATORS, key=agreement)
    return best if best in lines[0] or agreement(best) > 0.75 * len(lines) else ONE_COLUMN


def _is_one_column(lines: list[str]) -> bool:
    """Whether one name stands above numbers or prose, whose commas then part nothing."""
    if re.search(r"[\t;,|]", lines[0]):
        return False
    number = r"[-+]?[\d. ]++(?:,\d++)++(?:\.\d+)? ?%?"
    prose = r"(?:[^\t;,|]++|[,;] (?![-\d]))*+"
    return all(re.fullmatch(f"{number}|{prose}", line) for line in lines)


def is_well_quoted(data: bytes, separator: str) -> bool:
    """Whether every cell is enclosed in quotation marks or does not start with one."""
    mark = rf"\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"]|"")*" *|[^"{mark}\n][^{mark}\n]*|)'
    return _contains(data, rf"^{cell}(?:[{mark}\n]{cell})*$")


def has_bare_quotes(data: bytes) -> bool:
    """Whether a tab-separated file's quotation marks are part of its text, as in corpora."""
    if not is_well_quoted(data, "\t"):
        return True
    # Two bare marks can look like one cell that spans the rows between them.
    if not _contains(data, r'(?:^|[\t\n])"(?:[^"\t\n]|"")*[\t\n]'):
        return False
    first_row = re.search(rb"(?m)^(?!# ).*\t.*", data)
    tabs = first_row[0].count(b"\t") if first_row else 0
    line = rf"(?:[^\t\n]*(?:\t[^\t\n]*){{{tabs}}}|# [^\n]*| *)"
    return 0 < tabs <= 1000 and _contains(data, rf"^{line}(?:\n{line})*$")


def _contains(data: bytes, pattern: str) -> bool:
    # Arrow's engine takes linear time on any input, which Python's does not.
    whole = pa.array([data], pa.large_binary())
    return bool(pc.match_substring_regex(whole, pattern)[0].as_py())
