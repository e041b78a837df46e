"""The structured linalg ops, with MLIR 22's syntax."""

from xdsl.ir import Operation

LINALG_OP_CLASSES: list[type[Operation]] = []
