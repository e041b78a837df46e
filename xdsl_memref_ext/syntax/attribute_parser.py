"""Types, attributes and locations as MLIR reads them."""

import re
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import (
    AffineMapAttr,
    ContainerType,
    FunctionType,
    IndexType,
    IntegerAttr,
    IntegerType,
    LocationAttr,
    MemRefElementTypeInterface,
    MemRefLayoutAttr,
    MemRefType,
    NoneAttr,
    StridedLayoutAttr,
    UnrankedMemRefType,
    VectorType,
)
from xdsl.ir import Attribute, TypeAttribute
from xdsl.ir.affine import AffineMap, AffineSet
from xdsl.parser import Parser, ParserState
from xdsl.utils.lexer import Input
from xdsl.utils.mlir_lexer import MLIRTokenKind

from xdsl_memref_ext.limits import MAX_INTEGER_BITS, MAX_NESTING, MAX_RANK
from xdsl_memref_ext.syntax.affine_parser import SemiAffineParser
from xdsl_memref_ext.syntax.depth import FRAMES_PER_LEVEL, reserve_frames
from xdsl_memref_ext.syntax.lexer import Lexer

# A memref type with at most one level of brackets inside it.
_SIMPLE_MEMREF = re.compile(r"memref<(?:->|[^<>/\"]|<(?:->|[^<>/\"])*+>)*+>")

# Brackets of names, an arrow and a bracket, but not a function type such as `(i32) -> (i32)`.
_BARE_MAP = re.compile(
    r"\((?:\s*\)\s*(?:\[|->\s*\(\s*[-\d])|(?!\s*(?:[su]?i\d+|[bt]?f\d\w*|index|none)\b)\s*\w+\s*[,)])"
)
# Reads every attribute of a dialect as plain text.
_OPAQUE_CONTEXT = Context(allow_unregistered=True)

_LOCATION_ALIAS = re.compile(r"(#[\w$.-]+)\s*=\s*(?=loc\b)")


class AttributeParser(Parser):
    def __init__(self, ctx: Context, text: str, name: str) -> None:
        super().__init__(ctx, "", name)
        self._parser_state = ParserState(Lexer(Input(text, name)))
        self._text = text
        self._depth = 0
        self._memref_types: dict[str, TypeAttribute] = {}
        self._locations: dict[str, LocationAttr] = {}

    def at(self, text: str) -> bool:
        """Whether the next token is `text`."""
        return self._current_token.text == text

    @contextmanager
    def _nested(self) -> Generator[None]:
        self._depth += 1
        if self._depth > MAX_NESTING:
            self.raise_error(f"nested more than {MAX_NESTING} levels deep")
        reserve_frames(FRAMES_PER_LEVEL * self._depth)
        yield
        self._depth -= 1

    @contextmanager
    def _reading_at(self, position: int) -> Generator[None]:
        resume = self.pos
        self._resume_from(position)
        yield
        self._resume_from(resume)

    def affine_parser(self) -> SemiAffineParser:
        return SemiAffineParser(self._parser_state)

    def parse_affine_map(self) -> AffineMap:
        return self.affine_parser().parse_affine_map()

    def parse_affine_set(self) -> AffineSet:
        return self.affine_parser().parse_affine_set()

    def parse_optional_attribute(self) -> Attribute | None:
        if _BARE_MAP.match(self._text, self.pos):
            return AffineMapAttr(self.parse_affine_map())
        with self._nested():
            return super().parse_optional_attribute()

    def parse_optional_type(self) -> TypeAttribute | None:
        # Programs repeat a few memref types, and reading them would be half of all the work.
        spelling = _SIMPLE_MEMREF.match(self._text, self.pos)
        if spelling and spelling[0] in self._memref_types:
            self._resume_from(spelling.end())
            return self._memref_types[spelling[0]]
        with self._nested():
            parsed = super().parse_optional_type()
        if spelling and parsed:
            self._memref_types[spelling[0]] = parsed
        return parsed

    def _parse_dialect_type_or_attribute_body(
        self, attr_name: str, is_type: bool, is_opaque: bool, starting_opaque_pos: int | None
    ) -> Any:
        """Other projects annotate programs with their own attributes, which are kept as text."""
        ctx = self.ctx
        # xDSL reads only the newest spelling of a data layout.
        if not is_type and (attr_name.startswith("dlti.") or not ctx.get_optional_attr(attr_name)):
            self.ctx = _OPAQUE_CONTEXT
        parse = super()._parse_dialect_type_or_attribute_body
        attribute = parse(attr_name, is_type, is_opaque, starting_opaque_pos)
        self.ctx = ctx
        return attribute

    def parse_optional_builtin_int_or_float_attr(self) -> Any:
        start, number = self.pos, super().parse_optional_builtin_int_or_float_attr()
        if not isinstance(number, IntegerAttr) or not isinstance(number.type, IndexType):
            return number
        if not -(2**63) <= number.value.data < 2**63:
            self.raise_error("the number does not fit in an index", start)
        return number

    def _parse_optional_integer_or_float_type(self) -> TypeAttribute | None:
        start, type = self.pos, super()._parse_optional_integer_or_float_type()
        if isinstance(type, IntegerType) and type.bitwidth > MAX_INTEGER_BITS:
            self.raise_error(f"the type has more than {MAX_INTEGER_BITS} bits", start)
        return type

    def _parse_vector_attrs(self) -> VectorType:
        start, vector = self.pos, super()._parse_vector_attrs()
        is_scalar = not isinstance(vector.element_type, ContainerType | FunctionType)
        if 0 in vector.get_shape() or not is_scalar:
            self.raise_error("a vector must have positive sizes and scalar elements", start)
        return vector

    def parse_shape_dimension(self, allow_dynamic: bool = True) -> int:
        start = self.pos
        size = super().parse_shape_dimension(allow_dynamic)
        if size >= 2**63:
            self.raise_error("the size does not fit in 64 bits", start)
        return size

    def parse_dimension_list(self) -> list[int]:
        sizes: list[int] = []
        while self._current_token.kind in (MLIRTokenKind.INTEGER_LIT, MLIRTokenKind.QUESTION):
            if len(sizes) == MAX_RANK:
                self.raise_error(f"the rank is more than {MAX_RANK}")
            sizes.append(self.parse_shape_dimension())
            after_size = self.pos
            self._parse_optional_shape_delimiter()
            if self.pos == after_size or not re.match(r"[\d?]", self._current_token.text):
                self._resume_from(after_size)
                break
        return sizes

    def _parse_int_or_question(self, context_msg: str = ""):  # noqa: ANN202
        start = self.pos
        value = super()._parse_int_or_question(context_msg)
        if isinstance(value, int) and abs(value) >= 2**63:
            self.raise_error("the number does not fit in 64 bits", start)
        return value

    def _parse_memref_attrs(self) -> MemRefType | UnrankedMemRefType:
        start = self.pos
        shape, element = self.parse_shape()
        if not isinstance(element, MemRefElementTypeInterface):
            self.raise_error(f"{element} cannot be the element type of a memref", start)
        layout: MemRefLayoutAttr | NoneAttr = NoneAttr()
        space = self._parse_optional_memref_parameter()
        if isinstance(space, MemRefLayoutAttr):
            layout = self._checked_layout(space, shape, start)
            space = self._parse_optional_memref_parameter()
        if isinstance(space, MemRefLayoutAttr | TypeAttribute):
            self.raise_error(f"{space} is not a memory space", start)
        if space is None or (isinstance(space, IntegerAttr) and space.value.data == 0):
            space = NoneAttr()
        if shape is None:
            return UnrankedMemRefType.from_type(element, space)
        return MemRefType(element, shape, layout, space)

    def _parse_optional_memref_parameter(self) -> Attribute | None:
        if not self.parse_optional_punctuation(","):
            return None
        if not self.parse_optional_keyword("offset"):
            return self.parse_attribute()
        # The spelling of 2020: `offset: 0, strides: [?, 1]`.
        self.parse_punctuation(":")
        offset = self._parse_int_or_question()
        for token in (",", "strides", ":"):
            self.parse_characters(token)
        strides = self.parse_comma_separated_list(
            self.Delimiter.SQUARE, self._parse_int_or_question
        )
        offset, *strides = (n if isinstance(n, int) else None for n in (offset, *strides))
        return StridedLayoutAttr(strides, offset)

    def _checked_layout(
        self, layout: MemRefLayoutAttr, shape: Sequence[int] | None, start: int
    ) -> MemRefLayoutAttr | NoneAttr:
        if shape is None:
            self.raise_error("an unranked memref cannot have a layout", start)
        if isinstance(layout, StridedLayoutAttr):
            rank = len(layout.strides)
        else:
            rank = layout.get_affine_map().num_dims
        if rank != len(shape):
            self.raise_error(f"the layout has rank {rank}, but the memref has {len(shape)}", start)
        if isinstance(layout, AffineMapAttr) and layout.data == AffineMap.identity(rank):
            return NoneAttr()
        return layout

    @cached_property
    def _location_aliases(self) -> dict[str, int]:
        """Where each is defined. MLIR prints the definitions after their uses."""
        return {found[1]: found.end() for found in _LOCATION_ALIAS.finditer(self._text)}

    def _parse_location(self) -> LocationAttr:
        name = self._current_token.text
        with self._nested():
            if name.startswith("#") and name in self._location_aliases:
                self._consume_token()
                return self._aliased_location(name)
            location = super()._parse_location()
        if self.parse_optional_keyword("to"):  # Only the start of a range is kept.
            self.parse_optional_integer()
            self.parse_punctuation(":")
            self.parse_integer()
        return location

    def _aliased_location(self, name: str) -> LocationAttr:
        if name not in self._locations:
            with self._reading_at(self._location_aliases[name]):
                self._locations[name] = self.expect(self.parse_optional_location, "expected 'loc'")
        return self._locations[name]
