"""Generated programs against NumPy: as they are, after any passes, and with one rule broken."""

import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st
from support import mlir_opt, needs_mlir
from xdsl.transforms.canonicalize import CanonicalizePass
from xdsl.transforms.common_subexpression_elimination import CommonSubexpressionEliminationPass

import xdsl_memref_ext as ext
from xdsl_memref_ext import strategies
from xdsl_memref_ext.universe import UNIVERSE

REWRITES = ("normalize", "fold-views", "expand-views", "insert-checks", "optimize-loops")
PASSES = {
    "canonicalize": lambda: CanonicalizePass,
    "cse": lambda: CommonSubexpressionEliminationPass,
    **{name: UNIVERSE.all_passes[f"memref-ext-{name}"] for name in REWRITES},
}
PASS_ORDERS = st.lists(st.sampled_from(list(PASSES)), min_size=1, max_size=5)


def after(name, text):
    ctx = ext.make_context()
    module = ext.parse(text, ctx=ctx)
    PASSES[name]()().apply(ctx, module)
    return module


@settings(max_examples=20)
@given(strategies.programs())
def test_native_code_agrees_with_numpy(program):
    program.check()


@settings(max_examples=20)
@given(strategies.programs(), PASS_ORDERS)
def test_no_order_of_passes_changes_the_result(program, names):
    strategies.check_pass(program, *(PASSES[name]()() for name in names))


@pytest.mark.parametrize("name", ["canonicalize", "normalize"])
@settings(max_examples=25)
@given(program=strategies.programs())
def test_pass_is_idempotent(name, program):
    once = str(after(name, program.text))
    assert str(after(name, once)) == str(ext.parse(once))


@needs_mlir
@settings(max_examples=15)
@given(strategies.programs())
def test_mlir_reads_what_canonicalize_leaves(program):
    assert mlir_opt(str(after("canonicalize", program.text))).stderr == ""


@pytest.mark.parametrize("violation", strategies.VIOLATIONS)
@settings(max_examples=2)
@given(data=st.data())
def test_violation_raises_and_its_repair_does_not(violation, data):
    program = data.draw(strategies.programs(max_steps=3, violations=[violation]))
    assert program.violation == violation
    program.check()
    program.repaired.check()


@settings(max_examples=15)
@given(strategies.programs(max_steps=3, violations=strategies.VIOLATIONS), PASS_ORDERS)
def test_no_later_pass_removes_an_inserted_check(program, names):
    strategies.check_pass(program, *(PASSES[name]()() for name in ["insert-checks", *names]))


def test_check_pass_catches_a_wrong_pass_on_a_shrunk_program():
    def drop_fills(module):
        for op in [op for op in module.walk() if op.name == "linalg.fill"]:
            op.parent.erase_op(op)

    program = find(
        strategies.programs(),
        lambda program: "linalg.fill" in program.text and all(program.buffers[0].layout.sizes),
        settings=settings(max_examples=500),
    )
    assert len(program.text.splitlines()) <= 8
    with pytest.raises(AssertionError, match="the memory of argument 0"):
        strategies.check_pass(program, drop_fills)
