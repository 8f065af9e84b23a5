"""A text parameter in compiled code: a hash, so that ``self.loss == "log"`` is one comparison."""

import hashlib
import operator
from typing import Any

from llvmlite import ir
from numba.core import types
from numba.core.typing import templates
from numba.extending import NativeValue, lower_builtin, models, register_model, unbox

_CODE = ir.IntType(64)


class WordType(types.Type):
    def __init__(self) -> None:
        super().__init__("word")


word_type = WordType()


def word_code(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:7])


@register_model(WordType)
class _WordModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: WordType) -> None:
        super().__init__(manager, kind, _CODE)


@unbox(WordType)
def _unbox_word(kind: WordType, code: Any, c: Any) -> Any:
    return NativeValue(c.unbox(types.int64, code).value)


def _define(comparison: Any, symbol: str) -> None:
    @templates.infer_global(comparison)
    class Comparison(templates.AbstractTemplate):
        prefer_literal = True

        def generic(self, args: Any, kws: Any) -> Any:
            if isinstance(args[0], WordType) and isinstance(args[1], types.StringLiteral):
                return types.boolean(*args)
            return None

    def compare(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        code = ir.Constant(_CODE, word_code(signature.args[1].literal_value))
        return builder.icmp_signed(symbol, args[0], code)

    lower_builtin(comparison, WordType, types.StringLiteral)(compare)


_define(operator.eq, "==")
_define(operator.ne, "!=")
