"""A compiled function as a builtin function of Python."""

import ctypes
import keyword
import re
import sys
from collections.abc import Callable, Sequence
from inspect import Parameter
from inspect import Signature as PythonSignature
from types import SimpleNamespace
from typing import Any, Self

from xdsl.dialects.builtin import FunctionType

from xdsl_memref_ext.errors import RuntimeCheckError
from xdsl_memref_ext.runtime.arguments import adapted, refusal
from xdsl_memref_ext.runtime.cpython import BYTES_DATA, Refusal
from xdsl_memref_ext.runtime.entries import ENTRY, Signature, entry_for
from xdsl_memref_ext.runtime.frames import Frame, can_cross, words_at
from xdsl_memref_ext.runtime.ownership import object_at, take_results
from xdsl_memref_ext.transforms.pointer_emitter import WORD

_FASTCALL_WITH_KEYWORDS = 0x82

_new_builtin = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
)(("PyCFunction_NewEx", ctypes.pythonapi))


class _MethodDefinition(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("code", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


def _python_names(hints: Sequence[str | None]) -> list[str]:
    names: list[str] = []
    for position, hint in enumerate(hints):
        name = re.sub(r"\W", "_", hint or f"arg{position}", flags=re.ASCII)
        while keyword.iskeyword(name) or name in names or name == "self":
            name += "_"
        names.append(name)
    return names


def _holder_of(module: Any, name: str, python_name: str) -> SimpleNamespace:
    return SimpleNamespace(**{python_name: module.function(name)})


class Function(bytes):
    """The `self` of a builtin. `module` keeps its code alive.

    Its bytes hold the address of the code, and the builtin's definition, which Python still reads
    after the collector has cleared the attributes of this object.
    """

    def __new__(cls, address: int, *_: Any) -> Self:
        return super().__new__(
            cls, address.to_bytes(WORD, sys.byteorder) + bytes(_MethodDefinition())
        )

    def __init__(
        self,
        address: int,
        name: str,
        signature: Signature,
        hints: Sequence[str | None],
        module: Any,
    ) -> None:
        self.name, self.signature, self.module = name, signature, module
        for kind in (*signature.inputs, *signature.outputs):
            if not can_cross(kind):
                raise TypeError(
                    f"@{name} cannot be called from Python: NumPy has nothing like {kind}"
                )
        self.parameters = _python_names(hints)
        self._results, self._entry = Frame(signature.outputs), entry_for(signature)
        python_name = re.sub(r"[\0.\ud800-\udfff]", "_", name) + "_" * name.endswith("__")
        doc = (
            f"{python_name}({', '.join(['$self', *self.parameters])})\n--\n\n{self._description()}"
        )
        self._definition = _MethodDefinition.from_address(id(self) + BYTES_DATA + WORD)
        self._definition.__init__(
            python_name.encode(), self._entry[ENTRY], _FASTCALL_WITH_KEYWORDS, doc.encode()
        )

    def _description(self) -> str:
        inputs, outputs = self.signature.inputs, self.signature.outputs
        lines = [
            f"{name}: {kind}{', may be written' * written}"
            for name, kind, written in zip(self.parameters, inputs, self.signature.written)
        ]
        title = f"Compiled from MLIR, with the type {FunctionType.from_lists(inputs, outputs)}"
        return "\n".join([title, "", *lines])

    def builtin(self) -> Callable[..., Any]:
        return _new_builtin(ctypes.addressof(self._definition), self, None)

    def __reduce__(self) -> tuple[Any, ...]:
        # Python pickles a builtin as an attribute of its `self`.
        return _holder_of, (self.module, self.name, self._definition.name.decode())

    def adapt(self, given: int, count: int, keywords: int, *statuses: int) -> Any:
        """Handle a call that the entry did not take. `statuses` are its verdicts on arguments."""
        names = object_at(keywords) if keywords else ()
        values = [object_at(words_at(given)[position]) for position in range(count + len(names))]
        if not statuses:
            values = self._bound(values[:count], dict(zip(names, values[count:])))
        arguments: list[Any] = []
        position = 0
        try:
            for position, kind in enumerate(self.signature.inputs):
                arguments.append(adapted(kind, values[position]))
            if statuses and all(new is old for new, old in zip(arguments, values)):
                position = next(k for k, status in enumerate(statuses) if status < 0)
                kind = self.signature.inputs[position]
                raise refusal(Refusal(statuses[position]), kind, values[position])
        except (TypeError, ValueError) as error:
            subject = f"{self.name}(): argument {position + 1} ('{self.parameters[position]}')"
            error_type = TypeError if isinstance(error, TypeError) else ValueError
            raise error_type(f"{subject} {error}") from None
        return self.builtin()(*arguments)

    def _bound(self, positional: Sequence[Any], named: dict[str, Any]) -> list[Any]:
        parameters = [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in self.parameters]
        try:
            return list(PythonSignature(parameters).bind(*positional, **named).args)
        except TypeError as error:
            takes = f"takes {len(parameters)} arguments ({', '.join(self.parameters)})"
            raise TypeError(
                f"{self.name}() {takes}, and got {len(positional) + len(named)}: {error}"
            ) from None

    def results(self, address: int) -> Any:
        values = take_results(self._results.read(address), self.module)
        return values[0] if len(values) == 1 else tuple(values)

    def fail(self, message: int) -> None:
        raise RuntimeCheckError(ctypes.string_at(message).decode(errors="replace"))
