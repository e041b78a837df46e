"""Held-out kernels that compute each element of the result from a few others."""

CASES = []
