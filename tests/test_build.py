"""`memref-ext build`, with callers in C and C++."""

import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from support import RUN_PROGRAMS, RUNNER_LIBRARIES, expected_output, needs_runner_libraries

from xdsl_memref_ext.backend.machine import Machine
from xdsl_memref_ext.cli import main

COMPILERS = [c for c in ("gcc", "g++", "clang-22") if shutil.which(c)]
needs_cc = pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")

MODULE = r"""
func.func @turn(%a: memref<?x?xf32>, %out: memref<?x?xf32>) {
  %t = memref.transpose %a (i, j) -> (j, i) : memref<?x?xf32> to memref<?x?xf32, strided<[1, ?]>>
  memref.copy %t, %out : memref<?x?xf32, strided<[1, ?]>> to memref<?x?xf32>
  return
}
func.func @rank_of(%a: memref<*xf32>) -> index {
  %rank = memref.rank %a : memref<*xf32>
  return %rank : index
}
func.func @filled(%n: index, %value: i16) -> memref<?xi16> {
  %new = memref.alloc(%n) {alignment = 256} : memref<?xi16>
  linalg.fill ins(%value : i16) outs(%new : memref<?xi16>)
  return %new : memref<?xi16>
}
func.func @erased(%n: index) -> memref<*xi16> {
  %seven = arith.constant 7 : i16
  %new = func.call @filled(%n, %seven) : (index, i16) -> memref<?xi16>
  %any = memref.cast %new : memref<?xi16> to memref<*xi16>
  return %any : memref<*xi16>
}
func.func @several(%b: i1, %c: i8, %x: f64, %m: memref<f32>) -> (i1, i8, f64, memref<f32>, i1) {
  return %b, %c, %x, %m, %b : i1, i8, f64, memref<f32>, i1
}
func.func @is_odd(%n: i8) -> i1 {
  %odd = arith.trunci %n : i8 to i1
  return %odd : i1
}
func.func @twice(%x: f16) -> f16 {
  %y = arith.addf %x, %x : f16
  return %y : f16
}
func.func @exchange(%z: complex<f32>, %m: memref<complex<f32>>) -> complex<f32> {
  %old = memref.load %m[] : memref<complex<f32>>
  memref.store %z, %m[] : memref<complex<f32>>
  return %old : complex<f32>
}
func.func @free(%int: ui8) -> ui8 { return %int : ui8 }
func.func @a.b(%x: i32) -> i32 { return %x : i32 }
func.func @"odd */ #error \0A ??/ /* é\\"(%x: i32) -> i32 { return %x : i32 }
func.func @"with\00nul"() { return }
func.func @"versioned@1"() { return }
func.func @wide(%x: i128, %v: vector<4xf32>) { return }
func.func @opaque(%v: memref<2xvector<4xf32>>, %h: memref<?xbf16>) { return }
"""

CALLER = """
#include <assert.h>
#include <stdlib.h>
#include "m.h"
#include "m.h"

static float a[37 * 53], b[53 * 37];

int main(int count, char **arguments) {
  (void)arguments;
  for (int k = 0; k < 37 * 53; k++) a[k] = (float)k;
  memref_2d_f32 in = {a, a, 0, {37, 53}, {53, 1}}, out = {b, b, 0, {53, 37}, {37, 1}};
  if (count > 1) out.sizes[0] = 52;
  _mlir_ciface_turn(&in, &out);
  for (int i = 0; i < 37; i++)
    for (int j = 0; j < 53; j++) assert(b[j * 37 + i] == a[i * 53 + j]);

  memref_unranked any = {2, &in};
  assert(_mlir_ciface_rank_of(&any) == 2);

  memref_1d_i16 made;
  _mlir_ciface_filled(&made, 100, -3);
  assert(made.sizes[0] == 100 && made.aligned[99] == -3 && (uintptr_t)made.aligned % 256 == 0);
  free(made.allocated);

  _mlir_ciface_erased(&any, 5);
  made = *(memref_1d_i16 *)any.descriptor;
  assert(any.rank == 1 && made.sizes[0] == 5 && made.aligned[4] == 7);
  free(made.allocated);
  free(any.descriptor);

  memref_0d_f32 one = {a, a + 1, 0};
  memref_results_several all;
  _mlir_ciface_several(&all, true, -5, 0.25, &one);
  assert(all.result0 == 1 && all.result1 == -5 && all.result2 == 0.25 && all.result4 == 1);
  assert(all.result3.allocated == a && all.result3.aligned == a + 1);

  assert(_mlir_ciface_is_odd(6) == 0 && _mlir_ciface_is_odd(-1) == 1);
  assert(_mlir_ciface_twice((_Float16)1.5) == 3);

  memref_complex_f32 held = {1, 2}, old;
  memref_0d_complex_f32 place = {&held, &held, 0};
  _mlir_ciface_exchange(&old, 3, 4, &place);
  assert(old.real == 1 && old.imag == 2 && held.real == 3 && held.imag == 4);

  assert(_mlir_ciface_free(200) == 200 && _mlir_ciface_a_dot_b(-9) == -9);
  return 0;
}
"""

# This knows only MLIR's documented conventions, and not our header.
CALLER_FOR_MLIR = """
#include <stdint.h>
struct Matrix { float *allocated, *aligned; intptr_t offset, sizes[2], strides[2]; };
void _mlir_ciface_turn(struct Matrix *, struct Matrix *);
void turn(float *, float *, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t,
          float *, float *, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t);
int main(void) {
  float a[6] = {0, 1, 2, 3, 4, 5}, b[6], c[6];
  struct Matrix in = {a, a, 0, {2, 3}, {3, 1}}, out = {b, b, 0, {3, 2}, {2, 1}};
  _mlir_ciface_turn(&in, &out);
  turn(b, b, 0, 3, 2, 2, 1, c, c, 0, 2, 3, 3, 1);
  return !(b[1] == 3 && b[4] == 2 && c[1] == 1 && c[4] == 4);
}
"""


@pytest.fixture(autouse=True)
def directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m.mlir").write_text(MODULE)


def build(line):
    assert main(["build", *line.split()]) == 0


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("checks", ["", "--unchecked"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_caller_that_uses_the_header(compiler, checks):
    build(f"m.mlir -o m.o --header m.h {checks}")
    Path("caller.c").write_text(CALLER)
    run(compiler, "-O2", "-Wall", "-Wextra", "-Werror", "caller.c", "m.o", "-o", "caller")
    run("./caller")
    if not checks:
        done = subprocess.run(["./caller", "wrong"], capture_output=True, text=True)
        assert done.returncode == -signal.SIGABRT
        assert done.stderr.startswith(
            "m.mlir:4:3: 'memref.copy' op shapes differ: axis 0 has size 53"
        )


def test_the_header_says_what_it_leaves_out():
    build("m.mlir -o m.ll --header m.h")
    header = Path("m.h").read_text()
    assert "Not declared: C has no portable type for i128" in header
    assert "_mlir_ciface_opaque(memref_1d_opaque *, memref_1d_bf16 *);" in header
    assert header.isascii() and "\n#error" not in header


@needs_cc
@pytest.mark.parametrize("output", ["m.so", "m.s", "m.ll"])
def test_a_caller_written_for_mlir(output):
    if output == "m.ll" and "clang-22" not in COMPILERS:
        pytest.skip("clang-22 is not installed")
    build(f"m.mlir -o {output}")
    Path("caller.c").write_text(CALLER_FOR_MLIR)
    run("clang-22" if output == "m.ll" else "cc", "caller.c", f"./{output}", "-o", "caller")
    run("./caller")


@needs_cc
def test_run_finds_functions_in_a_built_library(capsys):
    build("m.mlir -o m.so")
    Path("user.mlir").write_text("""
      func.func private @turn(memref<?x?xf32>, memref<?x?xf32>) attributes {llvm.emit_c_interface}
      func.func @main() -> memref<?x?xf32> {
        %one = arith.constant 1 : index
        %x = arith.constant 2.5 : f32
        %a = memref.alloc(%one, %one) : memref<?x?xf32>
        %b = memref.alloc(%one, %one) : memref<?x?xf32>
        linalg.fill ins(%x : f32) outs(%a : memref<?x?xf32>)
        func.call @turn(%a, %b) : (memref<?x?xf32>, memref<?x?xf32>) -> ()
        return %b : memref<?x?xf32>
      }""")
    assert main(["run", "user.mlir", "-l", "m.so"]) == 0
    assert capsys.readouterr().out == "[[2.5]]\n"


def run_as_executable(path):
    assert main(["build", str(path), "-o", "main.o"]) == 0
    run("cc", "main.o", *RUNNER_LIBRARIES, f"-Wl,-rpath,{RUNNER_LIBRARIES[0].parent}", "-o", "main")
    return run("./main")


@needs_cc
@needs_runner_libraries
@pytest.mark.parametrize("path", RUN_PROGRAMS[::3], ids=lambda path: path.stem)
def test_programs_as_executables(path):
    assert run_as_executable(path).split() == " ".join(expected_output(path)).split()


@needs_cc
@needs_runner_libraries
@pytest.mark.parametrize("attributes", ["", "attributes {llvm.emit_c_interface}"])
def test_the_runner_library_of_mlir_reads_our_descriptors(attributes):
    Path("print.mlir").write_text(f"""
      memref.global "private" constant @g : memref<2x3xi32> = dense<[[0, 1, 2], [3, 4, 5]]>
      func.func private @printMemrefI32(memref<*xi32>) {attributes}
      func.func @main() {{
        %g = memref.get_global @g : memref<2x3xi32>
        %v = memref.subview %g[1, 0] [2, 2] [-1, 2] : memref<2x3xi32> to memref<2x2xi32, strided<[-3, 2], offset: 3>>
        %any = memref.cast %v : memref<2x2xi32, strided<[-3, 2], offset: 3>> to memref<*xi32>
        func.call @printMemrefI32(%any) : (memref<*xi32>) -> ()
        return
      }}""")
    printed = " ".join(run_as_executable("print.mlir").split())
    assert printed.endswith("offset = 3 sizes = [2, 2] strides = [-3, 2] data = [[3, 5], [0, 2]]")


@pytest.mark.parametrize(
    ("machine", "instruction"),
    [
        ("--target aarch64-linux-gnu --cpu neoverse-n1", r"(zip|trn)1\s+v\d+\.4s"),
        ("--target riscv64-linux-gnu", r"fadd\.s\s+\w+, fa"),
        ("--target x86_64-linux-gnu --cpu haswell", r"%ymm"),
    ],
)
def test_other_machines(machine, instruction):
    build(f"m.mlir -o m.s {machine}")
    assembly = Path("m.s").read_text()
    assert re.search(instruction, assembly) and "%zmm" not in assembly


@pytest.mark.parametrize("cpu", ["znver2", "znver3"])
def test_avx_code_has_no_instruction_in_the_old_encoding(cpu):
    Path("m.mlir").write_text("""
      func.func @mix(%a: memref<?x4x68xi8>, %out: memref<?x68x4xi8>) {
        linalg.transpose ins(%a : memref<?x4x68xi8>) outs(%out : memref<?x68x4xi8>) permutation = [0, 2, 1]
        return
      }""")
    build(f"m.mlir -o m.s --target x86_64-linux-gnu --cpu {cpu}")
    on_vectors = re.findall(r"(?m)^\s+(\w+)\s.*%[xyz]mm", Path("m.s").read_text())
    assert on_vectors and [name for name in on_vectors if not name.startswith("v")] == []
    assert "+sse4a" not in Machine().features


def test_llvm_ir_names_its_cpu():
    build("m.mlir -o m.ll --target aarch64-linux-gnu --cpu cortex-a72")
    text = Path("m.ll").read_text()
    assert '"target-cpu"="cortex-a72"' in text and 'triple = "aarch64-unknown-linux-gnu"' in text


@pytest.mark.parametrize(
    ("cpu", "vector_bytes"),
    [("", 16), ("btver2", 16), ("tremont", 16), ("alderlake", 32), ("knl", 32), ("cooperlake", 64)],
)
def test_the_vector_width_follows_the_cpu(cpu, vector_bytes):
    assert Machine("x86_64-linux-gnu", cpu).target.vector_bytes == vector_bytes


@needs_cc
@pytest.mark.parametrize("checks", ["", "--unchecked"])
def test_the_header_declares_the_storage_of_tiles_and_nested_functions(checks):
    Path("tiles.mlir").write_text("""
    !tiles = memref<?xi32, affine_map<(i) -> (i floordiv 4, i mod 4)>>
    module { module @inner {
      func.func @tile(%from: memref<?xi32>, %n: index) -> !tiles {
        %to = memref.alloc(%n) : !tiles
        memref.copy %from, %to : memref<?xi32> to !tiles
        return %to : !tiles
      }
    } }""")
    Path("caller.c").write_text("""#include "tiles.h"
    int main(void) {
      int32_t a[6] = {1, 2, 3, 4, 5, 6};
      memref_1d_i32 from = {a, a, 0, {6}, {1}};
      memref_2d_i32 to;
      _mlir_ciface_tile(&to, &from, 6);
      return !(to.sizes[0] == 2 && to.sizes[1] == 4 && to.aligned[to.strides[0] + 1] == 6);
    }""")
    build(f"tiles.mlir -o tiles.o --header tiles.h {checks}")
    run("cc", "-Werror", "caller.c", "tiles.o", "-o", "caller")
    run("./caller")


def test_a_lowered_module_gets_no_empty_header(capsys):
    Path("lowered.mlir").write_text("llvm.func @_mlir_ciface_f() { llvm.return }")
    assert main(["build", "lowered.mlir", "-o", "lowered.o", "--header", "lowered.h"]) == 1
    assert "lowered already" in capsys.readouterr().err and not Path("lowered.h").exists()
