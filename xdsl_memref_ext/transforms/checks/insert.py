"""Places the checks of one function: not at all where proved, else once before the loops."""

from collections import defaultdict
from dataclasses import dataclass, field

from xdsl.dialects import func, scf
from xdsl.dialects.builtin import SymbolRefAttr, UnitAttr, i1
from xdsl.ir import Block, Operation, Region, SSAValue

from xdsl_memref_ext.dialects.structured import structured
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.requirements import Requirement
from xdsl_memref_ext.transforms.checks.check_op import IS_LIVE, emit_check, subject_of
from xdsl_memref_ext.transforms.checks.hoisting import guards
from xdsl_memref_ext.transforms.checks.lifetimes import Lifetimes
from xdsl_memref_ext.transforms.checks.obligations import DIVISIONS, requirements_of
from xdsl_memref_ext.transforms.checks.probes import Probe, needs_probe
from xdsl_memref_ext.transforms.emitter import Emitter
from xdsl_memref_ext.transforms.induction import ACCESSES
from xdsl_memref_ext.transforms.lower_structured import lower_structured
from xdsl_memref_ext.transforms.module_symbols import AS_WRITTEN, ModuleSymbols
from xdsl_memref_ext.transforms.symbolic import Symbolic

Duty = int | SSAValue
"""One thing to check of an op: a requirement, by its position, or that a buffer is live."""


@dataclass
class _Guard:
    """What to test before a loop to run it without some of its checks."""

    conditions: list[Num] = field(default_factory=list)
    buffers: dict[SSAValue, None] = field(default_factory=dict)


class FunctionChecker:
    def __init__(self, function: Operation, symbols: ModuleSymbols, lifetimes: Lifetimes) -> None:
        self.function, self.symbols, self.lifetimes = function, symbols, lifetimes
        self.symbolic = Symbolic()
        self.guards: dict[Operation, _Guard] = defaultdict(_Guard)
        # For each check that is not proved: the loop whose guard covers it, if any.
        self.duties: dict[Operation, dict[Duty, Operation | None]] = defaultdict(dict)

    def run(self) -> None:
        for op in list(self.function.walk(region_first=True)):
            if (description := structured(op)) and any(map(_may_fail, description.body.walk())):
                duties = self._plan(op, hoist=False)
                self._check_in_place(Emitter(op, self.symbolic), op, op, duties)
                lower_structured(op, self.symbolic)
        for op in self.function.walk():
            self._plan(op)
        for block in self.function.regions[0].blocks:
            self._emit_block(Emitter(block, self.symbolic), block, block, cold=False)

    def _plan(self, op: Operation, hoist: bool = True) -> list[Duty]:
        duties: dict[Duty, Operation | None] = {}
        for position, need in enumerate(requirements_of(op, self.symbolic, self.symbolic.wrapping)):
            loop, guard = None, need.condition
            if hoist and guard != 1:
                for loop, guard in guards(op, need.condition, self.symbolic):  # noqa: B007
                    if guard == 1:
                        break
            if guard != 1:
                duties[position] = loop
                if loop is not None:
                    self.guards[loop].conditions.append(guard)
        for buffer in self.lifetimes.doubtful_buffers(op):
            loop = self.lifetimes.outermost_safe_loop(op, buffer) if hoist else None
            duties[buffer] = loop
            if loop is not None:
                self.guards[loop].buffers[self.lifetimes.root(buffer)] = None
        if duties:
            self.duties[op] = duties
        return list(duties)

    def _emit_block(self, emitter: Emitter, planned: Block, block: Block, *, cold: bool) -> None:
        """Check `block`. If `cold`, it is a clone of `planned` that runs when a guard fails."""
        for model, op in list(zip(planned.ops, block.ops)):
            emitter.move_before(op)
            duties = self.duties.get(model, {})
            self._check_in_place(emitter, model, op, [d for d in duties if cold or not duties[d]])
            if not cold and op in self.guards:
                self._version(emitter, op)
            self._emit_regions(emitter, model, op, cold=cold)

    def _emit_regions(
        self, emitter: Emitter, model: Operation, op: Operation, *, cold: bool
    ) -> None:
        for model_region, region in zip(model.regions, op.regions):
            for planned, block in zip(model_region.blocks, region.blocks):
                with emitter.scope():
                    self._emit_block(emitter, planned, block, cold=cold)

    def _check_in_place(
        self, emitter: Emitter, model: Operation, op: Operation, duties: list[Duty]
    ) -> None:
        subject = subject_of(op) if duties else ""
        for buffer in (duty for duty in duties if isinstance(duty, SSAValue)):
            operand = op.operands[list(model.operands).index(buffer)]
            live = Requirement(self._is_live(emitter, operand), "uses a buffer that was freed")
            emit_check(emitter, self.symbols, subject, live)
        needs = requirements_of(op, self.symbolic, self.symbolic.number) if duties else ()
        for position, need in enumerate(needs):
            if position in duties:
                emitter.once(
                    ("checked", need.condition),
                    lambda need=need: emit_check(emitter, self.symbols, subject, need),
                )
        if needs_probe(op):
            Probe(emitter, self.symbols, op).run()

    def _is_live(self, emitter: Emitter, buffer: SSAValue) -> Num:
        name = self.symbols.ensure_numbered(
            "is_live", buffer.type, lambda name: func.FuncOp.external(name, [buffer.type], [i1])
        )
        assert name.startswith(IS_LIVE)
        return emitter.number(emitter.value(func.CallOp, [buffer], i1, callee=SymbolRefAttr(name)))

    def _version(self, emitter: Emitter, loop: Operation) -> None:
        """`if guard: loop else: a clone of loop with every check in it`."""
        guard = self.guards[loop]
        live = [self._is_live(emitter, buffer) for buffer in guard.buffers]
        condition = emitter.condition(fn.all_of(*guard.conditions, *live))
        regions = [Region(Block()), Region(Block())]
        branch = emitter.create(scf.IfOp, [condition], loop.result_types, regions)
        for old, new in zip(loop.results, branch.results):
            old.replace_all_uses_with(new)
        clone = loop.clone()
        clone.attributes[AS_WRITTEN] = UnitAttr()
        loop.detach()
        for region, version in zip(regions, (loop, clone)):
            region.block.add_ops([version, scf.YieldOp(*version.results)])
        self._emit_regions(emitter, loop, clone, cold=True)


def _may_fail(op: Operation) -> bool:
    return op.name in DIVISIONS or op.name in ACCESSES or op.name.startswith(("memref.", "affine."))
