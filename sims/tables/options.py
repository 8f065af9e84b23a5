"""How to read a file. The options have the same names in commands, studies and Python."""

import dataclasses
import re
from collections.abc import Iterable
from typing import Any, Literal

Names = str | tuple[str, ...]  # several may share a string, with commas

_SWITCHES = {
    "--pad": "pad=True",
    "--day-first": "day_first=True",
    "--month-first": "day_first=False",
    "--no-quotes": "quotes=False",
    "--no-header": "header=False",
    "--classes": "regression=False",
}


def _option(help: str, default: Any = None, is_in_label: bool = False) -> Any:
    return dataclasses.field(default=default, repr=is_in_label, metadata={"help": help})


@dataclasses.dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What is left as None is worked out from the file. A problem that reads one inherits these."""

    sheet: str | None = _option("A workbook's sheet, or a zip's file.", is_in_label=True)
    encoding: str | None = _option("Such as utf-8, cp1251 or shift_jis.")
    separator: str | None = _option("One character, or tab.")
    decimal: str | None = _option("The decimal mark: a point or a comma.")
    date_format: str | None = _option("Such as %d/%m/%Y, in the codes of strftime.")
    day_first: bool | None = _option("How to read 01/02/2024.")
    header: bool | None = _option("Without a header, columns are called 1, 2, …", True)
    header_line: int | None = _option("The line that the table starts on.")
    footer: int | None = _option("How many lines at the end are not part of the table.")
    missing: Names | None = _option("What stands for no value: -999,unknown.")  # noqa: RUF009
    case: Literal["merge", "keep"] | None = _option("Whether AA and Aa are one name or two.")
    pad: bool = _option("Fill rows that are too short with empty cells.", False)
    quotes: bool | None = _option("Whether quotation marks enclose cells.")

    def given(self) -> dict[str, Any]:
        """These options alone, as arguments for `read_table`."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(ReadOptions)}

    def for_our_layout(self) -> "ReadOptions":
        """For a table that we wrote and the user has filled in, which is not laid out as theirs."""
        kept = ("encoding", "decimal", "missing", "case")
        return ReadOptions(**{name: getattr(self, name) for name in kept})


def as_parameters(message: str) -> str:
    """Spell ``--date-format '%Y'`` as ``date_format='%Y'``."""

    def spelt(found: re.Match[str]) -> str:
        name = found[1][2:].replace("-", "_")
        return (
            _SWITCHES.get(found[1]) or f"{name}={found[2] or (repr(found[3]) if found[3] else '')}"
        )

    return re.sub(
        r"(?<=[ (])(--[a-z][-a-z]+)(?: ('[^']*'|\d+)| (none|merge|keep)\b)?", spelt, message
    )


def listed(names: Any) -> list[str]:
    """One name or several, as a list."""
    return [names] if isinstance(names, str) else list(names or ())


def keep_notes(component: object, notes: Iterable[str]) -> None:
    """Have the results of any problem that holds ``component`` say how its file was read."""
    object.__setattr__(component, "how_read", tuple(map(as_parameters, dict.fromkeys(notes))))
