"""Ops and modules: positions, scopes, and the spellings of 2020."""

from collections.abc import Sequence
from typing import Any, Self

from xdsl.context import Context
from xdsl.dialects.builtin import FileLineColLoc, ModuleOp
from xdsl.ir import AttributeInvT, Block, Operation, Region, SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Span
from xdsl.utils.mlir_lexer import MLIRTokenKind

from xdsl_memref_ext.syntax.dense_parser import DenseParser
from xdsl_memref_ext.syntax.legacy import modern_name, modernize
from xdsl_memref_ext.syntax.legacy_forms import LEGACY_FORMS, LegacyForm
from xdsl_memref_ext.syntax.source import Source


def _spread_locations(module: ModuleOp) -> None:
    """Ops that the text only implies, such as terminators, are at the op that holds them."""
    for op in module.walk():
        if not isinstance(op.location, FileLineColLoc) and (parent := op.parent_op()):
            op.location = parent.location


class _Scope(dict[str, tuple[SSAValue, ...]]):
    """The values in scope. xDSL would copy them for each region, which takes quadratic time."""

    def copy(self) -> Self:
        return self


class ModuleParser(DenseParser):
    def __init__(self, ctx: Context, source: Source) -> None:
        super().__init__(ctx, source.text, source.name)
        self.ssa_values = _Scope()
        self._source = source
        self._first_uses: dict[str, Span] = {}
        self._implied_ops: list[Operation] = []
        self._is_generic = False

    def parse_module(self, allow_implicit_module: bool = True) -> ModuleOp:
        ops: list[Operation] = []
        while (kind := self._current_token.kind) != MLIRTokenKind.EOF:
            if kind in (MLIRTokenKind.HASH_IDENT, MLIRTokenKind.EXCLAMATION_IDENT):
                self._parse_alias_def()
            elif kind == MLIRTokenKind.FILE_METADATA_BEGIN:
                self._parse_file_metadata_dictionary()
            else:
                op = self.expect(self.parse_optional_operation, "expected an operation")
                ops += self._with_implied_ops(op)
        for name in self.forward_ssa_references:
            self.raise_error(f"%{name} is not defined", self._first_uses[name])
        for name, (use, *_) in self.forward_block_references.items():
            self.raise_error(f"^{name} is not defined", use)
        if len(ops) == 1 and isinstance(ops[0], ModuleOp):
            module = ops[0]
        else:
            module = ModuleOp(ops)
            module.location = self._source.location(0)
        _spread_locations(module)
        return module

    def _parse_alias_def(self) -> None:
        name = self._consume_token()
        if name.text in self.attribute_aliases:
            self.raise_error(f"the alias {name.text} is already defined", name.span)
        self.parse_punctuation("=")
        is_type = name.kind == MLIRTokenKind.EXCLAMATION_IDENT
        if is_type:
            self.parse_optional_keyword("type")
        self.attribute_aliases[name.text] = self.parse_type() if is_type else self.parse_attribute()

    def resolve_operand(
        self, operand: UnresolvedOperand, type: AttributeInvT
    ) -> SSAValue[AttributeInvT]:
        name = operand.operand_name
        if name not in self.ssa_values and name not in self.forward_ssa_references:
            self._first_uses[name] = operand.span
        return super().resolve_operand(operand, type)

    def parse_optional_argument(self, expect_type: Any = True) -> Any:
        """With debug info, MLIR prints a location after an argument wherever it is declared."""
        argument: Any = super().parse_optional_argument(expect_type)
        if argument and (location := self.parse_optional_location()):
            argument.location = location
        return argument

    def parse_optional_region(
        self, arguments: Sequence[Parser.Argument] | None = None
    ) -> Region | None:
        outer_count = len(self.ssa_values)
        with self._nested():
            region = super().parse_optional_region(arguments)
        while len(self.ssa_values) > outer_count:
            self.ssa_values.popitem()
        return region

    def _with_implied_ops(self, op: Operation) -> list[Operation]:
        implied, self._implied_ops = self._implied_ops, []
        for earlier in implied:
            earlier.location = op.location
        return [*implied, op]

    def _parse_block_body(self, block: Block) -> None:
        while op := self.parse_optional_operation():
            block.add_ops(self._with_implied_ops(op))

    def _parse_op_result_list(self) -> list[tuple[Span, int]]:
        results = super()._parse_op_result_list()
        self._is_generic = self._current_token.kind == MLIRTokenKind.STRING_LIT
        return results

    def _get_op_by_name(self, name: str) -> type[Operation]:
        is_function_reference = self._current_token.kind == MLIRTokenKind.AT_IDENT
        modern = modern_name(name)
        if modern == "arith.constant" and is_function_reference:
            modern = "func.constant"
        op_type = self.ctx.get_optional_op(modern, dialect_stack=self._parser_state.dialect_stack)
        if op_type is None:
            self.raise_error(f"unknown op '{name}'", self._text.rfind(name, 0, self.pos))
        if modern in LEGACY_FORMS and not self._is_generic:
            pattern, read = LEGACY_FORMS[modern]
            if pattern.match(self._text, self.pos):
                return LegacyForm(op_type, read, self._implied_ops).as_op_type()
        return op_type

    def _parse_block(self) -> Block:
        """xDSL's misses a second definition of a label that a branch names before the first."""
        name = self._current_token.text[1:]
        if name in self.blocks and name not in self.forward_block_references:
            self.raise_error(f"^{name} is already defined")
        return super()._parse_block()

    def parse_operation(self) -> Operation:
        first = self._current_token
        try:
            op = super().parse_operation()
            modernize(op, first.text)
        except ParseError:
            raise
        except Exception as error:  # xDSL's ops refuse bad text with exceptions of many kinds
            self.raise_error(str(error) or "cannot read this op", first.span)
        if not isinstance(op.location, FileLineColLoc):
            op.location = self._source.location(first.span.start)
        return op
