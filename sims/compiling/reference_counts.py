"""Count references with fewer instructions than numba writes.

numba takes a value apart down to each stride of each array, to find the few parts that are counted.
The optimiser would drop the rest, but they are a quarter of all that it is given to read.
"""

import functools
from typing import Any

from numba.core.runtime.context import NRTContext


class ReferenceCounts(NRTContext):
    def get_meminfos(self, builder: Any, kind: Any, value: Any) -> list[Any]:
        models = self._context.data_model_manager
        model = models[kind]
        found = [(kind, model.get_nrt_meminfo(builder, value))] if model.has_nrt_meminfo() else []
        for member, read in model.traverse(builder):
            if _is_counted(models[member]):
                found += self.get_meminfos(builder, member, read(value))
        return found


@functools.cache
def _is_counted(model: Any) -> bool:
    """Whether it or any of its parts is. ``traverse`` writes nothing until a part is read."""
    parts = (model._dmm[member] for member, _ in model.traverse(None))
    return bool(model.has_nrt_meminfo()) or any(map(_is_counted, parts))
