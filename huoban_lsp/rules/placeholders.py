"""Checks for placeholders that were left unfilled.

These checks run last, and replace any other finding on a placeholder.
"""

from functools import partial

from huoban_lsp.findings import Severity
from huoban_lsp.i18n import N_, _
from huoban_lsp.project.resolve import targets
from huoban_lsp.protocol.placeholders import placeholders
from huoban_lsp.rules.bindings import rebind
from huoban_lsp.rules.declaration import Context, Example, check, rule
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import code, codes

_WITH_HASHES = ("Run", "Artifact")

UNFILLED_PLACEHOLDER = rule(
    "unfilled-placeholder",
    Severity.ERROR,
    what=N_("A placeholder, such as `todo-fill-in`, that a skeleton or a quick fix wrote."),
    why=N_("It stands for a value that only the author knows, so a Run with one cannot be locked."),
    example=Example("profiles/harbour-beat.yaml", "name: domain", "name: todo-fill-in"),
)


@check(last=True)
def unfilled_values(cx: Context) -> None:
    values = [node for node in placeholders(cx.document) if not _is_hash(cx, node)]
    _drop_findings_on(cx, values)
    roles = _roles_by_provider_name(cx) if values else {}
    for node in values:
        if node in roles:
            _report_role(cx, node, roles[node])
        else:
            _report(cx, node)


@check(*_WITH_HASHES, late=True, last=True)
def unfilled_hashes(cx: Context) -> None:
    """A hash that already has a finding keeps it, because its fix writes the right hash."""
    found = placeholders(cx.document)
    _drop_findings_on(cx, [node for node in found if not _is_hash(cx, node)])
    reported = {finding.start for finding in cx.findings}
    for node in found:
        if _is_hash(cx, node) and node.start not in reported:
            _report(cx, node)


def _is_hash(cx: Context, node: Node) -> bool:
    return cx.document.kind in _WITH_HASHES and node.text.startswith("sha256:")


def _drop_findings_on(cx: Context, nodes: list[Node]) -> None:
    if starts := {node.start for node in nodes}:
        cx.findings[:] = [finding for finding in cx.findings if finding.start not in starts]


def _roles_by_provider_name(cx: Context) -> dict[Node, str]:
    bindings = cx.spec["bindings"].fields.items() if cx.document.kind == "Run" else ()
    return {name: role for role, binding in bindings for _holder, _kind, name in targets(binding)}


def _report_role(cx: Context, name: Node, role: str) -> None:
    """The providers are in the fixes, since a message must not depend on who provides."""
    needed = cx.flow.as_flow.capabilities_of(role) if cx.flow else []
    if not needed:
        _report(cx, name)
        return
    message = _("This is a placeholder. The role {role} needs a provider of {capabilities}.")
    message = message.format(role=code(role), capabilities=codes(needed))
    cx.report(UNFILLED_PLACEHOLDER, name, message, fixes=partial(rebind, cx, role, name, needed))


def _report(cx: Context, node: Node) -> None:
    cx.report(UNFILLED_PLACEHOLDER, node, _("This is a placeholder. Replace it with a real value."))
