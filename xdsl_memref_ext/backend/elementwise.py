"""The instructions of ops that work on each lane alone.

A template is a list of instructions. `{0}` is an operand, `{t}` the first operand's type, `{r}` the
result's, `{b}` and `{w}` the `i1` and double-width types of their shape, and `$1` the first
instruction's value. The last values are the op's results. `@name` alone calls it on all operands.
"""

_BINARY = {
    "addi": "add",
    "subi": "sub",
    "muli": "mul",
    "divui": "udiv",
    "divsi": "sdiv",
    "remui": "urem",
    "andi": "and",
    "ori": "or",
    "xori": "xor",
}
_FLOAT_BINARY = {"addf": "fadd", "subf": "fsub", "mulf": "fmul", "divf": "fdiv", "remf": "frem"}
_SHIFTS = {"shli": "shl", "shrui": "lshr", "shrsi": "ashr"}
_CASTS = {
    "extsi": "sext",
    "extui": "zext",
    "trunci": "trunc",
    "extf": "fpext",
    "truncf": "fptrunc",
    "sitofp": "sitofp",
    "uitofp": "uitofp",
    "bitcast": "bitcast",
}
_EXTREMES = {
    "minsi": "smin",
    "maxsi": "smax",
    "minui": "umin",
    "maxui": "umax",
    "minimumf": "minimum",
    "maximumf": "maximum",
    "minnumf": "minimumnum",
    "maxnumf": "maximumnum",
}
_MATH_INTRINSICS = (
    "acos asin atan atan2 ceil copysign cos cosh ctpop exp exp2 floor fma log log10 log2 round "
    "roundeven sin sinh sqrt tan tanh trunc"
)
_FLOAT_CLASSES = {"isnan": 3, "isinf": 516, "isfinite": 504, "isnormal": 264}

# These have no intrinsic: each lane is a call of the C library.
_WITHOUT_INTRINSIC = "acosh asinh atanh cbrt erf erfc expm1 log1p"
LIBM_CALLS = {f"math.{name}": name for name in _WITHOUT_INTRINSIC.split()}


def _rounded_quotient(step: str, opposite_signs: str) -> str:
    return (
        "sdiv {t} {0}, {1}; srem {t} {0}, {1}; icmp ne {t} $2, zeroinitializer; xor {t} $2, {1}; "
        f"icmp {opposite_signs} {{t}} $4, zeroinitializer; and {{b}} $3, $5; "
        f"select {{b}} $6, {{t}} {{{step}}}, {{t}} zeroinitializer; add {{t}} $1, $7"
    )


def _full_product(extend: str) -> str:
    return (
        f"{extend} {{t}} {{0}} to {{w}}; {extend} {{t}} {{1}} to {{w}}; mul {{w}} $1, $2; "
        "lshr {w} $3, {bits}; trunc {w} $3 to {t}; trunc {w} $4 to {t}"
    )


# Results that MLIR calls poison are frozen, so that they cannot make LLVM drop a check.
TEMPLATES = {
    **{f"arith.{op}": f"{name} {{t}} {{0}}, {{1}}" for op, name in _BINARY.items()},
    **{f"arith.{op}": f"{name} {{fast}}{{t}} {{0}}, {{1}}" for op, name in _FLOAT_BINARY.items()},
    **{
        f"arith.{op}": f"{name} {{t}} {{0}}, {{1}}; freeze {{t}} $1" for op, name in _SHIFTS.items()
    },
    **{f"arith.{op}": f"{name} {{t}} {{0}} to {{r}}" for op, name in _CASTS.items()},
    **{f"arith.{op}": f"@llvm.{name}" for op, name in _EXTREMES.items()},
    **{f"math.{name}": f"@llvm.{name}" for name in _MATH_INTRINSICS.split()},
    **{
        f"math.{op}": f"call {{r}} @llvm.is.fpclass({{t}} {{0}}, i32 {mask})"
        for op, mask in _FLOAT_CLASSES.items()
    },
    "arith.fptosi": "fptosi {t} {0} to {r}; freeze {r} $1",
    "arith.fptoui": "fptoui {t} {0} to {r}; freeze {r} $1",
    "arith.negf": "fneg {fast}{t} {0}",
    "arith.cmpi": "icmp {predicate} {t} {0}, {1}",
    "arith.cmpf": "fcmp {fast}{predicate} {t} {0}, {1}",
    "arith.select": "select {t} {0}, {r} {1}, {r} {2}",
    "arith.remsi": (
        "icmp eq {t} {1}, {minus_one}; select {b} $1, {t} {one}, {t} {1}; srem {t} {0}, $2"
    ),
    "arith.floordivsi": _rounded_quotient("minus_one", "slt"),
    "arith.ceildivsi": _rounded_quotient("one", "sge"),
    "arith.ceildivui": (
        "udiv {t} {0}, {1}; urem {t} {0}, {1}; "
        "call {t} @llvm.umin({t} $2, {t} {one}); add {t} $1, $3"
    ),
    "arith.addui_extended": "add {t} {0}, {1}; icmp ult {t} $1, {0}",
    "arith.mului_extended": _full_product("zext"),
    "arith.mulsi_extended": _full_product("sext"),
    "math.absf": "@llvm.fabs",
    "math.powf": "@llvm.pow",
    "math.absi": "call {t} @llvm.abs({t} {0}, i1 false)",
    "math.ctlz": "call {t} @llvm.ctlz({t} {0}, i1 false)",
    "math.cttz": "call {t} @llvm.cttz({t} {0}, i1 false)",
    "math.rsqrt": "call {fast}{t} @llvm.sqrt({t} {0}); fdiv {fast}{t} {float_one}, $1",
    "math.clampf": (
        "call {t} @llvm.minimum({t} {0}, {t} {2}); call {t} @llvm.maximum({t} $1, {t} {1})"
    ),
    "math.sincos": "call {t} @llvm.sin({t} {0}); call {t} @llvm.cos({t} {0})",
    "vector.fma": "@llvm.fma",
    "vector.bitcast": "bitcast {t} {0} to {r}",
    "complex.create": "insertvalue {r} undef, {t} {0}, 0; insertvalue {r} $1, {t} {1}, 1",
    "complex.re": "extractvalue {t} {0}, 0",
    "complex.im": "extractvalue {t} {0}, 1",
    **{
        f"llvm.{name}": f"{name} {{t}} {{0}} to {{r}}"
        for name in ("bitcast", "ptrtoint", "inttoptr")
    },
    "llvm.intr.stacksave": "@llvm.stacksave",
}

# These move bits, so they treat a bf16 as they treat an i16.
MOVES = ("arith.select", "arith.bitcast", "vector.bitcast", "complex.", "llvm.")

WIDEN_BF16 = "zext {t} {0} to {w}; shl {w} $1, {bits}; bitcast {w} $2 to {float}"
# Rounds to the nearest even, and keeps a NaN a NaN.
NARROW_TO_BF16 = (
    "bitcast {float} {0} to {w}; lshr {w} $1, {bits}; and {w} $2, {wide_one}; add {w} $1, $3; "
    "add {w} $4, {just_under_half}; lshr {w} $5, {bits}; or {w} $2, {quiet}; "
    "fcmp uno {float} {0}, {0}; select {b} $8, {w} $7, {w} $6; trunc {w} $9 to {t}"
)
