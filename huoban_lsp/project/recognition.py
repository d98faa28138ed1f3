"""Tells a document that is meant as Huoban's, however mistyped, from another product's."""

import re
import unicodedata
from itertools import islice

from huoban_lsp.patterns import regex
from huoban_lsp.schema.catalog import ENVELOPE, kinds
from huoban_lsp.schema.shape import Shape, definition
from huoban_lsp.syntax.parse import NO_CONTENT
from huoban_lsp.syntax.tree import ListNode, Node, Tree
from huoban_lsp.text import Span
from huoban_lsp.wording import is_slip, nearest

SUFFIXES = (".yaml", ".yml", ".json")
GROUP = "huoban.dev"

_ENVELOPE_SUFFIXES = tuple(f".lifecycle-event{suffix}" for suffix in SUFFIXES)
_KEY = r"""["']?[ \t]*[:：][ \t\u3000\xa0]*"""
_QUOTES = "\"'“”‘’「」`"
# A merge conflict, a Markdown fence or a comment of JavaScript's may come before the brace.
_BRACED = regex(NO_CONTENT.pattern + r"(?:(?:<<<<<<<|```|//)[^\r\n]*+\s*+)*+\{(?![{%#])")
# Each starts with a literal, which makes the search of a large file quick.
_SIGNS = (
    regex(rf"kind{_KEY}[{_QUOTES}]?(?i:{'|'.join(kinds())})\b"),
    regex(rf"apiVersion{_KEY}[{_QUOTES}]?(?i:[hｈ]|活板)"),
)


def may_be_huoban(path: str, text: str, span: Span) -> bool:
    """A quick text search, so that most other files are never parsed."""
    return (
        text.find(GROUP, *span) >= 0
        or text.find("occurredAt", *span) >= 0
        or path.endswith(_ENVELOPE_SUFFIXES)
        or any(sign.search(text, *span) for sign in _SIGNS)
    )


def kind_of(path: str, tree: Tree) -> str | None:
    """None for a document that is not Huoban's, and "" for one of unknown kind."""
    root = tree.root
    if is_object(root):
        return _known(root["kind"].text)
    broken = bool(tree.damage) or isinstance(root.data, str)
    version = _written(tree, "apiVersion") if broken else None
    if version is not None and _is_our_version(version, _written(tree, "kind") or "", root):
        return _known(root["kind"].text)
    if "apiVersion" in root or "kind" in root:
        return None
    if "occurredAt" in root and "runRef" in root:
        return ENVELOPE
    if version is not None:
        return None
    if path.endswith(_ENVELOPE_SUFFIXES) and (broken or root.data is not None):
        return ENVELOPE
    if broken and None not in (_written(tree, "occurredAt"), _written(tree, "runRef")):
        return ENVELOPE
    return None


def is_object(node: Node) -> bool:
    """Whether a mapping is meant as an object of Huoban's."""
    return _is_our_version(version_of(node).text, node["kind"].text, node)


def version_of(node: Node) -> Node:
    """The `apiVersion` field, even if its key is misspelt."""
    if "apiVersion" not in node:
        for key, field in node.fields.items():
            if field.text.startswith(f"{GROUP}/") and nearest(key, ["apiVersion"]):
                return field
    return node["apiVersion"]


def listed_objects(root: Node) -> list[Node]:
    """The Huoban objects in a top-level array, or in a Kubernetes List."""
    is_list = root["kind"].text.endswith("List")
    items = root if isinstance(root, ListNode) else root["items"] if is_list else ()
    return [item for item in items if ("metadata" in item or "spec" in item) and is_object(item)]


def _is_our_version(version: str, kind: str, node: Node) -> bool:
    if version.startswith(f"{GROUP}/"):
        return True
    plain = unicodedata.normalize("NFKC", version).lower().replace("。", ".")
    plain = plain.strip(_QUOTES + " ").removeprefix("https://")
    group = re.split(r"[/\\: ]|[._-]?v\d", plain)[0]
    if group in (GROUP, "huoban"):
        return True
    likely_kind = nearest(kind, kinds(), cutoff=0.8) if kind else None
    if likely_kind is None:
        return False
    if is_slip(group, GROUP) or is_slip(group, "huoban"):
        return True
    # Kubernetes add-ons have a Policy, a Run, a Flow and a Profile too, each in its own group.
    words = re.split(r"[._-]", group)
    is_unclaimed = not group or any(word == "活板" or is_slip(word, "huoban") for word in words)
    return is_unclaimed and _has_our_fields(node["spec"], definition(likely_kind).fields["spec"])


def _has_our_fields(spec: Node, shape: Shape) -> bool:
    ours, others = _count_fields(spec, shape)
    return ours >= 2 and ours >= 2 * others and any(key in spec for key in shape.required)


def _count_fields(node: Node, shape: Shape) -> tuple[int, int]:
    """Counts the known and the unknown keys. A camel-case key such as `flowRef` counts twice."""
    ours = others = 0
    for child in node.children[:20]:
        key = child.key.text if child.key else None
        if key is not None and key in shape.fields:
            ours += 1 if key.islower() else 2
        elif key is not None and shape.get("additionalProperties") is False:
            others += 1
        if (inner := shape.child(key)).parts:
            more_ours, more_others = _count_fields(child, inner)
            ours, others = ours + more_ours, others + more_others
    return ours, others


def _known(kind: str) -> str:
    return kind if kind in kinds() else ""


def _written(tree: Tree, key: str) -> str | None:
    """In text that could not be parsed, the word after `key`, where a top-level one could be."""
    text, start = tree.text, tree.start
    braced = _BRACED.match(text, start, tree.end)
    entry = re.compile(rf"""["']?{key}{_KEY}["']?([^\s"',]*)""")
    values: list[str] = []
    for match in islice(entry.finditer(text, start, tree.end), 100):
        before = text[start : match.start()]
        depth = sum(map(before.count, "{[")) - sum(map(before.count, "}]")) if braced else 0
        is_first_on_line = before.endswith(("\r", "\n")) or NO_CONTENT.fullmatch(before)
        if depth == 1 or (depth == 0 and is_first_on_line):
            values.append(match[1])
    # The text of a refused file may hold several documents.
    return next((value for value in values if GROUP in value), values[0] if values else None)
