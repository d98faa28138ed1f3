"""Checks lists that accept any text, though only the values of an enumeration can match."""

from collections.abc import Sequence
from functools import partial

from huoban_lsp.findings import Severity
from huoban_lsp.i18n import N_, _, sentences
from huoban_lsp.rules.declaration import Context, Example, check, rule
from huoban_lsp.schema.catalog import kinds
from huoban_lsp.schema.shape import definition
from huoban_lsp.schema.violations.guesses import meant_value
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import advice, code

UNKNOWN_TRUST_LEVEL = rule(
    "unknown-trust-level",
    Severity.WARNING,
    what=N_("A value in a Policy rule's `trustLevels` that no Trust can have."),
    why=N_("It never matches, so a rule that looks like a guard guards nothing."),
    example=Example(
        "policies/editorial-rules.yaml", "sideEffects: [publishRemote]", "trustLevels: [unkown]"
    ),
)
UNKNOWN_INDEXED_KIND = rule(
    "unknown-indexed-kind",
    Severity.WARNING,
    what=N_("A value in a Registry's `includeKinds` that is not a kind."),
    why=N_("No object is of that kind, so the objects that were meant are not found."),
    example=Example("registry.yaml", "includeKinds: [Skill,", "includeKinds: [Skil,"),
)


@check("Policy")
def trust_levels(cx: Context) -> None:
    levels = definition("Trust").fields["spec"].fields["level"].values
    message = _("No Trust has the level {value}, so this never matches.")
    for policy_rule in cx.spec["rules"]:
        _report_others(cx, UNKNOWN_TRUST_LEVEL, policy_rule["when"]["trustLevels"], levels, message)


@check("Registry")
def indexed_kinds(cx: Context) -> None:
    message = _("{value} is not a kind, so this adds nothing.")
    _report_others(cx, UNKNOWN_INDEXED_KIND, cx.spec["index"]["includeKinds"], kinds(), message)


def _report_others(cx: Context, id: str, listed: Node, known: Sequence[str], message: str) -> None:
    for entry in listed:
        if entry.text not in known and cx.document.is_sound(entry):
            near = meant_value(entry.text, known)
            text = sentences(message.format(value=code(entry.text)), advice(near, known))
            cx.report(id, entry, text, fixes=partial(cx.respellings, entry, [near]))
