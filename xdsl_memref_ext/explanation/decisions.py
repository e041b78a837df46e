"""The checks and plans of each op, found by compiling a copy of its module."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, cast

from xdsl.dialects.builtin import FileLineColLoc, IntAttr, ModuleOp, StringAttr
from xdsl.ir import Operation

from xdsl_memref_ext.errors import CompileError
from xdsl_memref_ext.layout.loops.describe import describe
from xdsl_memref_ext.layout.loops.target import Target
from xdsl_memref_ext.transforms.checks.check_op import MESSAGE
from xdsl_memref_ext.transforms.loops.body import LoopNest
from xdsl_memref_ext.transforms.loops.finding import find_nests
from xdsl_memref_ext.transforms.module_symbols import AS_WRITTEN, AT_EDGES, IN_PIECES
from xdsl_memref_ext.transforms.optimize_loops import likely_plans
from xdsl_memref_ext.transforms.pipeline import prepare
from xdsl_memref_ext.transforms.symbolic import Symbolic
from xdsl_memref_ext.transforms.to_llvm.module import lower_module

_NUMBERED = StringAttr("<numbered>")
_CHECK_MESSAGE = re.compile(rf"{_NUMBERED.data}:(\d+):0: '[^']*' op (.*)", re.DOTALL)


@dataclass
class Decisions:
    # The message of each check, and whether a test before its loop lets the loop run without it.
    checks: dict[str, bool] = field(default_factory=dict)
    plans: list[str] = field(default_factory=list)


def _plans(found: LoopNest | str, target: Target) -> list[str]:
    if isinstance(found, str):
        return [f"no plan: {found}"]
    plans = list(dict.fromkeys(map(describe, likely_plans(found, target))))
    if not plans:
        return ["no plan before the call: the loop does not run for the inputs that were tried"]
    return [f"plan: {plans[0]}", *(f"for other strides or sizes: {plan}" for plan in plans[1:])]


def _is_within(op: Operation | None, mark: str) -> bool:
    while op is not None and mark not in op.attributes:
        op = op.parent_op()
    return op is not None


def _note_checks(module: ModuleOp, found: dict[int, Decisions], seen: set[Operation]) -> None:
    for op in module.walk():
        if MESSAGE in op.attributes and op not in seen:
            seen.add(op)
            if parts := _CHECK_MESSAGE.match(cast(Any, op.attributes[MESSAGE]).data):
                checks = found[int(parts[1])].checks
                message = parts[2].replace("%lld", "_").replace("%%", "%")
                checks[message] = checks.get(message, True) and _is_within(op, AS_WRITTEN)


def decisions(module: ModuleOp, target: Target) -> dict[Operation, Decisions]:
    originals, copy = list(module.walk()), module.clone()
    # Rewrites pass locations on, so a number in place of each leads back to the original op.
    for number, op in enumerate(copy.walk()):
        op.location = FileLineColLoc(_NUMBERED, IntAttr(number), IntAttr(0))
    found: dict[int, Decisions] = defaultdict(Decisions)
    seen: set[Operation] = set()
    # The views of a module that cannot be compiled are still worth a look.
    with suppress(CompileError):
        prepare(copy, checks=True)
        planned: Operation | None = None
        for op, nest in find_nests(copy, Symbolic()):
            if (planned is not None and planned.is_ancestor(op)) or _is_within(op, AT_EDGES):
                continue
            if not isinstance(nest, str) and any(p.strips for p in likely_plans(nest, target, 1)):
                planned = op
            if isinstance(op.location, FileLineColLoc):
                plans = found[op.location.line.data].plans
                if _is_within(op, IN_PIECES):
                    plans.append("split: the edges of its range run as written")
                plans += [plan for plan in _plans(nest, target) if plan not in plans]
        _note_checks(copy, found, seen)
        lower_module(copy)
        _note_checks(copy, found, seen)
    return {originals[number]: made for number, made in found.items()}
