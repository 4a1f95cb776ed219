"""Teaches numba to compile each function of `native.instructions` to a single LLVM instruction."""

from collections.abc import Sequence
from functools import partial

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import lower_builtin, type_callable

from tfidf_cli.runtime.native.instructions import add_4, add_8, prefetch

INT32 = ir.IntType(32)


def register_instructions() -> None:
    type_callable(prefetch)(lambda context: lambda array, index: types.none)
    lower_builtin(prefetch, types.Array, types.Integer)(_prefetch)
    for function, lanes in ((add_4, 4), (add_8, 8)):
        type_callable(function)(lambda context: lambda target, target_start, source, source_start, factor: types.none)
        lower_builtin(function, types.Array, types.int64, types.Array, types.int64, types.float32)(partial(_add, lanes))


def _address(
    context: BaseContext, builder: ir.IRBuilder, kind: types.Array, array: ir.Value, index: ir.Value
) -> ir.Value:
    """A pointer to `array.flat[index]`."""
    return builder.gep(context.make_array(kind)(context, builder, array).data, [index])


def _prefetch(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]) -> ir.Value:
    array, index = args
    address = builder.bitcast(_address(context, builder, signature.args[0], array, index), cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [address.type, INT32, INT32, INT32])
    for_reading, keep_cached, is_data = INT32(0), INT32(3), INT32(1)
    intrinsic = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(intrinsic, [address, for_reading, keep_cached, is_data])
    return context.get_dummy_value()


def _add(
    lanes: int, context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
) -> ir.Value:
    target, target_start, source, source_start, factor = args
    vector = ir.VectorType(ir.FloatType(), lanes)
    target = builder.bitcast(_address(context, builder, signature.args[0], target, target_start), vector.as_pointer())
    source = builder.bitcast(_address(context, builder, signature.args[2], source, source_start), vector.as_pointer())
    first_lane = builder.insert_element(vector(ir.Undefined), factor, INT32(0))
    factors = builder.shuffle_vector(first_lane, first_lane, ir.VectorType(INT32, lanes)(None))
    product = builder.fmul(factors, builder.load(source, align=4), flags=["contract"])
    builder.store(builder.fadd(builder.load(target, align=4), product, flags=["contract"]), target, align=4)
    return context.get_dummy_value()
