"""Loop nests that are planned when they run, for the strides and extents that they then have."""

import ctypes
from collections.abc import Callable
from itertools import count
from typing import Any

from xdsl.dialects.builtin import ModuleOp, UnitAttr, i64
from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.backend.machine import LOCK
from xdsl_memref_ext.dialects.symbols import symbol_name
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import INT64_MAX, Num
from xdsl_memref_ext.layout.loops.oracle import Oracle
from xdsl_memref_ext.layout.loops.plan import Plan, plan
from xdsl_memref_ext.layout.loops.target import Target
from xdsl_memref_ext.runtime import dispatch
from xdsl_memref_ext.runtime.callbacks import check_python_returned
from xdsl_memref_ext.runtime.frames import words_at
from xdsl_memref_ext.runtime.linker import Code, new_module
from xdsl_memref_ext.transforms.induction import COUNTED_LOOPS
from xdsl_memref_ext.transforms.llvm_types import POINTER
from xdsl_memref_ext.transforms.loops.body import LoopNest
from xdsl_memref_ext.transforms.loops.finding import bind_pointers, find_nests, move_here, runs
from xdsl_memref_ext.transforms.loops.fusion import fuse_nests
from xdsl_memref_ext.transforms.loops.kernel import emit_plan
from xdsl_memref_ext.transforms.loops.levels import is_nest
from xdsl_memref_ext.transforms.loops.ranking import version_unranked_copies
from xdsl_memref_ext.transforms.module_symbols import (
    AS_WRITTEN,
    PREFIX,
    ModuleSymbols,
    referenced_name,
)
from xdsl_memref_ext.transforms.op_emitter import Values
from xdsl_memref_ext.transforms.optimize_loops import likely_plans
from xdsl_memref_ext.transforms.pointer_emitter import WORD, PointerEmitter, define_function
from xdsl_memref_ext.transforms.symbolic import Symbolic

MAX_KERNELS = 128
# A nest gets a kernel once it has run this many iterations without one.
WARM_UP = 16 * 1024
# Below this many iterations, finding a kernel takes longer than plain loops. It takes more to beat
# the loops that LLVM has vectorized, and most if there is just one.
MIN_POINTS = 48
_FACTOR_OVER_LLVM, _FACTOR_OVER_ONE_LOOP = 4, 64
_MAX_PARAMETERS = 96

_kernel_numbers = count()


class Site:
    """A loop nest and its kernels. Native code calls it with inputs that no kernel accepts."""

    def __init__(self, found: LoopNest, target: Target) -> None:
        self.found, self.target = found, target
        self.symbols = found.symbols()
        self.state = (ctypes.c_int64 * 3)(0, WARM_UP, id(self))
        self.kernels: list[tuple[Plan, Code, Any]] = []

    def __call__(self, context: int, parameters: int) -> None:
        with LOCK:
            example = dict(zip(self.symbols, words_at(parameters)[: len(self.symbols)]))
            oracle = Oracle(example, picky=True)
            # Another thread may have got here first.
            if len(self.kernels) < MAX_KERNELS and not (
                self.kernels and oracle.value(self.kernels[-1][0].guard)
            ):
                nests, are_separate = self.found.nests, self.found.are_separate
                self._add(plan(nests, oracle, self.target, are_separate=are_separate))
            # Later kernels have to earn more, so varied inputs do not spend their time compiling.
            is_full = len(self.kernels) == MAX_KERNELS
            self.state[dispatch.CREDIT] = (
                INT64_MAX if is_full else WARM_UP << len(self.kernels) // 16
            )

    def _add(self, made: Plan) -> None:
        code, accepts, run = self._compile(made)
        node = (ctypes.c_int64 * 5)(
            self.state[dispatch.KERNELS], code[accepts], code[run], made.threads, made.shares
        )
        self.kernels.append((made, code, node))
        self.state[dispatch.KERNELS] = ctypes.addressof(node)

    def _compile(self, made: Plan) -> tuple[Code, str, str]:
        def bind(emit: PointerEmitter, parameters: SSAValue) -> None:
            emit.assume_no_overflow = True
            for position, symbol in enumerate(self.symbols):
                emit.bind(symbol, emit.index(emit.word(parameters, position)))

        def accepts(emit: PointerEmitter, parameters: SSAValue) -> Num:
            bind(emit, parameters)
            return fn.select(made.guard, 1 + made.scratch_bytes, 0)

        def run(emit: PointerEmitter, parameters: SSAValue, scratch: Num, share: Num) -> None:
            bind(emit, parameters)
            places = enumerate(self.found.inputs.items(), len(self.symbols))
            inputs = {
                name: emit.load(emit.at(parameters, k * WORD), value.type)
                for k, (name, value) in places
            }
            emit_plan(emit, made, self.found, inputs, scratch, share if made.shares > 1 else 0)

        module, name = new_module(), f"{PREFIX}kernel.{next(_kernel_numbers)}"
        define_function(module, name + ".accepts", [POINTER], accepts)
        define_function(module, name, [POINTER, i64, i64], run)
        is_scalar = any(s.is_scalar or s.is_left_to_llvm for s in made.schedules)
        return (
            Code(module.module, [name + ".accepts", name], level=3 if is_scalar else None),
            name + ".accepts",
            name,
        )

    def code(self) -> list[Code]:
        """Its kernels, or before it has any, the one for its most likely input."""
        made = [code for _, code, _ in self.kernels]
        return made or [
            self._compile(guess)[0] for guess in likely_plans(self.found, self.target, 1)
        ]


def plan_at_run_time(
    module: ModuleOp, target: Target, bind: Callable[[str, object, int], None]
) -> list[Site]:
    """Put a site in front of each nest, which stays as the fallback. `bind` places a symbol."""
    version_unranked_copies(module)
    symbols, sites = ModuleSymbols(module), []
    called = {referenced_name(op) for op in module.walk() if op.name == "func.call"}
    slots: dict[object, SSAValue] = {}
    symbolic = Symbolic()
    nests = {op: found for op, found in find_nests(module, symbolic) if not isinstance(found, str)}
    # Where a fused nest has no plan, each of its members may still have one.
    for op, found in (fuse_nests(module, nests, symbolic) | nests).items():
        site = Site(found, target)
        if len(site.symbols) + len(found.inputs) <= _MAX_PARAMETERS:
            emit, name = PointerEmitter(op.next_op or op, symbols), f"{PREFIX}site.{len(sites)}"
            if emit.entry not in slots:
                slots[emit.entry] = emit.slot(_MAX_PARAMETERS * WORD)
            bind(name, site, ctypes.addressof(site.state))
            _call_site(emit, op, site, name, slots[emit.entry], repeated=_may_repeat(op, called))
            sites.append(site)
    return sites


def _may_repeat(op: Operation, called: set[str | None]) -> bool:
    """Whether one call from Python may run `op` many times."""
    while (outer := op.parent_op()) is not None and outer.name != "func.func":
        if outer.name in (*COUNTED_LOOPS, "scf.while"):
            return True
        op = outer
    return outer is None or symbol_name(outer) in called or len(outer.regions[0].blocks) > 1


def _call_site(
    emit: PointerEmitter,
    op: Operation,
    site: Site,
    name: str,
    parameters: SSAValue,
    *,
    repeated: bool,
) -> None:
    found = site.found
    emit.location, emit.assume_no_overflow = op.location, True

    def try_kernel_if_safe() -> Values:
        # This test alone must be exact, as nothing else keeps its numbers small.
        emit.assume_no_overflow = False
        is_safe = emit.decided(fn.all_of(*found.speculated))
        emit.assume_no_overflow = True
        return emit.branch(is_safe, try_kernel, lambda: [emit.condition(0)])

    def try_kernel() -> list[SSAValue]:
        bind_pointers(emit, found)
        emit.set_words(
            parameters, 0, *(symbol.expr for symbol in site.symbols), *found.inputs.values()
        )
        outcome = dispatch.dispatch(
            emit, emit.context(), emit.symbol_address(name), parameters, found.points
        )
        check_python_returned(emit, fn.ne(outcome, dispatch.RAISED))
        return [emit.condition(fn.eq(outcome, dispatch.DONE))]

    # A fallback that runs just once for a few iterations is not worth LLVM's time.
    is_optimized, least = repeated and op.name != "memref.copy", MIN_POINTS
    if is_optimized:
        is_easy = found.nests[0].rank == len(found.nests) == 1 and not found.defeats_llvm
        least *= _FACTOR_OVER_ONE_LOOP if is_easy else _FACTOR_OVER_LLVM
    is_large = fn.all_of(runs(found), fn.le(least, found.points))
    (done,) = emit.branch(is_large, try_kernel_if_safe, lambda: [emit.condition(0)])
    with emit.when(fn.negation(emit.number(done))):
        move_here(emit, op)
    if not is_optimized and found.is_whole and is_nest(op):
        op.attributes[AS_WRITTEN] = UnitAttr()
