"""The indexing maps of each structured linalg op.

A signature reads like `einsum`, after the loops in their order. In the first operand, a loop `h`
that has a partner `H` slides a window: its index is `h * stride + H * dilation`.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any, cast

from xdsl.dialects.builtin import MemRefType, TensorType
from xdsl.ir import Attribute, Operation
from xdsl.ir.affine import AffineDimExpr, AffineExpr, AffineMap

CONTRACTIONS = {
    "linalg.dot": "k:k,k,",
    "linalg.matvec": "mk:mk,k,m",
    "linalg.vecmat": "nk:k,kn,n",
    "linalg.matmul": "mnk:mk,kn,mn",
    "linalg.quantized_matmul": "mnk:mk,kn,,,mn",
    "linalg.mmt4d": "mnkxyz:mkxz,nkyz,mnxy",
    "linalg.batch_matvec": "bmk:bmk,bk,bm",
    "linalg.batch_vecmat": "bnk:bk,bkn,bn",
    "linalg.batch_matmul": "bmnk:bmk,bkn,bmn",
    "linalg.quantized_batch_matmul": "bmnk:bmk,bkn,,,bmn",
    "linalg.batch_mmt4d": "bmnkxyz:bmkxz,bnkyz,bmnxy",
    "linalg.batch_reduce_matmul": "bmnk:bmk,bkn,mn",
    "linalg.conv_1d": "wW:w,W,w",
    "linalg.conv_2d": "hwHW:hw,HW,hw",
    "linalg.conv_3d": "dhwDHW:dhw,DHW,dhw",
}
CONVOLUTIONS = {
    "linalg.conv_1d_nwc_wcf": "nwfWc:nwc,Wcf,nwf",
    "linalg.conv_1d_ncw_fcw": "nfwcW:ncw,fcW,nfw",
    "linalg.conv_2d_nhwc_hwcf": "nhwfHWc:nhwc,HWcf,nhwf",
    "linalg.conv_2d_nhwc_hwcf_q": "nhwfHWc:nhwc,HWcf,,,nhwf",
    "linalg.conv_2d_nhwc_fhwc": "nhwfHWc:nhwc,fHWc,nhwf",
    "linalg.conv_2d_nhwc_fhwc_q": "nhwfHWc:nhwc,fHWc,,,nhwf",
    "linalg.conv_2d_nchw_fchw": "nfhwcHW:nchw,fcHW,nfhw",
    "linalg.conv_2d_nchw_fchw_q": "nfhwcHW:nchw,fcHW,,,nfhw",
    "linalg.conv_2d_ngchw_fgchw": "ngfhwcHW:ngchw,fgcHW,ngfhw",
    "linalg.conv_2d_ngchw_gfchw": "ngfhwcHW:ngchw,gfcHW,ngfhw",
    "linalg.conv_2d_ngchw_gfchw_q": "ngfhwcHW:ngchw,gfcHW,,,ngfhw",
    "linalg.conv_2d_nhwgc_gfhwc": "nhwgfHWc:nhwgc,gfHWc,nhwgf",
    "linalg.conv_2d_nhwgc_gfhwc_q": "nhwgfHWc:nhwgc,gfHWc,,,nhwgf",
    "linalg.conv_3d_ndhwc_dhwcf": "ndhwfDHWc:ndhwc,DHWcf,ndhwf",
    "linalg.conv_3d_ndhwc_dhwcf_q": "ndhwfDHWc:ndhwc,DHWcf,,,ndhwf",
    "linalg.conv_3d_ncdhw_fcdhw": "nfdhwcDHW:ncdhw,fcDHW,nfdhw",
    "linalg.depthwise_conv_1d_nwc_wc": "nwcW:nwc,Wc,nwc",
    "linalg.depthwise_conv_1d_ncw_cw": "nwcW:ncw,cW,ncw",
    "linalg.depthwise_conv_1d_nwc_wcm": "nwcmW:nwc,Wcm,nwcm",
    "linalg.depthwise_conv_2d_nhwc_hwc": "nhwcHW:nhwc,HWc,nhwc",
    "linalg.depthwise_conv_2d_nhwc_hwc_q": "nhwcHW:nhwc,HWc,,,nhwc",
    "linalg.depthwise_conv_2d_nchw_chw": "nhwcHW:nchw,cHW,nchw",
    "linalg.depthwise_conv_2d_nhwc_hwcm": "nhwcmHW:nhwc,HWcm,nhwcm",
    "linalg.depthwise_conv_2d_nhwc_hwcm_q": "nhwcmHW:nhwc,HWcm,,,nhwcm",
    "linalg.depthwise_conv_3d_ndhwc_dhwc": "ndhwDHWc:ndhwc,DHWc,ndhwc",
    "linalg.depthwise_conv_3d_ncdhw_cdhw": "ndhwDHWc:ncdhw,cDHW,ncdhw",
    "linalg.depthwise_conv_3d_ndhwc_dhwcm": "ndhwmDHWc:ndhwc,DHWcm,ndhwcm",
}
_CHANNELS_LAST = ("sum", "max", "min", "max_unsigned", "min_unsigned")
POOLINGS = {
    f"linalg.pooling_{layout}_{kind}": signature
    for layout, kinds, signature in (
        ("nwc", _CHANNELS_LAST, "nwcW:nwc,W,nwc"),
        ("ncw", ("sum", "max"), "ncwW:ncw,W,ncw"),
        ("nhwc", _CHANNELS_LAST, "nhwcHW:nhwc,HW,nhwc"),
        ("nchw", ("sum", "max"), "nchwHW:nchw,HW,nchw"),
        ("ndhwc", ("sum", "max", "min"), "ndhwcDHW:ndhwc,DHW,ndhwc"),
    )
    for kind in kinds
}
SIGNATURES = CONTRACTIONS | CONVOLUTIONS | POOLINGS

UNARY = [
    "exp",
    "log",
    "abs",
    "ceil",
    "floor",
    "negf",
    "reciprocal",
    "round",
    "sqrt",
    "rsqrt",
    "square",
    "tanh",
    "erf",
]
BINARY = ["add", "sub", "mul", "div", "div_unsigned", "max", "min", "powf"]
_POINTWISE = (*UNARY, *BINARY, "select", "copy", "fill", "map", "elementwise")


def is_array(operand_type: Attribute) -> bool:
    """Any other operand counts as a scalar, a vector too."""
    return isinstance(operand_type, MemRefType | TensorType)


def rank_of(operand_type: Any) -> int:
    return operand_type.get_num_dims() if is_array(operand_type) else 0


def element_of(operand_type: Any) -> Attribute:
    return operand_type.element_type if is_array(operand_type) else operand_type


def window_count(signature: str) -> int:
    return sum(map(str.isupper, signature.partition(":")[0]))


@lru_cache(maxsize=256)
def signature_maps(
    signature: str, strides: tuple[int, ...] = (), dilations: tuple[int, ...] = ()
) -> tuple[AffineMap, ...]:
    loops, operands = signature.split(":")
    indices: list[list[AffineExpr]] = [
        [AffineDimExpr(loops.index(loop)) for loop in operand] for operand in operands.split(",")
    ]
    steps, gaps = iter(strides), iter(dilations)
    for axis, loop in enumerate(operands.partition(",")[0]):
        if loop.upper() in loops:
            start, inside = indices[0][axis], AffineDimExpr(loops.index(loop.upper()))
            indices[0][axis] = _scaled(start, next(steps, 1)) + _scaled(inside, next(gaps, 1))
    return tuple(AffineMap(len(loops), 0, tuple(results)) for results in indices)


def _scaled(index: AffineExpr, factor: int) -> AffineExpr:
    return index if factor == 1 else index * factor


def integers(op: Operation, name: str) -> tuple[int, ...]:
    attribute = cast(Any, op.get_attr_or_prop(name))
    return () if attribute is None else tuple(attribute.get_values())


def _projection(loop_count: int, loops: Iterable[int]) -> AffineMap:
    return AffineMap(loop_count, 0, tuple(map(AffineDimExpr, loops)))


def _from_signature(op: Operation) -> Sequence[AffineMap]:
    return signature_maps(SIGNATURES[op.name], integers(op, "strides"), integers(op, "dilations"))


def _pointwise(op: Operation) -> Sequence[AffineMap]:
    rank = rank_of(op.operands[-1].type)
    every, none = _projection(rank, range(rank)), _projection(rank, ())
    scalars_allowed = op.name not in ("linalg.elementwise", "linalg.map")
    return [none if scalars_allowed and not rank_of(t) else every for t in op.operand_types]


def _transpose(op: Operation) -> Sequence[AffineMap]:
    axes = integers(op, "permutation")
    loops = range(len(axes))
    return [_projection(len(axes), map(axes.index, loops)), _projection(len(axes), loops)]


def _with_and_without(op: Operation, whole: Attribute) -> list[AffineMap]:
    """The maps over all axes of `whole`, and over those that are not in the op's `dimensions`."""
    loops, listed = range(rank_of(whole)), integers(op, "dimensions")
    return [
        _projection(len(loops), kept) for kept in (loops, (k for k in loops if k not in listed))
    ]


def _reduce(op: Operation) -> Sequence[AffineMap]:
    maps = _with_and_without(op, op.operands[0].type)
    return [affine_map for affine_map in maps for _ in range(len(op.operands) // 2)]


DEFAULT_MAPS: dict[str, Callable[[Operation], Sequence[AffineMap]]] = {
    **dict.fromkeys(SIGNATURES, _from_signature),
    **{f"linalg.{name}": _pointwise for name in _POINTWISE},
    "linalg.transpose": _transpose,
    "linalg.broadcast": lambda op: _with_and_without(op, op.operands[1].type)[::-1],
    "linalg.reduce": _reduce,
    "linalg.generic": lambda op: (),
    "linalg.contract": lambda op: (),
}
"""For every structured op, the maps that it has unless it spells them out."""


def indexing_maps(op: Operation) -> Sequence[AffineMap]:
    spelled = cast(Any, op.properties.get("indexing_maps"))
    return [entry.data for entry in spelled] if spelled else DEFAULT_MAPS[op.name](op)
