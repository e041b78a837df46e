"""Expanding, folding and normalizing keep results, before and after the checks go in."""

import pytest
from hypothesis import given, settings
from support import RUN_PROGRAMS, expected_output, mlir_opt, modules, needs_mlir

import xdsl_memref_ext as ext
from xdsl_memref_ext import strategies
from xdsl_memref_ext.dialects.verify import verify_module
from xdsl_memref_ext.transforms.expand_views import ExpandViewsPass
from xdsl_memref_ext.transforms.fold_views import FoldViewsPass
from xdsl_memref_ext.transforms.insert_checks import InsertChecksPass
from xdsl_memref_ext.transforms.normalize import NormalizePass

PASSES = [ExpandViewsPass(), FoldViewsPass(), NormalizePass()]
each_pass = pytest.mark.parametrize("step", PASSES, ids=lambda step: step.name)


def after(text, *steps):
    module = ext.parse(text)
    for step in steps:
        step.apply(ext.make_context(), module)
        verify_module(module)
    return module


def assert_idempotent(module, step):
    again = module.clone()
    step.apply(ext.make_context(), again)
    assert again.is_structurally_equivalent(module), f"{module}\n{again}"


@each_pass
@pytest.mark.parametrize("path", RUN_PROGRAMS, ids=lambda path: path.stem)
def test_program_prints_the_same(path, step, capfd):
    ext.jit(after(path.read_text(), step)).main()
    assert capfd.readouterr().out.split() == " ".join(expected_output(path)).split()


@needs_mlir
@each_pass
def test_mlir_reads_the_output(step):
    texts = [*modules("accepted.mlir"), *(path.read_text() for path in RUN_PROGRAMS)]
    results = [after(text, step) for text in texts]
    for module in results:
        assert_idempotent(module, step)
    done = mlir_opt("\n// -----\n".join(map(str, results)), "--split-input-file")
    assert done.returncode == 0, done.stderr


@each_pass
@settings(max_examples=15)
@given(program=strategies.programs())
def test_random_program_before_checks(program, step):
    assert_idempotent(strategies.check_pass(program, step), step)


@each_pass
@settings(max_examples=10)
@given(program=strategies.programs())
def test_random_program_after_checks(program, step):
    strategies.check_pass(program, InsertChecksPass(), step)


WINDOW = """
func.func @peek(%offset: index) -> i32 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %buffer = memref.alloca() : memref<8xi32>
  linalg.fill ins(%zero : i32) outs(%buffer : memref<8xi32>)
  %view = memref.reinterpret_cast %buffer to offset: [%offset], sizes: [2, 2], strides: [4, 1]
    : memref<8xi32> to memref<2x2xi32, strided<[4, 1], offset: ?>>
  %value = memref.load %view[%c0, %c0] : memref<2x2xi32, strided<[4, 1], offset: ?>>
  return %value : i32
}"""


@each_pass
@pytest.mark.parametrize("first", [[], [InsertChecksPass()]], ids=["unchecked", "checked"])
def test_access_outside_the_buffer_still_raises(step, first):
    peek = ext.jit(after(WINDOW, *first, step)).peek
    assert peek(2) == 0
    for offset in (-1, 8):
        with pytest.raises(ext.RuntimeCheckError):
            peek(offset)
