"""Small functions on memrefs are planned as part of their callers."""

import numpy as np
import pytest
from planning import buffer_of, plans_of

import xdsl_memref_ext as ext

ROW_SUMS = """!m = memref<?x?xf32>
!row = memref<?xf32, strided<[1], offset: ?>>
func.func private @row(%a: !m, %i: index, %n: index) -> !row {
  %row = memref.subview %a[%i, 0] [1, %n] [1, 1] : !m to !row
  return %row : !row
}
func.func VISIBILITY @total(%a: !m, %i: index, %n: index) -> f32 ATTRIBUTES {
  %row = func.call @row(%a, %i, %n) : (!m, index, index) -> !row
  %zero = arith.constant 0.0 : f32
  %sum = affine.for %j = 0 to %n iter_args(%s = %zero) -> f32 {
    %x = affine.load %row[%j] : !row
    %next = arith.addf %s, %x : f32
    affine.yield %next : f32
  }
  return %sum : f32
}
func.func @kernel(%a: !m, %n: index, %out: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %m = memref.dim %out, %c0 : memref<?xf32>
  affine.for %i = 0 to %m {
    %sum = func.call @total(%a, %i, %n) : (!m, index, index) -> f32
    affine.store %sum, %out[%i] : memref<?xf32>
  }
  return
}"""


def library(visibility="private", attributes=""):
    return ext.jit(ROW_SUMS.replace("VISIBILITY", visibility).replace("ATTRIBUTES", attributes))


@pytest.mark.parametrize(("attributes", "plans"), [("", 1), ("attributes {no_inline}", 0)])
def test_sums_in_a_helper_are_vectorized_across_its_calls(attributes, plans):
    a, kernel = buffer_of(300 * 100, "f4").reshape(300, 100), library("private", attributes).kernel
    kernel(a, 100, out := np.zeros(300, "f4"))
    np.testing.assert_array_equal(out, a.cumsum(axis=1)[:, -1])
    assert [plan.schedules[0].tile.width > 1 for plan in plans_of(kernel)] == [True] * plans


def test_a_public_helper_can_still_be_called():
    assert library("public").total(np.ones((3, 5), "f4"), 2, 4) == 4


def test_an_error_has_the_position_in_the_helper():
    with pytest.raises(ext.RuntimeCheckError, match=r":4:3: 'memref.subview' op .* axis 0"):
        library().kernel(np.ones((3, 5), "f4"), 5, out := np.zeros(4, "f4"))
    assert out.tolist() == [5, 5, 5, 0]


def test_a_helper_whose_address_is_taken_stays():
    kernel = ext.jit("""!v = memref<1xi32>
    func.func private @first(%a: !v) -> i32 {
      %x = affine.load %a[0] : !v
      return %x : i32
    }
    func.func @kernel(%a: !v) -> i32 {
      %x = func.call @first(%a) : (!v) -> i32
      %f = func.constant @first : (!v) -> i32
      %y = func.call_indirect %f(%a) : (!v) -> i32
      %sum = arith.addi %x, %y : i32
      return %sum : i32
    }""").kernel
    assert kernel(np.array([21], "i4")) == 42


GENERIC = 'linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}'


@pytest.mark.parametrize("options", [{}, {"checks": False}, {"passes": "canonicalize"}])
@pytest.mark.parametrize("last", ["memref.load %a[%j] : !v", "arith.index_cast %j : index to i64"])
def test_each_of_two_nested_linalg_ops_has_its_own_index(last, options):
    text = f"""!v = memref<?xi64>
    func.func private @count(%a: !v) {{
      {GENERIC} outs(%a : !v) {{
      ^bb0(%old: i64):
        %i = linalg.index 0 : index
        %x = arith.index_cast %i : index to i64
        linalg.yield %x : i64
      }}
      return
    }}
    func.func @kernel(%a: !v, %b: !v) {{
      {GENERIC} outs(%b : !v) {{
      ^bb0(%old: i64):
        func.call @count(%a) : (!v) -> ()
        %j = linalg.index 0 : index
        %y = {last}
        linalg.yield %y : i64
      }}
      return
    }}"""
    ext.jit(text, **options).kernel(a := np.zeros(4, "i8"), b := np.zeros(3, "i8"))
    assert (a.tolist(), b.tolist()) == ([0, 1, 2, 3], [0, 1, 2])
