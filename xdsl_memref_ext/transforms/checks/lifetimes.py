"""Which uses of a buffer may come after it was freed."""

from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.dialects.symbols import symbol_name
from xdsl_memref_ext.dialects.values import producer
from xdsl_memref_ext.transforms.effects import freeing_ops, is_memref
from xdsl_memref_ext.transforms.induction import COUNTED_LOOPS
from xdsl_memref_ext.transforms.module_symbols import ModuleSymbols, has_body, referenced_name
from xdsl_memref_ext.transforms.symbolic import is_defined_in, view_source

_METADATA_ONLY = (
    "memref.dim",
    "memref.rank",
    "memref.dealloc",
    "memref.realloc",
    "memref.prefetch",
)


class Lifetimes:
    def __init__(self, symbols: ModuleSymbols) -> None:
        self._symbols = symbols
        self._freeing = freeing_ops(symbols)
        self._roots: dict[SSAValue, SSAValue] = {}
        ops = symbols.module.walk() if self._freeing else ()
        self._called = {referenced_name(op) or referenced_name(op, "value") for op in ops}
        # How many frees may have run when each op starts, counted in the order of the text.
        self._frees_before: dict[Operation, int] = {}
        for function in symbols.module.ops if self._freeing else ():
            count = 0
            for op in function.walk():
                self._frees_before[op] = count
                count += op in self._freeing and op is not function

    def root(self, buffer: SSAValue) -> SSAValue:
        chain = [buffer]
        while chain[-1] not in self._roots and (source := view_source(chain[-1])) is not None:
            chain.append(source)
        root = self._roots.get(chain[-1], chain[-1])
        self._roots.update(dict.fromkeys(chain, root))
        return root

    def doubtful_buffers(self, op: Operation) -> list[SSAValue]:
        """The memrefs whose elements `op` touches, and which are not known to be live there."""
        if not self._freeing:
            return []
        return [buffer for buffer in self._touched(op) if not self._is_surely_live(op, buffer)]

    def outermost_safe_loop(self, op: Operation, buffer: SSAValue) -> Operation | None:
        """The largest loop round `op` that the buffer outlives if it is live at the start."""
        found, outer = None, op.parent_op()
        while outer and outer not in self._freeing and not is_defined_in(self.root(buffer), outer):
            found = outer if outer.name in COUNTED_LOOPS else found
            outer = outer.parent_op()
        return found

    def _touched(self, op: Operation) -> list[SSAValue]:
        buffers = [operand for operand in op.operands if is_memref(operand)]
        if op.name == "memref.reshape":
            return buffers[1:]
        if op.name == "func.call":
            return [] if has_body(self._symbols.ops[referenced_name(op) or ""]) else buffers
        is_view = any(view_source(result) is not None for result in op.results)
        is_plumbing = op.name.startswith(("scf.", "cf.", "arith."))
        passes_on = is_plumbing or op.name.endswith((".return", ".yield", ".for"))
        return [] if is_view or passes_on or op.name in _METADATA_ONLY else buffers

    def _is_surely_live(self, op: Operation, buffer: SSAValue) -> bool:
        root = self.root(buffer)
        if producer(root, "memref.alloca", "memref.get_global"):
            return True
        maker = root.owner
        region = maker.parent_region()
        if region is None or len(region.blocks) > 1:
            return False
        if isinstance(maker, Operation):
            fresh = maker.name == "memref.alloc"
        else:
            maker = region.parent_op()
            assert maker is not None
            fresh = maker.name == "func.func" and symbol_name(maker) not in self._called
        return fresh and self._frees_before.get(op) == self._frees_before.get(maker, -1)
