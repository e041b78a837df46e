"""xDSL's lexer, with a fast path for common tokens and MLIR's rules for strings."""

import re

from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Position, Span, Token
from xdsl.utils.mlir_lexer import (
    KIND_BY_PUNCTUATION_SPELLING,
    MLIRLexer,
    MLIRToken,
    MLIRTokenKind,
    StringLiteral,
)

_COMMON_TOKEN = re.compile(
    r"""(?:\s+|//[^\n]*)*+
    (?: (?P<BARE_IDENT>[a-zA-Z_][\w$.]*)
      | (?P<PERCENT_IDENT>%(?:\d+|[a-zA-Z$._-][\w$.-]*))
      | (?P<punctuation>->|[:,()\[\]<>=}?*+])
      | (?P<foreign>[^\x00-\x7f]) )""",
    re.ASCII | re.VERBOSE,
)
_KINDS = {kind.name: kind for kind in MLIRTokenKind}
_PUNCTUATION: dict[str, MLIRTokenKind] = {**KIND_BY_PUNCTUATION_SPELLING}


class Lexer(MLIRLexer):
    # xDSL's pattern takes exponential time to refuse a string that is not closed.
    _unescaped_characters_regex = re.compile(
        r'"(?:[^"\\\n\v\f\ud800-\udfff]+|\\["nt\\]|\\[0-9A-Fa-f]{2})*+"'
    )

    def lex(self) -> MLIRToken:
        found = _COMMON_TOKEN.match(self.input.content, self.pos)
        if found is None or (group := found.lastgroup) is None:
            return super().lex()
        start, self.pos = found.span(group)
        span = Span(start, self.pos, self.input)
        if group == "foreign":
            raise ParseError(span, f"unexpected character {found[group]!a}")
        return Token(_KINDS.get(group) or _PUNCTUATION[found[group]], span)

    def _lex_string_literal(self, start_pos: Position) -> MLIRToken:
        """MLIR prints non-ASCII text as escaped bytes, which xDSL does not take for a string."""
        token = super()._lex_string_literal(start_pos)
        if token.kind == MLIRTokenKind.BYTES_LIT:
            data = StringLiteral.from_span(token.span).bytes_contents
            if data.decode(errors="ignore").encode() == data:
                return Token(MLIRTokenKind.STRING_LIT, token.span)
        return token
