"""Options that take several names."""

from collections.abc import Iterable


def split(texts: Iterable[str] | None) -> list[str]:
    """Lists of names, parted at the commas that are outside all brackets."""
    names: list[str] = []
    for part in (part for text in texts or () for part in text.split(",")):
        is_open = bool(names) and names[-1].count("(") > names[-1].count(")")
        names.append(f"{names.pop()},{part}" if is_open else part)
    return [name.strip() for name in names if name.strip()]
