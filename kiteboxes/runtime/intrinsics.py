"""Two processor instructions that Numba has no words for. Importing this module imports Numba.

The cache of machine code knows these only by name, so rename one if you change it.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

_FOR_READING, _INTO_SECOND_LEVEL, _DATA = 0, 2, 1


def _multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        flags = "contract", "reassoc"
        return builder.fadd(builder.fmul(*values[:2], flags=flags), values[2], flags=flags)

    return c(c, c, c), emit


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        hints = [cgutils.int32_t(hint) for hint in (_FOR_READING, _INTO_SECOND_LEVEL, _DATA)]
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(hint.type for hint in hints)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *hints])

    return types.void(array, types.intp), emit


multiply_add: Any = intrinsic(_multiply_add)
"""`a * b + c` in the type of `c`. A loop may regroup such a sum, and so use vector instructions."""
prefetch: Any = intrinsic(_prefetch)
"""Starts to fetch an element of a contiguous array, by its flat index, into the cache."""


def type_of(name: str) -> Any:
    """How Numba types a call of one of these."""
    context: Any = cpu_target.typing_context
    context.refresh()
    return context.resolve_value_type(globals()[name])
