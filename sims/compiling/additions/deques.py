"""``collections.deque``, as a list.

Its greatest length, plus 1, stands where a list from Python would keep a pointer to its original.
"""

from typing import Any

from numba.core import cgutils, types
from numba.extending import intrinsic

from sims.errors import CannotCompile

DEQUE = "deque"  # the end of the name of the place where one is made


def is_deque(kind: Any) -> bool:
    return isinstance(kind, types.List) and getattr(kind, "place", "").endswith(DEQUE)


def new_deque(context: Any, builder: Any, kind: Any, longest: Any = None) -> Any:
    made = context.make_helper(builder, kind, context.build_list(builder, kind, []))
    longest = cgutils.intp_t(2**62) if longest is None else longest
    made.parent = builder.inttoptr(builder.add(longest, longest.type(1)), made.parent.type)
    return made._getvalue()


@intrinsic
def _past_longest(typing_context: Any, kind: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ptrtoint(context.make_helper(builder, kind, args[0]).parent, cgutils.intp_t)

    return types.intp(kind), generate


def is_overfull(items: Any) -> bool:
    if _past_longest(items) <= 0:
        raise CannotCompile("a deque has been copied")
    return bool(len(items) >= _past_longest(items))


PICKERS: dict[Any, Any] = {
    "deque.append": lambda d, x: "d.insert(len(d), x)\nif is_overfull(d): d.pop(0)",
    "deque.appendleft": lambda d, x: "d.insert(0, x)\nif is_overfull(d): d.pop()",
    "deque.popleft": lambda d: "return d.pop(0)",
    "deque.extend": lambda d, items: "for item in items: d.append(item)",
}
