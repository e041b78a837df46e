"""Held-out kernels that accumulate along an axis."""

from itertools import pairwise

import numpy as np

from benchmarks.cases.case import Array, Case, random
from benchmarks.cases.shapes import Shape, arrays, count_for, side_for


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


CASES = [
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
]
