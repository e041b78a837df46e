"""Symbol lookup in constant time. xDSL's walks the whole module for each use."""

from typing import Any, cast
from weakref import WeakKeyDictionary, WeakValueDictionary

from xdsl.dialects.builtin import FunctionType, StringAttr, SymbolRefAttr
from xdsl.ir import Attribute, Operation
from xdsl.traits import SymbolTable

from xdsl_memref_ext.dialects.view_types import expect

_tables: WeakKeyDictionary[Operation, WeakValueDictionary[str, Operation]] = WeakKeyDictionary()


def symbol_name(op: Operation) -> str | None:
    name = op.get_attr_or_prop("sym_name")
    return name.data if isinstance(name, StringAttr) else None


def lookup_symbol(user: Operation, reference: SymbolRefAttr) -> Operation | None:
    """The op that `reference` names in the symbol table round `user`."""
    table: Operation | None = user
    while table is not None and not table.has_trait(SymbolTable):
        table = table.parent_op()
    if table is None or reference.nested_references:
        return table and SymbolTable.lookup_symbol(table, reference)
    name = reference.root_reference.data
    found = _tables.get(table, {}).get(name)
    if found is None or found.parent_op() is not table or symbol_name(found) != name:
        named = ((symbol_name(op), op) for op in table.regions[0].block.ops)
        _tables[table] = WeakValueDictionary({key: op for key, op in named if key is not None})
        found = _tables[table].get(name)
    return found


def referenced(op: Operation, attribute: str = "callee") -> Operation:
    """The op that an attribute of a verified op names."""
    return cast(Operation, lookup_symbol(op, cast(SymbolRefAttr, op.get_attr_or_prop(attribute))))


def expect_symbol(op: Operation, attribute: str, kind: str) -> Any:
    reference = op.get_attr_or_prop(attribute)
    expect(isinstance(reference, SymbolRefAttr), "expected a symbol as its '{}'", attribute)
    assert isinstance(reference, SymbolRefAttr)
    found = lookup_symbol(op, reference)
    expect(found, "refers to {}, which is not defined", reference)
    expect(found and found.name == kind, "refers to {}, which is not a '{}'", reference, kind)
    return found


def expect_function(op: Operation, attribute: str, used: Attribute) -> None:
    """The function that an attribute of `op` names must have the type `used`."""
    function = expect_symbol(op, attribute, "func.func")
    declared, message = function.function_type, "expected the type '{}' of @{}, but got '{}'"
    expect(declared == used, message, declared, function.sym_name.data, used)


def verify_call(op: Operation) -> None:
    expect_function(op, "callee", FunctionType.from_lists(op.operand_types, op.result_types))
