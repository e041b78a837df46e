"""Symbol lookup in constant time. xDSL's walks the whole module for each use."""

from weakref import WeakKeyDictionary, WeakValueDictionary

from xdsl.dialects.builtin import StringAttr, SymbolRefAttr
from xdsl.ir import Operation
from xdsl.traits import SymbolTable

_tables: WeakKeyDictionary[Operation, WeakValueDictionary[str, Operation]] = WeakKeyDictionary()


def _name(op: Operation) -> str | None:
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
    if found is None or found.parent_op() is not table or _name(found) != name:
        named = ((_name(op), op) for op in table.regions[0].block.ops)
        _tables[table] = WeakValueDictionary({key: op for key, op in named if key is not None})
        found = _tables[table].get(name)
    return found
