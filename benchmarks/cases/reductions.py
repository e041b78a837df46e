"""Kernels that accumulate along an axis, where the order of operations decides the rounding."""

from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike

from benchmarks.cases.case import Array, Case, random
from benchmarks.cases.shapes import Shape, arrays, count_for, grid_for, side_for

_TAPS = 16


def _add_in_order(a: Array, axis: int, out: Array) -> None:
    for layer in np.moveaxis(a, axis, 0):
        out += layer


def _sum_in_order(a: Array) -> Array:
    total = np.zeros(a.shape[:-1], a.dtype)
    _add_in_order(a, -1, total)
    return total


def _sum_over(axis: int, dtype: DTypeLike) -> Case:
    def arguments(n: int) -> list[Array]:
        side = round(n ** (2 / 3))
        return [random(side, side, side, dtype=dtype), random(side, side, dtype=dtype)]

    def numpy(a: Array, out: Array) -> None:
        # einsum beats sum wherever the inner loop is only one row long.
        out += np.einsum("ijk->ik" if axis == 1 else "ijk->ij", a) if axis else a.sum(axis=0)

    return Case(f"sum_axis{axis}", arguments, numpy, lambda a, out: _add_in_order(a, axis, out))


def _fir_in_order(x: Array, taps: Array, out: Array) -> None:
    for k, tap in enumerate(taps):
        out += x[k : k + len(out)] * tap


def _sum_pool(a: Array, out: Array) -> None:
    for p, q in np.ndindex(2, 2):
        out += a[p::2, q::2]


def _conv(a: Array, weights: Array, out: Array) -> None:
    height, width = out.shape
    product = np.empty_like(out)
    for (p, q), weight in np.ndenumerate(weights):
        out += np.multiply(a[p : p + height, q : q + width], weight, out=product)


def _column_cumsum(a: Array) -> None:
    # np.cumsum walks down each column, which pays only while the array fits in the cache.
    if a.nbytes < 1 << 20:
        np.cumsum(a, axis=0, dtype=a.dtype, out=a)
        return
    for above, row in zip(a, a[1:]):
        row += above


def _layer_norm_shapes(n: int) -> list[Shape]:
    shape = 2, count_for(n, 512), 256
    return [shape, (256,), (256,), shape]


def _scale_rows(squares: Array, gain: Array, bias: Array, out: Array) -> None:
    out *= (1 / np.sqrt(squares / 256 + 1e-5))[..., None]
    out *= gain
    out += bias


def _layer_norm(a: Array, gain: Array, bias: Array, out: Array) -> None:
    np.subtract(a, np.einsum("bsd->bs", a)[..., None] / 256, out=out)
    _scale_rows(np.vecdot(out, out), gain, bias, out)


def _layer_norm_in_order(a: Array, gain: Array, bias: Array, out: Array) -> None:
    np.subtract(a, _sum_in_order(a)[..., None] / 256, out=out)
    _scale_rows(_sum_in_order(out * out), gain, bias, out)


def _decode_scores_shapes(n: int) -> list[Shape]:
    tokens = count_for(n, 512)
    return [(tokens, 8, 64), (8, 64), (8, tokens)]


def _decode_scores(keys: Array, query: Array, out: Array) -> None:
    np.matmul(keys.transpose(1, 0, 2), query[..., None], out=out[..., None])


def _max_pool_shapes(n: int) -> list[Shape]:
    side = side_for(n, 128)
    return [(2 * side + 1, 2 * side + 1, 32), (side, side, 32)]


def _max_pool(a: Array, out: Array) -> None:
    rows = np.maximum(a[:-1:2], a[1::2])
    np.maximum(rows, a[2::2], out=rows)
    np.maximum(rows[:, :-1:2], rows[:, 1::2], out=out)
    np.maximum(out, rows[:, 2::2], out=out)


def _best_disparity_arguments(n: int) -> list[Array]:
    side = side_for(n, 48)
    return [random(side, side, 48, dtype=np.int16), random(side, side, dtype=np.int64)]


def _batch_trace(a: Array, out: Array) -> None:
    np.add(a[:, 0, 0], a[:, 1, 1], out=out)
    out += a[:, 2, 2]
    out += a[:, 3, 3]


def _weigh_values_shapes(n: int) -> list[Shape]:
    tokens = count_for(n, 1024)
    return [(8, tokens), (tokens, 2, 8, 64), (512,)]


def _weigh_values(weights: Array, cache: Array, out: Array) -> None:
    np.matmul(weights[:, None], cache[:, 1].transpose(1, 0, 2), out=out.reshape(8, 1, 64))


def _weigh_values_in_order(weights: Array, cache: Array, out: Array) -> None:
    out[...] = 0
    for weight, value in zip(weights.T, cache[:, 1], strict=True):
        out += (weight[:, None] * value).ravel()


def _causal_depthwise_arguments(n: int) -> list[Array]:
    steps, channels = 2 * n, n // 2
    return [
        random(steps + 3, channels, dtype=np.int8),
        random(4, channels, dtype=np.int8),
        random(steps, channels, dtype=np.int32),
    ]


def _causal_depthwise(a: Array, taps: Array, out: Array) -> None:
    # Each product fits in 16 bits, though their sum does not.
    values, weights = a.astype(np.int16), taps.astype(np.int16)
    product = values[:-3] * weights[0]
    np.copyto(out, product)
    for k in range(1, 4):
        out += np.multiply(values[k : k + len(out)], weights[k], out=product)


def _column_moments(a: Array, out: Array) -> None:
    features = a[:, 1:]
    np.matmul(np.ones(len(a)), features, out=out[0])
    np.einsum("ij,ij->j", features, features, out=out[1])


def _column_moments_in_order(a: Array, out: Array) -> None:
    out[...] = 0
    for row in a[:, 1:]:
        out[0] += row
        out[1] += row * row


def _waveform_envelope_shapes(n: int) -> list[Shape]:
    buckets = count_for(n, 400)
    return [(4, 100 * buckets), (4, buckets, 2)]


def _waveform_envelope(a: Array, out: Array) -> None:
    samples, starts, pairs = a.ravel(), np.arange(0, a.size, 100), out.reshape(-1, 2)
    np.minimum.reduceat(samples, starts, out=pairs[:, 0])
    np.maximum.reduceat(samples, starts, out=pairs[:, 1])


def _slab_projection_shapes(n: int) -> list[Shape]:
    side = side_for(n, 40)
    return [(40, side, side), (5, side, side)]


def _integral_image_arguments(n: int) -> list[Array]:
    table = random(n + 1, n + 1, dtype=np.uint32)
    table[0] = table[:, 0] = 0
    return [random(n, n, dtype=np.uint8), table]


def _integral_image(a: Array, out: Array) -> None:
    # Adding whole rows avoids the strided walk of a cumsum down the columns.
    rows = out[:, 1:]
    np.cumsum(a, axis=1, dtype=np.uint32, out=rows[1:])
    for above, row in pairwise(rows):
        np.add(row, above, out=row)


def _block_sad_arguments(n: int) -> list[Array]:
    down, across = grid_for(n, 256)
    frames = [random(16 * down, 16 * across, dtype=np.uint8) for _ in range(2)]
    return [*frames, random(down, across, dtype=np.int32)]


def _block_sad(a: Array, b: Array, out: Array) -> None:
    distance = np.maximum(a, b)
    distance -= np.minimum(a, b)
    columns = distance.reshape(len(out), 16, -1).sum(axis=1, dtype=np.uint16)
    np.copyto(out, np.einsum("ijq->ij", columns.reshape(*out.shape, 16)))


CASES = [
    Case(
        "sliding_fir",
        lambda n: [random(n * n + _TAPS - 1), random(_TAPS), random(n * n)],
        _fir_in_order,
    ),
    Case("sum_pool", lambda n: [random(n // 2 * 2, n // 2 * 2), random(n // 2, n // 2)], _sum_pool),
    _sum_over(0, np.float32),
    _sum_over(1, np.float64),
    _sum_over(2, np.float32),
    Case("row_max", lambda n: [random(n, n), random(n)], lambda a, out: a.max(axis=1, out=out)),
    Case(
        "matvec",
        lambda n: [random(n, n), random(n), random(n)],
        lambda a, x, out: np.add(out, a @ x, out=out),
        lambda a, x, out: _add_in_order(a * x, 1, out),
    ),
    Case("conv", lambda n: [random(n, n), random(3, 3), random(n - 2, n - 2)], _conv),
    Case("column_cumsum", lambda n: [random(n, n, dtype=np.int32)], _column_cumsum),
    Case("layer_norm", arrays(np.float32, _layer_norm_shapes), _layer_norm, _layer_norm_in_order),
    Case(
        "channel_peaks",
        arrays(np.int32, lambda n: [(4, 24, side_for(n, 96), side_for(n, 96)), (24,)]),
        lambda a, out: a.max(axis=(0, 2, 3), out=out),
    ),
    Case(
        "decode_scores",
        arrays(np.float32, _decode_scores_shapes),
        _decode_scores,
        lambda keys, query, out: np.copyto(out, _sum_in_order(keys * query).T),
    ),
    Case("max_pool", arrays(np.int8, _max_pool_shapes), _max_pool),
    Case("best_disparity", _best_disparity_arguments, lambda a, out: a.argmin(axis=2, out=out)),
    Case(
        "batch_trace",
        arrays(np.float64, lambda n: [(count_for(n, 16), 4, 4), (count_for(n, 16),)]),
        _batch_trace,
    ),
    Case(
        "weigh_values",
        arrays(np.float32, _weigh_values_shapes),
        _weigh_values,
        _weigh_values_in_order,
    ),
    Case("causal_depthwise", _causal_depthwise_arguments, _causal_depthwise),
    Case(
        "column_moments",
        arrays(np.float64, lambda n: [(4 * n, n // 4 + 1), (2, n // 4)]),
        _column_moments,
        _column_moments_in_order,
    ),
    Case("waveform_envelope", arrays(np.int16, _waveform_envelope_shapes), _waveform_envelope),
    Case(
        "slab_projection",
        arrays(np.int16, _slab_projection_shapes),
        lambda a, out: a.reshape(len(out), 8, -1).max(axis=1, out=out.reshape(len(out), -1)),
    ),
    Case("integral_image", _integral_image_arguments, _integral_image),
    Case("block_sad", _block_sad_arguments, _block_sad),
]
