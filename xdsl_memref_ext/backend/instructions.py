"""Writes the ops that need no control flow."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from xdsl.dialects.builtin import DYNAMIC_INDEX, VectorType
from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.backend import elementwise
from xdsl_memref_ext.backend.literals import Unsupported, literal, type_text
from xdsl_memref_ext.transforms.op_emitter import PREDICATE_NAMES

Value = tuple[str, str]
"""A type and a name, both as LLVM writes them."""

_INTRINSIC_CALL = re.compile(
    r"call (?:(?:reassoc|nnan|ninf|nsz|arcp|contract|afn) )*(.*?) (@[\w.]+)\((.*)\)"
)
_VECTOR = re.compile(r"<(\d+) x (\w+)>")


def typed(*values: Value) -> str:
    return ", ".join(f"{kind} {name}" for kind, name in values)


def lanes_of(kind: str) -> tuple[int, str]:
    """The lane count, which is 0 for a scalar, and the lane type."""
    match = _VECTOR.fullmatch(kind)
    return (int(match[1]), match[2]) if match else (0, kind)


def shaped_like(kind: str, lane: str) -> str:
    count, _ = lanes_of(kind)
    return f"<{count} x {lane}>" if count else lane


@lru_cache(maxsize=256)
def _words_for(kind: str) -> dict[str, str]:
    """What templates may say about the type `{t}`."""
    count, lane = lanes_of(kind)
    bits = int(lane[1:]) if lane[0] == "i" else 0
    wide = f"i{2 * bits}"
    constants = {
        "one": (lane, 1),
        "minus_one": (lane, -1),
        "float_one": (lane, 1.0),
        "bits": (wide, bits),
        "wide_one": (wide, 1),
        "just_under_half": (wide, 0x7FFF),
        "quiet": (wide, 0x40),
    }
    words = {word: f"splat ({of} {n})" if count else str(n) for word, (of, n) in constants.items()}
    shapes = {"b": "i1", "w": wide, "float": "float"}
    return words | {word: shaped_like(kind, of) for word, of in shapes.items()} | {"t": kind}


def _fast_math(op: Operation) -> str:
    flags: Any = op.properties.get("fastmath")
    return "".join(sorted(f"{flag.value} " for flag in flags.data)) if flags is not None else ""


def _lane_name(value: SSAValue) -> str:
    return getattr(value.type, "element_type", value.type).name


class InstructionWriter:
    def __init__(self, declarations: dict[str, str]) -> None:
        self.declarations = declarations
        self.lines: list[Any] = []
        self.values: dict[SSAValue, Value] = {}
        self._count = 0

    def fresh(self, stem: str = "%v") -> str:
        self._count += 1
        return f"{stem}{self._count}"

    def do(self, instruction: str) -> None:
        self.lines.append(f"  {instruction}")

    def let(self, instruction: str) -> str:
        name = self.fresh()
        self.lines.append(f"  {name} = {instruction}")
        return name

    def operands(self, op: Operation) -> list[Value]:
        return [self.values[operand] for operand in op.operands]

    def declare(self, name: str, result: str, parameters: Sequence[str]) -> str:
        """The name to call. LLVM renames an intrinsic for its types, whatever suffix it has."""
        signature = ", ".join(parameters)
        if name.startswith("@llvm.") and (parameters or result != "void"):
            name += "." + re.sub(r"\W+", "", result + signature)
        self.declarations.setdefault(name, f"declare {result} {name}({signature})")
        return name

    def call(self, result: str, name: str, arguments: Sequence[Value], flags: str = "") -> str:
        name = self.declare(name, result, [kind for kind, _ in arguments])
        instruction = f"call {flags}{result} {name}({typed(*arguments)})"
        return (self.do(instruction) or "") if result == "void" else self.let(instruction)

    def expand(self, template: str, kind: str, names: Sequence[str], **words: str) -> list[str]:
        made: list[str] = []
        for step in template.format(*names, **_words_for(kind), **words).split("; "):
            step = re.sub(r"\$(\d)", lambda match: made[int(match[1]) - 1], step) if made else step
            if call := step.startswith("call") and _INTRINSIC_CALL.fullmatch(step):
                kinds = re.findall(r"(?:^|, )(<\d+ x \w+>|\w+) (?:<[^>]*>|[^,]*)", call[3])
                step = step.replace(call[2], self.declare(call[2], call[1], kinds), 1)
            made.append(self.let(step))
        return made

    def write_elementwise(self, op: Operation) -> list[str]:
        values, kind = self.operands(op), type_text(op.results[0].type)
        if any(kind[0] == "[" for kind, _ in values) and op.name != "arith.select":
            raise Unsupported("it computes on a vector with several axes")
        computes = not op.name.startswith(elementwise.MOVES)
        for position, operand in enumerate(op.operands):
            if computes and _lane_name(operand) == "bf16":
                bits, name = values[position]
                values[position] = (
                    shaped_like(bits, "float"),
                    self.expand(elementwise.WIDEN_BF16, bits, [name])[-1],
                )
        if not computes or _lane_name(op.results[0]) != "bf16":
            return self._compute(op, values, kind)
        wide = self._compute(op, values, shaped_like(kind, "float"))
        return [self.expand(elementwise.NARROW_TO_BF16, kind, [name])[-1] for name in wide]

    def _compute(self, op: Operation, values: list[Value], result: str) -> list[str]:
        if op.name in elementwise.LIBM_CALLS:
            return [
                self._each_lane(
                    values, result, lambda x: self._libm(elementwise.LIBM_CALLS[op.name], x)
                )
            ]
        if op.name in ("arith.extf", "arith.truncf"):
            return [self._resized(values[0], result, "fpext", "fptrunc")]
        if op.name in ("arith.index_cast", "arith.index_castui"):
            return [
                self._resized(
                    values[0], result, "zext" if op.name.endswith("ui") else "sext", "trunc"
                )
            ]
        template, fast = elementwise.TEMPLATES[op.name], _fast_math(op)
        if template[0] == "@":
            return [self.call(result, template, values, fast)]
        code: Any = op.properties.get("predicate")
        predicate = "" if code is None else PREDICATE_NAMES[op.name][code.value.data]
        names = [name for _, name in values]
        made = self.expand(template, values[0][0], names, r=result, fast=fast, predicate=predicate)
        return made[-len(op.results) :]

    def _resized(self, value: Value, kind: str, widen: str, narrow: str) -> str:
        if value[0] == kind:
            return value[1]
        have, want = (_bits(lanes_of(text)[1]) for text in (value[0], kind))
        return self.let(f"{widen if have < want else narrow} {typed(value)} to {kind}")

    def _libm(self, name: str, value: Value) -> str:
        kind = "double" if value[0] == "double" else "float"
        argument = kind, self._resized(value, kind, "fpext", "")
        result = self.call(kind, f"@{name}{'f' if kind == 'float' else ''}", [argument])
        return self._resized((kind, result), value[0], "", "fptrunc")

    def _each_lane(self, values: list[Value], result: str, compute: Callable[..., str]) -> str:
        count, lane = lanes_of(result)
        whole = "undef" if count else compute(*values)
        for k in range(count):
            parts = [
                (lanes_of(v[0])[1], self.let(f"extractelement {typed(v)}, i32 {k}")) for v in values
            ]
            whole = self.let(f"insertelement {result} {whole}, {lane} {compute(*parts)}, i32 {k}")
        return whole

    def write_constant(self, op: Operation) -> list[str]:
        return [literal(op.get_attr_or_prop("value"), op.results[0].type)]

    def _shuffle(self, first: Value, second: Value, mask: Sequence[int]) -> str:
        lanes = ", ".join(f"i32 {k if k >= 0 else 'undef'}" for k in mask)
        return self.let(f"shufflevector {typed(first, second)}, <{len(mask)} x i32> <{lanes}>")

    def write_shuffle(self, op: Any) -> list[str]:
        first, second = self.operands(op)
        counts = [lanes_of(kind)[0] for kind, _ in (first, second)]
        if not all(counts):
            raise Unsupported("it shuffles a vector with several axes")
        mask, width = op.properties["mask"].get_values(), max(counts)
        if counts[0] != counts[1]:
            mask = [k if k < counts[0] else k - counts[0] + width for k in mask]
            first, second = (
                (
                    f"<{width} x {lanes_of(v[0])[1]}>",
                    self._shuffle(v, v, [k % n for k in range(width)]),
                )
                for v, n in zip((first, second), counts)
            )
        return [self._shuffle(first, second, mask)]

    def write_broadcast(self, op: Operation) -> list[str]:
        (source,), kind = self.operands(op), type_text(op.results[0].type)
        count, lane = lanes_of(kind)
        if source[0] == kind:
            return [source[1]]
        if not count:
            raise Unsupported("it makes a vector with several axes")
        if source[0] == lane and source[1][0] != "%":
            return [f"splat ({typed(source)})"]
        if source[0] == lane:
            source = (
                f"<1 x {lane}>",
                self.let(f"insertelement <1 x {lane}> undef, {typed(source)}, i32 0"),
            )
        return [self._shuffle(source, source, [0] * count)]

    def _lane_path(self, op: Any, whole: SSAValue) -> tuple[list[int], str | None]:
        """The rows that `vector.extract` or `vector.insert` names, then its lane if it has one."""
        assert isinstance(whole.type, VectorType)
        position = list(op.properties["static_position"].get_values())
        is_lane = len(position) == whole.type.get_num_dims()
        if not position and not isinstance(
            (op.results if op.name == "vector.extract" else op.operands)[0].type, VectorType
        ):
            return [], "0"
        rows = position[: len(position) - is_lane]
        if DYNAMIC_INDEX in rows:
            raise Unsupported("only the position in the last axis may be dynamic")
        if not is_lane or not position:
            return rows, None
        return rows, self.values[op.operands[-1]][1] if position[-1] == DYNAMIC_INDEX else str(
            position[-1]
        )

    def _row(self, value: Value, rows: Sequence[int]) -> Value:
        for row in rows:
            value = (
                value[0].split(" x ", 1)[1][:-1],
                self.let(f"extractvalue {typed(value)}, {row}"),
            )
        return value

    def write_extract(self, op: Operation) -> list[str]:
        rows, lane = self._lane_path(op, op.operands[0])
        row = self._row(self.values[op.operands[0]], rows)
        if lane is None:
            return [row[1]]
        return [
            self.let(
                f"freeze {lanes_of(row[0])[1]} "
                + self.let(f"extractelement {typed(row)}, i64 {lane}")
            )
        ]

    def write_insert(self, op: Operation) -> list[str]:
        part, whole = self.operands(op)[:2]
        rows, lane = self._lane_path(op, op.operands[1])
        if lane is not None:
            row = self._row(whole, rows)
            part = row[0], self.let(f"insertelement {typed(row, part)}, i64 {lane}")
        return [
            self.let(f"insertvalue {typed(whole, part)}, {', '.join(map(str, rows))}")
            if rows
            else part[1]
        ]


def _bits(lane: str) -> int:
    return {"half": 16, "float": 32, "double": 64}.get(lane) or int(lane[1:])
