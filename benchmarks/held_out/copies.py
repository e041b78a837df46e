"""Held-out kernels that only move elements."""

CASES = []
