"""LLVM's loop vectorizer runs in a process of its own, whose end does the caller no harm."""

import os
import subprocess
import sys
from unittest.mock import patch

import numpy as np
import pytest
from planning import check_against_written, loops, strided

import xdsl_memref_ext as ext
from xdsl_memref_ext.backend import optimizer

# A single loop that folds is left to LLVM.
TOTAL = """func.func @total(%a: memref<?xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %n = memref.dim %a, %c0 : memref<?xi32>
  %total = affine.for %i = 0 to %n iter_args(%sum = %zero) -> i32 {
    %x = affine.load %a[%i] : memref<?xi32>
    %next = arith.addi %sum, %x : i32
    affine.yield %next : i32
  }
  return %total : i32
}"""


def compiles_with_vectors():
    lib = ext.jit(TOTAL)
    assert lib.total(np.arange(1000, dtype="i4")) == 499500
    return "llvm.vector.reduce" in lib.llvm_ir


def test_loop_on_which_the_vectorizer_aborts():
    kind = strided(2, "i16")
    text = f"""func.func @kernel(%a: {kind}, %b: {kind}) {{
      %c0 = arith.constant 0 : index
      %three = arith.constant 3 : i16
      %size = memref.dim %a, %c0 : {kind}
      affine.for %i = 0 to min affine_map<()[n] -> (127, n)>()[%size] {{
        %x = affine.load %b[0, %i] : {kind}
        %y = affine.load %a[0, %i + 1] : {kind}
        %t = arith.xori %x, %three : i16
        %r = arith.maxsi %y, %t : i16
        affine.store %r, %b[0, %i] : {kind}
      }}
      return
    }}"""
    views = [((256, 256), first, (-512, -1)) for first in (130828, 130830)]
    check_against_written(text, "i2", (views, 130839), {})


def test_it_starts_again_after_it_was_killed():
    assert compiles_with_vectors()
    optimizer._server.kill()
    optimizer._server.wait()
    assert compiles_with_vectors()


@pytest.mark.parametrize("executable", ["/bin/false", "/no/such/python", None])
def test_without_it_loops_are_not_vectorized(executable):
    optimizer._stop()
    with patch.object(sys, "executable", executable):
        assert not compiles_with_vectors()


def test_it_starts_with_a_path_object_in_the_module_path(tmp_path):
    optimizer._stop()
    with patch.object(sys, "path", [*sys.path, tmp_path]):
        assert compiles_with_vectors()


def test_interrupted_request_leaves_no_answer_behind():
    with patch("pickle.load", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        ext.jit(TOTAL.replace("addi", "xori"))
    assert compiles_with_vectors()


def test_forked_child_has_its_own():
    assert compiles_with_vectors()
    server = optimizer._server
    if not (child := os.fork()):
        os._exit(0 if compiles_with_vectors() and optimizer._server.pid != server.pid else 1)
    assert os.waitpid(child, 0)[1] == 0
    assert compiles_with_vectors() and optimizer._server is server


def test_it_ends_with_its_caller():
    script = f"""import xdsl_memref_ext as ext
from xdsl_memref_ext.backend import optimizer
ext.jit({TOTAL!r})
print(optimizer._server.pid)"""
    command = [sys.executable, "-W", "error::ResourceWarning", "-c", script]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert not done.stderr and not os.path.exists(f"/proc/{int(done.stdout)}")


def test_module_whose_loops_all_have_kernels_does_not_need_it():
    optimizer._stop()
    kind = strided(2, "f32")
    ext.jit(f"""func.func @f(%a: {kind}, %b: {kind}) {{
      linalg.add ins(%a, %a : {kind}, {kind}) outs(%b : {kind})
      return
    }}""")
    assert optimizer._server is None


def test_a_loop_with_a_check_is_unrolled_without_more_exits():
    body = """%k = affine.load %keys[%i] : !keys
    %x = memref.load %table[%k] : !table
    affine.store %x, %out[%i] : !out"""
    kinds = {"keys": "memref<?xindex>", "table": "memref<?xf32>", "out": "memref<?xf32>"}
    lib, (table, out) = ext.jit(loops(kinds, "i", body)), np.zeros((2, 99), "f4")
    assert "xtraiter" in lib.llvm_ir
    with pytest.raises(ext.RuntimeCheckError, match="index 70 "):
        lib.kernel(np.arange(99), table[:70] + 1, out)
    np.testing.assert_array_equal(out, np.arange(99) < 70)
