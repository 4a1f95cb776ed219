"""The C functions through which Python calls a kernel, as LLVM IR.

A call through ctypes takes longer than most kernels take on one text. So each kernel becomes a built-in function, as
in an extension module, and reads the fields of arrays that NumPy's C API makes public. `linker` is the other side.
"""

import functools
from collections.abc import Iterator

import llvmlite.binding as llvm
from llvmlite import ir

from tfidf_cli.runtime.native.linker import PYTHON_FUNCTIONS, SYMBOL_PREFIX, WRONG_ARRAY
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
    """A built-in function for Python, which checks the arrays and runs numba's function without the GIL.

    It is bound to a bytes object with the addresses of the type and the dtype that each argument must have.
    """
    module = ir.Module()
    with_raw_arrays = _with_raw_arrays(module, function, compiled)
    entry = _EntryBuilder(module, SYMBOL_PREFIX + function.__name__)
    expected, values = entry.call_python("PyBytes_AsString", POINTER, entry.bound_object), []
    for position, parameter in enumerate(flat_parameter_types(function)):
        argument = entry.item(entry.arguments, position, POINTER)
        if isinstance(parameter, ArrayType):
            wanted_type, wanted_dtype = (entry.item(expected, 2 * position + at, POINTER) for at in (0, 1))
            values += entry.pointer_and_shape(argument, wanted_type, wanted_dtype, parameter.dimensions)
        elif parameter is float:
            values.append(entry.call_python("PyFloat_AsDouble", DOUBLE, argument))
        else:
            values.append(entry.call_python("PyLong_AsLongLong", INT, argument))
    entry.raise_if_conversion_failed()
    thread_state = entry.call_python("PyEval_SaveThread", POINTER)
    result = entry.builder.call(with_raw_arrays, values)
    entry.call_python("PyEval_RestoreThread", ir.VoidType(), thread_state)
    entry.return_integer(result)
    return str(module)


class _EntryBuilder:
    """Writes a C function with Python's METH_FASTCALL signature."""

    def __init__(self, module: ir.Module, name: str) -> None:
        self._module = module
        self._function = ir.Function(module, ir.FunctionType(POINTER, [POINTER, POINTER, INT]), name)
        for attribute in ("noinline", "optnone"):  # optimising it would slow the first run, and gain little
            self._function.attributes.add(attribute)
        self.bound_object, self.arguments, _ = self._function.args
        start, self._refusal = self._function.append_basic_block(), self._function.append_basic_block()
        self.builder = ir.IRBuilder(self._refusal)
        self.return_integer(INT(WRONG_ARRAY))
        self.builder.position_at_end(start)

    def call_python(self, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
        assert name in PYTHON_FUNCTIONS
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.builder.call(self._module.globals.get(name) or ir.Function(self._module, kind, name), arguments)

    def raise_if_conversion_failed(self) -> None:
        """As it does for an integer of over 64 bits."""
        has_failed = self.builder.icmp_unsigned("!=", self.call_python("PyErr_Occurred", POINTER), POINTER(None))
        with self.builder.if_then(has_failed, likely=False):
            self.builder.ret(POINTER(None))

    def return_integer(self, value: ir.Value) -> None:
        self.builder.ret(self.call_python("PyLong_FromLongLong", POINTER, value))

    def item(self, pointer: ir.Value, position: int, kind: ir.Type) -> ir.Value:
        """Loads one item of a C array whose items have 8 bytes."""
        return self.builder.load(self.builder.gep(pointer, [INT(position)], source_etype=INT), typ=kind, align=1)

    def pointer_and_shape(self, array: ir.Value, type: ir.Value, dtype: ir.Value, dimensions: int) -> list[ir.Value]:
        """The function returns WRONG_ARRAY here unless the array is as wanted."""
        self._require((self._field(array, "type"), type))  # only then are the other fields there
        self._require(
            (self._field(array, "dtype"), dtype),
            (self._field(array, "ndim"), INT32(dimensions)),
            (self.builder.and_(self._field(array, "flags"), INT32(C_CONTIGUOUS)), INT32(C_CONTIGUOUS)),
        )
        shape = self._field(array, "shape")
        return [self._field(array, "data"), *(self.item(shape, axis, INT) for axis in range(dimensions))]

    def _field(self, array: ir.Value, name: str) -> ir.Value:
        layout, number = ir.LiteralStructType(ARRAY_FIELDS.values()), list(ARRAY_FIELDS).index(name)
        address = self.builder.gep(array, [INT32(0), INT32(number)], source_etype=layout)
        return self.builder.load(address, typ=ARRAY_FIELDS[name])

    def _require(self, *equal_pairs: tuple[ir.Value, ir.Value]) -> None:
        tests = [self.builder.icmp_unsigned("==", *pair) for pair in equal_pairs]
        following = self._function.append_basic_block()
        self.builder.cbranch(functools.reduce(self.builder.and_, tests), following, self._refusal)
        self.builder.position_at_end(following)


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
