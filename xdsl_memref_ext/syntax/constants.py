"""Dense constants as bytes."""

from math import prod

from xdsl.dialect_interfaces.op_asm import OpAsmDialectInterface
from xdsl.dialects.builtin import (
    Builtin,
    DenseIntOrFPElementsAttr,
    DenseResourceAttr,
    IntegerType,
)
from xdsl.ir import Attribute

from xdsl_memref_ext.errors import CompileError

_LOW_BIT = bytes(byte & 1 for byte in range(256))


def blob_bytes(blob: str) -> bytes:
    """The data of a resource, which follows `0x` and four bytes of alignment."""
    return bytes.fromhex(blob[10:])


def constant_bytes(attr: Attribute) -> tuple[bytes, bool]:
    """The little-endian bytes of a dense constant, and whether they are one repeated element.

    An i1 is a byte that holds 0 or 1. A resource without data raises a CompileError.
    """
    if isinstance(attr, DenseResourceAttr):
        # Our parser keeps only resources that have no data. xDSL's keeps them all, and stores
        # their data in the dialect.
        resources = Builtin.get_interface(OpAsmDialectInterface)
        if not (blob := resources and resources.lookup(attr.resource_handle.data)):
            raise CompileError(f"the resource '{attr.resource_handle.data}' has no data")
        return blob_bytes(blob), False
    assert isinstance(attr, DenseIntOrFPElementsAttr)
    element = attr.get_element_type()
    data, size = attr.data.data, element.compile_time_size
    if isinstance(element, IntegerType) and element.bitwidth == 1:
        data = data.translate(_LOW_BIT)
    # Data that equals itself shifted by one element is that element repeated.
    if prod(attr.get_shape()) > 0 and data[size:] == data[:-size]:
        return data[:size], True
    return data, False
