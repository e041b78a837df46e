"""The `memref-ext-expand-views` pass."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import DYNAMIC_INDEX, ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, PatternRewriteWalker, RewritePattern

from xdsl_memref_ext.collector import collector_paused
from xdsl_memref_ext.dialects.memref_types import has_view, ranked_type, type_view
from xdsl_memref_ext.dialects.values import producer
from xdsl_memref_ext.dialects.view_semantics import (
    VIEW_OPS,
    as_typed,
    derive,
    derive_reinterpret_cast,
    derive_reshape,
    result_type,
)
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.view import View
from xdsl_memref_ext.limits import MAX_EXTENT
from xdsl_memref_ext.transforms.emitter import Emitter
from xdsl_memref_ext.transforms.nearby import Nearby
from xdsl_memref_ext.transforms.op_emitter import INDEX
from xdsl_memref_ext.transforms.reinterpret import reinterpret

# A `reinterpret_cast` cannot say what these do.
_KEPT = {"memref.view", "memref.memory_space_cast", "memref.assume_alignment"}
_EXPANDED = VIEW_OPS - _KEPT


def _take_apart(emitter: Emitter, source: SSAValue) -> tuple[SSAValue, View]:
    """A memref on the buffer of `source`, and the view that `source` is of that buffer."""
    source_type = ranked_type(source)
    if op := producer(source, "memref.reinterpret_cast"):
        view = derive_reinterpret_cast(op, emitter.symbolic.wrapping).view
        return op.operands[0], type_view(source_type, view)
    buffer, *fields = emitter.metadata(source).results
    sizes = fields[1 : 1 + source_type.get_num_dims()]
    numbers = [
        emitter.number(f, 0, MAX_EXTENT) if f in sizes else emitter.number(f) for f in fields
    ]
    return buffer, type_view(source_type, View.from_fields(numbers))


def _loaded_sizes(emitter: Emitter, reshape: Operation) -> list[Num]:
    def load(axis: int) -> Num:
        size = emitter.load_element(reshape.operands[1], [axis])
        return emitter.number(emitter.convert(size, INDEX))

    known = result_type(reshape).get_shape()
    return [load(axis) if size == DYNAMIC_INDEX else size for axis, size in enumerate(known)]


class ExpandView(RewritePattern):
    """A ranked view becomes a `reinterpret_cast` of the buffer that its source is a view of."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if op.name not in _EXPANDED or not has_view(op.results[0]):
            return
        source = op.operands[0]
        earlier = producer(source, "memref.reinterpret_cast")
        if not has_view(source) or (op.name == "memref.reinterpret_cast" and not earlier):
            return
        emitter = Emitter(op, Nearby(), rewriter.handle_operation_insertion)
        buffer, view = _take_apart(emitter, source)
        if op.name == "memref.reshape":
            derived = derive_reshape(view, _loaded_sizes(emitter, op))
        else:
            derived = derive(op, view, emitter.symbolic.wrapping)
        wanted = result_type(op)
        result = reinterpret(emitter, buffer, as_typed(derived, wanted).view, wanted)
        rewriter.replace(op, [], [result])
        if earlier and source.first_use is None:
            rewriter.erase(earlier)


@dataclass(frozen=True)
class ExpandViewsPass(ModulePass):
    """Reduces each chain of ranked views to `extract_strided_metadata` and a `reinterpret_cast`."""

    name = "memref-ext-expand-views"

    @collector_paused()
    def apply(self, ctx: Context, op: ModuleOp) -> None:
        PatternRewriteWalker(ExpandView(), apply_recursively=False).rewrite_module(op)
