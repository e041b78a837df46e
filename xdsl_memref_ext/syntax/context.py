"""A context with xDSL's dialects, in which our ops take the place of those of the same name."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from importlib import import_module

from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.ir import Dialect

_VIEW_OPS = ("dialects.view_ops", "VIEW_OP_CLASSES")


def _gaps(*modules: str) -> list[tuple[str, str]]:
    return [(f"syntax.gaps.{module}", "OP_CLASSES") for module in modules]


# For each dialect that we change, the modules and lists that hold its ops. They load on first use.
_OP_LISTS = {
    "affine": _gaps("affine", "affine_basis", "affine_control"),
    "arith": _gaps("arith", "arith_casts"),
    "cf": _gaps("cf"),
    "complex": _gaps("complex"),
    "func": _gaps("func"),
    "index": _gaps("index"),
    "linalg": [("syntax.linalg", "LINALG_OP_CLASSES"), _VIEW_OPS],
    "llvm": _gaps("llvm"),
    "math": _gaps("math"),
    "memref": [*_gaps("memref", "memref_atomic", "memref_global"), _VIEW_OPS],
    "scf": _gaps("scf", "scf_parallel"),
    "vector": _gaps("vector"),
}


def _completed(name: str, load_stock: Callable[[], Dialect]) -> Dialect:
    stock = load_stock()
    ops = {op.name: op for op in stock.operations}
    attributes = list(stock.attributes)
    for module_name, list_name in _OP_LISTS[name]:
        module = import_module(f"xdsl_memref_ext.{module_name}")
        ops |= {op.name: op for op in getattr(module, list_name) if op.dialect_name() == name}
        attributes += getattr(module, "ATTRIBUTE_CLASSES", ())
    return replace(stock, _operations=list(ops.values()), _attributes=attributes)


def context_over(dialects: Mapping[str, Callable[[], Dialect]]) -> Context:
    ctx = Context()
    missing = {name: partial(Dialect, name) for name in _OP_LISTS}
    for name, load in {**missing, **dialects}.items():
        ctx.register_dialect(name, partial(_completed, name, load) if name in _OP_LISTS else load)
    return ctx


def make_context() -> Context:
    """A new context for `parse`. Add your own dialects to it with `load_dialect`."""
    return context_over(get_all_dialects())
