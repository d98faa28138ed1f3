"""Checks the capabilities that a document names against those that the project provides."""

from functools import lru_cache, partial

from huoban_lsp.findings import Severity
from huoban_lsp.i18n import N_, _, sentences
from huoban_lsp.patterns import regex
from huoban_lsp.project.index import Project
from huoban_lsp.project.names import CAPABILITY
from huoban_lsp.rules.declaration import FLOW, Context, Example, check, rule
from huoban_lsp.rules.references import known_names
from huoban_lsp.schema.shape import definition
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import advice, code, is_slip, letters, nearest

_WORD = regex("[A-Z]?[a-z]+")

UNPROVIDED_CAPABILITY = rule(
    "unprovided-capability",
    Severity.HINT,
    what=N_("A capability that a Flow requires and nothing in the local registry provides."),
    why=N_(
        "No Run can bind the role yet. That is fine in a Flow meant for other registries. "
        "It is a warning when the name is one slip away from a capability that is provided."
    ),
    example=Example(FLOW, "capability: example.com/archiving", "capability: example.com/archive"),
)
MISSPELT_CAPABILITY = rule(
    "misspelt-capability",
    Severity.WARNING,
    what=N_(
        "A capability in a Policy rule that nothing provides, and that is one slip away from a "
        "capability that is provided."
    ),
    why=N_("The rule does not match the providers that it was written for."),
    example=Example(
        "policies/editorial-rules.yaml",
        "sideEffects: [publishRemote]",
        "capabilities: [example.com/pubilshing]",
    ),
)


def _is_unprovided(cx: Context, capability: Node) -> bool:
    if cx.project.is_provided(capability.text) or not cx.document.is_sound(capability):
        return False
    return not any(map(cx.shows_schema_error, cx.project.hiding_capability(capability.text)))


def _nearest_provided(project: Project, text: str) -> str | None:
    near = nearest(text, known_names(project, CAPABILITY), cutoff=0.85)
    return near if definition("Capability").accepts(near) else None


@check("Flow")
def needed_capabilities(cx: Context) -> None:
    for node in (need.capability for need in cx.document.as_flow.needs):
        if node.text and _is_unprovided(cx, node):
            near = _nearest_provided(cx.project, node.text)
            message = _("No Skill or Adapter in the local registry provides {capability} yet.")
            cx.report(
                UNPROVIDED_CAPABILITY,
                node,
                sentences(message.format(capability=code(node.text)), advice(near, ())),
                severity=Severity.WARNING if near and is_slip(node.text, near) else None,
                fixes=partial(cx.respellings, node, [near]),
            )


@check("Policy")
def capabilities_in_rules(cx: Context) -> None:
    """A Policy may well name what this project does not have, so only a slip is reported."""
    for policy_rule in cx.spec["rules"]:
        listed = policy_rule["when"]["capabilities"]
        written = {node.text for node in listed}
        for node in (node for node in listed if _is_unprovided(cx, node)):
            near = _nearest_provided(cx.project, node.text)
            if near and near not in written and _is_typo(node.text, near):
                message = _("Nothing provides {capability}, so this never matches.")
                message = sentences(message.format(capability=code(node.text)), advice(near, ()))
                # To make an `allow` match is for a person to decide.
                options = [] if policy_rule["effect"].text == "allow" else [near]
                fixes = partial(cx.respellings, node, options)
                cx.report(MISSPELT_CAPABILITY, node, message, fixes=fixes)


def _is_typo(typed: str, meant: str) -> bool:
    """One letter tells short words apart on purpose, as in `getFile` and `setFile`."""
    differing = set(_WORD.findall(typed)) ^ set(_WORD.findall(meant))
    is_long = any(len(word) > 3 for word in differing)
    return typed.lower() == meant.lower() or (is_long and is_slip(typed, meant))


@check(last=True)
def malformed_capabilities(cx: Context) -> None:
    """Adds the capability that was meant to the schema's finding, which knows no other file."""
    if not cx.document.verdict.findings:
        return
    nodes = {name.node.start: name.node for name in cx.document.names if name.sort == CAPABILITY}
    for number, finding in enumerate(cx.findings):
        node = nodes.get(finding.start) if finding.rule == "invalid-value" else None
        if node and (meant := _provided_as(cx.project, node.text)):
            message = sentences(finding.message, advice(meant, ()))
            fixes = partial(cx.respellings, node, [meant])
            cx.findings[number] = finding._replace(message=message, fixes=fixes)


def _provided_as(project: Project, text: str) -> str | None:
    """The capability with the same letters, with or without its namespace, or else a near one."""
    provided = project.capabilities()
    table = project.derived(_provided_as, lambda: _by_letters(tuple(provided)))
    return table.get(letters(text)) or _nearest_provided(project, text)


@lru_cache(maxsize=1)
def _by_letters(capabilities: tuple[str, ...]) -> dict[str, str]:
    """Kept from one keystroke to the next, since few of them change what is provided."""
    valid = filter(definition("Capability").accepts, capabilities)
    return {letters(part): name for name in valid for part in (name.partition("/")[2], name)}
