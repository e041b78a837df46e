"""Dense constants as bytes."""

from math import prod

from xdsl.dialect_interfaces.op_asm import OpAsmDialectInterface
from xdsl.dialects.builtin import Builtin, DenseIntOrFPElementsAttr, DenseResourceAttr, IntegerType
from xdsl.ir import Attribute
from xdsl.printer import Printer

from xdsl_memref_ext.errors import CompileError

_LOW_BIT = bytes(byte & 1 for byte in range(256))


def is_bool(element: Attribute) -> bool:
    return isinstance(element, IntegerType) and element.bitwidth == 1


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
    if is_bool(element):
        data = data.translate(_LOW_BIT)
    # Data that equals itself shifted by one element is that element repeated.
    if prod(attr.get_shape()) > 0 and data[size:] == data[:-size]:
        return data[:size], True
    return data, False


def is_misprinted(value: DenseIntOrFPElementsAttr) -> bool:
    """xDSL takes [0.0, -0.0] for a splat, and its hexadecimal form of i1 is not MLIR's."""
    if not len(value) or constant_bytes(value)[1]:
        return False
    elements = iter(value.iter_values())
    first = next(elements)
    return is_bool(value.get_element_type()) or all(element == first for element in elements)


def print_dense(printer: Printer, value: DenseIntOrFPElementsAttr) -> None:
    """`dense<...>` without its type."""
    if not is_misprinted(value):
        value.print_without_type(printer)
        return
    with printer.delimited("dense<", ">"):
        value._print_dense_list(value.get_values(), value.get_shape(), printer)
