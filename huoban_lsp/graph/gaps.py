"""Explains why a picture is missing, or may lack parts."""

from typing import NamedTuple

from huoban_lsp.findings import Finding
from huoban_lsp.i18n import _, sentences
from huoban_lsp.preflight.presentation import Link
from huoban_lsp.project.document import Document
from huoban_lsp.project.resolve import flow_of
from huoban_lsp.protocol.redaction import Redactor
from huoban_lsp.rules.checker import Checker
from huoban_lsp.rules.syntax_and_schema import SYNTAX_AND_SCHEMA_RULES
from huoban_lsp.syntax.tree import ListNode, MapNode
from huoban_lsp.wording import code

# The fields of `spec` that a picture is made from.
_DRAWN: dict[str, dict[str, type]] = {
    "Flow": dict.fromkeys(["inputs", "stages", "checkpoints", "lifecycle"], ListNode),
    "Run": dict.fromkeys(["bindings"], MapNode),
}


class Gap(NamedTuple):
    message: str
    where: Link


def gap(checker: Checker, document: Document) -> Gap | None:
    flow = flow_of(checker.project, document, any_generation=True)
    if flow is None:
        reference = document.spec["flowRef"]
        errors = checker.errors(document)
        causes = [e for e in errors if reference.label.start <= e.start <= reference.end]
        cause = causes[0] if causes else _unread(checker, document)
        message = _("The Flow of {run} does not resolve, so there is nothing to draw.")
        return Gap(
            sentences(
                message.format(run=code(document)),
                _words(checker, document, cause) if cause else "",
            ),
            Link(document, cause.start if cause else (reference or document.root).label.start),
        )
    for owner in dict.fromkeys([flow, document]):
        if cause := _unread(checker, owner):
            message = _("{object} cannot be read whole, so the picture may lack parts.")
            return Gap(
                sentences(message.format(object=code(owner)), _words(checker, owner, cause)),
                Link(owner, cause.start),
            )
    return None


def _words(checker: Checker, owner: Document, cause: Finding) -> str:
    return Redactor(checker.project, owner).message(cause.message, cause.start)


def _unread(checker: Checker, document: Document) -> Finding | None:
    """The outermost error that keeps a part of the document out of the picture."""
    spec, tree = document.spec, document.tree
    fits = (isinstance(spec[key], sort) for key, sort in _DRAWN[document.kind].items() if spec[key])
    is_sound = document.is_sound(document.root) and document.is_sound(spec)
    if is_sound and not tree.damage and all(fits):
        return None
    syntax = {problem.start for problem in tree.problems}
    return min(
        (error for error in checker.errors(document) if error.rule in SYNTAX_AND_SCHEMA_RULES),
        key=lambda error: (error.start not in syntax, len(tree.trail(error.start)), error.start),
        default=None,
    )
