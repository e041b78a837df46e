"""What the lowering passes print is input for MLIR, and for us again."""

import shutil
import subprocess
from io import StringIO

import numpy as np
import pytest
from support import (
    RUN_PROGRAMS,
    RUNNER_LIBRARIES,
    expected_output,
    mlir_opt,
    needs_mlir,
    needs_runner_libraries,
)

import xdsl_memref_ext as ext
from xdsl_memref_ext.backend.target import LLVMTarget
from xdsl_memref_ext.dialects.verify import verify_module
from xdsl_memref_ext.transforms.pipeline import parse_passes

ALL = "memref-ext-insert-checks,memref-ext-optimize-loops,memref-ext-to-llvm"
FINISH = ("--convert-scf-to-cf", "--convert-to-llvm", "--reconcile-unrealized-casts")
MLIR_RUNNER = shutil.which("mlir-runner-22")


def lowered(source, pipeline):
    module = ext.parse(source)
    for rewrite in parse_passes(pipeline):
        rewrite.apply(ext.make_context(), module)
        verify_module(module)
    return str(module)


def finished(text):
    done = mlir_opt(text, *FINISH)
    assert done.returncode == 0, done.stderr
    return done.stdout


@needs_mlir
@needs_runner_libraries
@pytest.mark.skipif(MLIR_RUNNER is None, reason="mlir-runner-22 is not installed")
@pytest.mark.parametrize("pipeline", ["memref-ext-to-llvm", ALL])
@pytest.mark.parametrize("path", RUN_PROGRAMS, ids=lambda path: path.stem)
def test_mlir_runs_the_output(path, pipeline):
    libraries = "--shared-libs=" + ",".join(map(str, RUNNER_LIBRARIES))
    command = [MLIR_RUNNER, "--entry-point-result=void", libraries]
    printed = subprocess.check_output(command, input=finished(lowered(path, pipeline)), text=True)
    assert printed.split() == " ".join(expected_output(path)).split()


@pytest.mark.parametrize("pipeline", [*ALL.split(","), ALL])
@pytest.mark.parametrize("path", RUN_PROGRAMS[::6], ids=lambda path: path.stem)
def test_we_run_the_output(path, pipeline, capsys):
    ext.jit(lowered(path, pipeline)).main()
    assert capsys.readouterr().out.split() == " ".join(expected_output(path)).split()


@pytest.mark.parametrize(
    ("element", "dtype", "operation", "oracle"),
    [
        ("i1", bool, "xori", np.not_equal),
        ("index", np.int64, "addi", np.add),
        ("f32", np.float32, "mulf", np.multiply),
    ],
)
def test_vectorized_loops_are_valid_and_right(element, dtype, operation, oracle):
    kind = f"memref<?x?x{element}>"
    source = f"""
      func.func @kernel(%a: {kind}, %out: {kind}) {{
        linalg.generic {{indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>],
                        iterator_types = ["parallel", "parallel"]}} ins(%a : {kind}) outs(%out : {kind}) {{
        ^bb0(%x: {element}, %y: {element}):
          %z = arith.{operation} %x, %y : {element}
          linalg.yield %z : {element}
        }}
        return
      }}"""
    text = lowered(source, "memref-ext-optimize-loops")
    assert "vector<" in text
    a, out = np.random.default_rng(0).integers(0, 3, (2, 45, 45)).astype(dtype)
    expected = oracle(a.T, out)
    ext.jit(text).kernel(a, out)
    np.testing.assert_array_equal(out, expected)
    if MLIR_RUNNER:
        assert "vector.shuffle" not in finished(lowered(source, ALL))


@needs_runner_libraries
@pytest.mark.skipif(not shutil.which("lli-22"), reason="lli-22 is not installed")
@pytest.mark.parametrize("path", RUN_PROGRAMS[::8], ids=lambda path: path.stem)
def test_lli_runs_the_output_of_the_target(path):
    LLVMTarget().emit(ext.make_context(), ext.parse(path), text := StringIO())
    command = ["lli-22", *(f"--dlopen={library}" for library in RUNNER_LIBRARIES)]
    printed = subprocess.check_output(command, input=text.getvalue(), text=True)
    assert printed.split() == " ".join(expected_output(path)).split()


@needs_mlir
@pytest.mark.parametrize("pipeline", ["canonicalize", ALL])
@pytest.mark.parametrize(
    ("kind", "values"), [("f32", [0.0, -0.0]), ("i1", [int(k % 3 == 0) for k in range(128)])]
)
def test_printed_constants_keep_their_values(kind, values, pipeline, capsys):
    shape, last = f"{len(values)}x{kind}", len(values) - 1
    text = f"""memref.global constant @g : memref<{shape}> = dense<{values}>
    func.func @main() {{
      %g = memref.get_global @g : memref<{shape}>
      %x = affine.load %g[{last}] : memref<{shape}>
      %y = affine.load %g[0] : memref<{shape}>
      %v = arith.constant dense<{values}> : vector<{shape}>
      %z = vector.extract %v[{last}] : {kind} from vector<{shape}>
      vector.print %x : {kind}
      vector.print %y : {kind}
      vector.print %z : {kind}
      return
    }}"""
    read = mlir_opt(str(lowered(text, pipeline)))
    assert read.returncode == 0, read.stderr
    ext.jit(read.stdout).main()
    assert capsys.readouterr().out.split() == [f"{values[k]:g}" for k in (last, 0, last)]
