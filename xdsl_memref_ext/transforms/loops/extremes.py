"""The maximum and the minimum of floats in four masked instructions, where LLVM takes six."""

from xdsl.dialects import arith, vector
from xdsl.dialects.builtin import IntegerType, VectorType, f32, f64
from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.transforms.emitter import Emitter
from xdsl_memref_ext.transforms.op_emitter import Values
from xdsl_memref_ext.transforms.synonyms.real import Real

# Equal floats differ at most in the sign of zero, which one op on their bits settles.
_FORMS = {"arith.maximumf": ("ogt", arith.AndIOp), "arith.minimumf": ("olt", arith.OrIOp)}


def has_masked_form(op_type: type[Operation], operands: Values) -> bool:
    """LLVM does better with a constant, as in a ReLU."""
    if op_type.name not in _FORMS or not isinstance(kind := operands[0].type, VectorType):
        return False
    vary = not any(isinstance(value.owner, vector.BroadcastOp) for value in operands)
    return vary and kind.element_type in (f32, f64)


def masked_extreme(emit: Emitter, op_type: type[Operation], *operands: SSAValue) -> SSAValue:
    predicate, on_bits = _FORMS[op_type.name]
    a, b = (Real(emit, value, {}) for value in operands)
    chosen = b.unless(a.test(predicate, b), a).unless(a.test("uno", a), a)
    first, second = (x.cast(arith.BitcastOp, IntegerType(a.element.bitwidth)) for x in (chosen, a))
    tied = first.apply(on_bits, second).cast(arith.BitcastOp, a.element)
    return chosen.unless(a.test("oeq", b), tied).value
