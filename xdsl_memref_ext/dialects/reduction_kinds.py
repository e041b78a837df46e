"""The kinds of `affine.parallel` reductions and atomic updates."""

import math

from xdsl.dialects import arith
from xdsl.ir import Operation

COMBINERS: dict[str, type[Operation] | None] = {
    "addf": arith.AddfOp,
    "addi": arith.AddiOp,
    "andi": arith.AndIOp,
    "assign": None,
    "maximumf": arith.MaximumfOp,
    "maxnumf": arith.MaxnumfOp,
    "maxs": arith.MaxSIOp,
    "maxu": arith.MaxUIOp,
    "minimumf": arith.MinimumfOp,
    "minnumf": arith.MinnumfOp,
    "mins": arith.MinSIOp,
    "minu": arith.MinUIOp,
    "mulf": arith.MulfOp,
    "muli": arith.MuliOp,
    "ori": arith.OrIOp,
    "xori": arith.XOrIOp,
}

KINDS = tuple(COMBINERS)
"""A kind is stored as its position here."""


def identity(kind: str, bitwidth: int) -> float:
    """The value that a reduction starts from."""
    half = 1 << (bitwidth - 1)
    return {
        "andi": -1,
        "maximumf": -math.inf,
        "maxnumf": math.nan,
        "maxs": -half,
        "minimumf": math.inf,
        "minnumf": math.nan,
        "mins": half - 1,
        "minu": -1,
        "mulf": 1,
        "muli": 1,
    }.get(kind, 0)
