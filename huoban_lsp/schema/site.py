"""A place where a document breaks its schema, and the record of what has been said about it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from huoban_lsp.findings import Finding, Fix, Fixes
from huoban_lsp.i18n import _
from huoban_lsp.schema.shape import Shape
from huoban_lsp.syntax.edit import Raw, Writer
from huoban_lsp.syntax.tree import ABSENT, BLOCK, Node, Tree
from huoban_lsp.text import Span, line_end
from huoban_lsp.wording import change_to, code


class Site(NamedTuple):
    """`base` is the shape of the place, and `shape` that shape narrowed by the node's data."""

    node: Node
    base: Shape
    shape: Shape
    outer: Site | None

    def child(self, node: Node) -> Site:
        base = self.shape.child(node.key.text if node.key else None)
        return Site(node, base, base.narrow(node.data), self)

    @property
    def parent(self) -> Node:
        return self.outer.node if self.outer else ABSENT

    @property
    def outwards(self) -> list[Site]:
        return [self, *self.outer.outwards] if self.outer else [self]

    @property
    def key(self) -> str:
        """The nearest key: that of the node, or of the list that it is in."""
        return self.node.key.text if self.node.key else self.outer.key if self.outer else ""

    @property
    def route(self) -> str:
        """The keys from the root, such as `spec.stages.inputs`."""
        keys = (site.node.key for site in reversed(self.outwards))
        return ".".join(key.text for key in keys if key)

    @property
    def absent_fields(self) -> list[str]:
        return [key for key in self.shape.current_fields if key not in self.node]

    @property
    def private(self) -> bool:
        """Whether the text here may be a secret, which no message repeats."""
        return any(site.shape.get("x-private") for site in self.outwards) or (
            self.route.startswith("spec.inputBindings") and self.node.key is None
        )

    @property
    def shown(self) -> str:
        return "" if self.private else code(self.node.data)


def token(node: Node, text: str) -> Span:
    """The part of a node to underline: at most its first line, and never nothing."""
    if node.start == node.end:
        return Span(node.key.start, node.key.end) if node.key else Span(node.start - 1, node.end)
    if node.style == BLOCK and node.anchor is None and node.label is not node:
        return Span(node.label.start, node.label.end)
    return Span(node.start, min(node.end, line_end(text, node.start)))


class Verdict:
    """The findings on one document's shape, and what they leave in doubt for other checks.

    `faulty` nodes have a finding of their own, or are damaged. `partial` sorts of name may have
    definitions that could not be read.
    """

    __slots__ = ("faulty", "findings", "partial")

    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self.faulty: set[Node] = set()
        self.partial: set[str] = set()


class Explainer:
    """Collects a verdict."""

    def __init__(self, tree: Tree, writer: Writer, kind: str) -> None:
        self.tree = tree
        self.writer = writer
        self.kind = kind
        self.verdict = Verdict()

    def report(
        self, rule: str, node: Node, message: str, fixes: Fixes | None = None, *, safe: bool = False
    ) -> None:
        span = token(node, self.tree.text)
        self.verdict.findings.append(Finding(rule, *span, message, fixes=fixes, safe=safe))

    def doubt(self, node: Node, shapes: Iterable[Shape]) -> None:
        self.verdict.faulty.add(node)
        for shape in shapes:
            self.verdict.partial |= shape.defined_below

    def replacing(self, site: Site, values: Sequence[Any]) -> Fixes:
        """A fix for each value that could stand at `site`."""
        writer = self.writer
        return lambda: (
            Fix(
                _("Quote the value")
                if isinstance(value, Raw)
                else change_to(value if isinstance(value, str) else writer.inline(value)),
                [writer.replace(site.parent, site.node, value)],
            )
            for value in values
        )

    def renaming(self, key: Node, name: str) -> Fixes:
        writer = self.writer
        return lambda: [Fix(change_to(name), [writer.respell(key, name)])]

    def removing(self, parent: Node, node: Node) -> Fixes:
        return removal(self.writer, parent, node)


def removal(writer: Writer, parent: Node, node: Node) -> Fixes:
    """Removes a child, unless it is the only one, or is written somewhere else."""
    title = _("Remove {value}").format(value=code(node.label.text))
    possible = len(parent.children) > 1 and parent.origin.start <= node.start <= parent.origin.end
    return lambda: [Fix(title, [writer.remove(parent, node)])] if possible else []
