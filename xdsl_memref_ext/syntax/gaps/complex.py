"""Complex arithmetic without xDSL's folds, which work in f64 whatever the type."""

from xdsl.dialects import complex

OP_CLASSES = [
    type(stock.__name__, (stock,), {"fold": lambda self: None})
    for stock in (complex.MulOp, complex.DivOp)
]
