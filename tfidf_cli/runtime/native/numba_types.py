"""Kernels' parameters and arithmetic as numba understands them. Both ways of compiling use these."""

import collections
import functools

import numba

from tfidf_cli.runtime.native.signatures import ArrayType, ParameterType, RecordType

ARITHMETIC = {
    "error_model": "numpy",  # dividing by zero raises nothing
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},  # sums may be vectorised; NaN and infinity keep their meaning
}


@functools.cache
def named_tuple_class(record: RecordType) -> type:
    """numba takes named tuples, but not dataclasses."""
    names = [name for name, _ in record.fields]
    tuple_class = collections.namedtuple(record.name, names, module=__name__)  # type: ignore[misc]
    globals()[record.name] = tuple_class  # numba's disk cache pickles the class, and must find it again by name
    return tuple_class


def numba_type(parameter: ParameterType) -> numba.types.Type:
    if isinstance(parameter, RecordType):
        arrays = [numba_type(array) for _, array in parameter.fields]
        return numba.types.BaseTuple.from_types(arrays, named_tuple_class(parameter))  # another type if all are alike
    if isinstance(parameter, ArrayType):
        return numba.types.Array(numba.from_dtype(parameter.dtype), parameter.dimensions, "C")
    return numba.float64 if parameter is float else numba.int64
