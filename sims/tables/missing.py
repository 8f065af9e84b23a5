"""Which cells stand for no value."""

import pyarrow.compute as pc

from sims.tables.cells import Cells, Mask, among, matching

_ALWAYS = ["", "N/A", "n/a", "#N/A", "#NV", "<NA>", "NaN", "nan", "NULL", "null", "\\N"]
_WORDS = ["na", "n.a.", "none", "nil", "nat", "missing", "-nan", "?", ".", "-", "--", "–", "—"]
_AMONG_VALUES = sorted({spelling.lower() for spelling in _ALWAYS + _WORDS})


def is_gap(cell: str) -> bool:
    return cell.lower() in _AMONG_VALUES


def missing_values(cells: Cells) -> Mask:
    """Among numbers or dates, where no spelling can mean anything else. Cells are trimmed."""
    return among(pc.ascii_lower(cells), _AMONG_VALUES)


def missing_text(cells: Cells) -> Mask:
    """Among labels or names, where "None" is a word and "NA" may be Namibia. Cells are trimmed."""
    missing = among(cells, _ALWAYS)
    doubtful = among(cells, ["NA"])
    # A file spells its gaps one way, so beside other gaps, or other codes, NA is a value.
    if doubtful.any() and not missing.any():
        others = cells.filter(~doubtful)
        if not (matching(others, "[A-Z]{2,5}").all() and matching(others, "[A-Z]{2}").any()):
            return doubtful
    return missing
