"""The structured linalg ops, with MLIR 22's syntax.

See https://mlir.llvm.org/docs/Dialects/Linalg/. The named ops share two definitions; their maps are
in `dialects/structured_maps.py` and their bodies in `linalg_bodies.py`.
"""

from collections.abc import Sequence
from typing import Any, Self, cast

from xdsl.dialects.builtin import (
    AffineMapAttr,
    ArrayAttr,
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    DictionaryAttr,
    IndexType,
    IntegerAttr,
    StringAttr,
    i32,
    i64,
)
from xdsl.dialects.linalg import ops as stock
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.dialects.linalg.attrs import IteratorType, IteratorTypeAttr
from xdsl.ir import Attribute, Data, Operation, Region, SSAValue
from xdsl.ir.affine import AffineDimExpr
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    opt_prop_def,
    region_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer

from xdsl_memref_ext.dialects.structured import input_count
from xdsl_memref_ext.dialects.structured_maps import DEFAULT_MAPS, indexing_maps, integers
from xdsl_memref_ext.dialects.structured_verifier import verify_arity, verify_structured
from xdsl_memref_ext.dialects.view_types import expect
from xdsl_memref_ext.syntax import linalg_text as text
from xdsl_memref_ext.syntax.linalg_bodies import (
    ELEMENTWISE_KINDS,
    Body,
    named_body,
    split_properties,
)

_SEGMENTS = "operandSegmentSizes"
_MAPS = "indexing_maps"
_MEMOIZED_MAPS = "linalg.memoized_indexing_maps"
_MATMULS = ("linalg.matmul", "linalg.batch_matmul", "linalg.batch_reduce_matmul")
_AXES = {
    "linalg.map": None,
    "linalg.reduce": "dimensions",
    "linalg.broadcast": "dimensions",
    "linalg.transpose": "permutation",
}


class _Choice(Data[str]):
    """One of the words in `CHOICES`."""

    CHOICES: Sequence[str] = ()

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        with parser.in_angle_brackets():
            word = parser.parse_identifier()
            if word not in cls.CHOICES:
                parser.raise_error(f"expected one of {', '.join(cls.CHOICES)}, but got {word}")
        return word

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


@irdl_attr_definition
class TypeFnAttr(_Choice):
    name = "linalg.type_fn"
    CHOICES = ("cast_signed", "cast_unsigned")


@irdl_attr_definition
class ElementwiseKindAttr(_Choice):
    name = "linalg.elementwise_kind"
    CHOICES = ELEMENTWISE_KINDS


def _create(
    op_type: Any,
    operands: Sequence[SSAValue],
    results: Sequence[Attribute],
    attributes: dict[str, Attribute],
    body: Region,
) -> Any:
    properties, others = split_properties(op_type, attributes)
    return op_type.create(
        operands=operands,
        result_types=results,
        properties=properties,
        attributes=others,
        regions=[body],
    )


def _segments(inputs: Sequence[SSAValue], outputs: Sequence[SSAValue]) -> dict[str, Attribute]:
    return {_SEGMENTS: DenseArrayBase.from_list(i32, [len(inputs), len(outputs)])}


class GenericOp(stock.GenericOp):
    """A loop nest with an indexing map for each operand, round a scalar body."""

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        traits = parser.parse_attribute()
        if not isinstance(traits, DictionaryAttr):
            parser.raise_error("expected a dictionary with indexing_maps and iterator_types")
        attributes = dict(traits.data)
        iterators = attributes.get("iterator_types")
        if isinstance(iterators, ArrayAttr):
            known: dict[Any, Any] = {
                StringAttr(str(kind)): IteratorTypeAttr(kind) for kind in IteratorType
            }
            attributes["iterator_types"] = ArrayAttr(known.get(kind) or kind for kind in iterators)
        inputs, outputs = text.parse_operands(parser)
        if parser.parse_optional_keyword("attrs"):
            parser.parse_punctuation("=")
            attributes |= parser.parse_optional_attr_dict()
        body = parser.parse_region()
        attributes |= _segments(inputs, outputs)
        return _create(cls, [*inputs, *outputs], text.parse_results(parser), attributes, body)

    def verify_(self) -> None:
        self.get_irdl_definition().verify(self)
        verify_structured(self)


class IndexOp(stock.IndexOp):
    """The current index of a loop of the structured op whose body this is in."""

    # Were it pure, as in xDSL, `cse` would take the index of an inner op for that of an outer one.
    traits = traits_def()

    def verify_(self) -> None:
        # xDSL's definition allows `linalg.generic` alone as the parent.
        expect(isinstance(self.properties.get("dim"), IntegerAttr), "expected an integer 'dim'")
        expect(not self.operands and self.result_types == (IndexType(),), "expected () -> index")
        parent = self.parent_op()
        expect(parent and parent.name in DEFAULT_MAPS, "expected to be in a structured linalg op")


@irdl_op_definition
class NamedOp(LinalgStructuredOperation):
    """An op whose name implies its body, and its maps unless it spells them out."""

    name = "linalg.named"

    kind = opt_prop_def(ElementwiseKindAttr)
    cast = opt_prop_def(TypeFnAttr)
    strides = opt_prop_def(DenseIntOrFPElementsAttr)
    dilations = opt_prop_def(DenseIntOrFPElementsAttr)
    indexing_maps = opt_prop_def(ArrayAttr[AffineMapAttr])

    irdl_options = (AttrSizedOperandSegments(),)

    def get_indexing_maps(self) -> ArrayAttr[AffineMapAttr]:
        return ArrayAttr(map(AffineMapAttr, indexing_maps(self)))

    def get_iterator_types(self) -> ArrayAttr[IteratorTypeAttr]:
        output = indexing_maps(self)[-1]
        return ArrayAttr(
            IteratorTypeAttr.parallel()
            if AffineDimExpr(loop) in output.results
            else IteratorTypeAttr.reduction()
            for loop in range(output.num_dims)
        )

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        start = parser.pos
        attributes: dict[str, Attribute] = {}
        for keyword in ("kind", _MAPS):
            if parser.parse_optional_keyword(keyword):
                parser.parse_punctuation("=")
                attributes[keyword] = parser.parse_attribute()
        attributes |= parser.parse_optional_attr_dict()
        inputs, outputs = text.parse_operands(parser)
        attributes |= parser.parse_optional_attr_dict() | _segments(inputs, outputs)
        attributes.pop(_MEMOIZED_MAPS, None)
        operands = [*inputs, *outputs]
        with text.reporting(parser, cls.name, start):
            if not isinstance(attributes.get("kind"), ElementwiseKindAttr):
                attributes.pop("kind", None)
            verify_arity(cls.name, attributes, len(inputs), len(outputs))
            body = named_body(parser.ctx, cls.name, operands, attributes)
        op = _create(cls, operands, text.parse_results(parser), attributes, body)
        if cls.name in (*_MATMULS, "linalg.elementwise"):
            op.properties[_MAPS] = op.properties.get(_MAPS, None) or op.get_indexing_maps()
        return op

    def print(self, printer: Printer) -> None:
        attributes = self.properties | self.attributes
        if list(indexing_maps(self)) == list(DEFAULT_MAPS[self.name](self)):
            attributes.pop(_MAPS, None)
        for keyword in ("kind", _MAPS):
            if keyword in attributes:
                printer.print_string(f" {keyword} = ")
                printer.print_attribute(attributes.pop(keyword))
        printer.print_op_attributes(attributes, reserved_attr_names=(_SEGMENTS, _MEMOIZED_MAPS))
        text.print_operands(printer, self.inputs, self.outputs)
        text.print_results(printer, self.result_types)

    def verify_(self) -> None:
        may_spell_maps = self.name in (*_MATMULS, "linalg.elementwise", "linalg.contract")
        expect(may_spell_maps or _MAPS not in self.properties, "has fixed indexing maps")
        verify_structured(self)


@irdl_op_definition
class AxesOp(IRDLOperation):
    """`map`, `reduce`, `broadcast` and `transpose`, which have no segment sizes."""

    name = "linalg.axes"

    arrays = var_operand_def()
    tensors = var_result_def()
    body = region_def("single_block")
    dimensions = opt_prop_def(DenseArrayBase)
    permutation = opt_prop_def(DenseArrayBase)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        start = parser.pos
        has_body = cls.name in ("linalg.map", "linalg.reduce")
        payload = text.parse_payload(parser) if has_body else None
        inputs, outputs = text.parse_operands(parser)
        operands, attributes = [*inputs, *outputs], {}
        if keyword := _AXES[cls.name]:
            parser.parse_keyword(keyword)
            parser.parse_punctuation("=")
            axes = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_integer)
            attributes[keyword] = DenseArrayBase.from_list(i64, axes)
        attributes |= parser.parse_optional_attr_dict()
        with text.reporting(parser, cls.name, start):
            wanted = max(len(inputs), 1) if cls.name == "linalg.reduce" else 1
            expect(len(outputs) == wanted, "expected {} outputs, but got {}", wanted, len(outputs))
            if not has_body:
                verify_arity(cls.name, {}, len(inputs), len(outputs))
                body = named_body(parser.ctx, cls.name, operands, {})
            elif payload:
                body = _payload_body(Body(parser.ctx, operands), *payload, cls.name)
            else:
                body = text.parse_body(parser)
        results = [output.type for output in outputs if output.type.name == "tensor"]
        return _create(cls, operands, results, attributes, body)

    def print(self, printer: Printer) -> None:
        count = input_count(self)
        text.print_operands(printer, self.operands[:count], self.operands[count:])
        if keyword := _AXES[self.name]:
            printer.print_string(f" {keyword} = {list(integers(self, keyword))}")
        printer.print_op_attributes(self.attributes)
        if self.name in ("linalg.map", "linalg.reduce"):
            text.print_body(printer, self.body)

    def verify_(self) -> None:
        keyword = _AXES[self.name]
        expect(not keyword or keyword in self.properties, "expected its '{}'", keyword)
        verify_structured(self)


def _payload_body(body: Body, payload: str, attributes: dict[str, Attribute], name: str) -> Region:
    """The body of `linalg.map { op }` or `linalg.reduce { op }`."""
    *inputs, output = body.block.args
    operands = [output, *inputs] if name == "linalg.reduce" else inputs
    return body.yielding(body.op(payload, operands, output.type, attributes))


def _named(name: str) -> type[Operation]:
    class_name = name.removeprefix("linalg.").title().replace("_", "") + "Op"
    base = AxesOp if name in _AXES else NamedOp
    return cast(Any, type(base))(class_name, (base,), {"name": name, "__module__": __name__})


ATTRIBUTE_CLASSES = [TypeFnAttr, ElementwiseKindAttr]
LINALG_OP_CLASSES: list[type[Operation]] = [
    GenericOp,
    IndexOp,
    *(_named(name) for name in DEFAULT_MAPS if name != GenericOp.name),
]
