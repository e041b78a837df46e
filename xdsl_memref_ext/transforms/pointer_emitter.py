"""Writes pointers, calls and functions as ops of the `llvm` dialect."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, cast

from xdsl.dialects import arith, llvm
from xdsl.dialects.builtin import (
    DenseArrayBase,
    StringAttr,
    SymbolRefAttr,
    UnitAttr,
    UnrealizedConversionCastOp,
    i1,
    i8,
    i32,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import INT64_MAX, INT64_MIN, Num
from xdsl_memref_ext.syntax.gaps.llvm import CompareExchangeOp
from xdsl_memref_ext.transforms.emitter import Emitter
from xdsl_memref_ext.transforms.llvm_types import POINTER, llvm_type, struct_of
from xdsl_memref_ext.transforms.module_symbols import PREFIX, ModuleSymbols
from xdsl_memref_ext.transforms.op_emitter import INDEX, Values, integer_attr

WORD = 8
VOLATILE = PREFIX + "volatile"
"""Marks a load that LLVM must not merge into another instruction."""
_MONOTONIC, _ACQUIRE_RELEASE = 2, 6

C_ABI = PREFIX + "c_abi"
"""Marks a function that C calls. It gets no context from its caller, and passes no failure on."""
WITH_CONTEXT = PREFIX + "with_context"
"""Marks an indirect call of a function that takes a context."""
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
        while (outer := self.entry.parent_op()) and not outer.name.endswith(".func"):
            self.entry = cast(Block, outer.parent)
        self.entry = (self.entry.parent and self.entry.parent.first_block) or self.entry

    def operand(self, operand: Operand) -> SSAValue:
        if not isinstance(operand, SSAValue):
            return self.integer(operand)
        return self.retyped(operand, llvm_type(operand.type))

    def retyped(self, value: SSAValue, wanted: Attribute) -> SSAValue:
        """Between a builtin type and its `llvm_type`, which have the same bits."""
        if value.type == wanted:
            return value
        if INDEX in (value.type, wanted):
            return self.convert(value, wanted)
        return self.value(UnrealizedConversionCastOp, [value], wanted)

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

    def at(self, pointer: SSAValue, count: Num, element: Attribute = i8) -> SSAValue:
        """`pointer + count`."""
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
                noWrapFlags=integer_attr(0, i32),
            ),
        )

    def load(self, pointer: SSAValue, value_type: Attribute, alignment: int = WORD) -> SSAValue:
        """An `i1` is a byte in memory, and true unless it is 0."""
        if value_type == i1:
            return self.compare("ne", self.load(pointer, i8, alignment), self.integer(0, i8))
        aligned = integer_attr(alignment, i64)
        value = self.value(llvm.LoadOp, [pointer], llvm_type(value_type), alignment=aligned)
        return self.retyped(value, value_type)

    def store(self, value: Operand, pointer: SSAValue, alignment: int = WORD) -> Operation:
        value = self.operand(value)
        operands = [self.unsigned(value, i8) if value.type == i1 else value, pointer]
        return self.create(llvm.StoreOp, operands, alignment=integer_attr(alignment, i64))

    def compare_exchange(self, pointer: SSAValue, old: SSAValue, new: SSAValue) -> Values:
        """Store `new` if memory holds `old`, in one step. Gives whether it did, and what it saw."""
        outcome = self.value(
            CompareExchangeOp,
            [pointer, old, new],
            struct_of([old.type, i1]),
            success_ordering=integer_attr(_ACQUIRE_RELEASE, i64),
            failure_ordering=integer_attr(_MONOTONIC, i64),
        )
        return [self.extract(outcome, i1, 1), self.extract(outcome, old.type, 0)]

    def word(
        self, words: SSAValue, position: Num, low: int = INT64_MIN, high: int = INT64_MAX
    ) -> Num:
        return self.number(self.load(self.at(words, position * WORD), i64), low, high)

    def pointer_word(self, words: SSAValue, position: Num) -> SSAValue:
        return self.load(self.at(words, position * WORD), POINTER)

    def set_words(self, words: SSAValue, position: Num, *values: Operand) -> None:
        for step, value in enumerate(values):
            self.store(value, self.at(words, (position + step) * WORD))

    def alloca(self, size: Num, alignment: int, element: Attribute = i8) -> SSAValue:
        properties = {"elem_type": element, "alignment": integer_attr(alignment, i64)}
        return self.value(llvm.AllocaOp, [self.integer(size)], POINTER, **properties)

    def slot(self, size: int, alignment: int = 16, element: Attribute = i8) -> SSAValue:
        """Stack memory that is reserved once, when the function starts."""
        entry = PointerEmitter(self.entry.first_op or self.entry, self.symbols)
        return entry.alloca(size, alignment, element)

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

        def make(name: str) -> Operation:
            return llvm.GlobalOp(array, name, "private", constant=True, value=StringAttr(data))

        return self.symbol_address(self.symbols.ensure_numbered("text", text, make))

    def call(
        self,
        callee: str | SSAValue,
        *args: Operand,
        result: Attribute | None = None,
        fixed: int | None = None,
        marks: Sequence[str] = (),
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
        op = self._call_op(llvm.CallOp, operands, result, properties)
        op.attributes.update(dict.fromkeys(marks, UnitAttr()))
        return op.results[0] if result else None

    def intrinsic(self, name: str, *args: Operand, result: Attribute | None = None) -> Any:
        operands = [self.operand(arg) for arg in args]
        properties = {"intrin": StringAttr(f"llvm.{name}")}
        op = self._call_op(llvm.CallIntrinsicOp, operands, result, properties)
        return op.results[0] if result else None

    def _call_op(
        self,
        op_type: type[Operation],
        operands: list[SSAValue],
        result: Attribute | None,
        properties: Mapping[str, Attribute],
    ) -> Operation:
        segments = dense_array(i32, len(operands), 0)
        return self.create(
            op_type,
            operands,
            [result] if result else [],
            (),
            operandSegmentSizes=segments,
            **properties,
        )

    def memcpy(self, target: SSAValue, source: SSAValue, size: Num) -> None:
        self.intrinsic("memcpy", target, source, size, self.condition(0))

    def memmove(self, target: SSAValue, source: SSAValue, size: Num) -> None:
        self.intrinsic("memmove", target, source, size, self.condition(0))

    def clear(self, pointer: SSAValue, size: Num) -> None:
        self.intrinsic("memset", pointer, self.integer(0, i8), size, self.condition(0))

    def context(self) -> SSAValue:
        return self.once(CONTEXT, lambda: self.call(CONTEXT, result=POINTER))

    def unsigned(self, value: SSAValue, wider: Attribute = i64) -> SSAValue:
        return value if value.type == wider else self.value(arith.ExtUIOp, [value], wider)


def define_function(
    symbols: ModuleSymbols,
    name: str,
    inputs: Sequence[Attribute],
    body: Callable[..., Operand | None],
    *,
    exported: bool = True,
    marks: Sequence[str] = (C_ABI,),
) -> str:
    """Define `name` once. `body(emitter, *arguments)` gets each `i64` argument as a number."""

    def make() -> Operation:
        block = Block(arg_types=inputs)
        emitter = PointerEmitter(block, symbols)
        returned = body(emitter, *(emitter.number(a) if a.type == i64 else a for a in block.args))
        values = [] if returned is None else [emitter.operand(returned)]
        emitter.create(llvm.ReturnOp, values)
        signature = llvm.LLVMFunctionType(inputs, values[0].type if values else None)
        linkage = llvm.LinkageAttr("external" if exported else "internal")
        function = llvm.FuncOp(name, signature, linkage, body=Region(block))
        function.attributes.update(dict.fromkeys(marks, UnitAttr()))
        return function

    symbols.ensure(name, make)
    return name
