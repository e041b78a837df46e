"""Dense constants and resources as MLIR reads them."""

import re
import struct
from functools import cached_property, partial
from math import prod
from typing import Any

from xdsl.dialects.builtin import (
    AnyFloat,
    BytesAttr,
    ComplexType,
    DenseIntOrFPElementsAttr,
    DenseResourceAttr,
    IntegerAttr,
)
from xdsl.ir import Attribute
from xdsl.utils.lexer import Span
from xdsl.utils.mlir_lexer import MLIRTokenKind

from xdsl_memref_ext.syntax.attribute_parser import AttributeParser
from xdsl_memref_ext.syntax.constants import blob_bytes, is_bool

Number = tuple[float, Span]

# Stands in a shape for the two parts of a complex number.
_PAIR = -1

# A larger splat keeps one element. Smaller ones hold them all, as xDSL's ops expect.
_LARGEST_EXPANDED_SPLAT = 4096

_BLOB = re.compile(r'("[^"\n]*+"|(?<![\w$.])[\w$.]++)\s*+:\s*+"(0x[0-9a-fA-F]*+)"')


class DenseParser(AttributeParser):
    def parse_dense_int_or_fp_elements_attr(self, type: Any) -> DenseIntOrFPElementsAttr:
        start, numbers = self.pos, list[Number]()
        with self.in_angle_brackets():
            digits = self.parse_optional_str_literal()
            shape = None if self.at(">") else self._parse_elements(numbers)
        if type is None:
            self.parse_punctuation(":")
            type = self._parse_dense_literal_type()
        if digits is not None and shape is None:
            return self._dense(type, self._hex_bytes(digits, type, start), start)
        scalar, parts = type.get_element_type(), []
        if isinstance(scalar, ComplexType):
            scalar, parts = scalar.element_type, [_PAIR]
        if shape not in (None, parts, [*type.get_shape(), *parts]):
            self.raise_error(f"the elements do not have the shape of {type}", start)
        data = b"".join(self._number_bytes(number, scalar) for number in numbers)
        return self._dense(type, data, start)

    def _parse_elements(self, numbers: list[Number]) -> list[int]:
        """Add the numbers of an element or of nested lists to `numbers`, and give their shape."""
        if self.at("["):
            start, parse_item = self.pos, partial(self._parse_elements, numbers)
            with self._nested():
                shapes = self.parse_comma_separated_list(self.Delimiter.SQUARE, parse_item)
            if any(shape != shapes[0] for shape in shapes):
                self.raise_error("the items of this list differ in shape", start)
            return [len(shapes), *shapes[0]] if shapes else [0]
        if not self.at("("):
            numbers.append(self._parse_bool_int_or_float())
            return []
        with self.in_parens():
            numbers.append(self._parse_bool_int_or_float())
            self.parse_punctuation(",")
            numbers.append(self._parse_bool_int_or_float())
        return [_PAIR]

    def _number_bytes(self, number: Number, scalar: Any) -> bytes:
        value, span = number
        is_float = isinstance(scalar, AnyFloat)
        if isinstance(value, bool) > is_bool(scalar) or isinstance(value, float) > is_float:
            self.raise_error(f"expected a value of type {scalar}", span)
        try:
            if not is_float:
                return scalar.pack([IntegerAttr(int(value), scalar).value.data])
            if "0x" in span.text:  # the bits, which xDSL takes for the value
                return int(value).to_bytes(scalar.compile_time_size, "little")
            return scalar.pack([scalar.round(value)])
        except OverflowError, ValueError, struct.error:
            self.raise_error(f"the value does not fit in {scalar}", span)

    def _hex_bytes(self, digits: str, type: Any, start: int) -> bytes:
        if not re.fullmatch(r"0x[0-9a-fA-F]*", digits) or len(digits) % 2:
            self.raise_error("expected a string of hexadecimal bytes that starts with 0x", start)
        data = bytes.fromhex(digits[2:])
        if not is_bool(element := type.get_element_type()):
            return data
        count = prod(type.get_shape())
        if data in (b"\x00", b"\xff"):
            count = 1
        elif len(data) == count > 1:  # xDSL prints a byte for each
            return data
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
        data = blob_bytes(self._blobs[key])
        if is_bool(type.get_element_type()):
            data = data.replace(b"\x01", b"\xff")
        return self._dense(type, data, start)

    def _parse_file_metadata_dictionary(self) -> None:
        while not self.parse_optional_punctuation("#-}"):
            if self._consume_token().kind == MLIRTokenKind.EOF:
                self.raise_error("expected '#-}'")
