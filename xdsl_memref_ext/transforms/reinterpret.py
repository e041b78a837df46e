"""Writes any view of the algebra as one `memref.reinterpret_cast`."""

from functools import lru_cache

from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseArrayBase, MemRefType, i32, i64
from xdsl.ir import Attribute, SSAValue

from xdsl_memref_ext.dialects.memref_types import spelled_view, static_part, view_type
from xdsl_memref_ext.dialects.view_ops import CastOp, ReinterpretCastOp
from xdsl_memref_ext.layout.expr import Symbol
from xdsl_memref_ext.layout.view import View
from xdsl_memref_ext.transforms.emitter import Emitter


@lru_cache(maxsize=256)
def _spelling(wanted: MemRefType) -> tuple[list[int | None], dict[str, Attribute]]:
    """The static fields of a type, and the properties of a cast to it."""
    fields, rank = static_part(spelled_view(wanted).fields), wanted.get_num_dims()
    lists = {"offsets": fields[:1], "sizes": fields[1 : 1 + rank], "strides": fields[1 + rank :]}
    properties: dict[str, Attribute] = {
        f"static_{name}": DenseArrayBase.from_list(
            i64, [DYNAMIC_INDEX if entry is None else entry for entry in entries]
        )
        for name, entries in lists.items()
    }
    counts = [1, *(entries.count(None) for entries in lists.values())]
    return fields, properties | {"operandSegmentSizes": DenseArrayBase.from_list(i32, counts)}


def reinterpret(emitter: Emitter, source: SSAValue, view: View, wanted: MemRefType) -> SSAValue:
    """`view` on the buffer of `source`. What the type `wanted` says must be true of it."""
    static, properties = _spelling(wanted)
    if static[0] is not None and static[0] < 0:  # a type may say so, but this op may not
        known = spelled_view(wanted)
        loose = view_type(View(Symbol().expr, known.sizes, known.strides), wanted)
        return emitter.value(CastOp, [reinterpret(emitter, source, view, loose)], wanted)
    dynamic = [emitter.index(field) for field, known in zip(view.fields, static) if known is None]
    return emitter.value(ReinterpretCastOp, [source, *dynamic], wanted, **properties)
