"""Teaches numba the processor instructions that `tfidf_cli.native` offers to kernels."""

from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from tfidf_cli.native import add_4, add_8, prefetch

INT32 = ir.IntType(32)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, pointer: Any) -> Any:
    return builder.bitcast(builder.gep(context.make_array(kind)(context, builder, array).data, [index]), pointer)


def _prefetch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = _address(context, builder, signature.args[0], args[0], args[1], cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [address.type, INT32, INT32, INT32])
    for_reading, keep_cached, is_data = INT32(0), INT32(3), INT32(1)
    intrinsic = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(intrinsic, [address, for_reading, keep_cached, is_data])
    return context.get_dummy_value()


def _add(lanes: int, context: Any, builder: Any, signature: Any, args: Any) -> Any:
    vector = ir.VectorType(ir.FloatType(), lanes)
    target = _address(context, builder, signature.args[0], args[0], args[1], vector.as_pointer())
    source = _address(context, builder, signature.args[2], args[2], args[3], vector.as_pointer())
    first_lane = builder.insert_element(vector(ir.Undefined), args[4], INT32(0))
    factors = builder.shuffle_vector(first_lane, first_lane, ir.VectorType(INT32, lanes)(None))
    product = builder.fmul(factors, builder.load(source, align=4), flags=["contract"])
    builder.store(builder.fadd(builder.load(target, align=4), product, flags=["contract"]), target, align=4)
    return context.get_dummy_value()


def register() -> None:
    type_callable(prefetch)(lambda context: lambda array, index: types.none)
    lower_builtin(prefetch, types.Array, types.Integer)(_prefetch)
    for function, lanes in ((add_4, 4), (add_8, 8)):
        type_callable(function)(lambda context: lambda target, at, source, start, factor: types.none)
        lower_builtin(function, types.Array, types.int64, types.Array, types.int64, types.float32)(partial(_add, lanes))
