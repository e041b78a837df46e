"""Rewrites ops that are other spellings of the core, so that later steps know fewer ops."""

from functools import cache
from importlib import import_module

from xdsl.dialects.builtin import ModuleOp

from xdsl_memref_ext.transforms.expansion import Rule, expand_ops
from xdsl_memref_ext.transforms.flatten_modules import flatten_modules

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


def lower_synonyms(module: ModuleOp) -> None:
    flatten_modules(module)
    expand_ops(module, _rule_for)
