"""Valid text is read, printed and read again, by us and by mlir-opt."""

from functools import cache
from io import StringIO

import pytest
from support import mlir_opt, modules, needs_mlir
from xdsl.dialects import cf, func, memref
from xdsl.dialects.builtin import FileLineColLoc
from xdsl.printer import Printer

import xdsl_memref_ext as ext

SEPARATOR = "// -----\n"
TEXTS = modules("accepted.mlir") + modules("syntax_accepted.mlir")
PRINTER_OPTIONS = [{}, {"print_generic_format": True}, {"print_debuginfo": True}]


def title(text):
    return text.strip().splitlines()[0].removeprefix("// ")


def printed(module, **options):
    stream = StringIO()
    Printer(stream, **options).print_op(module)
    return stream.getvalue() + "\n"


@cache
def parsed(text):
    return ext.parse(text)


def through_mlir(texts, *options):
    done = mlir_opt(SEPARATOR.join(texts), "--split-input-file", *options)
    assert done.returncode == 0, done.stderr
    outputs = done.stdout.split(SEPARATOR)
    assert len(outputs) == len(texts)
    return outputs


def op_names(module):
    return [op.name for op in module.walk()]


@pytest.mark.parametrize("text", TEXTS, ids=title)
def test_we_read_what_we_print(text):
    module = parsed(text)
    assert all(isinstance(op.location, FileLineColLoc) for op in module.walk())
    for options in PRINTER_OPTIONS:
        assert printed(ext.parse(printed(module, **options))) == printed(module)


@needs_mlir
@pytest.mark.parametrize(
    "options",
    [
        (),
        ("--mlir-print-op-generic",),
        ("--mlir-print-debuginfo",),
        ("--mlir-print-debuginfo", "--mlir-print-op-generic", "--mlir-print-local-scope"),
    ],
    ids=" ".join,
)
def test_we_read_what_mlir_prints(options):
    for text, theirs in zip(TEXTS, through_mlir(TEXTS, *options)):
        assert op_names(ext.parse(theirs)) == op_names(parsed(text)), text


@needs_mlir
@pytest.mark.parametrize("options", PRINTER_OPTIONS, ids=str)
def test_mlir_reads_what_we_print_as_the_same_program(options):
    # Twice, because only its custom syntax merges a value that is both a dimension and a symbol.
    ours = through_mlir(through_mlir([printed(parsed(text), **options) for text in TEXTS]))
    for text, after, before in zip(TEXTS, ours, through_mlir(TEXTS)):
        # We inline resources and order the terms of maps, so compare the programs as we read them.
        assert after == before or str(ext.parse(after)) == str(ext.parse(before)), text


@pytest.mark.parametrize(
    "stock",
    [memref.LoadOp, memref.CopyOp, memref.GlobalOp, func.FuncOp, cf.ConditionalBranchOp],
    ids=lambda stock: stock.name,
)
def test_the_passes_of_xdsl_match_our_ops(stock):
    assert issubclass(ext.make_context().get_op(stock.name), stock)
