"""Writes regions, blocks and the ops of `scf` and `cf` as LLVM's basic blocks."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from xdsl.ir import Block, Operation, Region, SSAValue

from xdsl_memref_ext.backend.instructions import InstructionWriter, Value, typed
from xdsl_memref_ext.backend.literals import type_text
from xdsl_memref_ext.dialects.dominance import reverse_postorder
from xdsl_memref_ext.transforms.module_symbols import AS_WRITTEN


@dataclass
class Label:
    """A basic block with parameters, which become its phi nodes."""

    name: str
    parameters: list[Value]
    incoming: list[tuple[str, Sequence[str]]] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [f"{self.name}:"]
        for position, (kind, name) in enumerate(self.parameters):
            sources = ", ".join(
                f"[{names[position]}, %{origin}]" for origin, names in self.incoming
            )
            lines.append(
                f"  {name} = phi {kind} {sources}" if sources else f"  {name} = freeze {kind} undef"
            )
        return "\n".join(lines)


class ControlFlowWriter(InstructionWriter, ABC):
    def __init__(self, declarations: dict[str, str]) -> None:
        super().__init__(declarations)
        self.current = "entry"
        self.as_written = False
        self._blocks: dict[Block, Label] = {}
        self._yield_targets: list[Label] = []

    @abstractmethod
    def write_op(self, op: Operation) -> None: ...

    def label(self, kinds: Sequence[str] = ()) -> Label:
        return Label(self.fresh("b"), [(kind, self.fresh()) for kind in kinds])

    def label_for(self, values: Sequence[SSAValue]) -> Label:
        label = self.label([type_text(value.type) for value in values])
        self.values.update(zip(values, label.parameters))
        return label

    def start(self, label: Label) -> list[str]:
        self.lines.append(label)
        self.current = label.name
        return [name for _, name in label.parameters]

    def edge(self, label: Label, names: Sequence[str] = ()) -> str:
        label.incoming.append((self.current, names))
        return f"label %{label.name}"

    def jump(self, label: Label, names: Sequence[str] = ()) -> None:
        self.do(f"br {self.edge(label, names)}")

    def names(self, values: Sequence[SSAValue]) -> list[str]:
        return [self.values[value][1] for value in values]

    def write_region(self, region: Region, target: Label) -> None:
        """Continue in this block, whose arguments are bound. `scf.yield` goes to `target`."""
        if region.first_block is None:
            return self.jump(target)
        order = reverse_postorder([region.first_block], set())
        self._blocks.update((block, self.label_for(block.args)) for block in order[1:])
        self._yield_targets.append(target)
        for block in order:
            if block is not order[0]:
                self.start(self._blocks[block])
            for op in block.ops:
                self.write_op(op)
        self._yield_targets.pop()

    def write_yield(self, op: Operation) -> None:
        self.jump(self._yield_targets[-1], self.names(op.operands))

    def _write_cases(self, op: Operation, labels: Sequence[Label]) -> list[str]:
        done = self.label_for(op.results)
        for label, region in zip(labels, op.regions):
            self.start(label)
            self.write_region(region, done)
        return self.start(done)

    def write_if(self, op: Operation) -> list[str]:
        then, otherwise = self.label(), self.label()
        self.do(f"br {typed(*self.operands(op))}, {self.edge(then)}, {self.edge(otherwise)}")
        return self._write_cases(op, [then, otherwise])

    def _switch(self, flag: SSAValue, cases: Sequence[int]) -> list[Label]:
        labels, (kind, name) = [self.label() for _ in range(1 + len(cases))], self.values[flag]
        table = " ".join(
            f"{kind} {case}, {self.edge(label)}" for case, label in zip(cases, labels[1:])
        )
        self.do(f"switch {kind} {name}, {self.edge(labels[0])} [{table}]")
        return labels

    def write_index_switch(self, op: Any) -> list[str]:
        return self._write_cases(
            op, self._switch(op.operands[0], op.properties["cases"].get_values())
        )

    def write_execute_region(self, op: Operation) -> list[str]:
        self.jump(inside := self.label())
        return self._write_cases(op, [inside])

    def write_for(self, op: Operation) -> list[str]:
        """The loop is tested at its end. It counts its trips, so that no step can overflow."""
        (kind, lower), (_, upper), (_, step), *initial = self.operands(op)
        kinds, start = [kind for kind, _ in initial], [name for _, name in initial]
        before, body, latch, done = (
            self.label(),
            self.label([kind, kind, *kinds]),
            self.label(kinds),
            self.label(kinds),
        )
        sign = "s" if op.get_attr_or_prop("unsignedCmp") is None else "u"
        runs = self.let(f"icmp {sign}lt {kind} {lower}, {upper}")
        self.do(f"br i1 {runs}, {self.edge(before)}, {self.edge(done, start)}")
        self.start(before)
        last_trip = self.expand(
            "sub {t} {1}, {0}; sub {t} $1, 1; udiv {t} $2, {2}", kind, [lower, upper, step]
        )[-1]
        self.jump(body, ["0", lower, *start])
        trip, index, *_ = self.start(body)
        self.values.update(zip(op.regions[0].block.args, body.parameters[1:]))
        outer, self.as_written = self.as_written, self.as_written or AS_WRITTEN in op.attributes
        self.write_region(op.regions[0], latch)
        carried = self.start(latch)
        following = self.expand(
            "add {t} {0}, 1; add n{sign}w {t} {1}, {2}; icmp eq {t} {0}, {3}",
            kind,
            [trip, index, step, last_trip],
            sign=sign,
        )
        hint = f", !llvm.loop {self._loop_hint()}" if self.as_written else ""
        edges = self.edge(done, carried), self.edge(body, following[:2] + carried)
        self.do(f"br i1 {following[2]}, {', '.join(edges)}{hint}")
        self.as_written = outer
        return self.start(done)

    def _loop_hint(self) -> str:
        name = f"!{len(self.declarations) + 2}"
        self.declarations[name] = (
            f'{name} = distinct !{{{name}, !{{!"llvm.loop.disable_nonforced"}}}}'
        )
        return name

    def write_while(self, op: Operation) -> list[str]:
        before, after = (self.label_for(region.block.args) for region in op.regions)
        done = self.label_for(op.results)
        self.jump(before, self.names(op.operands))
        self.start(before)
        *steps, condition = op.regions[0].block.ops
        for step in steps:
            self.write_op(step)
        test, *passed = self.names(condition.operands)
        self.do(f"br i1 {test}, {self.edge(after, passed)}, {self.edge(done, passed)}")
        self.start(after)
        self.write_region(op.regions[1], before)
        return self.start(done)

    def write_branch(self, op: Operation) -> None:
        """Each edge gets a block, because two edges to one block may pass different values."""
        if op.name == "cf.br":
            return self.jump(self._blocks[op.successors[0]], self.names(op.operands))
        values: Any = op.properties.get("case_values")
        cases = (
            [0] if op.name == "cf.cond_br" else values.get_values() if values is not None else []
        )
        passed = iter(self.names(op.operands[1:]))
        for label, successor in zip(self._switch(op.operands[0], cases), op.successors):
            self.start(label)
            self.jump(self._blocks[successor], [next(passed) for _ in successor.args])

    def _compute(self, op: Operation, values: list[Value], result: str) -> list[str]:
        if op.name in ("math.fpowi", "math.ipowi"):
            return [self._each_lane(values, result, self._power)]
        return super()._compute(op, values, result)

    def _power(self, base: Value, exponent: Value) -> str:
        """By repeated squaring. A negative power of an integer is truncated towards zero."""
        if exponent[0] == "i1":
            exponent = "i8", self.let(f"sext {typed(exponent)} to i8")
        kind, counter = base[0], exponent[0]
        is_integer = kind[0] == "i"
        one, multiply = ("1", "mul") if is_integer else ("1.0", "fmul")
        loop, done = self.label([kind, kind, counter]), self.label([kind])
        self.jump(
            loop, [one, base[1], self.call(counter, "@llvm.abs", [exponent, ("i1", "false")])]
        )
        steps = self.expand(
            "trunc {c} {2} to i1; {multiply} {t} {0}, {1}; select i1 $1, {t} $2, {t} {0}; "
            "{multiply} {t} {1}, {1}; lshr {c} {2}, 1; icmp eq {c} $5, 0",
            kind,
            self.start(loop),
            c=counter,
            multiply=multiply,
        )
        self.do(f"br i1 {steps[5]}, {self.edge(done, steps[2:3])}, {self.edge(loop, steps[2:5])}")
        inverse = (
            "add {t} {1}, 1; icmp ule {t} $2, 2; select i1 $3, {t} {0}, {t} 0"
            if is_integer
            else "fdiv {t} 1.0, {0}"
        )
        choice = f"select i1 $1, {{t}} ${4 if is_integer else 2}, {{t}} {{0}}"
        template = f"icmp slt {{c}} {{2}}, 0; {inverse}; {choice}"
        return self.expand(template, kind, [*self.start(done), base[1], exponent[1]], c=counter)[-1]
