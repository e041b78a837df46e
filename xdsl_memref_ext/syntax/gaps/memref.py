"""The memref ops that allocate, access and copy."""

from typing import ClassVar, Self

from xdsl.dialects import memref
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    I32,
    I64,
    AffineMapAttr,
    BoolAttr,
    IndexType,
    IntegerAttr,
    MemRefElementTypeInterface,
    MemRefType,
    StridedLayoutAttr,
)
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    ParsePropInAttrDict,
    RangeOf,
    RangeVarConstraint,
    VarConstraint,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure

from xdsl_memref_ext.dialects.memref_types import AnyMemRefType, counts_as_identity
from xdsl_memref_ext.dialects.view_types import expect
from xdsl_memref_ext.syntax.gaps.memref_access import (
    expect_alignment,
    expect_indices,
    expect_locality,
    parse_access,
    parse_prefetch_hints,
    print_access,
    print_prefetch_hints,
)
from xdsl_memref_ext.syntax.gaps.redefinition import redefines


def _symbol_count(layout: Attribute) -> int:
    if isinstance(layout, StridedLayoutAttr):
        return [layout.get_offset(), *layout.get_strides()].count(None)
    return layout.data.num_symbols if isinstance(layout, AffineMapAttr) else 0


def _expect_same(source: SSAValue, target: SSAValue, *fields: str) -> None:
    for field in fields:
        same = getattr(source.type, field, None) == getattr(target.type, field, None)
        message = "expected the same {} in '{}' and '{}'"
        expect(same, message, field.replace("_", " "), source.type, target.type)


class _Allocation(IRDLOperation):
    dynamic_sizes = var_operand_def(IndexType)
    symbol_operands = var_operand_def(IndexType)
    alignment = opt_prop_def(IntegerAttr[I64])
    memref = result_def(MemRefType)

    irdl_options = (AttrSizedOperandSegments(), ParsePropInAttrDict())
    assembly_format = (
        "`(` $dynamic_sizes `)` (`` `[` $symbol_operands^ `]`)? attr-dict `:` type($memref)"
    )

    def verify_(self) -> None:
        type, message = self.memref.type, "expected {} {} operands for '{}', but got {}"
        for kind, needed, given in (
            ("size", type.get_shape().count(DYNAMIC_INDEX), len(self.dynamic_sizes)),
            ("symbol", _symbol_count(type.layout), len(self.symbol_operands)),
        ):
            expect(needed == given, message, needed, kind, type, given)
        expect_alignment(self.alignment)


@redefines(memref.AllocOp)
class AllocOp(_Allocation):
    """`memref.alloc(%size)[%symbol] : A`: a new buffer on the heap."""


@redefines(memref.AllocaOp)
class AllocaOp(_Allocation):
    """`memref.alloca(%size)[%symbol] : A`: a new buffer on the stack."""


class AssumeAlignmentOp(memref.AssumeAlignmentOp):
    def verify_(self) -> None:
        super().verify_()
        expect_alignment(self.alignment)


@irdl_op_definition
class ReallocOp(IRDLOperation):
    """`memref.realloc %m(%n) : memref<4xf32> to memref<?xf32>`: moves to a buffer of a new size."""

    name = "memref.realloc"

    source = operand_def(MemRefType)
    dynamic_result_size = opt_operand_def(IndexType)
    alignment = opt_prop_def(IntegerAttr[I64])
    result = result_def(MemRefType)

    irdl_options = (ParsePropInAttrDict(),)
    assembly_format = (
        "$source (`(` $dynamic_result_size^ `)`)? attr-dict `:` type($source) `to` type($result)"
    )

    def verify_(self) -> None:
        for type in (self.source.type, self.result.type):
            assert isinstance(type, MemRefType)
            is_plain = type.get_num_dims() == 1 and counts_as_identity(type)
            expect(is_plain, "expected rank 1 and the identity layout, but got '{}'", type)
        _expect_same(self.source, self.result, "element_type", "memory_space")
        is_dynamic = self.result.type.get_shape() == (DYNAMIC_INDEX,)
        message = "expected {} size operand for '{}'"
        has_size = self.dynamic_result_size is not None
        expect(has_size == is_dynamic, message, "a" if is_dynamic else "no", self.result.type)
        expect_alignment(self.alignment)


@redefines(memref.LoadOp)
class LoadOp(IRDLOperation):
    T: ClassVar = VarConstraint.get("T", MemRefElementTypeInterface)

    memref = operand_def(MemRefType.constr(T))
    indices = var_operand_def(IndexType)
    nontemporal = opt_prop_def(BoolAttr, default_value=BoolAttr.from_bool(False))
    alignment = opt_prop_def(IntegerAttr[I64])
    res = result_def(T)

    irdl_options = (ParsePropInAttrDict(),)
    assembly_format = "$memref `[` $indices `]` attr-dict `:` type($memref)"

    def verify_(self) -> None:
        expect_indices(self.memref, self.indices)
        expect_alignment(self.alignment)


@redefines(memref.StoreOp)
class StoreOp(IRDLOperation):
    T: ClassVar = VarConstraint.get("T", MemRefElementTypeInterface)

    value = operand_def(T)
    memref = operand_def(MemRefType.constr(T))
    indices = var_operand_def(IndexType)
    nontemporal = opt_prop_def(BoolAttr, default_value=BoolAttr.from_bool(False))
    alignment = opt_prop_def(IntegerAttr[I64])

    irdl_options = (ParsePropInAttrDict(),)
    assembly_format = "$value `,` $memref `[` $indices `]` attr-dict `:` type($memref)"

    def verify_(self) -> None:
        expect_indices(self.memref, self.indices)
        expect_alignment(self.alignment)


@redefines(memref.CopyOp)
class CopyOp(IRDLOperation):
    source = operand_def(AnyMemRefType)
    destination = operand_def(AnyMemRefType)

    assembly_format = "$source `,` $destination attr-dict `:` type($source) `to` type($destination)"

    def verify_(self) -> None:
        _expect_same(self.source, self.destination, "element_type")
        source, target = self.source.type, self.destination.type
        if isinstance(source, MemRefType) and isinstance(target, MemRefType):
            pairs = zip(source.get_shape(), target.get_shape())
            sizes_agree = all(a == b or DYNAMIC_INDEX in (a, b) for a, b in pairs)
            ranks_agree = source.get_num_dims() == target.get_num_dims()
            message = "expected the same shape in '{}' and '{}'"
            expect(ranks_agree and sizes_agree, message, source, target)


@redefines(memref.MemorySpaceCastOp)
class MemorySpaceCastOp(IRDLOperation):
    source = operand_def(AnyMemRefType)
    dest = result_def(AnyMemRefType)

    assembly_format = "$source attr-dict `:` type($source) `to` type($dest)"

    def verify_(self) -> None:
        _expect_same(self.source, self.dest, "element_type", "shape", "layout")


@redefines(memref.ExtractAlignedPointerAsIndexOp)
class ExtractAlignedPointerAsIndexOp(IRDLOperation):
    source = operand_def(AnyMemRefType)
    aligned_pointer = result_def(IndexType)

    assembly_format = "$source `:` type($source) `->` type($aligned_pointer) attr-dict"


@irdl_op_definition
class DistinctObjectsOp(IRDLOperation):
    """`memref.distinct_objects %a, %b : A, B`: the same views, promised not to overlap."""

    name = "memref.distinct_objects"

    TYPES: ClassVar = RangeVarConstraint("TYPES", RangeOf.get(MemRefType))

    sources = var_operand_def(TYPES)
    views = var_result_def(TYPES)

    traits = traits_def(Pure())
    assembly_format = "$sources attr-dict `:` type($sources)"

    def verify_(self) -> None:
        expect(self.sources, "expected at least one operand")


@irdl_op_definition
class PrefetchOp(IRDLOperation):
    """`memref.prefetch %m[%i], read, locality<3>, data : A`: a hint that changes no result."""

    name = "memref.prefetch"

    memref = operand_def(MemRefType)
    indices = var_operand_def(IndexType)
    isWrite = prop_def(BoolAttr)
    localityHint = prop_def(IntegerAttr[I32])
    isDataCache = prop_def(BoolAttr)

    def verify_(self) -> None:
        expect_indices(self.memref, self.indices)
        expect_locality(self.localityHint)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        source, indices = parse_access(parser)
        properties = parse_prefetch_hints(parser)
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        operands = [parser.resolve_operand(source, parser.parse_type()), *indices]
        return cls.create(operands=operands, properties=properties, attributes=attributes)

    def print(self, printer: Printer) -> None:
        print_access(printer, self.memref, self.indices)
        print_prefetch_hints(printer, self)
        printer.print_op_attributes(self.attributes)
        printer.print_string(f" : {self.memref.type}")


OP_CLASSES: tuple[type[Operation], ...] = (
    AllocOp,
    AllocaOp,
    AssumeAlignmentOp,
    ReallocOp,
    LoadOp,
    StoreOp,
    CopyOp,
    MemorySpaceCastOp,
    ExtractAlignedPointerAsIndexOp,
    DistinctObjectsOp,
    PrefetchOp,
)
