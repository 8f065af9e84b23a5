"""What becomes of a plug-in that cannot be compiled, and what its author is told."""

import re
import sys
import traceback
import warnings
from collections.abc import Callable
from typing import TypeVar

from sims.components import Component
from sims.errors import CannotCompile
from sims.plugins.copies import holds_plugin
from sims.plugins.origins import is_ours

Value = TypeVar("Value")

# For what the refusal or its line of code contains, what to write instead. The first that fits.
_ADVICE = {
    r"brentq|bisect\(|fsolve|root_scalar|optimize|minimize": "a bisection or Newton loop",
    r"default_rng|RandomState|for a Generator|\.rvs\(|ignore the seed": "the rng that is passed in",
    r"scipy.stats|stats\.": "scipy.special, such as betaincinv or stdtrit",
    r"\bpd\.|pandas|DataFrame|Series": "NumPy arrays",
    r"sklearn|\.fit\(|\.predict": "the formula in NumPy, or one of our learners",
    r"defaultdict|Counter|DictType|\bdict\b|\bset\(": "a list or an array, indexed by number",
    r"deque": "an empty deque(maxlen=n), made in start",
    r"\.at\(|einsum|apply_along_axis|vectorize": "a for loop",
    r":=": "a plain assignment on the line before",
    r"may escape|lambda|yield|generator": "a for loop, or a function at the top of the file",
    r"IMPORT_NAME|\bimport\b": "the import at the top of the file",
    r"kept between calls|cannot be assigned to here|resolve setattr": (
        "a sims.State of numbers and arrays"
    ),
    r"Cannot unify|unify return|cannot cast|Cannot cast": "one type for each variable",
    r"getitem|setitem": "a for loop, or whole numbers as indices",
    r"numba cannot compile": "loops over numbers, arrays and lists",
}
_HAS_ADVICE = re.compile(r"; (use|write|test|keep|copy|set|begin|annotate) ")


def advised(error: Exception) -> str:
    """The refusal, with what to write instead if it does not say."""
    text = str(error)
    cause = re.sub(
        r"^.*?, line \d+: (numba cannot compile )[^:]*", r"\1", text, count=1, flags=re.S
    )
    advice = next((each for sign, each in _ADVICE.items() if re.search(sign, cause)), None)
    return f"{text}\nWrite instead: {advice}." if advice and not _HAS_ADVICE.search(text) else text


def slow_note(reason: str) -> str:
    lines = [line.strip() for line in reason.splitlines()]
    lines[1:-1] = [f"`{line}`" for line in lines[1:-1]]
    return f"Ran as plain Python, which is slower, likely by 10 to 100 times: {' '.join(lines)}"


def refusal(reason: str) -> str:
    return f"{reason}\nIt runs as it is with compiled=False (on the command line, --no-compile)."


def compiled_if_it_can_be(
    work: Callable[[bool], Value], compiled: bool | None, *components: Component
) -> Value:
    """``work(True)``; or, by default, ``work(False)`` with a warning if a plug-in is refused."""
    if compiled is not False:
        try:
            return work(True)
        except CannotCompile as error:
            reason = advised(error)
        if compiled or not holds_plugin(*components):
            raise CannotCompile(refusal(reason))
        warnings.warn(slow_note(reason), stacklevel=_users_level())
    return work(False)


def _users_level() -> int:
    """The ``stacklevel`` at which a warning names the line that called the library."""
    frames = enumerate(traceback.walk_stack(sys._getframe(1)), 1)
    return next((n for n, (frame, _) in frames if not is_ours(frame.f_globals.get("__name__"))), 1)
