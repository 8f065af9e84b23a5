"""Parts of messages that name things: a long list cut short, and the name that was likely meant."""

import difflib
from collections.abc import Callable, Iterable, Sequence


def some(names: Sequence[str], most: int = 12, separator: str = ", ") -> str:
    """Such as "a, b and 3 more"."""
    more = f" and {len(names) - most:,} more" * (len(names) > most)
    return separator.join(names[:most]) + more


def nearest(name: str, known: Iterable[str], key: Callable[[str], str] = str.lower) -> str | None:
    """The known name that is most like ``name``, compared by ``key``; None if none is close."""
    spellings = {key(each): each for each in known}
    close = difflib.get_close_matches(key(name), spellings, n=1)
    return spellings[close[0]] if close else None
