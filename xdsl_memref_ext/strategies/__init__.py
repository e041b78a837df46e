"""Hypothesis strategies for shapes, layouts, reassociations and whole view programs."""

from xdsl_memref_ext.strategies.layouts import (
    Corrupted,
    Layout,
    invalid_reassociations,
    layouts,
    reassociations,
    reshapes,
    shapes,
)
from xdsl_memref_ext.strategies.program import Program, check_pass
from xdsl_memref_ext.strategies.programs import ELEMENT_TYPES, programs
from xdsl_memref_ext.strategies.violations import VIOLATIONS

__all__ = [
    "ELEMENT_TYPES",
    "VIOLATIONS",
    "Corrupted",
    "Layout",
    "Program",
    "check_pass",
    "invalid_reassociations",
    "layouts",
    "programs",
    "reassociations",
    "reshapes",
    "shapes",
]
