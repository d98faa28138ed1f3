"""Huoban's digests: how one is made, and what each digest in a Run covers."""

import hashlib
import json
import math
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator
from typing import Any, NamedTuple

from huoban_lsp.patterns import regex
from huoban_lsp.project.document import Document, Place
from huoban_lsp.project.index import NoDigest, Project
from huoban_lsp.project.resolve import follow
from huoban_lsp.syntax.tree import ListNode, MapNode, Node
from huoban_lsp.text import Edit

SNAPSHOT_KEYS = (
    "flowSpecHash",
    "profileRefHash",
    "policyRefHash",
    "bindingHash",
    "inputBindingHash",
)
# The field of `spec` that each of the last four covers.
COVERED = {
    "profileRefHash": "profileRefs",
    "policyRefHash": "policyRefs",
    "bindingHash": "bindings",
    "inputBindingHash": "inputBindings",
}

_sorted_json = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, sort_keys=True, separators=(",", ":")
).encode
_FRACTION = regex(r"[:,\[]-?(?:[0-9]++[.e]|Infinity|NaN)")


def digest(data: Any) -> str:
    """SHA-256 of Huoban canonical JSON v1, which is RFC 8785."""
    # Python's own writer is ten times as fast. It differs only in how it spells fractions, and
    # in where it sorts characters beyond the BMP.
    text = _sorted_json(data)
    if _FRACTION.search("[" + text) or (not text.isascii() and max(text) > "\uffff"):
        import rfc8785

        canonical = rfc8785.dumps(_finite(data))
    else:
        canonical = text.encode()
    return "sha256:" + hashlib.sha256(canonical).hexdigest()


def _finite(data: Any) -> Any:
    """`JSON.stringify` writes null for infinity and NaN."""
    if isinstance(data, dict):
        return {key: _finite(value) for key, value in data.items()}
    if isinstance(data, list):
        return [_finite(item) for item in data]
    return None if isinstance(data, float) and not math.isfinite(data) else data


class Draft:
    """Documents with pending changes to scalars and keys. `TODAY` has no changes."""

    def __init__(self) -> None:
        self.changes: dict[Document, dict[Node, Any]] = {}
        self._digests: dict[Document, dict[Node, str]] = {}
        self._places: dict[Node, set[object]] = {}
        self._starts: dict[Document, list[int]] = {}

    def change(self, document: Document, node: Node, value: Any, place: object) -> None:
        """Aliases let a node stand in several places. `place` tells which one is meant."""
        self._places.setdefault(node.origin, set()).add(place)
        changes = self.changes.setdefault(document, {})
        if changes.get(node.origin) != value:
            changes[node.origin] = value
            self._digests[document] = {}
            insort(self._starts.setdefault(document, []), node.origin.start)

    def edits(self, document: Document) -> list[Edit]:
        respell = document.file.writer.respell
        changes = self.changes[document].items()
        return [respell(node, text) for node, text in changes for _place in self._places[node]]

    def may_touch(self, document: Document, node: Node) -> bool:
        """Through an alias, a change can reach a node from anywhere."""
        starts = self._starts.get(document)
        if not starts or document.tree.aliases:
            return bool(starts)
        return bisect_left(starts, node.start) != bisect_right(starts, node.end)

    def data(self, document: Document, node: Node) -> Any:
        if not self.may_touch(document, node):
            return node.data
        changes = self.changes[document]
        if isinstance(node, MapNode):
            return {
                changes.get(field.label, key): self.data(document, field)
                for key, field in node.fields.items()
            }
        if isinstance(node, ListNode):
            return [self.data(document, item) for item in node]
        return changes.get(node.origin, node.data)

    def digest(self, document: Document, node: Node) -> str:
        """An absent mapping counts as an empty one."""
        known = self._digests[document] if self.may_touch(document, node) else document.digests
        if node not in known:
            known[node] = digest(self.data(document, node) if node else {})
        return known[node]


TODAY = Draft()


def merged_refs(flow: Document | None, run: Document, key: str) -> list[Place]:
    """The Flow's references in order, the Run's entry winning, then the Run's others."""
    by_name = {
        reference["name"].text: Place(owner, reference)
        for owner in filter(None, (flow, run))
        for reference in owner.spec[key]
    }
    return list(by_name.values())


def covered(key: str, run: Document, flow: Document | None) -> list[Place]:
    """The parts that a snapshot hash depends on."""
    field = COVERED.get(key, "")
    places = [Place(run, run.spec[field])] if field else []
    if flow and field not in ("bindings", "inputBindings"):
        places.insert(0, Place(flow, flow.spec[field] if field else flow.spec))
    return places


def snapshot_digest(key: str, run: Document, flow: Document | None, draft: Draft = TODAY) -> str:
    """What `snapshot[key]` should be. With no Flow, the reference lists are the Run's own."""
    if key == "flowSpecHash":
        assert flow
        return draft.digest(flow, flow.spec)
    field = COVERED[key]
    if not field.endswith("Refs"):
        return draft.digest(run, run.spec[field])
    return digest([draft.data(*place) for place in merged_refs(flow, run, field)])


class Pinned(NamedTuple):
    """What an input binding's `hash` pins: a file or an object, named by `subject`."""

    binding: Node
    subject: Node
    digest: str | NoDigest
    target: Document | None = None


def file_path(holder: Node) -> Node | None:
    content = holder["contentRef"]
    return content["path"] if content["type"].text == "file" and "path" in content else None


def pinned_inputs(
    project: Project, run: Document, draft: Draft = TODAY, *, any_generation: bool = False
) -> Iterator[Pinned]:
    for binding in run.spec["inputBindings"].fields.values():
        kind = binding["type"].text
        if kind in ("content", "file") and (path := file_path(binding)):
            yield Pinned(binding, path, project.file_digest(run, path.text))
        elif kind in ("objectRef", "artifactRef"):
            reference = binding[kind]
            target = follow(
                project,
                reference,
                "Artifact" if kind == "artifactRef" else "",
                any_generation=any_generation,
            )
            found: str | NoDigest = NoDigest.MISSING
            if target and kind == "objectRef" and not target.tree.damage:
                found = draft.digest(target, target.spec)
            elif target and kind == "artifactRef":
                found = draft.data(target, target.spec["hash"]) or NoDigest.UNREADABLE
            yield Pinned(binding, reference["name"], found, target)
