"""What each view op means: the one place that maps ops to the view algebra.

Ops are told apart by name and read by MLIR's property names, so that ours and xDSL's both work.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from math import prod
from typing import Any, cast

from xdsl.dialects.builtin import DYNAMIC_INDEX, AffineMapAttr, MemRefType
from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.dialects.memref_types import (
    element_bytes,
    ranked_type,
    spelled_view,
    static_part,
    type_view,
)
from xdsl_memref_ext.layout import requirements as require
from xdsl_memref_ext.layout import view as algebra
from xdsl_memref_ext.layout.expr import Num, Symbol
from xdsl_memref_ext.layout.functions import all_of, floordiv, le
from xdsl_memref_ext.layout.requirements import Requirement, Requirements
from xdsl_memref_ext.layout.view import Groups, View

Numbers = Callable[[SSAValue], Num]
"""Gives the number that an index operand stands for."""


@dataclass(frozen=True)
class Derived:
    """The result of a view op, and what must hold for it to be defined."""

    view: View
    requirements: Callable[[], Requirements] = lambda: iter(())


def source_type(op: Operation) -> MemRefType:
    return ranked_type(op.operands[0])


def result_type(op: Operation) -> MemRefType:
    return ranked_type(op.results[0])


def _property(op: Operation, name: str) -> Any:
    return op.get_attr_or_prop(name)


def itself(value: SSAValue) -> SSAValue:
    """In place of `Numbers`, this leaves operands as they are."""
    return value


def mixed[T](
    static: Sequence[int], dynamic: Iterator[SSAValue], number: Callable[[SSAValue], T]
) -> list[int | T]:
    """`static`, with its dynamic entries taken from the next operands."""
    return [number(next(dynamic)) if known == DYNAMIC_INDEX else known for known in static]


def slice_operands[T](op: Operation, number: Callable[[SSAValue], T]) -> list[list[int | T]]:
    """The offsets, sizes and strides of a `subview` or `reinterpret_cast`."""
    dynamic = iter(op.operands[1:])
    names = ("static_offsets", "static_sizes", "static_strides")
    return [mixed(_property(op, name).get_values(), dynamic, number) for name in names]


def output_shape[T](op: Operation, number: Callable[[SSAValue], T]) -> list[int | T]:
    """The sizes of an `expand_shape`."""
    return mixed(_property(op, "static_output_shape").get_values(), iter(op.operands[1:]), number)


def reassociation(op: Operation) -> list[list[int]]:
    return [
        [dim.position for dim in cast(Any, group).data.results]
        if isinstance(group, AffineMapAttr)
        else [axis.value.data for axis in group]
        for group in _property(op, "reassociation")
    ]


def permutation(op: Operation) -> list[int]:
    return [dim.position for dim in _property(op, "permutation").data.results]


def dropped_axes(op: Operation) -> list[int] | None:
    """The unit axes that a `subview` drops, or None if its result type fits no choice of them.

    Where sizes leave a choice, the strides in the result type decide.
    """
    sizes = _property(op, "static_sizes").get_values()
    steps = _property(op, "static_strides").get_values()
    shape = result_type(op).get_shape()
    if len(shape) == len(sizes):
        return []
    source = spelled_view(source_type(op))
    steps = [Symbol().expr if step == DYNAMIC_INDEX else step for step in steps]
    strides = static_part(algebra.subview(source, (), (), steps).strides)
    wanted = static_part(spelled_view(result_type(op)).strides)
    by_layout = _skipped(list(zip(sizes, strides)), list(zip(shape, wanted)))
    if by_layout is not None:
        return by_layout
    return _skipped([(size, None) for size in sizes], [(size, None) for size in shape])


def _skipped(axes: list[tuple[int, Any]], kept: list[tuple[int, Any]]) -> list[int] | None:
    skipped: list[int] = []
    for position, axis in enumerate(axes):
        matched = position - len(skipped)
        if matched == len(kept) or axis != kept[matched]:
            if axis[0] != 1:
                return None
            skipped.append(position)
    return skipped if len(axes) - len(skipped) == len(kept) else None


def _subview(op: Operation, source: View, number: Numbers) -> Derived:
    starts, sizes, steps = slice_operands(op, number)
    view = algebra.drop_axes(algebra.subview(source, starts, sizes, steps), dropped_axes(op) or ())

    def requirements() -> Requirements:
        # A slice with a stride other than zero is no larger than its source.
        if not all(isinstance(step, int) and step for step in steps):
            yield from require.valid_sizes(sizes)
        else:
            yield next(require.valid_sizes(sizes))
        yield from require.slice_in_bounds(source, starts, sizes, steps)

    return Derived(view, requirements)


def derive_reinterpret_cast(op: Operation, number: Numbers) -> Derived:
    """Nothing of the source's view matters, so the source may be unranked."""
    (offset,), sizes, strides = slice_operands(op, number)
    return Derived(View(offset, tuple(sizes), tuple(strides)), lambda: require.valid_sizes(sizes))


def _collapse_shape(op: Operation, source: View, number: Numbers) -> Derived:
    groups = reassociation(op)

    def requirements() -> Requirements:
        yield from require.collapsible(source, groups)
        if not groups:
            yield from require.same_count(source.count, ())

    return Derived(algebra.collapse(source, groups), requirements)


def _expanded(source: View, groups: Groups, sizes: Sequence[Num]) -> Derived:
    return Derived(
        algebra.expand(source, groups, sizes),
        lambda: chain(require.valid_sizes(sizes), require.expandable(source, groups, sizes)),
    )


def _expand_shape(op: Operation, source: View, number: Numbers) -> Derived:
    return _expanded(source, reassociation(op), output_shape(op, number))


def _linalg_reshape(op: Operation, source: View, number: Numbers) -> Derived:
    shape = result_type(op).get_shape()
    if len(shape) <= source.rank:
        return _collapse_shape(op, source, number)
    # The verifier allows one dynamic size in a group: it takes what the others leave.
    groups = reassociation(op)
    sizes: list[Num] = []
    for whole, group in zip(source.sizes, groups):
        parts = [shape[axis] for axis in group]
        known = prod(part for part in parts if part != DYNAMIC_INDEX)
        sizes += [floordiv(whole, known) if part == DYNAMIC_INDEX else part for part in parts]
    return _expanded(source, groups, sizes)


def _view(op: Operation, source: View, number: Numbers) -> Derived:
    """The result counts from a new base pointer, `byte_shift` bytes into the source."""
    shift = number(op.operands[1])
    view = algebra.dense(mixed(result_type(op).get_shape(), iter(op.operands[2:]), number))

    def requirements() -> Requirements:
        yield from require.valid_sizes(view.sizes)
        wanted = view.count * (element_bytes(result_type(op).element_type) or 1)
        yield Requirement(
            all_of(le(0, shift), le(shift + wanted, source.sizes[0])),
            "view of {} bytes at byte {} is outside its buffer of {} bytes",
            (wanted, shift, source.sizes[0]),
        )

    return Derived(view, requirements)


def _same_view(op: Operation, source: View, number: Numbers) -> Derived:
    return Derived(source)


_RULES: dict[str, Callable[[Operation, View, Numbers], Derived]] = {
    "memref.subview": _subview,
    "memref.reinterpret_cast": lambda op, _, number: derive_reinterpret_cast(op, number),
    "memref.collapse_shape": _collapse_shape,
    "memref.expand_shape": _expand_shape,
    "memref.transpose": lambda op, source, _: Derived(algebra.permute(source, permutation(op))),
    "memref.view": _view,
    "memref.cast": _same_view,
    "memref.memory_space_cast": _same_view,
    "memref.assume_alignment": _same_view,
    "linalg.reshape": _linalg_reshape,
}

VIEW_OPS = frozenset((*_RULES, "memref.reshape"))
"""The ops whose result is a view of their first operand."""
QUERIES = ("memref.dim", "memref.rank", "memref.extract_strided_metadata")
"""The ops that read the view of their first operand, and none of its elements."""


def derive(op: Operation, source: View, number: Numbers) -> Derived:
    """What a view op other than `memref.reshape` makes of `source`, whatever its result type."""
    return _RULES[op.name](op, source, number)


def derive_reshape(source: View, sizes: Sequence[Num]) -> Derived:
    """`memref.reshape`, given the `sizes` that its shape operand holds."""
    return Derived(
        algebra.reshape(source, sizes),
        lambda: chain(require.valid_sizes(sizes), require.same_count(source.count, sizes)),
    )


def as_typed(derived: Derived, memref: MemRefType) -> Derived:
    """`derived` with all that `memref` says filled in, and required to be true."""
    claimed = type_view(memref, derived.view)
    return replace(
        derived,
        view=claimed,
        requirements=lambda: chain(derived.requirements(), require.conforms(derived.view, claimed)),
    )
