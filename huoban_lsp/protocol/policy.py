"""The Policies that objects cite, and a rule that matches. A match is never a verdict."""

from collections.abc import Iterable
from typing import NamedTuple

from huoban_lsp.project.document import Document, Place
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import follow
from huoban_lsp.syntax.tree import Node


class Citation(NamedTuple):
    """An object, and the reference that brings it in."""

    target: Document
    place: Place


class Match(NamedTuple):
    policy: Document
    rule: Node
    values: list[str]

    @property
    def effect(self) -> str:
        return self.rule["effect"].text


def cited(
    project: Project, places: Iterable[Place], kind: str, *, any_generation: bool = False
) -> list[Citation]:
    found = ((follow(project, p.node, kind, any_generation=any_generation), p) for p in places)
    return [Citation(target, place) for target, place in found if target]


def policy_references(owners: Iterable[Document]) -> list[Place]:
    """The references to Policies in Profiles, Trusts and Registries."""
    return [
        Place(owner, reference)
        for owner in owners
        for reference in (*owner.spec["policyRefs"], owner.spec["trustPolicyRef"])
        if reference
    ]


def cited_objects(citations: Iterable[Citation]) -> list[Document]:
    return list(dict.fromkeys(citation.target for citation in citations))
