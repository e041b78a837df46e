"""`memref-ext run`, and what all subcommands do about mistakes."""

import errno
import os
import signal
import subprocess
import sys
from importlib.metadata import version

import numpy as np
import pytest
from support import RUN_PROGRAMS, expected_output

from xdsl_memref_ext.cli import main

COMMAND = [sys.executable, "-m", "xdsl_memref_ext.cli"]
PROGRAM = """
func.func @scale(%a: memref<?x?xf32>, %by: f32, %out: memref<?x?xf32>) {
  linalg.map ins(%a : memref<?x?xf32>) outs(%out : memref<?x?xf32>) (%x: f32, %old: f32) {
    %y = arith.mulf %x, %by : f32
    linalg.yield %y : f32
  }
  return
}
func.func @same(%i: i64, %x: f32, %b: i1, %z: complex<f64>) -> (i64, f32, i1, complex<f64>) {
  return %i, %x, %b, %z : i64, f32, i1, complex<f64>
}
func.func @flat(%a: memref<2x3xf32>) -> memref<6xf32> {
  %flat = memref.collapse_shape %a [[0, 1]] : memref<2x3xf32> into memref<6xf32>
  return %flat : memref<6xf32>
}
func.func @at(%a: memref<?x?xf32>, %i: index) -> f32 {
  %x = memref.load %a[%i, %i] : memref<?x?xf32>
  return %x : f32
}
"""
A = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.mlir").write_text(PROGRAM)
    np.save("a.npy", A)


def memref_ext(line):
    return main(line.split())


def contents(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.is_file()}


@pytest.mark.parametrize("path", RUN_PROGRAMS, ids=lambda path: path.stem)
def test_programs_print_what_they_expect(path, capsys):
    assert main(["run", str(path)]) == 0
    assert capsys.readouterr().out.split() == " ".join(expected_output(path)).split()


@pytest.mark.parametrize(
    "line",
    [
        "p.mlir -e same -0x10 -1e-1 true -1+2j",
        "-e same p.mlir -16 --unchecked -.1 1 --threads 1 -1+2j -p canonicalize,cse",
        "--entry=@same p.mlir -- -016 -0.1 1 -1+2j",
    ],
)
def test_numbers_and_options_in_any_order(line, capsys):
    assert main(["run", *line.split()]) == 0
    assert capsys.readouterr().out.split() == ["-16", "-0.1", "True", "(-1+2j)"]


@pytest.mark.parametrize("stored", [A, np.asfortranarray(A), A.astype(">f4")])
def test_saves_a_written_argument(stored):
    np.save("a.npy", stored)
    assert memref_ext("run p.mlir -e scale a.npy -2 zeros:2x3 --save out=b") == 0
    np.testing.assert_array_equal(np.load("b"), -2 * A)


def test_prints_the_results_that_it_does_not_save(capsys):
    assert memref_ext("run p.mlir -e flat a.npy") == 0
    assert capsys.readouterr().out == "[0. 1. 2. 3. 4. 5.]\n"
    assert memref_ext("run p.mlir -e same 1 2 0 3 --save result1=x.npy") == 0
    assert capsys.readouterr().out.split() == ["1", "False", "(3+0j)"]
    assert np.load("x.npy") == 2 and np.load("x.npy").dtype == np.float32


def test_an_output_keeps_its_link_and_mode(tmp_path):
    (tmp_path / "old.npy").touch(0o600)
    os.symlink("old.npy", "link.npy")
    assert memref_ext("run p.mlir -e flat a.npy --save result=link.npy") == 0
    assert os.path.islink("link.npy") and os.stat("old.npy").st_mode & 0o777 == 0o600
    np.testing.assert_array_equal(np.load("old.npy"), A.ravel())


MISTAKES = {
    "run missing.mlir": "missing.mlir: No such file",
    "run .": "Is a directory",
    "run a.npy": "a.npy:1:1: error",
    "run p.mlir": "no public function 'main'. It has: scale, same, flat, at",
    "run p.mlir -e flat": "@flat(a: memref<2x3xf32>) takes 1 ARG, not 0",
    "run p.mlir -e flat 3": "argument 1 ('a') must be an array",
    "run p.mlir -e flat missing.npy": "No such file",
    "run p.mlir -e flat p.mlir": "'p.mlir' is not a number",
    "run p.mlir -e flat cut.npy": "'cut.npy' is not a number",
    "run p.mlir -e flat objects.npy": "'objects.npy' is not a number",
    "run p.mlir -e flat zeros:3y": "a shape is written like",
    "run p.mlir -e flat zeros:3x2": "does not fit",
    "run p.mlir -e at a.npy 0.5": "must be an integer",
    "run p.mlir -e at a.npy 2 --save result=old.so": "p.mlir:17:3: 'memref.load' op index 2 is out",
    "run p.mlir -e flat a.npy --save result=./a.npy": "it is also an input",
    "run p.mlir -e flat a.npy --save result=b --save a=b": "it is also another output",
    "run p.mlir -e flat a.npy --save result=no/b.npy": "its directory does not exist",
    "run p.mlir -e flat a.npy --save result=.": "it is a directory",
    "run p.mlir -e flat a.npy --save b.npy": "expected NAME=FILE",
    "run p.mlir -p canonicalise": "Try 'canonicalize'",
    "run p.mlir -p cse{": "-p cse{: ",
    "run p.mlir -p cse{speed=3}": "speed",
    "run p.mlir --threads 0": "must be positive",
    "run p.mlir -l missing.so": "missing.so",
    "build p.mlir -o p.o --header " + "h" * 300: "too long",
    "build p.mlir -o p.exe": "must end in one of",
    "build p.mlir -o old.so --header p.mlir": "it is also an input",
    "build a.npy -o old.so --header p.h": "a.npy:1:1: error",
    "build p.mlir -o p.o --cpu pentium9": "LLVM knows no CPU 'pentium9'",
    "build p.mlir -o p.o --target x86_64-linux-gnu --cpu i386": "LLVM cannot compile",
    "build p.mlir -o p.o --target abacus": "LLVM has no target 'abacus'",
    "build p.mlir -o p.o --target amdgcn": "cannot call the C library",
    "build p.mlir -o p.o --target bpfel": "LLVM cannot compile",
    "build p.mlir -o p.o --target i686-linux-gnu": "not 64-bit and little-endian",
    "build p.mlir -o p.o --target s390x-linux-gnu": "not 64-bit and little-endian",
    "build p.mlir -o old.so --header p.h": "could not link",
    "explain p.mlir --svg p.mlir": "it is also an input",
}


@pytest.mark.parametrize("line", MISTAKES)
def test_a_mistake_gives_a_message_and_changes_no_file(line, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("CC", "false")
    (tmp_path / "old.so").write_text("kept")
    (tmp_path / "cut.npy").write_bytes((tmp_path / "a.npy").read_bytes()[:-3])
    np.save("objects.npy", np.array([None]))
    before = contents(tmp_path)
    assert memref_ext(line) == 1
    assert MISTAKES[line] in capsys.readouterr().err
    assert contents(tmp_path) == before


def test_a_failed_write_leaves_the_other_files_alone(tmp_path, capsys, monkeypatch):
    def fill_the_disk(file, arr):
        file.write(b"some")
        if arr.ndim == 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(np, "save", fill_the_disk)
    (tmp_path / "b.npy").write_text("kept")
    before = contents(tmp_path)
    assert memref_ext("run p.mlir -e flat a.npy --save result=b.npy --save a=c.npy") == 1
    assert "cannot write 'c.npy': No space left" in capsys.readouterr().err
    assert contents(tmp_path) == before


def test_standard_input_with_a_byte_order_mark_and_crlf():
    text = "\ufeff// é\n".encode() + PROGRAM.replace("\n", "\r\n").encode()
    done = subprocess.run(
        [*COMMAND, "run", "-", "-e", "at", "a.npy", "1"], input=text, capture_output=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"4.0\n", b"")


@pytest.mark.parametrize("line", ["--help", "run --help", "build -h", "explain -h", "--version"])
def test_help_and_version_load_no_compiler(line):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *line.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert ("examples:" if "-h" in line else version("xdsl-memref-ext")) in done.stdout
    assert not any(heavy in done.stderr for heavy in ("numpy", "llvmlite", "xdsl.ir"))


def endless(tmp_path, before, inside):
    (tmp_path / "loop.mlir").write_text(f"""
      func.func @main() {{
        %one = arith.constant 1 : i64
        {before}
        cf.br ^again
      ^again:
        {inside}
        cf.br ^again
      }}""")
    command = [sys.executable, "-u", *COMMAND[1:], "run", "loop.mlir"]
    return subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGPIPE])
def test_ctrl_c_and_a_closed_pipe_end_native_code_quietly(tmp_path, ending):
    show = "vector.print %one : i64"
    with endless(tmp_path, show, show * (ending == signal.SIGPIPE)) as process:
        try:
            assert process.stdout.readline() == b"1\n"
            process.send_signal(ending) if ending == signal.SIGINT else process.stdout.close()
            assert process.wait(30) in (-ending, 128 + ending)
            assert process.stderr.read() == b""
        finally:
            process.kill()
