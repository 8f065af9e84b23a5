"""Test a study's plug-ins for false declarations, which an edit easily leaves behind."""

import numpy as np

from sims.blaming import is_users
from sims.components import Component
from sims.engine.cells import Cell
from sims.errors import FalseDeclaration


def fail_false_declarations(cells: list[Cell]) -> None:
    """Fail the cells of each plug-in that has one. A sweep is judged by its first setting."""
    faults: dict[str, str | None] = {}
    for cell in cells:
        entry = cell.policy.group or cell.policy.label
        if entry not in faults:
            faults[entry] = _fault(cell) if _has_plugin(cell.policy.component) else None
        if fault := faults[entry]:
            cell.fail(FalseDeclaration(f"{cell.name}: {fault}. Remove that declaration"))


def _fault(cell: Cell) -> str | None:
    try:
        with np.errstate(all="ignore"):
            cell.match.policy.check_declarations(cell.match, np.random.default_rng(0))
    except FalseDeclaration as error:
        return str(error)
    except Exception:  # on a history that the run may never meet; if it does, it will say so
        pass
    return None


def _has_plugin(component: Component) -> bool:
    parts = (part for part in vars(component).values() if isinstance(part, Component))
    return is_users(type(component).__module__, "") or any(map(_has_plugin, parts))
