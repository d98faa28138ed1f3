"""The files that a rule file includes by `@path`."""

import os
import re

from huoban_lsp.patterns import regex
from huoban_lsp.protocol.front_matter import unify_line_ends
from huoban_lsp.workspace import disk

# An agent includes nothing from a code block, a code span or a comment.
_CODE = regex(r"^ *(```|~~~).*?(?:^ *\1|\Z)|`[^`\n]*`|<!--[^<>]*-->", re.DOTALL | re.MULTILINE)
_INCLUDE = regex(r"(?<![A-Za-z0-9_.@/-])@((?:[^\s,;()<>*\\，。；、：（）]|\\ )+)")
_MARKDOWN_NAME = regex(r".*?\.md(?![a-z])")
_NO_RULE = regex(r"^# .*|<!--[^<>]*-->|\b(?:[Ss]ee|[Rr]ead)\b|[参參]?[见見]", re.MULTILINE)


def included_files(path: str, text: str) -> list[str]:
    """Those that exist, and any that is Markdown. A name counts from the folder of `path`."""
    folder, found = os.path.dirname(path), []
    for written in _INCLUDE.findall(_CODE.sub(" ", unify_line_ends(text))):
        # A full stop may follow, and so may Chinese, with no space.
        name = (_MARKDOWN_NAME.findall(written) or [written.rstrip(".:")])[0].replace("\\ ", " ")
        if name.isprintable():
            found.append(os.path.normpath(disk.locate(folder, os.path.expanduser(name))))
    others = (file for file in dict.fromkeys(found) if file != path)
    return [file for file in others if file.endswith(".md") or disk.is_file(file)]


def only_includes(path: str, text: str) -> bool:
    """Whether a file has no rule of its own, as a CLAUDE.md of `@AGENTS.md`."""
    rest = _INCLUDE.sub("", _NO_RULE.sub("", unify_line_ends(text)))
    return not re.search(r"\w", rest) and bool(included_files(path, text))
