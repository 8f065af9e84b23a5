"""Keeping text such as ``=1+1`` from running as a formula when a spreadsheet opens our output.

Such text gets a leading apostrophe. So does text that already starts with apostrophes and would
otherwise qualify, which makes `restore` the exact inverse of `protect`.
"""

import pyarrow.compute as pc

from sims.tables.cells import Cells, Mask, matching

_FORMULA = r"(?s)'*\s*[-+=@].*"
_NUMBER = r"'*\s*[-+][$€£]?[\d.,' \x{a0}\x{202f}]*(?:\d[eE][-+]?\d+)?[%€]?\s*"


def protect(cells: Cells) -> Cells:
    risky = _is_risky(cells)
    if not risky.any():
        return cells
    return pc.if_else(risky, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)


def restore(cells: Cells) -> Cells:
    marked = pc.starts_with(cells, "'")
    if not pc.any(marked).as_py():
        return cells
    return pc.if_else(pc.and_(marked, _is_risky(cells)), pc.utf8_slice_codeunits(cells, 1), cells)


def _is_risky(cells: Cells) -> Mask:
    risky = matching(cells, _FORMULA)
    if risky.any():
        risky[risky] = ~matching(cells.filter(risky), _NUMBER)
    return risky
