"""Every benchmark kernel gives its reference result, bit for bit."""

import pytest

import xdsl_memref_ext as ext
from benchmarks import held_out, irregular
from benchmarks.cases import CASES, CORE_KERNELS, select
from benchmarks.cases.case import KERNELS, same_bits
from benchmarks.measure import WARM_UP_CALLS
from benchmarks.peers import numba
from xdsl_memref_ext.transforms.optimize_loops import OptimizeLoopsPass

RAGGED, LARGE = 37, 251

# The pass finds no plan for these ahead of time.
LEFT_AS_WRITTEN = {"integral_image", "untile_fortran"}

# Held-out kernels go by number, so that a list of tests does not show what they are.
every_case = pytest.mark.parametrize(
    "case",
    [pytest.param(case, id=case.name) for case in [*CASES, *irregular.CASES]]
    + [pytest.param(case, id=f"held_out{i}") for i, case in enumerate(held_out.CASES)],
)


def test_every_kernel_file_has_a_case():
    files = {path.stem for path in KERNELS.glob("*.mlir")}
    assert {case.kernel for case in CASES} == files >= CORE_KERNELS
    held_out_files = {path.stem for path in held_out.KERNELS.glob("*.mlir")}
    assert {case.kernel for case in held_out.CASES} == held_out_files
    irregular_files = {path.stem for path in irregular.KERNELS.glob("*.mlir")}
    assert {case.kernel for case in irregular.CASES} == irregular_files
    assert files.isdisjoint(held_out_files)


def test_selection():
    assert select([]) == CASES
    assert {case.kernel for case in select(["core"])} == CORE_KERNELS
    assert [case.name for case in select(["scores"])] == ["decode_scores"]


def test_every_case_has_numba_loops():
    pytest.importorskip("numba")
    for case in [*CASES, *held_out.CASES, *irregular.CASES]:
        loops = numba.compile_kernel(case.kernel).py_func
        assert loops.__code__.co_argcount == len(case.arguments(RAGGED))


@every_case
def test_kernel_matches_reference(case):
    kernel = ext.jit(case.path).kernel
    for size in (RAGGED, LARGE):
        *inputs, out = arguments = case.arguments(size)
        originals = [array.copy() for array in inputs]
        # Later calls may run code that is specialized on these arguments.
        for call in range(WARM_UP_CALLS):
            expected = case.expected(arguments)
            assert call > 0 or not same_bits(out, expected)
            kernel(*arguments)
            assert same_bits(out, expected)
        assert all(map(same_bits, inputs, originals))
    assert max(array.size for array in arguments) > 50_000


@every_case
def test_kernel_that_is_planned_ahead_of_time(case):
    module = ext.parse(case.path)
    OptimizeLoopsPass().apply(ext.make_context(), module)
    # Requiring a plan for a held-out kernel would tune the planner on it.
    if case in CASES and case.kernel not in LEFT_AS_WRITTEN:
        assert any(op.name == "llvm.store" for op in module.walk())
    arguments = case.arguments(LARGE)
    expected = case.expected(arguments)
    ext.jit(module).kernel(*arguments)
    assert same_bits(arguments[-1], expected)
