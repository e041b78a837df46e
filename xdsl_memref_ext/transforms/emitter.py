"""Writes structured control flow as `scf` ops, with numbers as bounds and conditions."""

from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from typing import cast

from xdsl.dialects import scf
from xdsl.dialects.builtin import (
    UnitAttr,
)
from xdsl.dialects.memref import LoadOp, StoreOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from xdsl_memref_ext.dialects.memref_types import ranked_type
from xdsl_memref_ext.layout.expr import (
    INT64_MAX,
    INT64_MIN,
    Num,
    interval,
)
from xdsl_memref_ext.transforms.module_symbols import AS_WRITTEN
from xdsl_memref_ext.transforms.number_emitter import NumberEmitter
from xdsl_memref_ext.transforms.op_emitter import INDEX, Values


class Emitter(NumberEmitter):
    def load_element(self, source: SSAValue, indices: Sequence[Num]) -> SSAValue:
        element = ranked_type(source).element_type
        return self.value(LoadOp, [source, *map(self.index, indices)], element)

    def store_element(self, value: SSAValue, target: SSAValue, indices: Sequence[Num]) -> None:
        self.create(StoreOp, [value, target, *map(self.index, indices)])

    def region(
        self,
        body: Callable[..., Values | None],
        arg_types: Sequence[Attribute] = (),
        terminator: type[Operation] = scf.YieldOp,
    ) -> Region:
        """A region that gives its terminator what `body(*block_arguments)` returns."""
        block = Block(arg_types=arg_types)
        with self.scope(block):
            self.create(terminator, body(*block.args) or ())
        return Region(block)

    def branch(
        self,
        condition: Num,
        then: Callable[[], Values | None],
        otherwise: Callable[[], Values | None] | None = None,
    ) -> Values:
        """`scf.if`, or just one side if the condition is known."""
        if isinstance(condition, int):
            taken = then if condition else otherwise
            return (taken and taken()) or ()
        test = self.condition(condition)
        regions = [self.region(then), self.region(otherwise) if otherwise else Region()]
        yielded = cast(Operation, regions[0].block.last_op).operand_types
        return self.create(scf.IfOp, [test], yielded, regions).results

    @contextmanager
    def when(self, condition: Num) -> Generator[None]:
        test = self.condition(condition)
        op = self.create(scf.IfOp, [test], (), [self.region(lambda: ()), Region()])
        with self.scope(op.regions[0].block.last_op):
            yield

    def loop(
        self,
        lower: Num,
        upper: Num,
        body: Callable[..., Values | None],
        carried: Values = (),
        step: Num = 1,
        *,
        as_written: bool = False,
    ) -> Values:
        """`scf.for`. `body(induction_number, *carried)` returns the next carried values."""
        bounds = [self.index(bound) for bound in (lower, upper, step)]
        types = [value.type for value in carried]
        low = max(interval(lower)[0], INT64_MIN)
        high = max(min(interval(upper)[1], INT64_MAX) - 1, low + 1)
        region = self.region(
            lambda i, *rest: body(self.number(i, low, high), *rest), [INDEX, *types]
        )
        op = self.create(scf.ForOp, [*bounds, *carried], types, [region])
        if as_written:
            op.attributes[AS_WRITTEN] = UnitAttr()
        return op.results

    def loop_while(
        self, test: Callable[..., Num], body: Callable[..., Values | None], carried: Values = ()
    ) -> Values:
        """`scf.while`. Both `test` and `body` take the carried values."""
        types = [value.type for value in carried]
        before = self.region(
            lambda *now: [self.condition(test(*now)), *now], types, scf.ConditionOp
        )
        return self.create(scf.WhileOp, carried, types, [before, self.region(body, types)]).results
