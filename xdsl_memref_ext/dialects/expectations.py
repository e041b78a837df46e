"""Checks that the verifiers of several view ops share. Each raises `VerifyException`."""

from collections.abc import Iterable
from typing import Any

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    MemRefType,
)
from xdsl.dialects.utils import verify_dynamic_index_list
from xdsl.ir import Attribute, Operation
from xdsl.ir.affine import AffineDimExpr, AffineMap
from xdsl.utils.exceptions import VerifyException

from xdsl_memref_ext.dialects.memref_types import (
    AnyMemRefType,
    counts_as_identity,
    has_identity_layout,
    static_part,
    type_view,
)
from xdsl_memref_ext.dialects.view_semantics import (
    result_type,
)
from xdsl_memref_ext.dialects.view_types import expect
from xdsl_memref_ext.layout.requirements import Requirement, valid_sizes


def expect_result(op: Operation, matches: object, expected: Attribute) -> None:
    message = "expected result type '{}', but got '{}'"
    expect(matches, message, expected, op.results[0].type)


def check_identity(memref: AnyMemRefType, role: str) -> None:
    message = "expected the identity layout in the {} type, but got '{}'"
    expect(not isinstance(memref, MemRefType) or counts_as_identity(memref), message, role, memref)


def check_possible(requirements: Iterable[Requirement]) -> None:
    for requirement in requirements:
        if requirement.condition == 0:
            values = ("?" if n is None else n for n in static_part(requirement.values))
            raise VerifyException(requirement.message.format(*values))


def check_operand_counts(op: Any, *names: str) -> None:
    for name in names:
        static = getattr(op, f"static_{name}").get_values()
        verify_dynamic_index_list(static, getattr(op, name), DYNAMIC_INDEX, f" in the {name}")


def map_axes(affine_map: AffineMap) -> list[int | None]:
    return [e.position if isinstance(e, AffineDimExpr) else None for e in affine_map.results]


def expect_exactly(op: Operation, expected: MemRefType) -> None:
    result = result_type(op)
    check_possible(valid_sizes(type_view(expected).sizes))
    same_layout = result.layout == expected.layout or (
        has_identity_layout(result) and has_identity_layout(expected)
    )
    expect_result(op, same_layout and result.shape == expected.shape, expected)
