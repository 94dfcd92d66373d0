"""Handing a NumPy `Generator` from Python to a kernel, quickly. This rests on details of Numba.

A search in plain Python does so several times for each evaluation.
Numba's own way, through ctypes, takes longer than any operator on trees.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.pythonapi import NativeValue, PythonAPI

# The fields of NumPy's C structure `bitgen_t`, in its order, by the names that Numba has for them.
_BITGEN_FIELDS = "state", "fnptr_next_uint64", "fnptr_next_uint32", "fnptr_next_double"


class TypedGenerator(np.random.Generator):
    """A `Generator` that tells Numba its type, which is otherwise worked out at every call."""

    _numba_type_ = numba.typeof(np.random.default_rng(0))


class CapsuleReader(PythonAPI):  # type: ignore[misc]
    """Unpacks a kernel's arguments, and a bit generator from the capsule that NumPy offers to C."""

    def to_native_value(self, kind: Any, argument: Any) -> Any:
        if not isinstance(kind, types.NumPyRandomBitGeneratorType):
            return super().to_native_value(kind, argument)
        builder = self.builder
        bitgen = self._bitgen_of(argument)
        native = cgutils.create_struct_proxy(kind)(self.context, builder)
        native.parent = argument
        is_missing = cgutils.is_null(builder, bitgen)
        with builder.if_then(builder.not_(is_missing)):
            for at, field in enumerate(_BITGEN_FIELDS):
                setattr(native, field, builder.load(cgutils.gep(builder, bitgen, at)))
            native.state_address = native.state
        return NativeValue(native._getvalue(), is_error=is_missing)

    def _bitgen_of(self, bit_generator: Any) -> Any:
        """The address of its structure, or null with an exception set."""
        signature = ir.FunctionType(cgutils.intp_t.as_pointer(), [self.pyobj, self.cstring])
        open_capsule = self._get_function(signature, "PyCapsule_GetPointer")
        label = self.context.insert_const_string(self.module, "BitGenerator")
        capsule = self.object_getattr_string(bit_generator, "capsule")
        bitgen = self.builder.call(open_capsule, [capsule, label])
        self.decref(capsule)
        return bitgen
