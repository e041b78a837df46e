"""Held-out kernels that accumulate along an axis."""

CASES = []
