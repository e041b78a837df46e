"""Lowers the symbols of a module: its globals, its functions and their entries for C."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.rewriter import Rewriter

from xdsl_memref_ext.dialects.structured import structured
from xdsl_memref_ext.transforms.checks.check_op import CHECK, CHECKED, IS_LIVE
from xdsl_memref_ext.transforms.effects import lends_buffers, may_be_written, stores_buffers
from xdsl_memref_ext.transforms.lower_control import lower_control
from xdsl_memref_ext.transforms.lower_structured import lower_structured
from xdsl_memref_ext.transforms.module_symbols import (
    ModuleSymbols,
    has_body,
    is_public,
    referenced_name,
)
from xdsl_memref_ext.transforms.symbolic import Symbolic
from xdsl_memref_ext.transforms.to_llvm.c_interface import define_c_interface, define_plain_entry
from xdsl_memref_ext.transforms.to_llvm.calls import (
    packed_type,
    plain_inputs,
    wrap_external_constants,
)
from xdsl_memref_ext.transforms.to_llvm.function_body import BodyLowering
from xdsl_memref_ext.transforms.to_llvm.globals import lower_global
from xdsl_memref_ext.transforms.to_llvm.lowering import Program, blaming
from xdsl_memref_ext.transforms.to_llvm.names import is_reserved, private_name


def lower_module(
    module: ModuleOp, *, for_python: bool = False, provided: Collection[str] = ()
) -> Program:
    """Leave only `llvm`, `arith`, `math`, `vector`, `scf` and `cf` ops, and the calls of checks."""
    symbolic = Symbolic()
    for op in [op for op in module.walk(region_first=True) if structured(op)]:
        lower_structured(op, symbolic)
    lower_control(module)
    symbols = ModuleSymbols(module)
    wrap_external_constants(symbols)
    checked = CHECKED in module.attributes
    tracked = checked or for_python
    used = {op.name for op in module.walk()}
    program = Program(
        symbols,
        for_python=for_python,
        checked=checked,
        tracked=tracked,
        may_fail=tracked or not used.isdisjoint(("cf.assert", "func.constant")),
        written=may_be_written(symbols),
        provided=provided,
        stores_buffers=(stores := stores_buffers(symbols)),
        keeps_buffers=stores or lends_buffers(symbols, provided),
    )
    recursive = _may_recurse(symbols)
    for name, op in list(symbols.ops.items()):
        if op.name in ("func.func", "memref.global") and not name.startswith(CHECK):
            program.sources[name] = symbols.ops.pop(name)
    bodies: dict[str, Operation | None] = {}
    for name, op in program.sources.items():
        with blaming(op):
            bodies[name] = _declare(program, name, op)
    for name, function in bodies.items():
        if function is not None:
            with blaming(program.sources[name]):
                BodyLowering(program, function).run(name, recursive=name in recursive)
            if not for_python and is_public(program.sources[name]):
                define_c_interface(program, name)
                if program.names[name] != name and not is_reserved(name):
                    define_plain_entry(program, name)
    return program


def _may_recurse(symbols: ModuleSymbols) -> set[str]:
    """The functions from which a chain of calls can go on for ever."""
    callees: dict[str, set[str | None]] = {}
    callers: dict[str | None, list[str]] = defaultdict(list)
    for name, function in symbols.ops.items():
        callees[name] = {
            referenced_name(op) for op in function.walk() if op.name.startswith("func.call")
        }
        for callee in callees[name]:
            callers[callee].append(name)
    ending = [name for name in callees if not callees[name]]
    for name in ending:
        for caller in callers[name]:
            callees[caller].remove(name)
            if not callees[caller]:
                ending.append(caller)
    return callees.keys() - ending


def _declare(program: Program, name: str, op: Any) -> Operation | None:
    """Replace a symbol with its `llvm` form. Gives the function if it has a body to lower."""
    is_global = op.name == "memref.global"
    is_defined = op.properties.get("initial_value") is not None if is_global else has_body(op)
    wrapped = program.for_python if is_global else program.may_fail or name == "main"
    hidden = name in program.provided or (is_defined and (wrapped or is_reserved(name)))
    new_name = program.names[name] = private_name(name) if hidden else name
    if name.startswith(IS_LIVE):
        Rewriter.erase_op(op)
        return None
    linkage = "internal" if is_defined and (hidden or not is_public(op)) else "external"
    if is_global:
        lowered = lower_global(program, op, new_name, linkage)
    else:
        signature = program.signature(name)
        function_type = llvm.LLVMFunctionType(
            plain_inputs(signature), packed_type(signature.outputs.data)
        )
        lowered = llvm.FuncOp(new_name, function_type, llvm.LinkageAttr(linkage))
        if is_defined:
            program.parameters[name] = op.regions[0].blocks[0].args
            op.regions[0].move_blocks(lowered.regions[0])
    lowered.location = op.location
    Rewriter.replace_op(op, lowered)
    program.symbols.ops[new_name] = lowered
    return lowered if is_defined and not is_global else None
