"""The command line, and its help."""

from argparse import SUPPRESS, Action, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
lazy from importlib.metadata import version

_EXAMPLES = {
    "run": """\
  memref-ext run program.mlir
  memref-ext run scale.mlir -e scale image.npy -0.5 --save result=scaled.npy
  memref-ext run transpose.mlir -e kernel a.npy zeros:4x3 --save out=b.npy
""",
    "build": """\
  memref-ext build kernel.mlir -o libkernel.so --header kernel.h
  memref-ext build kernel.mlir -o kernel.s --target aarch64-linux-gnu --cpu neoverse-n1
""",
    "explain": """\
  memref-ext explain kernel.mlir --svg views.svg
""",
}


class UserError(Exception):
    """A mistake that has no position in the program's text."""


class _Version(Action):
    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        print(parser.prog, version("xdsl-memref-ext"))
        parser.exit()


def number(text: str) -> int | float | complex | None:
    if text in ("true", "false"):
        return text == "true"
    for read in (int, lambda digits: int(digits, 0), float, complex):
        with suppress(ValueError):
            return read(text)
    return None


def _command(commands: Any, name: str, summary: str) -> ArgumentParser:
    parser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=f"examples:\n{_EXAMPLES[name]}",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.set_defaults(command=name)
    parser.add_argument("input", metavar="FILE", help="MLIR text, or - for standard input")
    parser.add_argument(
        "-p", "--passes", action="append", default=[], help="passes to run first, as in xdsl-opt"
    )
    return parser


def _add_unchecked(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--unchecked", dest="checks", action="store_false", help="leave out the run-time checks"
    )


def _add_machine(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--cpu", default="", metavar="NAME", help="as LLVM names it (default: this machine's)"
    )
    parser.add_argument(
        "--target", default="", metavar="TRIPLE", help="64-bit little-endian (default: this one)"
    )


def _add_run(commands: Any) -> None:
    parser = _command(commands, "run", "compile a function, call it and print its results")
    add = parser.add_argument
    add(
        "arguments",
        nargs="*",
        default=[],
        metavar="ARG",
        help="a number, a .npy file, or zeros:SHAPE for a new array",
    )
    add("-e", "--entry", default="main", metavar="NAME", help="the function (default: main)")
    add(
        "--save",
        action="append",
        default=[],
        metavar="NAME=FILE",
        help="save as .npy after the call: result, result1, ..., a parameter's name, or arg0, ...",
    )
    add("--threads", type=int, metavar="N", help="the most threads to use (default: all cores)")
    add(
        "-l",
        "--library",
        action="append",
        default=[],
        metavar="FILE",
        help="a shared library with external functions",
    )
    _add_unchecked(parser)


def _add_build(commands: Any) -> None:
    parser = _command(commands, "build", "compile a module for C programs to call")
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="FILE", help="a .ll, .s, .o or .so file")
    add("--header", metavar="FILE", help="also write a header for C and C++")
    _add_machine(parser)
    _add_unchecked(parser)


def _add_explain(commands: Any) -> None:
    parser = _command(commands, "explain", "list each view's layout and checks, and loop plans")
    parser.add_argument("--svg", metavar="FILE", help="also draw the views")
    _add_machine(parser)


def parse_options(arguments: Sequence[str]) -> Namespace:
    parser = ArgumentParser(
        prog="memref-ext",
        description="Run, build and explain MLIR programs on memrefs.",
        epilog="examples:\n" + "".join(_EXAMPLES.values()),
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "--version", action=_Version, nargs=0, default=SUPPRESS, help="show the version and exit"
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for add in (_add_run, _add_build, _add_explain):
        add(commands)
    if not arguments or arguments[0] not in commands.choices:
        return parser.parse_args(arguments)
    # argparse takes -1e3 and -inf for options, unless they start with a space.
    rest = [f" {a}" if a.startswith("-") and number(a) is not None else a for a in arguments[1:]]
    return commands.choices[arguments[0]].parse_intermixed_args(rest)
