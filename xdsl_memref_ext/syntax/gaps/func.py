"""Functions with all their attributes, references to functions, and indirect calls."""

from collections.abc import Sequence
from typing import Self

from xdsl.dialects import func
from xdsl.dialects.builtin import (
    ArrayAttr,
    DictionaryAttr,
    FlatSymbolRefAttrConstr,
    FunctionType,
    StringAttr,
    SymbolNameConstraint,
    UnitAttr,
)
from xdsl.dialects.utils.format import print_func_argument, print_func_output
from xdsl.ir import Attribute, Operation, Region
from xdsl.irdl import (
    IRDLOperation,
    ParsePropInAttrDict,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure, SymbolUserOpInterface

from xdsl_memref_ext.dialects.symbols import expect_function, verify_call
from xdsl_memref_ext.dialects.view_types import expect
from xdsl_memref_ext.syntax.gaps.redefinition import redefines

Dictionaries = ArrayAttr[DictionaryAttr]

# An argument or a result: its name if it has one, its type, and its attributes.
Slot = tuple[Parser.Argument | None, Attribute, DictionaryAttr]


def expect_visibility(visibility: StringAttr | None) -> None:
    known = visibility is None or visibility.data in ("public", "private", "nested")
    expect(known, "expected public, private or nested as the visibility, but got {}", visibility)


def _parse_slot(parser: Parser) -> Slot:
    argument = parser.parse_optional_argument()
    type = argument.type if argument else parser.parse_type()
    attributes = DictionaryAttr(parser.parse_optional_attr_dict())
    location = parser.parse_optional_location()
    if argument and location:
        argument.location = location
    return argument, type, attributes


def _parse_results(parser: Parser) -> Sequence[Slot]:
    if not parser.parse_optional_punctuation("->"):
        return ()
    paren = parser.Delimiter.PAREN
    slots = parser.parse_optional_comma_separated_list(paren, lambda: _parse_slot(parser))
    return [(None, parser.parse_type(), DictionaryAttr({}))] if slots is None else slots


def _print_slots(printer: Printer, types: Sequence[Attribute], attrs: Dictionaries | None) -> None:
    with printer.in_parens():
        slots = zip(types, attrs or [None] * len(types))
        printer.print_list(slots, lambda slot: print_func_output(printer, *slot))


@redefines(func.FuncOp)
class FuncOp(IRDLOperation):
    """xDSL drops the attributes of a declaration's arguments and results."""

    body = region_def()
    sym_name = prop_def(SymbolNameConstraint())
    function_type = prop_def(FunctionType)
    sym_visibility = opt_prop_def(StringAttr)
    arg_attrs = opt_prop_def(Dictionaries)
    res_attrs = opt_prop_def(Dictionaries)
    no_inline = opt_prop_def(UnitAttr)

    def verify_(self) -> None:
        expect_visibility(self.sym_visibility)
        inputs, outputs = self.function_type.inputs, self.function_type.outputs
        for attrs, types in ((self.arg_attrs, inputs), (self.res_attrs, outputs)):
            message = "expected one dictionary of attributes for each of {}"
            expect(attrs is None or len(attrs) == len(types), message, types)
        if entry := self.body.first_block:
            message = "expected an entry block with the argument types {}"
            expect(entry.arg_types == inputs.data, message, inputs)
        else:
            is_public = self.sym_visibility in (None, StringAttr("public"))
            expect(not is_public, "has no body, so it must be declared 'private'")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        properties: dict[str, Attribute | None] = {
            "sym_visibility": parser.parse_optional_visibility_keyword(),
            "sym_name": parser.parse_symbol_name(),
        }
        start, paren = parser.pos, parser.Delimiter.PAREN
        inputs = parser.parse_comma_separated_list(paren, lambda: _parse_slot(parser))
        named = [argument for argument, _, _ in inputs if argument]
        if named and len(named) != len(inputs):
            parser.raise_error("expected a name for every argument, or for none", start)
        outputs = _parse_results(parser)
        types = ([type for _, type, _ in slots] for slots in (inputs, outputs))
        properties["function_type"] = FunctionType.from_lists(*types)
        for name, slots in (("arg_attrs", inputs), ("res_attrs", outputs)):
            if any(attrs.data for _, _, attrs in slots):
                properties[name] = ArrayAttr(attrs for _, _, attrs in slots)
        extra = parser.parse_optional_attr_dict_with_keyword(properties)
        attributes = dict(extra.data) if extra else {}
        properties["no_inline"] = attributes.pop("no_inline", None)
        start, body = parser.pos, parser.parse_optional_region(named or None)
        if body is not None and not body.blocks:
            parser.raise_error("expected a function body that is not empty", start)
        return cls.build(properties=properties, attributes=attributes, regions=[body or Region()])

    def print(self, printer: Printer) -> None:
        printer.print_string(f" {self.sym_visibility.data} " if self.sym_visibility else " ")
        printer.print_symbol_name(self.sym_name)
        if entry := self.body.first_block:
            with printer.in_parens():
                slots = zip(entry.args, self.arg_attrs or [None] * len(entry.args))
                printer.print_list(slots, lambda slot: print_func_argument(printer, *slot))
        else:
            _print_slots(printer, self.function_type.inputs.data, self.arg_attrs)
        if outputs := list(self.function_type.outputs):
            printer.print_string(" -> ")
            if len(outputs) > 1 or self.res_attrs or isinstance(outputs[0], FunctionType):
                _print_slots(printer, outputs, self.res_attrs)
            else:
                printer.print_attribute(outputs[0])
        no_inline = {"no_inline": self.no_inline} if self.no_inline else {}
        printer.print_op_attributes(self.attributes | no_inline, print_keyword=True)
        if entry:
            printer.print_string(" ")
            printer.print_region(self.body, print_entry_block_args=False, print_empty_block=False)


class _CallsItsCallee(SymbolUserOpInterface):
    """xDSL's trait searches the whole module for the callee of each call."""

    def verify(self, op: Operation) -> None:
        verify_call(op)


@redefines(func.CallOp)
class CallOp(IRDLOperation):
    arguments = var_operand_def()
    callee = prop_def(FlatSymbolRefAttrConstr)
    arg_attrs = opt_prop_def(Dictionaries)
    res_attrs = opt_prop_def(Dictionaries)
    no_inline = opt_prop_def(UnitAttr)
    res = var_result_def()

    traits = traits_def(_CallsItsCallee())
    irdl_options = (ParsePropInAttrDict(),)
    assembly_format = "$callee `(` $arguments `)` attr-dict `:` functional-type($arguments, $res)"


@irdl_op_definition
class ConstantOp(IRDLOperation):
    """`func.constant @f : (i32) -> i32`: a function as a value."""

    name = "func.constant"

    value = prop_def(FlatSymbolRefAttrConstr)
    result = result_def(FunctionType)

    traits = traits_def(Pure())
    assembly_format = "attr-dict $value `:` type($result)"

    def verify_(self) -> None:
        expect_function(self, "value", self.result.type)


@irdl_op_definition
class CallIndirectOp(IRDLOperation):
    """`func.call_indirect %f(%x) : (i32) -> i32`."""

    name = "func.call_indirect"

    callee = operand_def(FunctionType)
    arguments = var_operand_def()
    res = var_result_def()

    def verify_(self) -> None:
        used = FunctionType.from_lists(self.arguments.types, self.result_types)
        message = "expected the type '{}' of its callee, but got '{}'"
        expect(self.callee.type == used, message, self.callee.type, used)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operands = [parser.parse_unresolved_operand(), *parser.parse_op_args_list()]
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        start, type = parser.pos, parser.parse_function_type()
        return cls.create(
            operands=parser.resolve_operands(operands, [type, *type.inputs], start),
            result_types=type.outputs.data,
            attributes=attributes,
        )

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_ssa_value(self.callee)
        printer.print_operands(self.arguments)
        printer.print_op_attributes(self.attributes)
        printer.print_string(f" : {self.callee.type}")


OP_CLASSES: tuple[type[Operation], ...] = (FuncOp, CallOp, ConstantOp, CallIndirectOp)
