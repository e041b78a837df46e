"""The symbolic analysis for IR that is still changing, where nothing can be remembered for long."""

from typing import Any

from xdsl.dialects.builtin import MemRefType
from xdsl.ir import SSAValue

from xdsl_memref_ext.dialects.values import producer
from xdsl_memref_ext.transforms.symbolic import Symbolic


class Nearby(Symbolic):
    """Knows constants and looks through at most `reach` ops, so a question takes bounded time."""

    def __init__(self, reach: int = 0) -> None:
        super().__init__()
        self._reach = reach

    def _lookup(self, value: SSAValue) -> Any:
        if value not in self._known:
            self._reach -= 1
            if isinstance(value.type, MemRefType):
                found = self._view(value) if self._reach >= 0 else self.own_view(value)
            elif self._reach >= 0 or producer(value, "arith.constant"):
                found = self._number(value)
            else:
                found = self.symbol(value).expr
            self._reach += 1
            self._known[value] = found
        return self._known[value]


def constant_of(value: SSAValue | int) -> int | None:
    number = value if isinstance(value, int) else Nearby().wrapping(value)
    return number if isinstance(number, int) else None
