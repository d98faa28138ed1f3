"""The plain changes of one object, field by field. Those that are risks are found elsewhere."""

import re
from collections.abc import Hashable, Iterator

from huoban_lsp.i18n import _
from huoban_lsp.project.document import Document, Place
from huoban_lsp.protocol.redaction import redact_url
from huoban_lsp.review.differences import Ledger
from huoban_lsp.review.meaning import OPAQUE, is_ordered, meaning, stated_fields
from huoban_lsp.syntax.tree import ABSENT, ListNode, MapNode, Node
from huoban_lsp.wording import code, codes

_URLS = ("url", "serverUrl", "uri", "repository")
# The fields that hold a name or a word of the protocol. Free text is never repeated.
_NAMES = re.compile(
    "access|adapterRef|after|artifactType|before|capabilities|capability|currentStage|declared|"
    "delivery|effect|env|flowInput|id|includeKinds|kind|level|mediaType|mediaTypes|mode|name|"
    "network|objectKinds|on|output|path|phase|reviewStatus|role|sideEffects|skillRef|stage|stages|"
    "status|tool|trustLevels|type|unknownSideEffect|uses"
)
_MOST_VALUES = 5


def note_field_changes(ledger: Ledger, old: Document, new: Document) -> None:
    walk = _FieldWalk(ledger, old, new)
    if old.name != new.name:
        ledger.note(
            Place(new, new.name_node), _("Renamed from {name}.").format(name=code(old.name))
        )
        ledger.account_for(Place(new, new.name_node))
    for key in "metadata", "spec", "status":
        walk.compare(old.root[key], new.root[key], key, key, new.name_node)
    stated = new.root["metadata"]["generation"]
    if stated and (new.generation or 1) <= (old.generation or 1):
        if meaning(old.spec) != meaning(new.spec):
            message = _("Its `spec` changed, but its `generation` did not rise above {number}.")
            ledger.note(Place(new, stated), message.format(number=old.generation))


class _FieldWalk:
    def __init__(self, ledger: Ledger, old: Document, new: Document) -> None:
        self._ledger, self._old, self._new = ledger, old, new

    def compare(self, old: Node, new: Node, key: str, path: str, around: Node) -> None:
        """`around` is the node to point at for what is no longer there."""
        if old and new and meaning(old, key) == meaning(new, key):
            return
        around = new or around
        kinds = {type(node) for node in (old, new) if node}
        # A whole item or named entry that comes or goes is one change, not one for each field.
        is_whole = not (old and new) and (path.endswith("]") or path.count(".") > 1)
        if key in OPAQUE:
            self._note(old, new, key, path, around)
        elif kinds == {MapNode} and not is_whole:
            before, after = stated_fields(old, key), stated_fields(new, key)
            for name in after | before:
                inner = f"{path}.{name}"
                self.compare(before.get(name, ABSENT), after.get(name, ABSENT), name, inner, around)
        elif kinds == {ListNode} and (old.items or new.items):
            self._lists(old, new, key, path, around)
        elif kinds:
            self._note(old, new, key, path, around)

    def _lists(self, old: Node, new: Node, key: str, path: str, around: Node) -> None:
        before, after = _by_identity(old, key), _by_identity(new, key)
        gone = [item for identity, item in before.items() if identity not in after]
        come = [item for identity, item in after.items() if identity not in before]
        pairs = [(before[identity], item) for identity, item in after.items() if identity in before]
        if len(gone) == len(come) and all(item.fields and not _name(item) for item in gone + come):
            pairs += zip(gone, come, strict=True)
        else:
            pairs += [(item, ABSENT) for item in gone] + [(ABSENT, item) for item in come]
        for was, now in pairs:
            inner = f"{path}[{_name(now or was)}]" if (now or was).fields else path
            self.compare(was, now, key, inner, around)
        kept = [identity for identity in before if identity in after]
        if is_ordered(new) and kept != [identity for identity in after if identity in before]:
            message = _("Changes the order of {field}.").format(field=self._field(path))
            self._ledger.note(Place(self._new, new), message)

    def _note(self, old: Node, new: Node, key: str, path: str, around: Node) -> None:
        ledger = self._ledger
        if any(map(ledger.is_accounted_for, (Place(self._old, old), Place(self._new, new)))):
            return
        before, after = self._values(self._old, old, key), self._values(self._new, new, key)
        if old and new and before and after and before != after:
            message = _("Changes {field} from {old} to {new}.")
        elif old and new:
            message = _("Changes {field}.")
        elif new:
            message = _("Adds {field}: {new}.") if after else _("Adds {field}.")
        else:
            message = _("Removes {field}: {old}.") if before else _("Removes {field}.")
        if key in ("declared", "capabilities") and not (old and new) and (before or after):
            message = _("Adds {new} to {field}.") if new else _("Removes {old} from {field}.")
        message = message.format(field=self._field(path), old=before, new=after)
        ledger.note(Place(self._new, around), message)

    def _field(self, path: str) -> str:
        path = path.removeprefix("spec.").replace("[]", "")
        return code(self._ledger.redactor(self._new).text(path, -1))

    def _values(self, document: Document, node: Node, key: str) -> str:
        named = _name(node)
        shown = [text for text in self._shown(document, node, key) if text != named]
        return codes(shown[:_MOST_VALUES])

    def _shown(self, document: Document, node: Node, key: str) -> Iterator[str]:
        if key in OPAQUE or not node:
            return
        if isinstance(node, MapNode | ListNode):
            for child in node.children:
                if child.children or child.text:
                    yield from self._shown(document, child, child.key.text if child.key else key)
        elif isinstance(node.data, bool | int):
            yield str(node.data).lower()
        elif key in _URLS:
            yield redact_url(node.text)
        elif _NAMES.fullmatch(key):
            yield self._ledger.redactor(document).text(node.text, node.start)


def _name(item: Node) -> str:
    is_condition = "status" in item and "reason" in item
    return (item["type"] if is_condition else item["id"] or item["name"]).text


def _by_identity(items: Node, key: str) -> dict[Hashable, Node]:
    """An item goes by its name if that is its alone, and otherwise by all that it says."""
    named = [_name(item) for item in items]
    are_distinct = all(named) and len(set(named)) == len(named)
    return {_name(item) if are_distinct else meaning(item, key): item for item in items}
