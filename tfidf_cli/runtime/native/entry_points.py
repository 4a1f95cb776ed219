"""The C functions through which Python calls a kernel, as LLVM IR.

Asking NumPy for an array's address takes longer than most kernels take on one text. So Python passes each array's
`id`, and the entry point reads the fields that NumPy's C API makes public. See `linker` for the other side.
"""

import functools
from collections.abc import Iterator

import llvmlite.binding as llvm
from llvmlite import ir

from tfidf_cli.runtime.native.linker import SYMBOL_PREFIX, WRONG_ARRAY
from tfidf_cli.runtime.native.signatures import ArrayType, Kernel, flat_parameter_types

INT, INT32, DOUBLE, POINTER = ir.IntType(64), ir.IntType(32), ir.DoubleType(), ir.PointerType()
# NumPy's PyArrayObject_fields. It starts with Python's object header, which ends in a pointer to the object's type.
ARRAY_FIELDS = {
    "header": ir.ArrayType(ir.IntType(8), object.__basicsize__ - 8),
    "type": POINTER,
    "data": POINTER,
    "ndim": INT32,
    "shape": POINTER,
    "strides": POINTER,
    "base": POINTER,
    "dtype": POINTER,
    "flags": INT32,
}
C_CONTIGUOUS = 1


def entry_point(function: Kernel, compiled: llvm.ValueRef) -> str:
    """`int64 f(arguments, expected)`, which calls the function that numba compiled.

    `arguments` has 8 bytes for each number or array. `expected` has the type and the dtype that each array must have.
    """
    module, parameters = ir.Module(), list(flat_parameter_types(function))
    with_raw_arrays = _with_raw_arrays(module, function, compiled)
    entry = ir.Function(module, ir.FunctionType(INT, [POINTER, POINTER]), SYMBOL_PREFIX + function.__name__)
    builder, refusal = ir.IRBuilder(entry.append_basic_block()), entry.append_basic_block()
    ir.IRBuilder(refusal).ret(INT(WRONG_ARRAY))

    def item(pointer: ir.Value, position: int, kind: ir.Type) -> ir.Value:
        return builder.load(builder.gep(pointer, [INT(position)], source_etype=INT), typ=kind, align=1)

    def field(array: ir.Value, name: str) -> ir.Value:
        layout = ir.LiteralStructType(ARRAY_FIELDS.values())
        address = builder.gep(array, [INT32(0), INT32(list(ARRAY_FIELDS).index(name))], source_etype=layout)
        return builder.load(address, typ=ARRAY_FIELDS[name])

    def require(*pairs: tuple[ir.Value, ir.Value]) -> None:
        are_equal = functools.reduce(builder.and_, [builder.icmp_unsigned("==", *pair) for pair in pairs])
        builder.cbranch(are_equal, following := entry.append_basic_block(), refusal)
        builder.position_at_end(following)

    (arguments, expected), values, arrays = entry.args, [], 0
    for position, parameter in enumerate(parameters):
        if not isinstance(parameter, ArrayType):
            values.append(item(arguments, position, DOUBLE if parameter is float else INT))
            continue
        array = item(arguments, position, POINTER)
        require((field(array, "type"), item(expected, 2 * arrays, POINTER)))  # only then are the other fields there
        require(
            (field(array, "dtype"), item(expected, 2 * arrays + 1, POINTER)),
            (field(array, "ndim"), INT32(parameter.dimensions)),
            (builder.and_(field(array, "flags"), INT32(C_CONTIGUOUS)), INT32(C_CONTIGUOUS)),
        )
        values += [field(array, "data"), *(item(field(array, "shape"), at, INT) for at in range(parameter.dimensions))]
        arrays += 1
    builder.ret(builder.call(with_raw_arrays, values))
    return str(module)


def _with_raw_arrays(module: ir.Module, function: Kernel, compiled: llvm.ValueRef) -> ir.Function:
    """A function that takes each array as a pointer and a shape, and calls numba's."""
    parameters = list(flat_parameter_types(function))
    c_types = []
    for parameter in parameters:
        if isinstance(parameter, ArrayType):
            c_types += [POINTER, *[INT] * parameter.dimensions]
        else:
            c_types.append(DOUBLE if parameter is float else INT)
    wrapper = ir.Function(module, ir.FunctionType(INT, c_types), f"{SYMBOL_PREFIX}raw_{function.__name__}")
    wrapper.attributes.add("noinline")  # so that `noalias` below keeps its full effect
    builder = ir.IRBuilder(wrapper.append_basic_block())

    c_arguments = iter(wrapper.args)
    result, exception = builder.alloca(INT), builder.alloca(POINTER)
    builder.store(INT(0), result)
    arguments = [result, exception]
    for parameter in parameters:
        if isinstance(parameter, ArrayType):
            arguments += _numba_array(builder, c_arguments, parameter)
        else:
            arguments.append(next(c_arguments))
    if len(arguments) != len(list(compiled.arguments)):
        raise RuntimeError("this version of numba passes arguments in a way that is not supported")
    callee = ir.Function(module, ir.FunctionType(INT32, [argument.type for argument in arguments]), compiled.name)
    builder.call(callee, arguments)
    builder.ret(builder.load(result, typ=INT))
    return wrapper


def _numba_array(builder: ir.IRBuilder, c_arguments: Iterator[ir.Argument], array: ArrayType) -> list[ir.Value]:
    """The fields by which numba passes an array, made from the next pointer and shape."""
    data = next(c_arguments)
    data.add_attribute("noalias")  # lets LLVM vectorise, and keep sums in registers
    shape = [next(c_arguments) for _ in range(array.dimensions)]
    owner = parent = POINTER(None)
    size, item_size = functools.reduce(builder.mul, shape), INT(array.dtype.itemsize)
    strides = [builder.mul(shape[1], item_size), item_size] if array.dimensions == 2 else [item_size]
    return [owner, parent, size, item_size, data, *shape, *strides]
