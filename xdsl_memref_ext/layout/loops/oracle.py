"""Answers the planner's questions from one example, and notes what the plan then relies on."""

from collections.abc import Mapping

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num, Symbol, as_atom, substitute

SHORT = 16
"""Extents and strides up to this size are worth code of their own."""


class Oracle:
    """A plan is right wherever `guard` holds.

    If `picky`, the guard also turns away inputs for which another plan would be faster.
    """

    def __init__(self, example: Mapping[Symbol, int], *, picky: bool) -> None:
        self._example, self._picky = example, picky
        self._conditions: dict[Num, None] = {}
        self._pinned: dict[Num, int] = {}
        self._pinned_symbols: dict[Symbol, int] = {}
        self._values: dict[Num, int] = {}

    @property
    def guard(self) -> Num:
        return fn.all_of(*self._conditions)

    def value(self, number: Num) -> int:
        """The value in the example. Only the speed of a plan may depend on it."""
        if isinstance(number, int):
            return number
        if number not in self._values:
            value = substitute(number, self._example)
            assert isinstance(value, int)
            self._values[number] = value
        return self._values[number]

    def holds(self, condition: Num) -> bool:
        truth = bool(self.value(condition))
        self._conditions[condition if truth else fn.negation(condition)] = None
        return truth

    def suggests(self, condition: Num) -> bool:
        """For a choice where either answer gives right code."""
        return self.holds(condition) if self._picky else bool(self.value(condition))

    def allows(self, condition: Num) -> bool:
        """For a shortcut that needs `condition`, where the long way is always right."""
        return self.holds(condition) if self.value(condition) else self.suggests(condition)

    def is_given(self, condition: Num) -> bool:
        """For a small gain, which is not worth turning inputs away if the example is a guess."""
        return self.holds(condition) if self._picky else condition == 1

    def pin(self, number: Num) -> int:
        """Specialize on the value of `number`."""
        if not isinstance(number, int):
            self.holds(fn.eq(number, value := self.value(number)))
            self._pinned[number] = value
            if isinstance(symbol := as_atom(number), Symbol):
                self._pinned_symbols[symbol] = value
        return self.value(number)

    def pin_if_within(self, number: Num, limit: int = SHORT) -> Num:
        if isinstance(number, int) or not self.suggests(fn.in_range(number + limit, 2 * limit + 1)):
            return number
        return self.pin(number)

    def known(self, number: Num) -> Num:
        """`number` with all that is pinned filled in."""
        if isinstance(number, int) or number in self._pinned:
            return self.value(number)
        return substitute(number, self._pinned_symbols)

    def magnitude(self, number: Num) -> Num:
        return number if self.holds(fn.le(0, number)) else -number
