"""Collects a document's schema findings, and the nodes and names that they make unreliable."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from huoban_lsp.findings import Finding, Fix, Fixes
from huoban_lsp.i18n import _
from huoban_lsp.schema.shape import Shape
from huoban_lsp.schema.walk import ShapedNode
from huoban_lsp.syntax.edit import Raw, Writer
from huoban_lsp.syntax.layout import token
from huoban_lsp.syntax.tree import Node, Tree
from huoban_lsp.wording import change_to, code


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

    @cached_property
    def input_names(self) -> set[str]:
        return {entry["name"].text for entry in self.tree.root["spec"]["inputs"]}

    def report(
        self, rule: str, node: Node, message: str, fixes: Fixes | None = None, *, safe: bool = False
    ) -> None:
        span = token(node, self.tree.text)
        self.verdict.findings.append(Finding(rule, *span, message, fixes=fixes, safe=safe))

    def doubt(self, node: Node, shapes: Iterable[Shape]) -> None:
        self.verdict.faulty.add(node)
        for shape in shapes:
            self.verdict.partial |= shape.defined_below

    def replacing(self, place: ShapedNode, values: Sequence[Any]) -> Fixes:
        """A fix for each value that could stand at `place`."""
        writer = self.writer
        return lambda: (
            Fix(
                _("Quote the value")
                if isinstance(value, Raw)
                else change_to(value if isinstance(value, str) else writer.inline(value)),
                [writer.replace(place.parent, place.node, value)],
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
    possible = (
        len(parent.items or parent.fields) > 1
        and parent.origin.start <= node.start <= parent.origin.end
    )
    return lambda: [Fix(title, [writer.remove(parent, node)])] if possible else []
