"""A module as text that reads back with the same bits, for pickling."""

from io import StringIO

import numpy as np
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, ModuleOp
from xdsl.ir import Attribute
from xdsl.printer import Printer

from xdsl_memref_ext.syntax.constants import constant_bytes, is_bool


class _ExactPrinter(Printer):
    """xDSL takes `[0.0, -0.0]` for a splat, and expands a real splat to find that out."""

    def print_attribute(self, attribute: Attribute) -> None:
        if not isinstance(attribute, DenseIntOrFPElementsAttr):
            return super().print_attribute(attribute)
        data, is_splat = constant_bytes(attribute)
        element = attribute.get_element_type()
        if is_bool(element):
            data = _packed_bits(data * 8 if is_splat else data)
        self.print_string(f'dense<"0x{data.hex()}"> : ' if data else "dense<> : ")
        self.print_attribute(attribute.type)


def _packed_bits(data: bytes) -> bytes:
    return np.packbits(np.frombuffer(data, np.uint8), bitorder="little").tobytes()


def exact_text(module: ModuleOp) -> str:
    text = StringIO()
    _ExactPrinter(text, print_generic_format=True, print_debuginfo=True).print_op(module)
    return text.getvalue()
