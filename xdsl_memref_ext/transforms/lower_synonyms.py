"""Rewrites ops that are other spellings of the core, so that later steps know fewer ops."""

from functools import cache
from importlib import import_module

from xdsl.dialects.builtin import ModuleOp

from xdsl_memref_ext.dialects.symbols import symbol_name
from xdsl_memref_ext.errors import error_at
from xdsl_memref_ext.transforms.checks.check_op import CHECKED
from xdsl_memref_ext.transforms.expansion import Rule, expand_ops
from xdsl_memref_ext.transforms.flatten_modules import flatten_modules
from xdsl_memref_ext.transforms.module_symbols import PREFIX

# The module with the rules of each dialect or op. It loads when such an op is first seen.
_RULE_MODULES = {
    "affine.vector_load": "vector",
    "affine.vector_store": "vector",
    "affine": "indexing",
    "arith.sitofp": "rounding",
    "arith.truncf": "rounding",
    "arith.uitofp": "rounding",
    "complex": "complex",
    "index": "index",
    "math": "elementary",
    "memref": "indexing",
    "scf": "indexing",
    "ub": "poison",
    "vector": "vector",
}


@cache
def _rule_for(name: str) -> Rule | None:
    module = _RULE_MODULES.get(name) or _RULE_MODULES.get(name.partition(".")[0])
    if module is None:
        return None
    return import_module(f"xdsl_memref_ext.transforms.synonyms.{module}").RULES.get(name)


def _refuse_reserved_names(module: ModuleOp) -> None:
    """Until it is lowered, only a checked module holds functions of ours."""
    for op in () if CHECKED in module.attributes else module.ops:
        if op.name in ("func.func", "memref.global") and (symbol_name(op) or "").startswith(PREFIX):
            raise error_at(op, f"cannot be lowered: names that start with '{PREFIX}' are reserved")


def lower_synonyms(module: ModuleOp) -> None:
    flatten_modules(module)
    _refuse_reserved_names(module)
    expand_ops(module, _rule_for)
