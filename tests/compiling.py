"""Short ways to compile one function, and to run Python in a process of its own."""

import ctypes
import subprocess
import sys
import textwrap

import pytest
from support import ROOT

import xdsl_memref_ext as ext

STRIDED = "strided<[?], offset: ?>"
STRIDED_2D = "strided<[?, ?], offset: ?>"
CONSTANTS = " ".join(f"%c{n} = arith.constant {n} : index" for n in range(3))


def function(signature, body="", name="f"):
    """The text of a function in which %c0, %c1 and %c2 exist. Its body starts on line 2."""
    ending = "" if ") ->" in signature else "return"
    return f"func.func @{name}{signature} {{ {CONSTANTS}\n{body.strip()}\n{ending} }}\n"


def compiled(signature, body="", rest="", **options):
    """`rest` is what else the module holds."""
    return ext.jit(function(signature, body) + rest, **options).f


def fails(message):
    return pytest.raises(ext.RuntimeCheckError, match=message)


class _MallocInfo(ctypes.Structure):
    _fields_ = (("fields", ctypes.c_size_t * 10),)


def heap_bytes():
    """How much memory from `malloc` is in use."""
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = _MallocInfo
    fields = mallinfo().fields
    return fields[4] + fields[7]


def run_python(script):
    """The output of a script that must end well."""
    command = [sys.executable, "-X", "dev", "-c", textwrap.dedent(script)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, cwd=ROOT / "tests")
    assert done.returncode == 0, done.stderr
    return done.stdout
