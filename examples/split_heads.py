"""Builds the layout change of multi-head attention from Python, with no MLIR text."""

import numpy as np
from xdsl.builder import ImplicitBuilder
from xdsl.dialects import func
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, ModuleOp, f32

import xdsl_memref_ext as ext

HEADS, FEATURES = 4, 16

types = [
    MemRefType(f32, [DYNAMIC_INDEX, HEADS * FEATURES]),
    MemRefType(f32, [HEADS, FEATURES, DYNAMIC_INDEX]),
]
function = func.FuncOp("split_heads", (types, []))
with ImplicitBuilder(function.body) as (tokens, keys):
    ext.MemRef(keys)[...] = ext.MemRef(tokens).reshape(-1, HEADS, FEATURES).permute(1, 2, 0)
    func.ReturnOp()
module = ModuleOp([function])

x = np.random.default_rng(0).random((100, HEADS * FEATURES), np.float32)
out = np.empty((HEADS, FEATURES, len(x)), np.float32)
ext.jit(module).split_heads(x, out)
assert np.array_equal(out, x.reshape(-1, HEADS, FEATURES).transpose(1, 2, 0))
print(ext.explain(module))
