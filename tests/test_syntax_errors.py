"""Bad text raises a CompileError that says where and what, and odd but valid files are read."""

import pickle
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import mlir_opt, modules, needs_mlir

import xdsl_memref_ext as ext
from xdsl_memref_ext import limits
from xdsl_memref_ext.syntax import source

WITH_MESSAGES = modules("syntax_rejected.mlir")
MUTANTS = 3000

PROGRAM = """\
// A comment: größe, 形状
func.func @first(%m: memref<4xf32>, %i: index) -> f32 {
  %x = memref.load %m[%i] : memref<4xf32>
  return %x : f32
}
"""
BROKEN = PROGRAM.replace("memref.load", "memref.lode")

VARIANTS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "a comment without a newline": lambda text: (text + "// end").encode(),
    "a comment that is not UTF-8": lambda text: text.encode("latin-1", errors="replace"),
}


def first_line(text):
    return text.splitlines()[0].removeprefix("// ")


def refusal(text, **options):
    with pytest.raises(ext.CompileError) as caught:
        ext.parse(text, **options)
    return caught.value


def xdsl_opt(content, *options):
    command = [Path(sys.executable).with_name("xdsl-opt"), "-f", "memref-ext", *options]
    return subprocess.run(command, input=content, capture_output=True)


@pytest.mark.parametrize("text", modules("rejected.mlir"), ids=first_line)
def test_an_error_shows_its_source_line(text):
    error = refusal(text, filename="in.mlir")
    assert error.file == "in.mlir"
    assert str(error).splitlines()[-2:] == [
        text.splitlines()[error.line - 1].rstrip(),
        " " * (error.column - 1) + "^",
    ]


@pytest.mark.parametrize("text", WITH_MESSAGES, ids=first_line)
def test_an_error_says_what_is_wrong(text):
    assert first_line(text) in first_line(str(refusal(text)))


@needs_mlir
def test_mlir_refuses_the_same_modules():
    done = mlir_opt("// -----\n".join(WITH_MESSAGES), "--split-input-file")
    assert done.stdout.replace("// -----", "").strip() == ""
    assert done.stderr.count("error:") >= len(WITH_MESSAGES)


def test_errors_can_be_pickled():
    for error in (refusal(BROKEN), ext.RuntimeCheckError("<string>:3:8: out of bounds")):
        copy = pickle.loads(pickle.dumps(error))
        assert (type(copy), str(copy)) == (type(error), str(error))
        assert (copy.file, copy.line, copy.column) == ("<string>", 3, 8)


def test_an_error_in_a_long_line_shows_only_its_surroundings():
    error = refusal(f"#a = [{'1, ' * 2000}?]")
    excerpt, caret = str(error).splitlines()[1:]
    assert len(excerpt) < 400
    assert excerpt[caret.index("^")] == "?"


def test_an_error_about_a_long_token_is_cut_short():
    assert len(str(refusal("a" * 10**6))) < 5000


def test_debug_info_gives_the_position():
    error = refusal('func.func @f() loc(#at)\n#at = loc("model.py":7:2)')
    assert (error.file, error.line, error.column) == ("model.py", 7, 2)


@pytest.mark.parametrize("save", VARIANTS.values(), ids=VARIANTS)
def test_files_as_editors_save_them(save, tmp_path):
    path = tmp_path / "in.mlir"
    path.write_bytes(save(PROGRAM))
    assert str(ext.parse(path)) == str(ext.parse(PROGRAM))
    path.write_bytes(save(BROKEN))
    error = refusal(path)
    assert (error.file, error.line, error.column) == (str(path), 3, 8)


def test_xdsl_opt_reads_standard_input():
    done = xdsl_opt(b"\xef\xbb\xbf" + VARIANTS["crlf"](PROGRAM))
    assert done.stdout.decode().strip() == str(ext.parse(PROGRAM))


@pytest.mark.parametrize("text", [BROKEN, "func.func @f()"], ids=["syntax", "verifier"])
def test_xdsl_opt_prints_only_the_error(text):
    done = xdsl_opt(text.encode())
    assert done.returncode == 1
    assert done.stderr.decode() == f"{refusal(text, filename='stdin')}\n"


def nested_regions(depth):
    return f"func.func @f(%b: i1) {{ {'scf.if %b {' * depth}{'}' * depth} return }}"


def test_programs_near_the_limits_are_read():
    module = ext.parse(nested_regions(limits.MAX_NESTING - 2))
    assert str(module.clone()).count("scf.if") == limits.MAX_NESTING - 2
    ranked = f"memref<{'1x' * limits.MAX_RANK}f32>"
    assert ranked in str(ext.parse(f"func.func private @f({ranked})"))


TOO_DEEP = f"nested more than {limits.MAX_NESTING}"
TOO_LONG = f"more than {limits.MAX_AFFINE_OPERATORS} operators"
PAST_A_LIMIT = {
    "regions": (nested_regions(10**5), TOO_DEEP),
    "arrays": ("#a = " + "[" * 10**5, TOO_DEEP),
    "dense lists": ("#a = dense<" + "[" * 10**5, TOO_DEEP),
    "types": ("!a = " + "memref<1x" * 10**4, TOO_DEEP),
    "locations": ("#a = loc(" + '"a"(' * 10**5, TOO_DEEP),
    "a location inside itself": ("module {} loc(#a)\n#a = loc(#a)", TOO_DEEP),
    "brackets": ("#a = affine_map<(i) -> (" + "(" * 10**5, TOO_LONG),
    "operators": ("#a = affine_map<(i) -> (" + "i + " * 10**5, TOO_LONG),
    "rank": (f"!a = memref<{'1x' * 10**5}f32>", f"the rank is more than {limits.MAX_RANK}"),
    "size": (f"!a = memref<{2**63}xf32>", "does not fit in 64 bits"),
    "width": (f"!a = i{limits.MAX_INTEGER_BITS + 1}", f"more than {limits.MAX_INTEGER_BITS} bits"),
    "stride": (f"#a = strided<[{2**63}]>", "does not fit in 64 bits"),
    "coefficient": (f"#a = affine_map<(i) -> (i * {2**62} * 2)>", "does not fit in 64 bits"),
    "a string that is not closed": ('#a = "' + "a" * 10**5, "string literal"),
}


@pytest.mark.parametrize(("text", "message"), PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
def test_input_past_a_limit_is_refused(text, message):
    assert message in str(refusal(text))


def test_a_file_past_the_size_limit_is_refused(tmp_path):
    with open(path := tmp_path / "huge.mlir", "wb") as file:
        file.truncate(source.MAX_SOURCE_BYTES + 1)
    assert "larger than" in str(refusal(path))


TOKEN = re.compile(r'"[^"\n]*"|[%^@#!]?[\w$.]+|->|\S')
ODD_TOKENS = ["0", "-1", str(2**63), "1.5", "?", "*", '"', "\\", "é", "\0", "{-#", "loc(", "<", "["]


def mutant(rng, texts):
    text = re.sub(r"//.*", "", rng.choice(texts))
    start, end = rng.choice([token.span() for token in TOKEN.finditer(text)])
    similar = [token for token in TOKEN.findall(text) if token[0] == text[start]]
    others = TOKEN.findall(rng.choice(texts))
    new = rng.choice(rng.choice([[""], [text[start:end] * 2], similar, others, ODD_TOKENS]))
    return text[:start] + new + (text[end:] if rng.random() < 0.95 else "")


def test_mutated_text_is_refused_with_a_position_or_round_trips():
    rng, accepted = random.Random(0), 0
    files = ("accepted.mlir", "syntax_accepted.mlir", "syntax_legacy.mlir")
    texts = [text for name in files for text in modules(name)]
    for _ in range(MUTANTS):
        text = mutant(rng, texts)
        try:
            module = ext.parse(text)
        except ext.CompileError as error:
            assert error.line > 0, text
        else:
            accepted += 1
            assert str(ext.parse(str(module))) == str(module), text
    assert 0 < accepted < MUTANTS / 2
