"""The names that ops had in 2020, before the standard dialect was split up."""

_MOVED = {
    "arith": """addf addi cmpf cmpi constant divf fptosi fptoui index_cast
        mulf muli negf remf select sitofp subf subi uitofp""",
    "cf": "assert br cond_br switch",
    "func": "call call_indirect func return",
    "math": "absf atan atan2 copysign cos exp exp2 log log10 log2 powf rsqrt sin sqrt tanh",
    "memref": """alloc alloca assume_alignment atomic_rmw atomic_yield dealloc dim
        generic_atomic_rmw load prefetch rank store subview transpose view""",
}

_RENAMED = {
    "affine.terminator": "affine.yield",
    "and": "arith.andi",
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
    "loop.for": "scf.for",
    "loop.if": "scf.if",
    "loop.parallel": "scf.parallel",
    "loop.yield": "scf.yield",
    "memref_cast": "memref.cast",
    "memref_reinterpret_cast": "memref.reinterpret_cast",
    "memref_reshape": "memref.reshape",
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
