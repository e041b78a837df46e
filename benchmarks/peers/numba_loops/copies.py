"""The loops of the kernels in `benchmarks.cases.copies`."""

from numba import prange

from benchmarks.cases.case import Array


def transpose(a: Array, out: Array) -> None:
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] = a[j, i]


corner_turn = interleave = transpose


def split_heads(a: Array, out: Array) -> None:
    for b in prange(out.shape[0]):
        for h in range(out.shape[1]):
            for s in range(out.shape[2]):
                for d in range(64):
                    out[b, h, s, d] = a[b, s, 64 * h + d]


def merge_heads(a: Array, out: Array) -> None:
    batch, heads, tokens, depth = a.shape
    split = out.reshape(batch, tokens, heads, depth)
    for b in prange(batch):
        for s in range(tokens):
            for h in range(heads):
                for d in range(depth):
                    split[b, s, h, d] = a[b, h, s, d]


def key_transpose(a: Array, out: Array) -> None:
    for b in prange(out.shape[0]):
        for h in range(out.shape[1]):
            for d in range(64):
                for s in range(out.shape[3]):
                    out[b, h, d, s] = a[b, s, h, d]


def tile_pack(a: Array, out: Array) -> None:
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            for p in range(8):
                for q in range(8):
                    out[i, j, p, q] = a[8 * i + p, 8 * j + q]


def deinterleave(a: Array, out: Array) -> None:
    for i in prange(out.shape[1]):
        out[0, i] = a[2 * i]
        out[1, i] = a[2 * i + 1]


def kv_append(qkv: Array, position: Array, cache: Array) -> None:
    start = position[0]
    for h in prange(8):
        for s in range(qkv.shape[0]):
            for d in range(64):
                cache[h, start + s, d] = qkv[s, 1, h, d]


def pack_panels(a: Array, out: Array) -> None:
    for p in prange(out.shape[0]):
        for k in range(out.shape[1]):
            for r in range(6):
                out[p, k, r] = a[6 * p + r, k]


def mirror_triangle(a: Array) -> None:
    for i in prange(a.shape[0]):
        for j in range(i):
            a[j, i] = a[i, j]


def untile_fortran(a: Array, out: Array) -> None:
    for j in prange(a.shape[1]):
        for i in range(a.shape[0]):
            for q in range(16):
                for p in range(16):
                    out[16 * i + p, 16 * j + q] = a[i, j, p, q]
