"""The `memref-ext-optimize-loops` pass: plans as versions of a nest, each behind its guard."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from xdsl_memref_ext.collector import collector_paused
from xdsl_memref_ext.errors import without_traceback
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.oracle import Oracle
from xdsl_memref_ext.layout.loops.plan import Plan, plan
from xdsl_memref_ext.layout.loops.target import Target
from xdsl_memref_ext.transforms.checks.check_op import CHECKED
from xdsl_memref_ext.transforms.checks.hoisting import guards
from xdsl_memref_ext.transforms.checks.obligations import requirements_of
from xdsl_memref_ext.transforms.loops.body import LoopNest
from xdsl_memref_ext.transforms.loops.finding import bind_pointers, find_nests, move_here, runs
from xdsl_memref_ext.transforms.loops.guessing import examples
from xdsl_memref_ext.transforms.loops.kernel import allocate_scratch, emit_plan, scratch_start
from xdsl_memref_ext.transforms.lower_synonyms import lower_synonyms
from xdsl_memref_ext.transforms.module_symbols import ModuleSymbols
from xdsl_memref_ext.transforms.pointer_emitter import PointerEmitter
from xdsl_memref_ext.transforms.symbolic import Symbolic


def likely_plans(found: LoopNest, target: Target, limit: int | None = None) -> list[Plan]:
    """Plans for guessed inputs. Each is for an input that those before it turn away."""
    plans: list[Plan] = []
    for example in islice(examples(found), limit):
        oracle = Oracle(example, picky=False)
        if oracle.value(runs(found)) and not any(oracle.value(known.guard) for known in plans):
            plans.append(plan(found.nests, oracle, target, are_separate=found.are_separate))
    return plans


def _is_defined(nest: Operation, symbolic: Symbolic) -> Num:
    """A test before `nest` that no check inside it would fail."""
    conditions: list[Num] = []
    for op in nest.walk():
        for need in requirements_of(op, symbolic, symbolic.wrapping):
            if op is nest or need.condition == 1:
                conditions.append(need.condition)
            else:
                conditions.append(dict(guards(op, need.condition, symbolic)).get(nest, 0))
    return fn.all_of(*conditions)


def _emit_versions(
    emit: PointerEmitter, op: Operation, found: LoopNest, plans: Sequence[Plan], valid: Num
) -> None:
    if not plans:
        return move_here(emit, op)
    made, memory = plans[0], emit.null()
    applies = fn.all_of(valid, made.guard)
    if made.scratch_bytes != 0:
        (memory,) = emit.branch(
            applies, lambda: [allocate_scratch(emit, made.scratch_bytes)], lambda: [emit.null()]
        )
        applies = fn.negation(emit.is_null(memory))

    def run() -> None:
        if made.scratch_bytes == 0:
            return emit_plan(emit, made, found, found.inputs, 0)
        emit_plan(emit, made, found, found.inputs, scratch_start(emit, memory))
        emit.call("free", memory)

    emit.branch(applies, run, lambda: _emit_versions(emit, op, found, plans[1:], valid))


def plan_in_place(module: ModuleOp, target: Target) -> None:
    symbolic, symbols = Symbolic(), ModuleSymbols(module)
    # The program may mean something else by these names.
    may_allocate = symbols.ops.keys().isdisjoint(("malloc", "free"))
    for op, found in list(find_nests(module, symbolic)):
        if isinstance(found, str):
            continue
        plans = [made for made in likely_plans(found, target) if made.schedules and not made.remark]
        plans = [made for made in plans if may_allocate or made.scratch_bytes == 0]
        if not plans:
            continue
        # Checks that are inserted later reach only the original, so it gets whatever is in doubt.
        valid = fn.all_of(
            runs(found),
            *found.speculated,
            1 if CHECKED in module.attributes else _is_defined(op, symbolic),
        )
        if valid != 0:
            emit = PointerEmitter(op.next_op or op, symbols)
            emit.location = op.location
            valid = emit.decided(valid)
            emit.assume_no_overflow = True
            bind_pointers(emit, found)
            _emit_versions(emit, op, found, plans, valid)


@dataclass(frozen=True)
class OptimizeLoopsPass(ModulePass):
    """Vectorizes and tiles copies, linalg ops and loop nests, for vectors of `vector_bytes`."""

    name = "memref-ext-optimize-loops"

    vector_bytes: int = 32

    def __post_init__(self) -> None:
        if self.vector_bytes not in (16, 32, 64):
            raise ValueError(f"vector_bytes must be 16, 32 or 64, not {self.vector_bytes}")

    @collector_paused()
    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with without_traceback():
            lower_synonyms(op)
        plan_in_place(op, Target(self.vector_bytes, registers=16, can_stream=False))
