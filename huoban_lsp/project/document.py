"""A Huoban document: an object of one of the ten kinds, or an event envelope."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from huoban_lsp.findings import Related
from huoban_lsp.project import names
from huoban_lsp.project.names import Name
from huoban_lsp.project.views import PREFLIGHT_REPORT, FlowView, ProviderView, RunView
from huoban_lsp.schema.shape import Shape, definition, header
from huoban_lsp.schema.validate import validate
from huoban_lsp.schema.violations.explainer import Verdict
from huoban_lsp.syntax.edit import Writer
from huoban_lsp.syntax.layout import token
from huoban_lsp.syntax.tree import ABSENT, Node, Tree
from huoban_lsp.text import Lines

PROVIDER_KEYS = {"skillRef": "Skill", "adapterRef": "Adapter"}

_T = TypeVar("_T")


class File:
    """`trees` has one tree for each Huoban document. If it is None, `parse` makes them.

    `digest` covers the path and the content, for the cache. It may be empty.
    """

    def __init__(self, path: str, text: str, *, is_json: bool) -> None:
        self.path = path
        self.text = text
        self.is_json = is_json
        self.trees: list[Tree] | None = None
        self.parse: Callable[[File], list[Tree]] | None = None
        self.digest = ""

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text)

    @cached_property
    def writer(self) -> Writer:
        return Writer(self.text, is_json=self.is_json)


class Document:
    """The Huoban document of a file that has this `number`, counting from 0.

    `kind` is "" when it is not known, and so is `name`. The slots stay when the tree is
    dropped. `summary.py` fills in `entries`, and `outline.py` the `outline`.
    """

    __slots__ = (
        "__dict__",
        "__weakref__",
        "entries",
        "file",
        "kind",
        "name",
        "number",
        "outline",
    )

    def __init__(self, file: File, number: int, kind: str, name: str) -> None:
        self.file = file
        self.number = number
        self.kind = kind
        self.name = name
        self.entries: Sequence[tuple[str, str]] | None = None
        self.outline: str | None = None

    def forget_tree(self) -> None:
        """Drop the tree and all that was derived from it. A reparse creates new nodes."""
        del self.__dict__

    @cached_property
    def tree(self) -> Tree:
        file = self.file
        if file.trees is None:
            assert file.parse
            file.trees = file.parse(file)
        return file.trees[self.number]

    @property
    def is_damaged(self) -> bool:
        """This parses nothing: a damaged document always has its tree."""
        return self.file.trees is not None and bool(self.tree.damage)

    @cached_property
    def root(self) -> Node:
        return self.tree.root

    @cached_property
    def spec(self) -> Node:
        return self.root["spec"]

    @cached_property
    def name_node(self) -> Node:
        return self.root["metadata"]["name"]

    @property
    def shape(self) -> Shape:
        return definition(self.kind) if self.kind else header()

    @cached_property
    def digests(self) -> dict[Node, str]:
        return {}

    @cached_property
    def _derived(self) -> dict[Hashable, Any]:
        return {}

    def derived(self, key: Hashable, make: Callable[[], _T]) -> _T:
        """A value made from this document alone, and kept as long as its tree."""
        if key not in self._derived:
            self._derived[key] = make()
        made: _T = self._derived[key]
        return made

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"

    @cached_property
    def verdict(self) -> Verdict:
        return validate(self.tree, self.shape, self.kind, is_json=self.file.is_json)

    @cached_property
    def names(self) -> list[Name]:
        return names.collect(self.root, self.shape)

    @cached_property
    def _definitions(self) -> dict[tuple[str, str], dict[str, list[Name]]]:
        table: dict[tuple[str, str], dict[str, list[Name]]] = {}
        for name in self.names:
            if name.defines:
                table.setdefault((name.sort, name.within), {}).setdefault(name.text, []).append(
                    name
                )
        return table

    def definitions(self, sort: str, within: str = "") -> dict[str, list[Name]]:
        return self._definitions.get((sort, within), {})

    @cached_property
    def defined_names(self) -> list[Name]:
        """The first definition of each name."""
        return [found[0] for table in self._definitions.values() for found in table.values()]

    def may_define(self, sort: str, text: str) -> bool:
        """Whether a mistake in this document could be hiding a definition."""
        return sort in self._unsure_sorts or self.tree.damage_mentions(text)

    @cached_property
    def repeated_names(self) -> list[tuple[Name, Name]]:
        """Pairs of a name's first definition and a repeat. Roles may repeat, and are left out."""
        return [
            (found[0], later)
            for (sort, _within), table in self._definitions.items()
            for found in table.values()
            if len(found) > 1 and sort != names.ROLE
            for later in found[1:]
        ]

    @cached_property
    def _unsure_sorts(self) -> set[str]:
        # A repeated id may be a typo for another id, which references still use.
        # A repeated output is only a warning, so it must not hide an error.
        repeated = {name.sort for _first, name in self.repeated_names} - {names.OUTPUT}
        return self.verdict.partial | repeated

    def is_sound(self, node: Node) -> bool:
        """Whether `node` is there, with no syntax or schema finding of its own."""
        if not node or node in self.verdict.faulty:
            return False
        tree = self.tree
        doubtful = tree.overlaps_damage if type(node) is Node else tree.may_be_incomplete
        return not (tree.damage and doubtful(node))

    @property
    def is_well_formed(self) -> bool:
        return not (self.tree.damage or self.verdict.findings)

    @cached_property
    def generation(self) -> int | None:
        """1 if none is written. None if it cannot be read, or a mistake may be hiding it."""
        metadata = self.root["metadata"]
        if "generation" not in metadata:
            return 1 if self.is_sound(metadata) else None
        generation: int = metadata["generation"].data
        return generation if self.is_sound(metadata["generation"]) else None

    @cached_property
    def as_flow(self) -> FlowView:
        # With the collector off, a reference cycle with the view would never be freed.
        return FlowView(weakref.proxy(self))

    @cached_property
    def as_provider(self) -> ProviderView:
        return ProviderView(self.spec if self.kind in PROVIDER_KEYS.values() else ABSENT)

    @cached_property
    def as_run(self) -> RunView:
        return RunView(self.root if self.kind == "Run" else ABSENT)

    @property
    def is_report(self) -> bool:
        return self.kind == "Artifact" and self.spec["type"].text == PREFLIGHT_REPORT

    def name_at(self, offset: int) -> Name | None:
        return next(
            (name for name in self.names if name.node.start <= offset <= name.node.end), None
        )

    def related(self, node: Node, message: str) -> Related:
        return Related(self.file.path, *token(node, self.file.text), message)


class Place(NamedTuple):
    document: Document
    node: Node
