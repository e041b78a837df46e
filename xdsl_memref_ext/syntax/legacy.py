"""The spellings of earlier versions of MLIR, back to 2020 and the standard dialect."""

from xdsl.dialects.builtin import DenseArrayBase, DenseIntOrFPElementsAttr, StringAttr, i32
from xdsl.ir import Operation

_MOVED = {
    "arith": """addf addi bitcast cmpf cmpi constant divf fptosi fptoui index_cast
        maxsi maxui minsi minui mulf muli negf remf select sitofp subf subi uitofp""",
    "cf": "assert br cond_br switch",
    "func": "call call_indirect func return",
    "math": "absf atan atan2 copysign cos exp exp2 log log10 log2 powf rsqrt sin sqrt tanh",
    "memref": """alloc alloca assume_alignment atomic_rmw atomic_yield dealloc dim
        generic_atomic_rmw load prefetch rank store subview transpose view""",
}

_RENAMED = {
    "affine.terminator": "affine.yield",
    "and": "arith.andi",
    "arith.maxf": "arith.maximumf",
    "arith.minf": "arith.minimumf",
    "builtin.func": "func.func",
    "ceildivi_signed": "arith.ceildivsi",
    "ceilf": "math.ceil",
    "divi_signed": "arith.divsi",
    "divi_unsigned": "arith.divui",
    "floordivi_signed": "arith.floordivsi",
    "floorf": "math.floor",
    "fmaf": "math.fma",
    "fpext": "arith.extf",
    "fptrunc": "arith.truncf",
    "get_global_memref": "memref.get_global",
    "global_memref": "memref.global",
    "linalg.collapse_shape": "memref.collapse_shape",
    "linalg.expand_shape": "memref.expand_shape",
    "loop.for": "scf.for",
    "loop.if": "scf.if",
    "loop.parallel": "scf.parallel",
    "loop.reduce": "scf.reduce",
    "loop.reduce.return": "scf.reduce.return",
    "loop.yield": "scf.yield",
    "math.abs": "math.absf",
    "maxf": "arith.maximumf",
    "memref_cast": "memref.cast",
    "memref_reinterpret_cast": "memref.reinterpret_cast",
    "memref_reshape": "memref.reshape",
    "minf": "arith.minimumf",
    "or": "arith.ori",
    "remi_signed": "arith.remsi",
    "remi_unsigned": "arith.remui",
    "sexti": "arith.extsi",
    "shift_left": "arith.shli",
    "shift_right_signed": "arith.shrsi",
    "shift_right_unsigned": "arith.shrui",
    "trunci": "arith.trunci",
    "xor": "arith.xori",
    "zexti": "arith.extui",
}

_MODERN_NAMES = _RENAMED | {
    name: f"{dialect}.{name}" for dialect, names in _MOVED.items() for name in names.split()
}


def modern_name(name: str) -> str:
    return _MODERN_NAMES.get(name.removeprefix("std."), name)


def modernize(op: Operation, first_token: str) -> None:
    """Give an op that was read in an earlier spelling the properties that it has today."""
    if first_token == "func" and not op.regions[0].blocks:
        # A declaration did not have to say that it is private.
        op.properties.setdefault("sym_visibility", StringAttr("private"))
    if (sizes := op.attributes.pop("operand_segment_sizes", None)) is not None:
        if isinstance(sizes, DenseIntOrFPElementsAttr):
            sizes = DenseArrayBase(i32, sizes.data)
        op.properties["operandSegmentSizes"] = sizes
