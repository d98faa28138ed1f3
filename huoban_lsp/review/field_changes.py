"""Compares the data of two documents, whatever its style, and describes each difference.

A *field* is a place in a schema, such as `Run.spec.bindings.*.fallback` or `Flow.spec.stages[]`.
Every detail of a field counts, its order included, unless one of the tables here says otherwise.
"""

import posixpath
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from huoban_lsp.i18n import _
from huoban_lsp.patterns import regex
from huoban_lsp.project.document import Document
from huoban_lsp.protocol.digests import digest
from huoban_lsp.protocol.redaction import Redactor
from huoban_lsp.protocol.urls import redact_url
from huoban_lsp.schema.shape import Shape
from huoban_lsp.syntax.tree import ABSENT, ListNode, MapNode, Node
from huoban_lsp.wording import code, codes

# The text that some nodes are to be read as.
Renamed = dict[Node, str]

# Users' own data. It is compared whole, and no part of it is shown.
_OPAQUE = regex(r".*\.(value|data|content|merge|signatures)")
# The lists whose order means nothing.
_SETS = regex(
    r"\w+\.(spec\.(capabilities|sideEffects\.declared|requirements|profileHints|policyRefs|rules"
    r"|checkpoints|lifecycle|sources|requiredActions|artifactRefs|index\.includeKinds"
    r"|(stages\[]\.)?(inputs|outputs)|inputs\[]\.(mediaTypes|objectKinds)"
    r"|requirements\[]\.target\.access|lifecycle\[]\.match\.stages"
    r"|rules\[]\.when\.(capabilities|sideEffects|trustLevels))|status\.(conditions|artifacts))"
)
# The fields that say the same when they are empty as when they are left out.
_MAY_BE_EMPTY = regex(
    r"\w+\.(metadata\.(labels|annotations)|status(\.conditions)?|spec\.(requirements|profileHints"
    r"|policyRefs|profileRefs|checkpoints|lifecycle|bindings|inputBindings|artifactRefs|defaults"
    r"|sandbox|(stages\[]\.)?(inputs|outputs)))"
)
_DEFAULTS = {
    "metadata.generation": 1,
    "spec.mode": "execute",
    "spec.requirements[].optional": False,
    "spec.requirements[].origin": "declared",
    "spec.flowRef.kind": "Flow",
    "spec.runRef.kind": "Run",
    "spec.adapterRef.kind": "Adapter",
    "spec.trustRef.kind": "Trust",
    "spec.trustPolicyRef.kind": "Policy",
    "spec.policyRefs[].kind": "Policy",
    "spec.profileRefs[].kind": "Profile",
    "spec.artifactRefs[].kind": "Artifact",
}
# The mappings whose keys the author chooses.
_TABLES = ("Run.spec.bindings", "Run.spec.inputBindings")
# A mapping of these that comes or goes is one change, not one for each of its fields.
_UNITS = regex(r".*(\[]|\*|Ref|\.fallback|\.snapshot|\.preflight)")
_RULE = "Policy.spec.rules[]"

_URLS = ("url", "serverUrl", "uri", "repository")
# Besides enumerations and names, these hold no free text and may be shown.
_WORDS = regex("artifactType|env|includeKinds|kind|mediaTypes?|name|phase|tool|trustLevels|type")
_MOST_VALUES = 5


class FieldChange(NamedTuple):
    """`old` or `new` is ABSENT for what was added or removed.

    `path` is the field with the names of its items. `holders` are the mappings or lists around
    `old` and `new`. `nearest` is `new`, or else the nearest node around it that is still there.
    """

    field: str
    path: str
    shape: Shape
    old: Node
    new: Node
    holders: tuple[Node, Node]
    nearest: Node
    is_reordering: bool = False

    def inner(self, field: str, path: str, shape: Shape, old: Node, new: Node) -> "FieldChange":
        return FieldChange(field, path, shape, old, new, (self.old, self.new), new or self.nearest)


def meaning(node: Node, field: str, renamed: Renamed) -> Hashable:
    """A key that is equal for two nodes with the same meaning."""
    if node in renamed:
        return renamed[node]
    if _OPAQUE.fullmatch(field):
        return digest(node.data)
    if isinstance(node, MapNode):
        stated = _stated(node, field, renamed).items()
        return frozenset((key, meaning(n, _inner(field, key), renamed)) for key, n in stated)
    if isinstance(node, ListNode):
        items = [meaning(item, field + "[]", renamed) for item in node]
        return ("set", frozenset(Counter(items).items())) if _SETS.fullmatch(field) else (*items,)
    # To Python, 1 equals True.
    return (bool, node.data) if isinstance(node.data, bool) else node.data


def plain_path(path: str) -> str:
    """Without `./` and a final slash. A `..` stays, since it may come after a link."""
    return path if not path or ".." in path.split("/") else posixpath.normpath(path)


def _inner(field: str, key: str) -> str:
    return f"{field}.*" if field in _TABLES else f"{field}.{key}"


def _stated(node: Node, field: str, renamed: Renamed) -> dict[str, Node]:
    """The fields of a mapping, except those that are empty or have their default value."""
    return {
        renamed.get(child.label, key): child
        for key, child in node.fields.items()
        if not _is_default(child, _inner(field, key))
    }


def _is_default(node: Node, field: str) -> bool:
    if isinstance(node, MapNode | ListNode):
        return not node.children and bool(_MAY_BE_EMPTY.fullmatch(field))
    default = _DEFAULTS.get(field.partition(".")[2])
    return default is not None and (type(node.data), node.data) == (type(default), default)


def field_changes(old: Document, new: Document, renamed: Renamed) -> Iterator[FieldChange]:
    nearest = new.name_node or new.root
    whole = FieldChange(new.kind, "", new.shape, old.root, new.root, (ABSENT, ABSENT), nearest)
    return _in_mapping(whole, renamed)


def _within(change: FieldChange, renamed: Renamed) -> Iterator[FieldChange]:
    old, new, field = change.old, change.new, change.field
    if old and new and meaning(old, field, renamed) == meaning(new, field, {}):
        return
    if change.shape.get("x-path") and old and new and plain_path(old.text) == plain_path(new.text):
        return
    types = {type(node) for node in (old, new) if node}
    is_unit = field == _RULE or (not (old and new) and _UNITS.fullmatch(field))
    if is_unit or _OPAQUE.fullmatch(field) or not (old.children or new.children):
        yield change
    elif types == {MapNode}:
        yield from _in_mapping(change, renamed)
    elif types == {ListNode}:
        yield from _in_list(change, renamed)
    else:
        yield change


def _in_mapping(change: FieldChange, renamed: Renamed) -> Iterator[FieldChange]:
    old, new = _stated(change.old, change.field, renamed), _stated(change.new, change.field, {})
    for key in new | old:
        was, now = old.get(key, change.old[key]), new.get(key, change.new[key])
        shape = change.shape.narrow((change.new if now else change.old).data).child(key)
        path = key if change.path in ("", "spec") else f"{change.path}.{key}"
        inner = change.inner(_inner(change.field, key), path, shape, was, now)
        yield from _within(inner, renamed)


def _in_list(change: FieldChange, renamed: Renamed) -> Iterator[FieldChange]:
    field = change.field + "[]"
    pairs = _paired_items(change.old, change.new, field, renamed)
    for old, new in pairs:
        name = _item_name(new or old, {})
        path = f"{change.path}[{name}]" if name else change.path
        yield from _within(change.inner(field, path, change.shape.item, old, new), renamed)
    if not _SETS.fullmatch(change.field):
        numbers = {item: number for number, item in enumerate(change.old)}
        order = [numbers[old] for old, new in pairs if old and new]
        if order != sorted(order):
            yield change._replace(is_reordering=True)


def _paired_items(old: Node, new: Node, field: str, renamed: Renamed) -> list[tuple[Node, Node]]:
    """Each new item in order with what it was, then the old ones that are gone.

    Items go together if they say the same, else if they have one name, else by their order.
    """
    was: dict[Node, Node] = {}
    gone, come = list(old), list(new)
    for by_name in False, True:
        spare: dict[Hashable, list[Node]] = {}
        for item in reversed(gone):
            key = _item_key(item, renamed) if by_name else meaning(item, field, renamed)
            spare.setdefault(key, []).append(item)
        for item in come:
            key = _item_key(item, {}) if by_name else meaning(item, field, {})
            if spare.get(key) and (key or not by_name):
                was[item] = spare[key].pop()
        taken = set(was.values())
        gone, come = [i for i in gone if i not in taken], [i for i in come if i not in was]
    if len(gone) == len(come) and all(i.fields and not (i["id"] or i["name"]) for i in gone + come):
        was |= zip(come, gone, strict=True)
        gone = []
    return [(was.get(item, ABSENT), item) for item in new] + [(item, ABSENT) for item in gone]


def _item_key(item: Node, renamed: Renamed) -> Hashable:
    """A stage may have a checkpoint on either side."""
    name = _item_name(item, renamed)
    return name and (name, "before" in item)


def _item_name(item: Node, renamed: Renamed) -> str:
    is_condition = "status" in item and "reason" in item
    node = item["id"] or item["name"] or item["before"] or item["after"]
    return item["type"].text if is_condition else renamed.get(node, node.text)


def describe(change: FieldChange, *redactors: Redactor) -> tuple[str, str]:
    """A few words that start with what differs, and a sentence. Each side has its redactor."""
    old, new = change.old, change.new
    path = redactors[bool(new)].text(change.path, -1)
    if change.is_reordering:
        return path, _("Changes the order of {field}.").format(field=code(path))
    key = change.field.removesuffix("[]").rpartition(".")[2]
    before, after = (
        list(_shown(node, key, change.shape, redactor))[:_MOST_VALUES]
        for node, redactor in zip((old, new), redactors, strict=True)
    )
    is_item = change.field.endswith("[]") and not (old.fields or new.fields)
    if old and new and before and after and before != after:
        message = _("Changes {field} from {old} to {new}.")
    elif old and new:
        message = _("Changes {field}.")
    elif new and after:
        message = _("Adds {new} to {field}.") if is_item else _("Adds {field}: {new}.")
    elif old and before:
        message = _("Removes {old} from {field}.") if is_item else _("Removes {field}: {old}.")
    else:
        message = _("Adds {field}.") if new else _("Removes {field}.")
    message = message.format(field=code(path), old=codes(before), new=codes(after))
    if old and new:
        return f"{key}: {after[0]}" if len(after) == 1 else path, message
    what = (after or before)[0] if is_item and (after or before) else path
    return f"{'+' if new else '-'} {what}", message


def _shown(node: Node, key: str, shape: Shape, redactor: Redactor) -> Iterator[str]:
    """The values in a node that a message may repeat: no free text, and no secret."""
    shape = shape.narrow(node.data) if node.fields else shape
    if not node or _OPAQUE.fullmatch("." + key):
        return
    for item in node:
        yield from _shown(item, key, shape.item, redactor)
    for name, child in node.fields.items():
        if (
            name in shape.fields
            and child.data != _item_name(node, {})
            and not isinstance(child.data, int)
        ):
            yield from _shown(child, name, shape.fields[name], redactor)
    if isinstance(node.data, bool | int):
        yield str(node.data).lower()
    elif node.text and key in _URLS:
        yield redact_url(node.text)
    elif node.text and (shape.has_names or shape.get("enum") or _is_word(key, shape)):
        yield redactor.text(node.text, node.start)


def _is_word(key: str, shape: Shape) -> bool:
    """A key that the author chose may be spelt like one of ours, but has no description."""
    return bool(_WORDS.fullmatch(key) and (shape.description or key.endswith("s")))
