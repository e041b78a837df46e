"""Who frees what, and what keeps memory and code alive."""

import gc
import weakref

import numpy as np
import pytest
from compiling import compiled, fails, function, heap_bytes, run_python

import xdsl_memref_ext as ext

V = "memref<?xi8>"
BLOCK = 2**22
ALLOCATE = f"%new = memref.alloc(%n) : {V}\n"


def blocks_held(since):
    return round((heap_bytes() - since) / BLOCK)


def settled_heap():
    gc.collect()
    return heap_bytes()


@pytest.mark.parametrize("checks", [True, False])
def test_a_returned_allocation_is_freed_once_when_its_last_array_goes(checks):
    f = compiled(
        f"(%n: index) -> ({V}, memref<*xi8>)",
        f"{ALLOCATE}%u = memref.cast %new : {V} to memref<*xi8>\nreturn %new, %u : {V}, memref<*xi8>",
        checks=checks,
    )
    f(1)
    start = settled_heap()
    first, second = f(BLOCK)
    first[:], tail = 7, second[-3:]
    del first, second, f
    assert blocks_held(start) == 1 and tail.tolist() == [7, 7, 7]
    del tail
    assert blocks_held(start) == 0


def test_a_call_frees_what_it_allocated_however_it_ends():
    def callback(k):
        if k == 2:
            raise KeyError(k)

    f = compiled(
        "(%n: index, %k: index)",
        f"{ALLOCATE}call @inner(%n, %k) : (index, index) -> ()",
        "func.func private @callback(index)\n"
        + function(
            "(%n: index, %k: index)",
            f"{ALLOCATE}call @callback(%k) : (index) -> ()\n%q = arith.divsi %n, %k : index",
            "inner",
        ),
        externals={"callback": callback},
    )
    f(1, 1)
    start = settled_heap()
    for _ in range(3):
        f(BLOCK, 1)
        with fails("division by zero"):
            f(BLOCK, 0)
        with pytest.raises(KeyError):
            f(BLOCK, 2)
    assert blocks_held(start) == 0


def test_memory_stays_flat_over_many_calls():
    f = compiled(
        f"(%a: memref<*xi8>, %n: index) -> (memref<*xi8>, {V})",
        f"{ALLOCATE}memref.copy %a, %new : memref<*xi8> to {V}\nreturn %a, %new : memref<*xi8>, {V}",
    )
    a = np.ones(4, np.int8)

    def calls(count):
        for _ in range(count):
            f(a, 4)
            with pytest.raises(ext.RuntimeCheckError):
                f(a, 5)
        return settled_heap()

    before = calls(500)
    assert calls(5000) - before < 5000 * 8


def test_dropped_modules_give_their_memory_back():
    def compile_and_drop(sizes):
        for size in sizes:
            compiled(f"(%a: memref<{size}xi8>)")(np.ones(size, np.int8))
        return settled_heap()

    before = compile_and_drop(range(24))
    assert compile_and_drop(range(24, 72)) - before < 48 * 20 * 1024


def test_allocating_and_freeing_in_a_long_loop_takes_no_more_memory():
    seen = []
    f = compiled(
        "(%n: index)",
        f"""call @look() : () -> ()
        scf.for %i = %c0 to %n step %c1 {{ %m = memref.alloc(%c2) : {V}  memref.dealloc %m : {V} }}
        call @look() : () -> ()""",
        "func.func private @look()",
        externals={"look": lambda: seen.append(heap_bytes())},
    )
    f(10**6)
    assert seen[1] - seen[0] < 10**6


def test_a_returned_view_keeps_its_argument_alive():
    part = "memref<2xi8, strided<[2], offset: 1>>"
    f = compiled(
        f"(%a: {V}) -> {part}",
        f"%s = memref.subview %a[1] [2] [2] : {V} to {part}\nreturn %s : {part}",
    )
    argument = np.arange(4, dtype=np.int8)
    watch, view = weakref.ref(argument), f(argument)
    del argument
    assert watch() is not None and view.tolist() == [1, 3]
    del view
    assert watch() is None


@pytest.mark.parametrize("size", [4, 100_000])
def test_a_function_or_a_returned_global_keeps_its_module_alive(size):
    def marker():
        pass

    kind = f"memref<{size}xi32>"
    f = compiled(
        f"() -> ({kind}, {kind})",
        f"""%g = memref.get_global @g : {kind}
        %k = memref.get_global @k : {kind}
        return %g, %k : {kind}, {kind}""",
        f"memref.global @g : {kind} = dense<5>\nmemref.global constant @k : {kind} = dense<6>",
        externals={"marker": marker},
    )
    watch = weakref.ref(marker)
    del marker
    gc.collect()
    variable, constant = f()
    del f
    gc.collect()
    variable += 1
    assert np.array_equal(variable, constant) and not constant.flags.writeable and watch()
    del variable, constant
    gc.collect()
    assert watch() is None


def test_a_module_in_a_cycle_with_its_external_is_collected():
    script = """
        import gc, weakref
        from compiling import function
        from xdsl_memref_ext import jit

        class Model:
            def __init__(self):
                text = "func.func private @g()" + function("()", "call @g() : () -> ()")
                self.lib = jit(text, externals={"g": self.g})
                self.lib.f()

            def g(self):
                pass

        watch = weakref.ref(Model())
        gc.collect()
        print(watch())
    """
    assert run_python(script) == "None\n"


def test_a_buffer_in_a_global_outlives_the_call():
    holder = f"memref<{V}>"
    get = f"%g = memref.get_global @g : {holder}\n"
    lib = ext.jit(
        f"memref.global @g : {holder} = uninitialized\n"
        + function(
            "(%n: index, %x: i8)",
            f"{get}{ALLOCATE}memref.store %x, %new[%c1] : {V}\nmemref.store %new, %g[] : {holder}",
            "put",
        )
        + function(
            "() -> i8",
            f"""{get}%m = memref.load %g[] : {holder}
            %x = memref.load %m[%c1] : {V}
            memref.dealloc %m : {V}
            return %x : i8""",
            "take",
        )
    )
    put, take, start = lib.put, lib.take, settled_heap()
    put(BLOCK, 42)
    assert blocks_held(start) == 1
    assert take() == 42
    assert blocks_held(start) == 0
