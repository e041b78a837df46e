"""Writes pointers, calls and functions as ops of the `llvm` dialect."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, cast

from xdsl.dialects import arith, llvm
from xdsl.dialects.builtin import (
    DenseArrayBase,
    StringAttr,
    SymbolRefAttr,
    UnitAttr,
    i8,
    i32,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import INT64_MAX, INT64_MIN, Num
from xdsl_memref_ext.transforms.emitter import INDEX, Emitter, integer_attr
from xdsl_memref_ext.transforms.module_symbols import PREFIX, ModuleSymbols

POINTER = llvm.LLVMPointerType()
WORD = 8

C_ABI = PREFIX + "c_abi"
"""Marks a function that takes no hidden context argument."""
EXPORTED = PREFIX + "exported"
"""Marks a function that keeps its name in the object code."""
CONTEXT = PREFIX + "context"
"""The function that gives the context of the running call. The backend knows it."""

Operand = SSAValue | Num


@lru_cache(maxsize=1024)
def dense_array(element: Any, *values: int) -> DenseArrayBase:
    return DenseArrayBase.from_list(element, values)


class PointerEmitter(Emitter):
    """Numbers among the operands of these methods are written as `i64`."""

    def __init__(self, position: Operation | Block, symbols: ModuleSymbols) -> None:
        super().__init__(position)
        self.symbols = symbols
        self.entry = position if isinstance(position, Block) else cast(Block, position.parent)

    def operand(self, operand: Operand) -> SSAValue:
        if not isinstance(operand, SSAValue):
            return self.integer(operand)
        return self.convert(operand, i64) if operand.type == INDEX else operand

    def null(self) -> SSAValue:
        return self.once("null", lambda: self.value(llvm.ZeroOp, (), POINTER))

    def undefined(self, value_type: Attribute) -> SSAValue:
        return self.once(
            ("undefined", value_type), lambda: self.value(llvm.UndefOp, (), value_type)
        )

    def bitcast(self, value: SSAValue, wanted: Attribute) -> SSAValue:
        return value if value.type == wanted else self.value(llvm.BitcastOp, [value], wanted)

    def address(self, pointer: SSAValue) -> Num:
        return self.number(
            self.once(("address", pointer), lambda: self.value(llvm.PtrToIntOp, [pointer], i64))
        )

    def pointer(self, address: Num) -> SSAValue:
        return self.once(
            ("pointer", address),
            lambda: self.value(llvm.IntToPtrOp, [self.integer(address)], POINTER),
        )

    def is_null(self, pointer: SSAValue) -> Num:
        return fn.eq(self.address(pointer), 0)

    def at(
        self, pointer: SSAValue, count: Num, element: Attribute = i8, *, inside: bool = False
    ) -> SSAValue:
        """`pointer + count`. `inside` promises that both lie in one object."""
        if count == 0:
            return pointer
        small = isinstance(count, int) and abs(count) < 2**27
        dynamic = [] if small else [self.integer(count)]
        return self.once(
            (pointer, count, element),
            lambda: self.value(
                llvm.GEPOp,
                [pointer, *dynamic],
                POINTER,
                elem_type=element,
                rawConstantIndices=dense_array(i32, count if small else llvm.GEP_USE_SSA_VAL),
                noWrapFlags=integer_attr(3 if inside else 0, i32),
            ),
        )

    def load(self, pointer: SSAValue, value_type: Attribute, alignment: int = WORD) -> SSAValue:
        stored_type = i64 if value_type == INDEX else value_type
        value = self.value(
            llvm.LoadOp, [pointer], stored_type, alignment=integer_attr(alignment, i64)
        )
        return self.convert(value, INDEX) if value_type == INDEX else value

    def store(self, value: Operand, pointer: SSAValue, alignment: int = WORD) -> Operation:
        operands = [self.operand(value), pointer]
        return self.create(llvm.StoreOp, operands, alignment=integer_attr(alignment, i64))

    def word(
        self, words: SSAValue, position: Num, low: int = INT64_MIN, high: int = INT64_MAX
    ) -> Num:
        return self.number(self.load(self.at(words, position * WORD), i64), low, high)

    def pointer_word(self, words: SSAValue, position: Num) -> SSAValue:
        return self.load(self.at(words, position * WORD), POINTER)

    def set_words(self, words: SSAValue, position: Num, *values: Operand) -> None:
        for step, value in enumerate(values):
            self.store(value, self.at(words, (position + step) * WORD))

    def alloca(self, size: Num, alignment: int) -> SSAValue:
        properties = {"elem_type": i8, "alignment": integer_attr(alignment, i64)}
        return self.value(llvm.AllocaOp, [self.integer(size)], POINTER, **properties)

    def slot(self, size: int, alignment: int = 16, *, zeroed: bool = False) -> SSAValue:
        """Stack memory that is reserved once, when the function starts."""
        entry = PointerEmitter(self.entry.first_op or self.entry, self.symbols)
        pointer = entry.alloca(size, alignment)
        if zeroed:
            entry.intrinsic("memset", pointer, entry.integer(0, i8), size, entry.condition(0))
        return pointer

    def slot_of(self, *words: Operand) -> SSAValue:
        slot = self.slot(WORD * len(words))
        self.set_words(slot, 0, *words)
        return slot

    def extract(self, aggregate: SSAValue, value_type: Attribute, *position: int) -> SSAValue:
        return self.value(
            llvm.ExtractValueOp, [aggregate], value_type, position=dense_array(i64, *position)
        )

    def aggregate(
        self, whole: Attribute, parts: Sequence[Operand], positions: Sequence[Sequence[int]] = ()
    ) -> SSAValue:
        value = self.undefined(whole)
        for part, position in zip(parts, positions or [[k] for k in range(len(parts))]):
            operands = [value, self.operand(part)]
            value = self.value(
                llvm.InsertValueOp, operands, whole, position=dense_array(i64, *position)
            )
        return value

    def symbol_address(self, name: str) -> SSAValue:
        return self.value(llvm.AddressOfOp, (), POINTER, global_name=SymbolRefAttr(name))

    def text(self, text: str) -> SSAValue:
        """A C string."""
        data = text + "\0"
        array = llvm.LLVMArrayType(len(data.encode()), i8)
        return self.symbol_address(
            self.symbols.ensure_numbered(
                "text",
                text,
                lambda name: llvm.GlobalOp(
                    array, name, "private", constant=True, value=StringAttr(data)
                ),
            )
        )

    def call(
        self,
        callee: str | SSAValue,
        *args: Operand,
        result: Attribute | None = None,
        fixed: int | None = None,
    ) -> Any:
        """Call a function, declaring it if need be. `fixed` counts the arguments before a `...`."""
        operands = [self.operand(arg) for arg in args]
        properties: dict[str, Attribute] = {}
        if isinstance(callee, str):
            if callee not in self.symbols.ops or fixed is not None:
                signature = llvm.LLVMFunctionType(
                    [v.type for v in operands[:fixed]], result, fixed is not None
                )
                self.symbols.ensure(
                    callee, lambda: llvm.FuncOp(callee, signature, llvm.LinkageAttr("external"))
                )
                properties = {} if fixed is None else {"var_callee_type": signature}
            properties["callee"] = SymbolRefAttr(callee)
        else:
            operands.insert(0, callee)
        return self._call_op(llvm.CallOp, operands, result, properties)

    def intrinsic(self, name: str, *args: Operand, result: Attribute | None = None) -> Any:
        operands = [self.operand(arg) for arg in args]
        return self._call_op(
            llvm.CallIntrinsicOp, operands, result, {"intrin": StringAttr(f"llvm.{name}")}
        )

    def _call_op(
        self,
        op_type: type[Operation],
        operands: list[SSAValue],
        result: Attribute | None,
        properties: dict[str, Attribute],
    ) -> SSAValue | None:
        segments = dense_array(i32, len(operands), 0)
        op = self.create(
            op_type,
            operands,
            [result] if result else [],
            (),
            operandSegmentSizes=segments,
            **properties,
        )
        return op.results[0] if result else None

    def memcpy(self, target: SSAValue, source: SSAValue, size: Num) -> None:
        self.intrinsic("memcpy", target, source, size, self.condition(0))

    def context(self) -> SSAValue:
        return self.once(CONTEXT, lambda: self.call(CONTEXT, result=POINTER))

    def unsigned(self, value: SSAValue, wider: Attribute = i64) -> SSAValue:
        return value if value.type == wider else self.value(arith.ExtUIOp, [value], wider)


def define_function(
    symbols: ModuleSymbols,
    name: str,
    inputs: Sequence[Attribute],
    body: Callable[..., Operand | None],
    marks: Sequence[str] = (C_ABI, EXPORTED),
) -> str:
    """Define `name` once. `body(emitter, *arguments)` gets each `i64` argument as a number."""

    def make() -> Operation:
        block = Block(arg_types=inputs)
        emitter = PointerEmitter(block, symbols)
        returned = body(emitter, *(emitter.number(a) if a.type == i64 else a for a in block.args))
        values = [] if returned is None else [emitter.operand(returned)]
        emitter.create(llvm.ReturnOp, values)
        signature = llvm.LLVMFunctionType(inputs, values[0].type if values else None)
        linkage = llvm.LinkageAttr("external" if EXPORTED in marks else "internal")
        function = llvm.FuncOp(name, signature, linkage, body=Region(block))
        function.attributes.update(dict.fromkeys(marks, UnitAttr()))
        return function

    symbols.ensure(name, make)
    return name
