"""Every benchmark kernel gives its reference result, bit for bit."""

import pytest

import xdsl_memref_ext as ext
from benchmarks.cases import CASES, CORE_KERNELS
from benchmarks.cases.case import KERNELS, same_bits
from benchmarks.measure import WARM_UP_CALLS
from xdsl_memref_ext.transforms.optimize_loops import OptimizeLoopsPass

RAGGED, LARGE = 37, 251


def test_every_kernel_file_has_a_case():
    files = {path.stem for path in KERNELS.glob("*.mlir")}
    assert {case.kernel for case in CASES} == files >= CORE_KERNELS


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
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


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_kernel_that_is_planned_ahead_of_time(case):
    module = ext.parse(case.path)
    OptimizeLoopsPass().apply(ext.make_context(), module)
    assert any(op.name == "llvm.store" for op in module.walk())
    arguments = case.arguments(LARGE)
    expected = case.expected(arguments)
    ext.jit(module).kernel(*arguments)
    assert same_bits(arguments[-1], expected)
