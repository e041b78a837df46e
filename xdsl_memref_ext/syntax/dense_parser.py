"""Dense constants and resources as MLIR reads them."""

import re
from functools import cached_property
from math import prod
from typing import Any

from xdsl.dialects.builtin import (
    AnyFloat,
    BytesAttr,
    ComplexType,
    DenseIntOrFPElementsAttr,
    DenseResourceAttr,
    IntegerType,
    TensorType,
)
from xdsl.ir import Attribute
from xdsl.parser import AttrParser
from xdsl.utils.mlir_lexer import MLIRTokenKind

from xdsl_memref_ext.syntax.attribute_parser import AttributeParser
from xdsl_memref_ext.syntax.constants import blob_bytes

Literal = AttrParser._TensorLiteralElement

# A larger splat keeps one element. Smaller ones hold them all, as xDSL's ops expect.
_LARGEST_EXPANDED_SPLAT = 4096

_BLOB = re.compile(r'("[^"\n]*+"|(?<![\w$.])[\w$.]++)\s*+:\s*+"(0x[0-9a-fA-F]*+)"')


def _is_bool(element: Attribute) -> bool:
    return isinstance(element, IntegerType) and element.bitwidth == 1


class DenseParser(AttributeParser):
    def _parse_tensor_literal(self) -> tuple[list[Literal], list[int]]:
        if not self.at("["):
            return super()._parse_tensor_literal()
        with self._nested():
            return super()._parse_tensor_literal()

    def parse_dense_int_or_fp_elements_attr(self, type: Any) -> DenseIntOrFPElementsAttr:
        start = self.pos
        with self.in_angle_brackets():
            digits = self.parse_optional_str_literal()
            literals, shape = ([], []) if self.at(">") else self._parse_tensor_literal()
        if type is None:
            self.parse_punctuation(":")
            type = self._parse_dense_literal_type()
        element = type.get_element_type()
        if digits is not None:
            return self._dense(type, self._hex_bytes(digits, type, start), start)
        if shape and shape != list(type.get_shape()):
            self.raise_error(f"the elements have shape {shape}, but the type is {type}", start)
        values = [self._element_value(literal, element) for literal in literals]
        flat = DenseIntOrFPElementsAttr.from_list(TensorType(element, [len(values)]), values)
        return self._dense(type, flat.data.data, start)

    def _element_value(self, literal: Literal, element: Any) -> Any:
        """xDSL takes the bits of a float, such as 0xFF800000, for its value."""
        if isinstance(element, ComplexType) != isinstance(literal.value, tuple):
            self.raise_error(f"expected an element of type {element}", literal.span)
        if isinstance(literal.value, tuple):
            spellings = literal.span.text.strip("()").split(",")
            parts = zip(literal.value, spellings)
            return tuple(_number(n, spelling, element.element_type) for n, spelling in parts)
        if isinstance(element, AnyFloat):
            return _number(literal.value, literal.span.text, element)
        return literal.to_type(self, element)

    def _hex_bytes(self, digits: str, type: Any, start: int) -> bytes:
        if not re.fullmatch(r"0x[0-9a-fA-F]*", digits) or len(digits) % 2:
            self.raise_error("expected a string of hexadecimal bytes that starts with 0x", start)
        data = bytes.fromhex(digits[2:])
        if not _is_bool(element := type.get_element_type()):
            return data
        count = prod(type.get_shape())
        if data in (b"\x00", b"\xff"):
            count = 1
        elif len(data) != -(-count // 8):
            self.raise_error(f"expected one bit for each element of {type}", start)
        bits = (data[index // 8] >> index % 8 & 1 for index in range(count))
        return element.pack([element.get_normalized_value(bit) for bit in bits])

    def _dense(self, type: Any, data: bytes, start: int) -> DenseIntOrFPElementsAttr:
        count, size = prod(type.get_shape()), type.get_element_type().compile_time_size
        if len(data) == size:
            data *= count if count <= _LARGEST_EXPANDED_SPLAT else 1
        elif len(data) != count * size:
            self.raise_error(f"{type} takes {count * size} bytes, but {len(data)} are given", start)
        return DenseIntOrFPElementsAttr(type, BytesAttr(data))

    @cached_property
    def _blobs(self) -> dict[str, str]:
        """The resources, which MLIR prints after their uses."""
        start = self._text.rfind("{-#")
        blobs = _BLOB.finditer(self._text, start) if start >= 0 else ()
        return {blob[1].strip('"'): blob[2] for blob in blobs}

    def _parse_builtin_dense_resource_attr(self) -> Any:
        return self.parse_dense_resource(None)

    def parse_dense_resource(self, type: Any) -> Attribute:
        """A resource becomes a dense constant, because xDSL would keep its data for ever."""
        start = self.pos
        with self.in_angle_brackets():
            key = self.parse_identifier_or_str_literal()
        if type is None:
            self.parse_punctuation(":")
            type = self._parse_dense_literal_type()
        if key not in self._blobs:
            return DenseResourceAttr.from_params(key, type)
        return self._dense(type, blob_bytes(self._blobs[key]), start)

    def _parse_file_metadata_dictionary(self) -> None:
        while not self.parse_optional_punctuation("#-}"):
            if self._consume_token().kind == MLIRTokenKind.EOF:
                self.raise_error("expected '#-}'")


def _number(value: float, spelling: str, element: Attribute) -> float:
    if isinstance(element, AnyFloat) and spelling.strip().startswith("0x"):
        bits = int(value).to_bytes(element.compile_time_size, "little")
        return element.unpack(bits, 1)[0]
    return value
