"""Writes one `llvm.func`, with its calls and checks.

A function that may fail takes a context as a hidden first argument. A failed check writes its
message there and returns, and so does each caller in turn, up to a function marked `C_ABI`.
"""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from xdsl.dialects import llvm
from xdsl.ir import Operation

from xdsl_memref_ext.backend.control_flow import ControlFlowWriter, Label
from xdsl_memref_ext.backend.elementwise import LIBM_CALLS, TEMPLATES
from xdsl_memref_ext.backend.instructions import Value, typed
from xdsl_memref_ext.backend.literals import Unsupported, global_name, quoted, text_bytes, type_text
from xdsl_memref_ext.errors import error_at
from xdsl_memref_ext.transforms.checks.check_op import MESSAGE, printf_format, subject_of
from xdsl_memref_ext.transforms.module_symbols import PREFIX, referenced_name
from xdsl_memref_ext.transforms.pointer_emitter import C_ABI, CONTEXT, VOLATILE, WITH_CONTEXT, WORD
from xdsl_memref_ext.transforms.to_llvm import buffers

METADATA = ('!0 = !{!"branch_weights", i32 2000, i32 1}', "!1 = !{i32 1}")
_LIKELY, _NONTEMPORAL = ", !prof !0", ", !nontemporal !1"
_CONTEXT: Value = ("ptr", "%context")
_MANY_VECTORS = 64


def _integer(op: Operation, name: str) -> int:
    attribute: Any = op.properties.get(name)
    return 0 if attribute is None else attribute.value.data


def _alignment(op: Operation) -> str:
    return f", align {alignment}" if (alignment := _integer(op, "alignment")) else ""


def _element(op: Operation) -> str:
    return type_text(op.properties["elem_type"])


def _position(op: Any) -> str:
    return ", ".join(map(str, op.properties["position"].get_values()))


class FunctionWriter(ControlFlowWriter):
    def __init__(
        self, function: Any, declarations: dict[str, str], contextual: Collection[str]
    ) -> None:
        super().__init__(declarations)
        self.function, self.contextual = function, contextual
        self._failed: Label = self.label()
        self._uses_context = False
        # C takes what `main` returns for the exit status.
        self._exits_with_zero = function.sym_name.data == "main" and isinstance(
            function.function_type.output, llvm.LLVMVoidType
        )

    def text(self, *, exported: bool) -> str:
        function, name = self.function, self.function.sym_name.data
        arguments = function.regions[0].blocks[0].args
        self.values.update((value, (type_text(value.type), self.fresh())) for value in arguments)
        parameters = [_CONTEXT] * (name in self.contextual) + [self.values[a] for a in arguments]
        result = "i32" if self._exits_with_zero else type_text(function.function_type.output)
        self.write_region(function.regions[0], self._failed)
        if self._failed.incoming:
            self.start(self._failed)
            self.do("ret void" if result == "void" else f"ret {result} zeroinitializer")
        prologue: list[str] = []
        if self._uses_context and name not in self.contextual:
            prologue.append(f"  %context = alloca [{buffers.CONTEXT_BYTES} x i8], align 16")
            prologue.append(f"  store [{buffers.MESSAGE} x i64] zeroinitializer, ptr %context")
        linkage = "" if exported or function.linkage.linkage.data == "external" else "internal "
        attributes = "nounwind" + " noinline" * ("no_inline" in function.properties)
        # LLVM would spill vectors to any multiple of 16, where they may straddle lines or pages.
        if sum(kind.startswith("<") for kind, _ in self.values.values()) > _MANY_VECTORS:
            attributes += " alignstack(64)"
        # C reads a whole byte of a `bool`.
        result = "zeroext i1" if result == "i1" else result
        head = f"define {linkage}{result} {global_name(name)}({typed(*parameters)}) {attributes} {{"
        return "\n".join([head, "entry:", *prologue, *map(str, self.lines), "}"])

    def write_op(self, op: Operation) -> None:
        if op.name == "arith.constant" and op.results[0].first_use is None:
            return
        try:
            if (writer := _WRITERS.get(op.name)) is None:
                raise Unsupported("there is no translation for it")
            for result, name in zip(op.results, writer(self, op) or ()):
                self.values[result] = type_text(result.type), name
        except Unsupported as reason:
            raise error_at(op, f"cannot be lowered to LLVM: {reason}") from None

    def _context(self) -> Value:
        self._uses_context = True
        return _CONTEXT

    def _fail_unless(self, condition: str, message: str, values: Sequence[Value]) -> None:
        good, bad, data = self.label(), self.label(), text_bytes(message.replace("\0", "")) + b"\0"
        self.do(f"br i1 {condition}, {self.edge(good)}, {self.edge(bad)}{_LIKELY}")
        self.start(bad)
        name = f"@{PREFIX}message.{len(self.declarations)}"
        self.declarations[name] = (
            f"{name} = private unnamed_addr constant [{len(data)} x i8] c{quoted(data)}"
        )
        text = self.let(f"getelementptr i8, {typed(self._context())}, i64 {buffers.MESSAGE * WORD}")
        arguments = typed(
            ("ptr", text), ("i64", str(buffers.MESSAGE_BYTES)), ("ptr", name), *values
        )
        self.declare("@snprintf", "i32", ["ptr", "i64", "ptr", "..."])
        self.let(f"call i32 (ptr, i64, ptr, ...) @snprintf({arguments}) cold nounwind")
        self.do(f"store i64 1, {typed(_CONTEXT)}")
        self.jump(self._failed)
        self.start(good)

    def write_check(self, op: Any) -> None:
        if MESSAGE not in op.attributes:
            raise Unsupported("it is outside a `func.func`")
        (_, condition), *values = self.operands(op)
        self._fail_unless(condition, op.attributes[MESSAGE].data, values)

    def write_assert(self, op: Any) -> None:
        message = printf_format(f"{subject_of(op)}failed: {op.get_attr_or_prop('msg').data}")
        self._fail_unless(self.operands(op)[0][1], message, ())

    def write_call(self, op: Any) -> list[str]:
        arguments, name = self.operands(op), referenced_name(op)
        if name == CONTEXT:
            return [self._context()[1]]
        result = type_text(op.results[0].type) if op.results else "void"
        callee = arguments.pop(0)[1] if name is None else global_name(name)
        may_fail = name in self.contextual or WITH_CONTEXT in op.attributes
        arguments = [self._context(), *arguments] if may_fail else arguments
        kinds, spelled = [kind for kind, _ in arguments], result
        if (variadic := op.properties.get("var_callee_type")) is not None:
            kinds = [*map(type_text, variadic.inputs), "..."]
            spelled = f"{result} ({', '.join(kinds)})"
        if name is not None:
            self.declare(callee, result, kinds)
        passed = typed(
            *(("i1 zeroext" if kind == "i1" else kind, value) for kind, value in arguments)
        )
        value = (self.let if op.results else self.do)(f"call {spelled} {callee}({passed})")
        if may_fail and C_ABI not in self.function.attributes:
            fine = self.expand("load i64, ptr {0}; icmp eq i64 $1, 0", "i64", [_CONTEXT[1]])[-1]
            good = self.label()
            self.do(f"br i1 {fine}, {self.edge(good)}, {self.edge(self._failed)}{_LIKELY}")
            self.start(good)
        return [value or ""]

    def write_intrinsic(self, op: Any) -> list[str]:
        name = (
            op.properties["intrin"].data
            if "intrin" in op.properties
            else op.name.replace(".intr", "")
        )
        result = type_text(op.results[0].type) if op.results else "void"
        return [self.call(result, global_name(name), self.operands(op))]

    def write_return(self, op: Operation) -> None:
        self.do(
            f"ret {typed(*self.operands(op)) or ('i32 0' if self._exits_with_zero else 'void')}"
        )

    def write_address(self, op: Operation) -> list[str]:
        name = referenced_name(op, "global_name") or ""
        self.declarations.setdefault(global_name(name), f"{global_name(name)} = external global i8")
        return [global_name(name)]

    def write_element_pointer(self, op: Any) -> list[str]:
        pointer, *dynamic = self.operands(op)
        indices = [
            dynamic.pop(0) if index == llvm.GEP_USE_SSA_VAL else ("i32", str(index))
            for index in op.properties["rawConstantIndices"].get_values()
        ]
        inside = "inbounds " * (_integer(op, "noWrapFlags") & 1)
        return [self.let(f"getelementptr {inside}{_element(op)}, {typed(pointer, *indices)}")]

    def write_load(self, op: Operation) -> list[str]:
        kind = "volatile " * (VOLATILE in op.attributes) + type_text(op.results[0].type)
        return [self.let(f"load {kind}, {typed(*self.operands(op))}{_alignment(op)}")]

    def write_store(self, op: Operation) -> None:
        hint = _NONTEMPORAL * ("nontemporal" in op.properties)
        self.do(f"store {typed(*self.operands(op))}{_alignment(op)}{hint}")

    def write_alloca(self, op: Operation) -> list[str]:
        return [self.let(f"alloca {_element(op)}, {typed(*self.operands(op))}{_alignment(op)}")]

    def write_same_bits(self, op: Operation) -> list[str]:
        values = self.operands(op)
        if [kind for kind, _ in values] != [type_text(result.type) for result in op.results]:
            raise Unsupported("its types have different bits")
        return [name for _, name in values]


_Writer = FunctionWriter
_WRITERS: dict[str, Callable[[FunctionWriter, Any], Sequence[str] | None]] = {
    **dict.fromkeys((*TEMPLATES, *LIBM_CALLS), _Writer.write_elementwise),
    **dict.fromkeys(
        ("arith.index_cast", "arith.index_castui", "math.fpowi", "math.ipowi"),
        _Writer.write_elementwise,
    ),
    **dict.fromkeys(
        ("arith.constant", "complex.constant", "llvm.mlir.constant"), _Writer.write_constant
    ),
    **dict.fromkeys(("cf.br", "cf.cond_br", "cf.switch"), _Writer.write_branch),
    **dict.fromkeys(("llvm.call_intrinsic", "llvm.intr.stackrestore"), _Writer.write_intrinsic),
    "builtin.unrealized_conversion_cast": _Writer.write_same_bits,
    "cf.assert": _Writer.write_assert,
    "func.call": _Writer.write_check,
    "llvm.alloca": _Writer.write_alloca,
    "llvm.call": _Writer.write_call,
    "llvm.cmpxchg": lambda w, op: [w.let(f"cmpxchg {typed(*w.operands(op))} acq_rel monotonic")],
    "llvm.extractvalue": lambda w, op: [
        w.let(f"extractvalue {typed(*w.operands(op))}, {_position(op)}")
    ],
    "llvm.getelementptr": _Writer.write_element_pointer,
    "llvm.insertvalue": lambda w, op: [
        w.let(f"insertvalue {typed(*w.operands(op))}, {_position(op)}")
    ],
    "llvm.load": _Writer.write_load,
    "llvm.mlir.addressof": _Writer.write_address,
    "llvm.mlir.undef": lambda w, op: ["undef"],
    "llvm.mlir.zero": lambda w, op: ["zeroinitializer"],
    "llvm.return": _Writer.write_return,
    "llvm.store": _Writer.write_store,
    "scf.execute_region": _Writer.write_execute_region,
    "scf.for": _Writer.write_for,
    "scf.if": _Writer.write_if,
    "scf.index_switch": _Writer.write_index_switch,
    "scf.while": _Writer.write_while,
    "scf.yield": _Writer.write_yield,
    "vector.broadcast": _Writer.write_broadcast,
    "vector.extract": _Writer.write_extract,
    "vector.insert": _Writer.write_insert,
    "vector.shuffle": _Writer.write_shuffle,
}
