"""Names the cause of a syntax error from the look of the bad line.

No message quotes the line: it may hold a private value.
"""

import re
from collections.abc import Iterator
from itertools import chain, takewhile

from huoban_lsp.findings import Finding
from huoban_lsp.i18n import _
from huoban_lsp.patterns import regex
from huoban_lsp.syntax.lines import QUOTED, Line, Prose, line_at, lines_below
from huoban_lsp.syntax.repairs import with_repair
from huoban_lsp.syntax.scalars import quote
from huoban_lsp.syntax.tokens import CONTROL, LONE_RETURN
from huoban_lsp.text import Edit, line_end

# A key is sought no further than this. In flow style, one line may be the whole file.
_LONGEST_ENTRY = 2000
WIDE_SPACES = "\u3000\xa0"

_WIDE_COLON = regex(r"""([^\s:："']+?|"[^"]*"|'[^']*')[ ]*(：[ \u3000]*|:[\u3000\xa0]+ *)""")
_TIGHT_COLON = regex(r"[\w./-]+:(?=[^\s/])")
_ALIAS_AS_KEY = regex(r"\*[\w-]++:(?!\S)")
_SOUND_PROPERTIES = regex(
    r"(?:(?:&[^\s,\[\]{}]++|!!?[-\w#;/?:@&=+$.~*'()]*+)(?:\s++|$))*+", re.ASCII
)
_CLOSED = regex(QUOTED, re.VERBOSE)
_BAD_INDENT = regex(
    r"(?<![^\r\n])(?: *+\t[ \t]*+(?=[^\s#])"
    r"|[ -]*+[\u3000\xa0][ \u3000\xa0]*+(?=[\r\n#]|\Z|- |[\w./-]++:(?:\s|\Z)))"
)
_STRING_OR_LAST_COMMA = regex(r'"(?:[^"\\\r\n]++|\\.)*+"?|,(?=\s*+[}\]])')
_ASCII = dict(zip("：，“”‘’｛｝［］【】－\u3000\xa0", ":,\"\"''{}[][]-  ", strict=True))


def wide_character(text: str, start: int, end: int) -> Finding | None:
    """Finds punctuation of a Chinese input method, in a span where only ASCII makes sense."""
    places = [offset for offset in range(start, end) if text[offset] in _ASCII]
    if not places:
        return None
    found = text[places[0]]
    if found in WIDE_SPACES:
        message = _("This is a full-width or no-break space (U+{code:04X}). Type a plain space.")
    else:
        message = _("`{found}` is full-width punctuation. Type the ASCII `{plain}`.")
    message = message.format(found=found, plain=_ASCII[found], code=ord(found))
    return with_repair(
        Finding("full-width-punctuation", places[0], places[0] + 1, message),
        _("Replace with ASCII punctuation"),
        [Edit(offset, offset + 1, _ASCII[text[offset]]) for offset in places],
    )


def mistyped_colon(text: str, start: int) -> Finding | None:
    """Finds a colon that is full-width or lacks its space, in the entry at `start`."""
    end = line_end(text, start, min(len(text), start + _LONGEST_ENTRY))
    if wide := _WIDE_COLON.match(text, start, end):
        problem = wide_character(text, *wide.span(2))
        assert problem
        colon = ":" if wide.end() == end else ": "
        repair = [Edit(wide.end(1), wide.end(), colon)]
        return with_repair(problem, _("Replace with ASCII punctuation"), repair, safe=True)
    if tight := _TIGHT_COLON.match(text, start, end):
        after = tight.end()
        message = _("A space must follow this colon.")
        repair = [Edit(after, after, " ")]
        return with_repair(
            Finding("syntax-error", after - 1, after, message), _("Insert a space"), repair
        )
    return None


def wide_colons(text: str, start: int, end: int) -> Iterator[Finding]:
    """Finds the lines, outside block scalars, that are entries with a full-width colon."""
    prose, line = Prose(text, start, end), line_at(text, start)
    for other in takewhile(lambda other: other.start < end, chain([line], lines_below(text, line))):
        problem = None if other.start in prose else mistyped_colon(text, other.body)
        if problem and problem.safe:
            yield problem


def bad_indentation(text: str, start: int, end: int, *, tabs: bool) -> Finding | None:
    """One finding for all lines indented with tabs, or with wide spaces. Its fix mends each."""
    prose, found = Prose(text, start, end), _BAD_INDENT.finditer(text, start, end)
    matches = [
        match for match in found if ("\t" in match[0]) == tabs and match.start() not in prose
    ]
    if not matches:
        return None
    widths = {ord("\t"): "  ", ord("\u3000"): "  ", ord("\xa0"): " "}
    repair = [Edit(*m.span(), m[0].replace("-\u3000", "- ").translate(widths)) for m in matches]
    tab = _("A tab is used to indent. YAML indents with spaces only.")
    problem = wide_character(text, *matches[0].span()) or Finding(
        "syntax-error", *matches[0].span(), tab
    )
    return with_repair(problem, _("Indent with spaces"), repair)


def has_open_quote(line: Line) -> bool:
    return line.value.startswith(("'", '"')) and not _CLOSED.match(line.value)


def has_open_bracket(line: Line) -> bool:
    opened, closed = (sum(map(line.value.count, brackets)) for brackets in ("[{", "]}"))
    return line.value.startswith(("[", "{")) and opened > closed


def explain(text: str, line: Line, complaint: str) -> Finding | None:
    """Names the line's mistake, or None if it has none. `complaint` is the parser's message."""
    end = line.body + len(line.content)
    value = _value_with_bad_properties(line) or line.value
    start = end - len(value)

    def problem(message: str, start: int = start) -> Finding:
        return Finding("syntax-error", start, end, message)

    if line.body_column == 0 and line.content.startswith(("... ", "...\t")):
        return problem(_("Three dots end a document. Only a comment may follow them."), line.body)
    if control := CONTROL.search(text, line.start, line.end):
        message = _("YAML does not allow the control character U+{code:04X}.")
        return Finding("syntax-error", *control.span(), message.format(code=ord(control[0])))
    if LONE_RETURN.match(text, line.end) and "\n" in text:
        return problem(_("This line ends in CR alone. End it with LF or CRLF."), line.body)
    if _ALIAS_AS_KEY.match(line.content):
        message = _("This colon counts as part of the alias. Put a space before it.")
        return problem(message, line.body)
    if colon := mistyped_colon(text, line.body):
        return colon
    if has_open_quote(line):
        return wide_character(text, end - 1, end) or problem(_("This quote is never closed."))
    if "escape" in complaint or "hexdecimal" in complaint:
        return problem(_("A backslash in double quotes starts an escape. Use single quotes."))
    if has_open_bracket(line) or (value[:1] in ("[", "{") and re.search("flow|plain", complaint)):
        message = _("A comma or a closing bracket is missing or out of place here.")
        return wide_character(text, start, end) or problem(message)
    if not (line.entry or line.is_item or value.startswith("-")):
        return problem(_("This key needs a colon after it."))
    if line.body_column == 0 and not line.content.strip("-"):
        return problem(_("Documents are separated by exactly three dashes."))
    if line.content.startswith("-"):
        return problem(_("A space must follow the dash of a list item."), line.body)
    if quoted := _CLOSED.match(value):
        if value[quoted.end() :].strip()[:1] not in ("", "#"):
            return problem(_("Text follows the closing quote. Quote the whole value."))
    elif value and not re.fullmatch(r"[|>][-+0-9]*\s*(#.*)?|[\[{].*|\*[\w-]+", value):
        plain = re.split(r"\s#", value, maxsplit=1)[0].rstrip()
        message = ""
        if re.search(r":(\s|$)", plain):
            message = _("A colon and a space in a value start a new key. Quote the value.")
        elif re.match(r"[@`%*&!|>,\]}]|[-?](\s|$)", plain):
            message = _("A value that starts with `{first}` must be quoted.").format(first=plain[0])
        if message:
            end = start + len(plain)
            repair = [Edit(start, end, quote(plain))]
            return with_repair(
                Finding("syntax-error", start, end, message), _("Quote the value"), repair
            )
    return None


def _value_with_bad_properties(line: Line) -> str:
    """Text such as `![a](b)` or `& more`, which starts like a tag or an anchor and is neither."""
    entry = line.entry
    value = line.content[entry.end("key") :].lstrip(" :\t") if entry else line.content
    return value if _SOUND_PROPERTIES.sub("", value, count=1).startswith(("!", "&")) else ""


def misalignment(line: Line) -> Finding:
    message = _("This line does not line up with those above. Check its indentation and theirs.")
    return Finding("syntax-error", line.first, line.body + len(line.content), message)


def tight_comment(offset: int) -> Finding:
    message = _("A space must come before the `#` of a comment.")
    repair = [Edit(offset, offset, " ")]
    return with_repair(
        Finding("syntax-error", offset, offset + 1, message), _("Insert a space"), repair
    )


def filled_blank_line(start: int, end: int) -> Finding:
    message = _("The spaces or tabs on this blank line count as indentation. Remove them.")
    return with_repair(
        Finding("syntax-error", start, end, message), _("Remove them"), [Edit(start, end, "")]
    )


def shallow_lines(text: str, starts: list[int], parent: int) -> Finding:
    """One problem for the lines of a value that are no deeper than its key, in column `parent`."""
    repair = []
    for line in (line_at(text, start) for start in starts):
        width = line.end - line.start - len(text[line.start : line.end].lstrip(" \t"))
        repair.append(Edit(line.start, line.start + width, " " * (parent + 2)))
    first = line_at(text, starts[0])
    end = max(first.body + len(first.content), first.first + 1)
    message = _(
        "This line continues a value, so it needs more spaces than that value's key or dash."
    )
    return with_repair(
        Finding("syntax-error", first.first, end, message), _("Indent with spaces"), repair
    )


def trailing_commas(text: str) -> Iterator[Finding]:
    """Finds the commas before a closing bracket in JSON."""
    return (_trailing_comma(m.start()) for m in _STRING_OR_LAST_COMMA.finditer(text) if m[0] == ",")


def _trailing_comma(at: int) -> Finding:
    problem = Finding(
        "syntax-error", at, at + 1, _("JSON allows no comma before a closing bracket.")
    )
    return with_repair(problem, _("Remove the comma"), [Edit(at, at + 1, "")], safe=True)


def explain_json(text: str, offset: int, complaint: str) -> Finding:
    """Names a JSON error, at the token at fault. That is often the one before `offset`."""
    before = len(text[:offset].rstrip())
    start, end = offset, min(len(text), offset + 1)
    if wide := wide_character(text, start, end):
        return wide
    if text.startswith(("//", "/*", "#"), offset):
        message = _("JSON has no comments.")
    elif "control character" in complaint or "Unterminated" in complaint:
        start, end = text.rfind('"', 0, end), line_at(text, offset).end
        message = _("This quote is never closed, or holds a tab that must be written `\\t`.")
    elif "escape" in complaint:
        message = _("A backslash in JSON starts an escape. Write it twice.")
    elif "trailing comma" in complaint or (
        text.endswith(",", 0, before) and text.startswith(("}", "]"), offset)
    ):
        return _trailing_comma(text.rfind(",", 0, end))
    elif "delimiter" in complaint:
        start, end = before - 1, before
        message = (
            _("This key needs a colon after it.")
            if "':'" in complaint
            else _("A comma or a closing bracket is missing or out of place here.")
        )
    elif "property name" in complaint:
        message = _("A key in double quotes is expected here.")
    elif "Extra" in complaint:
        message = _("A JSON file holds one value, and it has ended before this.")
    else:
        message = _("A value is expected here. JSON puts text in double quotes.")
    return Finding("syntax-error", start, end, message)
