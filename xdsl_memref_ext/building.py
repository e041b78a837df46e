"""NumPy's view syntax on SSA values, for use under xDSL's `ImplicitBuilder`."""

import operator
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from math import prod
from typing import Any, SupportsIndex

from xdsl.dialects import memref
from xdsl.dialects.builtin import AnyFloat, IndexType, IntegerType, MemRefType
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from xdsl_memref_ext.dialects import view_ops as ops
from xdsl_memref_ext.dialects.memref_types import ranked_type
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.slicing import resolve_slice, wrap_index
from xdsl_memref_ext.transforms.nearby import Nearby
from xdsl_memref_ext.transforms.op_emitter import INDEX
from xdsl_memref_ext.transforms.view_emitter import ViewEmitter

Integer = SupportsIndex | SSAValue | Operation

# Enough to see that `m.reshape(m.shape[0], -1)` keeps an axis, and that `m[i:i + 4]` has size 4.
_REACH = 3


class _ImplicitEmitter(ViewEmitter):
    def __init__(self) -> None:
        super().__init__(Block(), Nearby(_REACH))

    def insert[OpT: Operation](self, op: OpT) -> OpT:
        if op.parent is None:
            raise RuntimeError("MemRef builds ops only inside `with ImplicitBuilder(block):`")
        return op

    def read(self, integer: Integer) -> Num:
        if not isinstance(integer, SSAValue | Operation):
            return operator.index(integer)
        value = SSAValue.get(integer)
        if value.type != INDEX:
            raise TypeError(f"expected a value of type index, but got {value.type}")
        return self.symbolic.wrapping(value)

    def element(self, integer: Integer, axis: int, size: Num) -> Num:
        index = self.read(integer)
        if isinstance(integer, SSAValue | Operation):
            return index
        if fn.in_range(wrap_index(index, size), size) == 0:
            raise IndexError(f"index {index} is out of bounds for axis {axis} with size {size}")
        return wrap_index(index, size)

    def slice(self, key: slice, size: Num) -> tuple[Num, Num, Num]:
        parts = (key.start, key.stop, key.step)
        start, stop, step = (None if part is None else self.read(part) for part in parts)
        if step == 0:
            raise ValueError("slice step cannot be zero")
        exact = [isinstance(part, SSAValue | Operation) for part in parts]
        return resolve_slice(size, start, stop, step, exact_start=exact[0], exact_stop=exact[1])


@contextmanager
def _emitter() -> Generator[_ImplicitEmitter]:
    try:
        yield _ImplicitEmitter()
    except VerifyException as error:
        raise ValueError(str(error).split("error: ", 1)[-1]) from None


def _flatten(arguments: Sequence[Any]) -> Sequence[Any]:
    is_packed = len(arguments) == 1 and isinstance(arguments[0], Sequence)
    return arguments[0] if is_packed else arguments


class MemRef:
    """A ranked memref value that is sliced, reshaped and permuted like a NumPy array.

    Nothing is ever copied. Each call adds ops to the current `ImplicitBuilder`. Wherever an `int`
    goes, so does an SSA value of type `index`: it does not count from the end and is not clamped.
    """

    def __init__(self, value: SSAValue | Operation) -> None:
        self.value = SSAValue.get(value)
        if not isinstance(self.value.type, MemRefType):
            raise TypeError(f"expected a ranked memref, but got {self.value.type}")

    def __repr__(self) -> str:
        return f"MemRef({self.type})"

    @property
    def type(self) -> MemRefType:
        return ranked_type(self.value)

    @property
    def ndim(self) -> int:
        return self.type.get_num_dims()

    @property
    def shape(self) -> tuple[int | SSAValue, ...]:
        """An `int` for each static size, and a `memref.dim` for each dynamic one."""
        with _emitter() as emit:
            return tuple(emit.operands(emit.symbolic.own_view(self.value).sizes))

    @property
    def T(self) -> MemRef:
        return self.permute()

    def permute(self, *axes: int | Sequence[int]) -> MemRef:
        """Axis `k` of the result is axis `axes[k]`. With no axes, their order is reversed."""
        order = _flatten(axes) if axes else range(self.ndim)[::-1]
        order = [axis + self.ndim if axis < 0 else axis for axis in map(operator.index, order)]
        with _emitter() as emit:
            return MemRef(emit.view(ops.TransposeOp(self.value, order)))

    transpose = permute

    def reshape(self, *shape: Integer | Sequence[Integer]) -> MemRef:
        """One size may be -1. Axes that merge must be contiguous, or it raises `ValueError`.

        What the types leave open is checked when the program runs.
        """
        with _emitter() as emit:
            sizes = [emit.read(size) for size in _flatten(shape)]
            if sizes.count(-1) > 1:
                raise ValueError("can only specify one unknown dimension")
            if -1 in sizes:
                count, others = prod(emit.sizes(self.value)), -prod(sizes)
                if others == 0:
                    raise ValueError("cannot infer a size next to a size of 0")
                sizes[sizes.index(-1)] = fn.floordiv(count, others)
            return MemRef(emit.reshape(self.value, sizes))

    def cast(self, memref_type: Attribute) -> MemRef:
        with _emitter() as emit:
            return MemRef(emit.cast(self.value, memref_type))

    def __getitem__(self, key: Any) -> MemRef:
        """A view, by ints, slices, `...` and `None`. Use `load` for an element."""
        keys = self._spelled_out(key)
        picks = [part for part in keys if part is not None]
        with _emitter() as emit:
            slices = [
                emit.slice(pick, size)
                if isinstance(pick, slice)
                else (emit.element(pick, axis, size), 1, 1)
                for axis, (pick, size) in enumerate(zip(picks, emit.sizes(self.value)))
            ]
            dropped = [axis for axis, pick in enumerate(picks) if not isinstance(pick, slice)]
            view = self.value
            if slices != [(0, size, 1) for size in emit.sizes(view)] or dropped:
                starts, sizes, steps = zip(*slices)
                view = emit.subview(view, starts, sizes, steps, dropped)
            if len(picks) < len(keys):
                kept = [part for part in keys if part is None or isinstance(part, slice)]
                view = emit.insert_unit_axes(view, [part is None for part in kept])
            return MemRef(view)

    def __setitem__(self, key: Any, source: MemRef | SSAValue | Operation | float) -> None:
        """Copy a view of the same shape, or store one element."""
        if not isinstance(source, MemRef):
            self.store(source, *(key if isinstance(key, tuple) else [key]))
            return
        target = self[key]
        with _emitter() as emit:
            sizes = emit.sizes(source.value), emit.sizes(target.value)
            unequal = source.ndim != target.ndim or 0 in map(fn.eq, *sizes)
            if unequal or source.type.element_type != target.type.element_type:
                raise ValueError(f"cannot copy {source.type} to {target.type}")
            emit.create(memref.CopyOp, [source.value, target.value])

    def load(self, *indices: Integer) -> SSAValue:
        with _emitter() as emit:
            operands = [self.value, *self._indices(emit, indices)]
            return emit.value(memref.LoadOp, operands, self.type.element_type)

    def store(self, element: SSAValue | Operation | float, *indices: Integer) -> None:
        """A Python number becomes a constant of the element type."""
        wanted = self.type.element_type
        with _emitter() as emit:
            positions = self._indices(emit, indices)
            if isinstance(element, SSAValue | Operation):
                value = SSAValue.get(element)
            elif isinstance(wanted, AnyFloat):
                value = emit.constant(element, wanted)
            elif isinstance(wanted, IntegerType | IndexType) and isinstance(element, SupportsIndex):
                value = emit.integer(operator.index(element), wanted)
            else:
                raise TypeError(f"cannot store {element!r} in {self.type}")
            if value.type != wanted:
                raise TypeError(f"cannot store {value.type} in {self.type}")
            emit.create(memref.StoreOp, [value, self.value, *positions])

    # Python would otherwise iterate through `__getitem__`, for ever if the size is dynamic.
    __iter__ = None

    def _indices(self, emit: _ImplicitEmitter, indices: Sequence[Integer]) -> list[SSAValue]:
        if len(indices) != self.ndim or any(isinstance(index, slice) for index in indices):
            raise IndexError(f"expected {self.ndim} indices for one element of {self.type}")
        return [
            emit.index(emit.element(index, axis, size))
            for axis, (index, size) in enumerate(zip(indices, emit.sizes(self.value)))
        ]

    def _spelled_out(self, key: Any) -> list[Any]:
        """`key` with an entry for each axis, and no `...`."""
        keys = list(key) if isinstance(key, tuple) else [key]
        ellipses = [position for position, part in enumerate(keys) if part is ...]
        missing = self.ndim - sum(part is not None and part is not ... for part in keys)
        if len(ellipses) > 1:
            raise IndexError("an index can only have a single ellipsis")
        if missing < 0:
            raise IndexError(f"too many indices for {self.type}")
        at = ellipses[0] if ellipses else len(keys)
        return [*keys[:at], *[slice(None)] * missing, *keys[at + 1 :]]
