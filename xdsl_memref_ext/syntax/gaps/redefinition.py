"""New definitions for ops that xDSL defines too narrowly."""

from collections.abc import Callable
from typing import Any

from xdsl.irdl import IRDLOperation, irdl_op_definition


def redefines[Op: IRDLOperation](stock: type[IRDLOperation]) -> Callable[[type[Op]], type[Op]]:
    """`irdl_op_definition` for an op that stays a subclass of `stock`, so xDSL's passes match it.

    It keeps the name and constructors of `stock`, and its traits and syntax unless it has its own.
    """

    def define(cls: type[Op]) -> Any:
        cls.name = stock.name
        if "traits" not in vars(cls):
            cls.traits = stock.traits
        namespace = {"__module__": cls.__module__, "__doc__": cls.__doc__}
        return type(cls.__name__, (irdl_op_definition(cls), stock), namespace)

    return define
