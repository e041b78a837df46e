"""What compiled functions take from Python, what they refuse, and how they behave as objects."""

import array
import inspect
import multiprocessing
import pickle
import pydoc
import threading
from concurrent.futures import ThreadPoolExecutor
from math import copysign

import ml_dtypes
import numpy as np
import pytest
from compiling import STRIDED, STRIDED_2D, compiled, function, run_python
from numpy.lib.stride_tricks import as_strided

import xdsl_memref_ext as ext

V = f"memref<?xf32, {STRIDED}>"
COPY = function(f"(%source: {V}, %out: {V})", f"memref.copy %source, %out : {V} to {V}")


def identity(kind):
    return compiled(f"(%value: {kind}) -> {kind}", f"return %value : {kind}")


def read_only(values):
    values.flags.writeable = False
    return values


@pytest.fixture(scope="module")
def copy():
    return ext.jit(COPY).f


@pytest.mark.parametrize(
    ("element", "dtype", "lanes"),
    [
        ("i1", bool, ()),
        ("i8", np.uint8, ()),
        ("i16", np.int16, ()),
        ("i32", np.int32, ()),
        ("i64", np.int64, ()),
        ("index", np.int64, ()),
        ("f16", np.float16, ()),
        ("bf16", ml_dtypes.bfloat16, ()),
        ("f32", np.float32, ()),
        ("f64", np.float64, ()),
        ("complex<f32>", np.complex64, ()),
        ("complex<f64>", np.complex128, ()),
        ("vector<4xf32>", np.float32, (4,)),
        ("vector<3x2xi16>", np.int16, (3, 2)),
    ],
)
def test_every_element_type_is_viewed_loaded_stored_and_copied(element, dtype, lanes):
    kind = f"memref<?x{element}, {STRIDED}>"
    f = compiled(
        f"(%a: {kind}, %b: {kind}, %one: memref<{element}>, %x: {element}) -> ({element}, {kind})",
        f"""memref.copy %a, %b : {kind} to {kind}
        %old = memref.load %one[] : memref<{element}>
        memref.store %x, %one[] : memref<{element}>
        %view = memref.transpose %b (i) -> (i) : {kind} to {kind}
        return %old, %view : {element}, {kind}""",
    )
    data = (np.random.default_rng(0).integers(0, 3, (12, *lanes))).astype(dtype)
    data = data * dtype(1 + 2j) if "complex" in element else data
    for source in (data[::-2], data[:0]):
        one, new = np.ones(lanes, dtype), np.zeros(lanes, dtype)[()]
        old, view = f(source, target := np.zeros_like(source), one, new)
        assert np.array_equal(old, np.ones(lanes)) and not one.any()
        assert np.array_equal(target, source) and np.array_equal(view, source)


def test_arrays_go_in_without_a_copy_whatever_their_strides():
    ranked, unranked = identity(f"memref<?x?xf64, {STRIDED_2D}>"), identity("memref<*xf64>")
    a = np.arange(24.0).reshape(4, 6)
    odd_unit_axis = as_strided(a, (1, 3), (3, 8))
    for view in (a, a.T, a[::-1, 4::-2], np.broadcast_to(a[0], (5, 6)), a[:, 2:3], odd_unit_axis):
        for result in (ranked(view), unranked(view)):
            assert np.array_equal(result, view) and result.ctypes.data == view.ctypes.data
    assert ranked(a[:0]).shape == (0, 6)
    assert unranked(np.array(3.0)).shape == ()


def test_rank_64():
    given = np.arange(8.0).reshape((1,) * 61 + (2, 2, 2))
    for kind in ("memref<*xf64>", f"memref<{'?x' * 64}f64>"):
        f = compiled(f"(%a: {kind}, %b: {kind})", f"memref.copy %a, %b : {kind} to {kind}")
        f(given, target := np.zeros_like(given))
        assert np.array_equal(target, given)


def test_an_array_that_does_not_fit_is_refused_by_name():
    f = compiled("(%n: index, %image: memref<?x3xf32>)")
    good = np.zeros((2, 3), np.float32)
    misaligned = np.frombuffer(bytearray(25), np.float32, offset=1).reshape(2, 3)
    for value, error, message in [
        (good.astype(float), TypeError, "has the dtype float64, but .* needs float32"),
        (good.view(np.int32), TypeError, "has the dtype int32"),
        (good.astype(">f4"), TypeError, "has .* not in native byte order"),
        (good.tolist(), TypeError, "must be an array, not list"),
        (None, TypeError, "must be an array"),
        (np.float32(1), TypeError, "must be an array"),
        (good[0], ValueError, "has rank 1"),
        (good.reshape(3, 2), ValueError, "does not fit .* axis 1 has size 2"),
        (np.asfortranarray(good), ValueError, r"does not fit .* strides are \[1, 2\]"),
        (misaligned, ValueError, "is not aligned"),
        (np.zeros((2, 3), "f4,i1")["f0"], ValueError, "has the strides .* not all multiples"),
    ]:
        with pytest.raises(error, match=rf"f\(\): argument 2 \('image'\) {message}"):
            f(1, value)
    for arguments in [(), (1,), (1, good, 2)]:
        with pytest.raises(TypeError, match=r"takes 2 arguments \(n, image\)"):
            f(*arguments)
    assert f(image=good, n=1) is None


@pytest.mark.parametrize(
    ("kind", "good", "out_of_range", "wrong"),
    [
        ("i1", [True, False, np.True_, 1], [2, -1], [0.5]),
        ("i8", [-128, 127, np.int64(5), True], [256, -129], [1.0, "1", None, np.ones(1, int)]),
        ("ui8", [0, 255], [-1, 256], []),
        ("ui64", [2**64 - 1], [-1, 2**64], []),
        ("index", [-(2**63), 2**63 - 1, np.array(3)], [2**63, 10**30], [np.float64(1)]),
        ("i128", [-(2**127), 2**100], [2**128], []),
        ("f16", [0.5, 3], [], []),
        ("f32", [0.5, 3, np.float16(2), float("inf")], [10**400], [1j, "1.0", np.ones(2)]),
        ("complex<f64>", [1 + 2j, 3.0], [], ["1"]),
        ("complex<i16>", [b"abcd"], [], [1.0, b"a"]),
        ("!llvm.ptr", [0, 2**63 + 1], [-1], [1.0]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_scalars(kind, good, out_of_range, wrong):
    f = identity(kind)
    assert [f(value) for value in good] == good
    for error, values in ((ValueError, out_of_range), (TypeError, wrong)):
        for value in values:
            with pytest.raises(error, match=r"argument 1 \('value'\) (is|must)"):
                f(value)


ROUTES = {
    "directly": f"%x = memref.cast %a : {V} to {V}  %y = memref.cast %b : {V} to {V}",
    "call": f"%y, %x = call @swap(%a, %b) : ({V}, {V}) -> ({V}, {V})",
    "select": f"%x = arith.select %yes, %a, %a : {V}  %y = arith.select %yes, %b, %b : {V}",
    "for": f"""%x, %y = scf.for %i = %c0 to %c2 step %c1 iter_args(%p = %a, %q = %b) -> ({V}, {V}) {{
        scf.yield %p, %q : {V}, {V} }}""",
    "while": f"""%y, %x = scf.while (%p = %a, %q = %b) : ({V}, {V}) -> ({V}, {V}) {{
        %no = arith.xori %yes, %yes : i1  scf.condition(%no) %q, %p : {V}, {V}
        }} do {{ ^bb0(%r: {V}, %s: {V}): scf.yield %s, %r : {V}, {V} }}""",
    "branch": f"cf.br ^next(%b, %a : {V}, {V})  ^next(%y: {V}, %x: {V}):",
    "switch": f"""%k = arith.constant 0 : i32
        cf.switch %k : i32, [default: ^next(%b, %a : {V}, {V}), 1: ^next(%b, %a : {V}, {V})]
        ^next(%y: {V}, %x: {V}):""",
    "printed": f"""%u = memref.cast %a : {V} to memref<*xf32>
        call @printMemrefF32(%u) : (memref<*xf32>) -> ()
        %x = memref.cast %u : memref<*xf32> to {V}  %y = memref.transpose %b (i) -> (i) : {V} to {V}""",
}


@pytest.mark.parametrize("route", ROUTES)
def test_a_read_only_array_is_refused_only_where_it_may_be_written(route):
    f = compiled(
        f"(%a: {V}, %b: {V}, %yes: i1)",
        f"{ROUTES[route]}\nlinalg.add ins(%x, %x : {V}, {V}) outs(%y : {V})",
        "func.func private @printMemrefF32(memref<*xf32>)\n"
        + function(f"(%a: {V}, %b: {V}) -> ({V}, {V})", f"return %b, %a : {V}, {V}", "swap"),
    )
    frozen, out = read_only(np.ones(3, np.float32)), np.zeros(3, np.float32)
    f(frozen, out, True)
    assert out.tolist() == [2, 2, 2]
    with pytest.raises(ValueError, match=r"argument 2 \('b'\) is read-only"):
        f(out, frozen, True)


def test_a_view_of_a_read_only_array_is_read_only():
    f = identity(V)
    assert f(np.ones(2, np.float32)).flags.writeable
    assert not f(read_only(np.ones(2, np.float32))).flags.writeable


class Tensor:
    def __init__(self, values):
        self.__dlpack__, self.__dlpack_device__ = values.__dlpack__, values.__dlpack_device__


class OldTensor:
    def __init__(self, values):
        self.values = values

    def __dlpack__(self, stream=None):
        return self.values.__dlpack__()


def test_the_buffer_protocol_and_dlpack(copy):
    source, out = np.float32([1, 2, 3, 4]), array.array("f", [0, 0])
    copy(Tensor(source[::-2]), out)
    assert out.tolist() == [4, 2]
    copy(OldTensor(source[:2]), memoryview(out)[::-1])
    assert out.tolist() == [2, 1]
    copy(memoryview(source.tobytes()).cast("f"), Tensor(target := np.zeros(4, np.float32)))
    assert target.tolist() == [1, 2, 3, 4]
    for frozen in (memoryview(bytes(16)).cast("f"), Tensor(read_only(target))):
        with pytest.raises(ValueError, match="'out'.* is read-only"):
            copy(source, frozen)
    with pytest.raises(TypeError, match="'source'.* has the dtype uint8"):
        copy(b"abcd", source)


def test_help_shows_the_signature(copy):
    assert list(inspect.signature(copy).parameters) == ["source", "out"]
    text = pydoc.render_doc(copy, renderer=pydoc.plaintext)
    assert "f(source, out)" in text and f"out: {V}, may be written" in text


def test_odd_names():
    names = ["malloc", "free", "memcpy", "snprintf", "sin", "main", "printI64", "PyErr_Occurred"]
    names += ["llvm_ir", "assembly", "__class__", "__reduce__", "results", "class", "llvm.trap"]
    names += ["a b", "é.ü", 'q"\\', "%s\n", "1", "_mlir_ciface_free", "nul\0"]
    body = "%m = memref.alloc() : memref<4xf32>  %k = arith.constant {} : i32  return %k : i32"
    quoted = ['"' + "".join(f"\\{byte:02X}" for byte in name.encode()) + '"' for name in names]
    lib = ext.jit("".join(function("() -> i32", body.format(k), q) for k, q in enumerate(quoted)))
    assert list(lib) == names
    assert [lib[name]() for name in names] == list(range(len(names)))
    assert [pickle.loads(pickle.dumps(lib[name]))() for name in names] == list(range(len(names)))
    assert lib.free() == 1 and "define" in lib.llvm_ir and ".text" in lib.assembly
    with pytest.raises(AttributeError, match="no public function 'nothing'. It has: malloc"):
        _ = lib.nothing


def test_wrong_options_are_refused():
    with pytest.raises(TypeError, match="source must be"):
        ext.jit(42)
    with pytest.raises(ValueError, match="threads must be"):
        ext.jit("", threads=0)
    with pytest.raises(TypeError, match="must be callable"):
        ext.jit("", externals={"g": 1})


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_functions_and_their_errors_travel_through_multiprocessing(method):
    f = compiled("(%a: i32) -> i32", "%q = arith.divsi %a, %a : i32  return %q : i32")
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.map(f, [3, 4]) == [1, 1]
        with pytest.raises(ext.RuntimeCheckError, match="<string>:2:.*division by zero"):
            pool.apply(f, [0])


def test_pickling_a_module_keeps_every_bit():
    constants = {
        "2xf32": "[0.0, -0.0]",
        "9xi1": "[true, false, true, false, false, false, false, true, true]",
        "3xi1": "true",
        "0xf32": "",
        "100000xf16": "1.5",
    }
    text = "".join(
        f"memref.global @g{k} : memref<{kind}> = dense<{value}>\n"
        + function(
            f"() -> memref<{kind}>",
            f"%g = memref.get_global @g{k} : memref<{kind}>  return %g : memref<{kind}>",
            f"f{k}",
        )
        for k, (kind, value) in enumerate(constants.items())
    )
    lib = ext.jit(ext.parse(text))
    other = pickle.loads(data := pickle.dumps(lib))
    assert len(data) < 10_000 and copysign(1, other.f0()[1]) == -1
    assert [other[name]().tobytes() for name in lib] == [lib[name]().tobytes() for name in lib]


def test_the_gil_is_released_during_a_call():
    wait = compiled(
        "(%started: memref<i64>, %flag: memref<i64>)",
        """%zero = arith.constant 0 : i64
        %one = arith.constant 1 : i64
        memref.store %one, %started[] : memref<i64>
        scf.while : () -> () {
          %seen = memref.atomic_rmw addi %zero, %flag[] : (i64, memref<i64>) -> i64
          %unset = arith.cmpi eq, %seen, %zero : i64
          scf.condition(%unset)
        } do { scf.yield }""",
    )
    started, flag = np.array(0), np.array(0)
    (thread := threading.Thread(target=wait, args=(started, flag))).start()
    while not started:
        thread.join(0.001)
    flag[...] = 1
    thread.join()
    assert started == 1


def test_many_threads_call_and_compile(copy):
    def work(seed):
        own = compiled("() -> index", f"%k = arith.constant {seed} : index  return %k : index")
        source = np.arange(40_000 + seed, dtype=np.float32)[:: seed + 1]
        for _ in range(30):
            copy(source, out := np.zeros_like(source))
            assert np.array_equal(out, source)
            with pytest.raises(ext.RuntimeCheckError, match=f"and {seed} in the target"):
                copy(source, out[:seed])
        return own()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == list(range(8))


def test_fork_while_another_thread_compiles():
    script = """
        import os, signal, threading
        from compiling import compiled
        from xdsl_memref_ext import jit

        def answer():
            return compiled("() -> index", "%m = memref.alloc() : memref<f32> return %c2 : index")()

        def keep_compiling():
            while not done.is_set():
                answer()

        done = threading.Event()
        (thread := threading.Thread(target=keep_compiling)).start()
        for _ in range(4):
            done.wait(0.02)
            if (child := os.fork()) == 0:
                signal.alarm(60)
                os._exit(answer())
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        done.set()
        thread.join()
    """
    assert run_python(script).split() == ["2"] * 4
