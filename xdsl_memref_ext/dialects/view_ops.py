"""The view ops, with constructors that infer the result type.

Where xDSL has the op and its constraints are right, ours is an undecorated subclass, so that
xDSL's passes still match it. See https://mlir.llvm.org/docs/Dialects/MemRef/.
"""

from collections.abc import Collection, Sequence
from typing import Any, Self, cast

from xdsl.dialects import memref
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AffineMapAttr,
    ArrayAttr,
    DenseArrayBase,
    IndexType,
    IntegerAttr,
    MemRefElementTypeInterface,
    MemRefType,
    NoneAttr,
    UnrankedMemRefType,
    i64,
)
from xdsl.dialects.utils import (
    DynamicIndexList,
    parse_dynamic_index_list_without_types,
    split_dynamic_index_list,
)
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.ir.affine import AffineDimExpr, AffineMap
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.pattern_rewriter import RewritePattern
from xdsl.printer import Printer
from xdsl.traits import HasCanonicalizationPatternsTrait, MemoryReadEffect, NoMemoryEffect

from xdsl_memref_ext.dialects import view_types as infer
from xdsl_memref_ext.dialects.memref_types import AnyMemRefType
from xdsl_memref_ext.dialects.view_semantics import reassociation
from xdsl_memref_ext.dialects.view_syntax import (
    BareMap,
    MapList,
    parse_conversion,
    print_conversion,
)
from xdsl_memref_ext.dialects.view_types import Index
from xdsl_memref_ext.dialects.view_verifiers import verify_view_op
from xdsl_memref_ext.layout.view import Groups

# The one import against the package's order: the patterns build these ops.
lazy from xdsl_memref_ext.transforms.canonicalize import PATTERNS

Source = SSAValue | Operation


class ViewCanonicalization(HasCanonicalizationPatternsTrait):
    @classmethod
    def get_canonicalization_patterns(cls) -> tuple[RewritePattern, ...]:
        return PATTERNS


def _type_of(source: Source) -> Any:
    return SSAValue.get(source).type


def _initialize(
    op: IRDLOperation,
    operands: Sequence[Source],
    result: Attribute,
    properties: dict[str, Attribute] | None = None,
    **lists: Sequence[Index],
) -> None:
    """Each of `lists` becomes a variadic operand and the property `static_<name>`."""
    all_operands: list[Any] = list(operands)
    all_properties = dict(properties or {})
    for name, indices in lists.items():
        static, dynamic = split_dynamic_index_list(indices, DYNAMIC_INDEX)
        all_operands.append(dynamic)
        all_properties[f"static_{name}"] = DenseArrayBase.from_list(i64, static)
    IRDLOperation.__init__(
        op, operands=all_operands, result_types=[result], properties=all_properties
    )


def _groups_property(groups: Groups) -> dict[str, Attribute]:
    lists = (ArrayAttr(IntegerAttr(axis, i64) for axis in group) for group in groups)
    return {"reassociation": ArrayAttr(lists)}


def _axes_map(rank: int, axes: Sequence[int]) -> AffineMapAttr:
    return AffineMapAttr(AffineMap(rank, 0, tuple(map(AffineDimExpr, axes))))


class _Refined:
    """Gives a subclass of an op of xDSL's our verifier and our patterns."""

    traits = traits_def(NoMemoryEffect(), ViewCanonicalization())

    def verify_(self) -> None:
        verify_view_op(cast(Operation, self))


class SubviewOp(_Refined, memref.SubviewOp):
    """`memref.subview %m[%i, 0] [1, 4] [1, 2]`. The result lacks the unit axes `dropped`."""

    def __init__(
        self,
        source: Source,
        offsets: Sequence[Index],
        sizes: Sequence[Index],
        strides: Sequence[Index],
        dropped: Collection[int] = (),
    ) -> None:
        result = infer.subview_type(_type_of(source), offsets, sizes, strides, dropped)
        _initialize(self, [source], result, offsets=offsets, sizes=sizes, strides=strides)


class CollapseShapeOp(_Refined, memref.CollapseShapeOp):
    """`memref.collapse_shape %m [[0, 1], [2]]`: each group of axes becomes one."""

    def __init__(self, source: Source, groups: Groups) -> None:
        result = infer.collapse_type(_type_of(source), groups)
        _initialize(self, [source], result, _groups_property(groups))

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        source = parser.parse_unresolved_operand()
        return parse_conversion(cls, parser, source, "into", reassociation=parser.parse_attribute())

    def print(self, printer: Printer) -> None:
        print_conversion(self, printer, "into", f" {reassociation(self)}")


class ExpandShapeOp(_Refined, memref.ExpandShapeOp):
    """`memref.expand_shape %m [[0, 1]] output_shape [%n, 4]`: each axis becomes a group."""

    def __init__(self, source: Source, groups: Groups, sizes: Sequence[Index]) -> None:
        result = infer.expand_type(_type_of(source), groups, sizes)
        _initialize(self, [source], result, _groups_property(groups), output_shape=sizes)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        source, groups = parser.parse_unresolved_operand(), parser.parse_attribute()
        parser.parse_keyword("output_shape")
        sizes, static = parse_dynamic_index_list_without_types(parser, DYNAMIC_INDEX)
        shape = DenseArrayBase.from_list(i64, static)
        return parse_conversion(
            cls, parser, source, "into", sizes, reassociation=groups, static_output_shape=shape
        )

    def print(self, printer: Printer) -> None:
        middle = f" {reassociation(self)} output_shape "
        print_conversion(self, printer, "into", middle, self.static_output_shape.get_values())


class CastOp(_Refined, memref.CastOp):
    """`memref.cast %m : A to B`: the same view with another type, by default an unranked one."""

    def __init__(self, source: Source, result_type: Attribute | None = None) -> None:
        like = _type_of(source)
        if result_type is None:
            result_type = UnrankedMemRefType.from_type(like.element_type, like.memory_space)
        _initialize(self, [source], result_type)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return parse_conversion(cls, parser, parser.parse_unresolved_operand(), "to")

    def print(self, printer: Printer) -> None:
        print_conversion(self, printer, "to")


class ViewOp(_Refined, memref.ViewOp):
    """`memref.view %bytes[%shift][%n]`: a dense view of any element type on a buffer of bytes."""

    def __init__(
        self,
        source: Source,
        byte_shift: Source,
        sizes: Sequence[Index],
        element_type: MemRefElementTypeInterface,
    ) -> None:
        like = MemRefType(element_type, (), NoneAttr(), _type_of(source).memory_space)
        _, dynamic = split_dynamic_index_list(sizes, DYNAMIC_INDEX)
        super().__init__(source, byte_shift, dynamic, infer.dense_type(like, sizes))


class DimOp(_Refined, memref.DimOp):
    """`memref.dim %m, %axis`: the size of an axis."""


class ExtractStridedMetadataOp(_Refined, memref.ExtractStridedMetaDataOp):
    """`memref.extract_strided_metadata %m`: the buffer, offset, sizes and strides."""

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        source = parser.parse_unresolved_operand()
        parser.parse_punctuation(":")
        operand = parser.resolve_operand(source, parser.parse_type())
        parser.parse_punctuation("->")
        types = parser.parse_comma_separated_list(Parser.Delimiter.NONE, parser.parse_type)
        attributes = parser.parse_optional_attr_dict()
        return cls.create(operands=[operand], result_types=types, attributes=attributes)


class _NewOp(IRDLOperation):
    """An op that xDSL lacks, or allows too few types for."""

    traits = traits_def(ViewCanonicalization())

    def verify_(self) -> None:
        verify_view_op(self)


@irdl_op_definition
class RankOp(_NewOp):
    """`memref.rank %m`: the number of axes."""

    name = "memref.rank"

    source = operand_def(AnyMemRefType)
    rank = result_def(IndexType)

    traits = traits_def(NoMemoryEffect())
    assembly_format = "$source attr-dict `:` type($source)"

    def __init__(self, source: Source) -> None:
        _initialize(self, [source], IndexType())


@irdl_op_definition
class ReinterpretCastOp(_NewOp):
    """Any view on the source's buffer. The offset counts from the start of that buffer."""

    name = "memref.reinterpret_cast"

    source = operand_def(AnyMemRefType)
    offsets = var_operand_def(IndexType)
    sizes = var_operand_def(IndexType)
    strides = var_operand_def(IndexType)
    static_offsets = prop_def(DenseArrayBase.constr(i64))
    static_sizes = prop_def(DenseArrayBase.constr(i64))
    static_strides = prop_def(DenseArrayBase.constr(i64))
    result = result_def(MemRefType)

    traits = traits_def(NoMemoryEffect())
    irdl_options = (AttrSizedOperandSegments(),)
    custom_directives = (DynamicIndexList,)
    assembly_format = (
        "$source `to` `offset` `` `:` custom<DynamicIndexList>($offsets, $static_offsets)"
        "`` `,` `sizes` `` `:` custom<DynamicIndexList>($sizes, $static_sizes)"
        "`` `,` `strides` `` `:` custom<DynamicIndexList>($strides, $static_strides)"
        "attr-dict `:` type($source) `to` type($result)"
    )

    def __init__(
        self, source: Source, offset: Index, sizes: Sequence[Index], strides: Sequence[Index]
    ) -> None:
        result = infer.reinterpret_cast_type(_type_of(source), [offset], sizes, strides)
        _initialize(self, [source], result, offsets=[offset], sizes=sizes, strides=strides)


@irdl_op_definition
class TransposeOp(_NewOp):
    """`memref.transpose %m (i, j) -> (j, i)`: axis `k` of the result is axis `axes[k]`."""

    name = "memref.transpose"

    source = operand_def(MemRefType)
    permutation = prop_def(AffineMapAttr)
    result = result_def(MemRefType)

    traits = traits_def(NoMemoryEffect())
    custom_directives = (BareMap,)
    assembly_format = (
        "$source custom<BareMap>($permutation) attr-dict `:` type($source) `to` type($result)"
    )

    def __init__(self, source: Source, axes: Sequence[int]) -> None:
        result = infer.transpose_type(_type_of(source), axes)
        _initialize(self, [source], result, {"permutation": _axes_map(len(axes), axes)})


@irdl_op_definition
class ReshapeOp(_NewOp):
    """`memref.reshape %m(%shape)`: a dense view with the sizes that `%shape` holds now."""

    name = "memref.reshape"

    source = operand_def(AnyMemRefType)
    shape = operand_def(MemRefType)
    result = result_def(AnyMemRefType)

    traits = traits_def(MemoryReadEffect())
    assembly_format = "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)"

    def __init__(self, source: Source, shape: Source, result_type: Attribute | None = None) -> None:
        like, (rank,) = _type_of(source), _type_of(shape).get_shape()
        if result_type is None and rank == DYNAMIC_INDEX:
            result_type = UnrankedMemRefType.from_type(like.element_type, like.memory_space)
        elif result_type is None:
            result_type = infer.dense_type(like, [DYNAMIC_INDEX] * rank)
        _initialize(self, [source, shape], result_type)


@irdl_op_definition
class LinalgReshapeOp(_NewOp):
    """`linalg.reshape %m [(i, j, k) -> (i, j), (i, j, k) -> (k)]`: collapses or expands.

    The constructor expands if it is given `shape`, in which `DYNAMIC_INDEX` is a dynamic size.
    """

    name = "linalg.reshape"

    source = operand_def(MemRefType)
    reassociation = prop_def(ArrayAttr[AffineMapAttr])
    result = result_def(MemRefType)

    traits = traits_def(NoMemoryEffect())
    custom_directives = (MapList,)
    assembly_format = (
        "$source custom<MapList>($reassociation) attr-dict `:` type($source) `into` type($result)"
    )

    def __init__(self, source: Source, groups: Groups, shape: Sequence[int] | None = None) -> None:
        if shape is None:
            result = infer.collapse_type(_type_of(source), groups)
        else:
            expandable = infer.expandable_type(_type_of(source), groups, shape)
            result = infer.expand_type(expandable, groups, shape)
        maps = ArrayAttr(_axes_map(sum(map(len, groups)), group) for group in groups)
        _initialize(self, [source], result, {"reassociation": maps})


VIEW_OP_CLASSES: tuple[type[Operation], ...] = (
    CastOp,
    CollapseShapeOp,
    DimOp,
    ExpandShapeOp,
    ExtractStridedMetadataOp,
    LinalgReshapeOp,
    RankOp,
    ReinterpretCastOp,
    ReshapeOp,
    SubviewOp,
    TransposeOp,
    ViewOp,
)
