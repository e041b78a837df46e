"""Families of ops from one definition, and the result types of elementwise ops."""

from collections.abc import Callable
from typing import Any, cast

from xdsl.dialects.builtin import TensorType, VectorType
from xdsl.ir import Attribute, Operation
from xdsl.irdl import IRDLOperation, irdl_op_definition
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.traits import HasCanonicalizationPatternsTrait

from xdsl_memref_ext.syntax.gaps.redefinition import redefines

OpType = type[Operation]


def named(name: str, definition: type[IRDLOperation], **fields: Any) -> OpType:
    """An op that xDSL lacks, from a `definition` that several ops may share."""
    class_name = name.partition(".")[2].title().replace("_", "").replace(".", "") + "Op"
    return irdl_op_definition(type(class_name, (definition,), {"name": name, **fields}))


def redefined(stock: type[IRDLOperation], definition: type[IRDLOperation]) -> OpType:
    """`redefines`, from a `definition` that several ops share."""
    return redefines(stock)(type(stock.__name__, (definition,), {}))


def shaped_like(model: Attribute, element: Attribute) -> Attribute:
    """`element`, in a vector or tensor if `model` is one."""
    if isinstance(model, VectorType):
        return VectorType(element, model.shape, model.scalable_dims)
    if isinstance(model, TensorType):
        return TensorType(element, model.shape, cast(Any, model).encoding)
    return element


def patterns_where(
    applies: Callable[[Any], bool], stock: type[HasCanonicalizationPatternsTrait]
) -> HasCanonicalizationPatternsTrait:
    """A trait with the patterns of `stock`, for only the ops on which they are right."""

    class Guarded(RewritePattern):
        def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
            for pattern in stock.get_canonicalization_patterns():
                if not rewriter.has_done_action and applies(op):
                    pattern.match_and_rewrite(op, rewriter)

    class Patterns(HasCanonicalizationPatternsTrait):
        @classmethod
        def get_canonicalization_patterns(cls) -> tuple[RewritePattern, ...]:
            return (Guarded(),)

    return Patterns()
