"""Steps through YAML 1.2 one token at a time, for `syntax/reader.py`."""

import re
from dataclasses import dataclass
from itertools import starmap
from typing import NamedTuple

from ruamel.yaml.error import MarkedYAMLError

from huoban_lsp.findings import Finding
from huoban_lsp.patterns import regex
from huoban_lsp.syntax import causes, tags, tokens
from huoban_lsp.syntax.lines import line_at
from huoban_lsp.syntax.tokens import BREAK, NAME, SEPARATED, SEPARATED_IN_FLOW

_MAX_KEY = 1024

_GAP = regex(rf"(?:[ \t]*+(?:#[^\r\n]*+)?+(?:{BREAK}|\Z))*+( *+)([ \t]*+)")
_DIRECTIVE = regex(r"%(?:[^ \t\r\n]++|[ \t]++(?=[^#\r\n]))*+")
_VERSION = regex(r"[0-9]+\.[0-9]+")
_TAG = r"!(?:<[^ \t\r\n>]*+>|(?:[-0-9A-Za-z#;/?:@&=+$_.!~*'()]|%[0-9a-fA-F]{2})*+)"
_PROPERTY = regex(rf"(?:&{NAME}|{_TAG})(?![^ \t\r\n,\]}}])")
_PROPERTIES = regex(rf"(?:{_PROPERTY.pattern}[ \t]*+)*+")
_ALIAS = regex(rf"\*{NAME}")
_QUOTED = regex(f"{tokens.DOUBLE_QUOTED}|{tokens.SINGLE_QUOTED}")
_NEXT_LINE = regex(rf"{BREAK}( *+)(?=[^\r\n])")
_LINE_BREAKS = regex(rf"[ \t]*+(?:{BREAK}( *+)[ \t]*+)++")
_HEADER = regex(r"[|>](?:[-+][1-9]?|[1-9][-+]?)?")
_HEADER_END = regex(rf"[ \t]*+(?:#[^\r\n]*+)?+(?:{BREAK}|\Z)")
_FIRST_TEXT = regex(rf"(?: *+{BREAK})*+( *+)(?=[^\r\n])")
_SPACES = regex(" ++")
_BRACKET_THEN_COLON = regex(r"[\]}][ \t]*+:")
_FLOW_TOKEN = regex(
    rf"{_QUOTED.pattern}|[&*!]{NAME}|{tokens.FLOW_PLAIN_START}{tokens.FLOW_PLAIN_LINE}|[^ \t]"
)


class Surroundings(NamedTuple):
    """The patterns that differ between block style and flow style."""

    plain: re.Pattern[str]
    more_plain: re.Pattern[str]
    colon: re.Pattern[str]
    indicator: re.Pattern[str]


IN_BLOCK = Surroundings(
    regex(tokens.PLAIN_START + tokens.PLAIN_LINE),
    regex(tokens.PLAIN_LINE),
    regex(rf"[ \t]*+:{SEPARATED}"),
    regex(rf"[-?:]{SEPARATED}"),
)
IN_FLOW = Surroundings(
    regex(tokens.FLOW_PLAIN_START + tokens.FLOW_PLAIN_LINE),
    regex(tokens.FLOW_PLAIN_LINE),
    regex(rf"""(?<=["'\]}}])[ \t]*+:|[ \t]*+:{SEPARATED_IN_FLOW}"""),
    regex(rf"[-?:]{SEPARATED_IN_FLOW}"),
)


@dataclass(slots=True)
class Mark:
    index: int


class Properties(NamedTuple):
    """A node's anchor and tag, and the text that they cover."""

    start: int
    end: int
    anchor: str | None
    tag: tags.Tag | None


class Scanner:
    """Reads tokens. `parent` is the column of the enclosing block collection, or -1 at the top.

    Errors use the C parser's words, since recovery tells causes apart by them. A mistake whose
    meaning is plain does not stop the reading: it goes to `problems`, or to `shallow_lines`.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.char = ""
        self.line_start = 0
        self.indent = 0
        self.starts_line = True
        self.follows_tab = False
        self.version = "1.2"
        self.problems: list[Finding] = []
        self.shallow_lines: list[int] = []
        self._handles = dict(tags.DEFAULT_HANDLES)
        self._skipped_to = -1

    def error(self, complaint: str, start: int | None = None) -> MarkedYAMLError:
        context = Mark(self.at if start is None else start)
        return MarkedYAMLError("", context, complaint, Mark(self.at))

    def skip(self) -> None:
        """Move to the next token. `char` is its first character, or "" at the end."""
        text, at = self.text, self.at
        if at == self._skipped_to:
            return
        gap = _GAP.match(text, at)
        assert gap
        if text[at : at + 1] == "#":
            self._check_comment()
        spaces, tabs = gap.span(1)
        self.starts_line = spaces > at or at == self.line_start
        if self.starts_line:
            self.line_start, self.indent = spaces, tabs - spaces
        self.at = self._skipped_to = end = gap.end()
        self.follows_tab = end > tabs
        self.char = text[end : end + 1]

    def _check_comment(self) -> None:
        if self.text.startswith("#", self.at) and self.text[self.at - 1 : self.at].strip():
            self.problems.append(causes.tight_comment(self.at))

    def indicator(self, context: Surroundings) -> str:
        """`-`, `?` or `:` if the token is one of these, and not the start of a plain scalar."""
        char = self.char
        return char if char in "-?:" and context.indicator.match(self.text, self.at) else ""

    def directives(self) -> bool:
        """Read those before a document, and say whether there were any."""
        self.skip()
        first = self.at
        while self.at == self.line_start and (match := _DIRECTIVE.match(self.text, self.at)):
            name, *arguments = match[0].split()
            if name == "%TAG" and len(arguments) == 2:
                self._handles[arguments[0]] = arguments[1]
            elif name == "%YAML" and _VERSION.fullmatch(" ".join(arguments)):
                self.version = arguments[0]
            elif name in ("%TAG", "%YAML"):
                raise self.error("malformed directive")
            self.at = match.end()
            self.skip()
        return self.at > first

    def add_property(self, known: Properties | None) -> Properties:
        match = _PROPERTY.match(self.text, self.at)
        start, _end, anchor, tag = known or Properties(self.at, self.at, None, None)
        if match and self.char == "&" and not anchor:
            anchor = match[0][1:]
        elif (
            match
            and self.char == "!"
            and not tag
            and (name := tags.expand(match[0], self._handles))
        ):
            tag = tags.Tag(name, *match.span())
        else:
            raise self.error("malformed or repeated anchor or tag")
        self.at = match.end()
        return Properties(start, self.at, anchor, tag)

    def is_at_key(self, context: Surroundings) -> bool:
        """Whether a node starts here that has a colon after it, all on one line."""
        text, end = self.text, self.at
        if self.char in "&!" and (properties := _PROPERTIES.match(text, end)):
            end = properties.end()
        if token := (
            context.plain.match(text, end) or _QUOTED.match(text, end) or _ALIAS.match(text, end)
        ):
            end = token.end()
        elif text.startswith(("[", "{"), end):
            end = self._end_of_bracketed_key(end)
        colon = context.colon.match(text, end)
        return (
            colon is not None
            and colon.end() - self.at <= _MAX_KEY + 1
            and not tokens.LINE_BREAK.search(text, self.at, end)
        )

    def _end_of_bracketed_key(self, start: int) -> int:
        """`start`, unless the bracket there closes soon enough for a key."""
        if _BRACKET_THEN_COLON.search(self.text, start, start + _MAX_KEY + 1):
            depth = 0
            for token in _FLOW_TOKEN.finditer(self.text, start, start + _MAX_KEY):
                depth += (token[0] in "[{") - (token[0] in "]}")
                if depth == 0:
                    return token.end()
        return start

    def alias(self) -> str:
        match = _ALIAS.match(self.text, self.at)
        if not match:
            raise self.error("alias without a name")
        self.at = match.end()
        return match[0][1:]

    def plain(self, parent: int, context: Surroundings) -> str:
        text, start = self.text, self.at
        line = context.plain.match(text, start)
        if not line:
            raise self.error("cannot start a node" + (" in flow" if context is IN_FLOW else ""))
        end = first_end = line.end()
        while breaks := _LINE_BREAKS.match(text, end):
            if context is IN_BLOCK and len(breaks[1]) <= parent:
                break
            line = context.more_plain.match(text, breaks.end())
            if not line:
                break
            end = line.end()
        self.at = end
        if end == first_end:
            return text[start:end]
        self.shallow_lines += self._shallow(start, end, parent)
        return tokens.fold(text[start:end])

    def quoted(self, parent: int) -> str:
        start = self.at
        match = _QUOTED.match(self.text, start)
        if not match:
            self.at = len(self.text)
            raise self.error("quoted scalar never ends", start)
        shallow = self._shallow(start, match.end(), parent)
        for line in (line_at(self.text, offset) for offset in shallow):
            # This quote was not closed, and the one that was found belongs to another entry.
            if line.entry or line.is_item:
                self.at = line.first
                raise self.error("quoted scalar never ends", start)
        self.shallow_lines += shallow
        try:
            value = tokens.unquote(match[0])
        except tokens.BadEscape as error:
            self.at += error.offset
            raise self.error("unknown escape in a quoted scalar", start) from None
        self.at = match.end()
        return value

    def _shallow(self, start: int, end: int, parent: int) -> list[int]:
        lines = _NEXT_LINE.finditer(self.text, start, end)
        return [line.start(1) for line in lines if len(line[1]) <= parent]

    def block_scalar(self, parent: int) -> str:
        text, start = self.text, self.at
        header = _HEADER.match(text, start)
        assert header
        self.at = header.end()
        header_end = _HEADER_END.match(text, self.at)
        if not header_end:
            raise self.error("text after the header of a block scalar", start)
        self._check_comment()
        body = header_end.end()
        first = _FIRST_TEXT.match(text, body)
        indent = max(parent + 1, len(first[1]) if first else 0)
        if width := header[0].strip("|>+-"):
            indent = max(parent, 0) + int(width)
        elif first and len(first[1]) > parent:
            blanks = _SPACES.finditer(text, body, first.start(1))
            too_deep = (blank.span() for blank in blanks if len(blank[0]) > indent)
            self.problems += starmap(causes.filled_blank_line, too_deep)
        content = re.compile(rf"(?:(?: {{{indent}}}[^\r\n]*+| *+)(?:{BREAK}|\Z))*+( *+\t)?")
        match = content.match(text, body)
        assert match
        if match[1]:
            self.at = match.end() - 1
            raise self.error("tab in the indentation of a block scalar", start)
        self.at = self.line_start = match.end()
        lines = tokens.LINE_BREAK.split(match[0])
        if len(lines[-1]) < indent:
            lines[-1] = ""
        return tokens.block_text(lines, indent, header[0])
