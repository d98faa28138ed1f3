"""Checks a Run's roles and the providers bound to them."""

import re
from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice

from huoban_lsp.findings import Fix, Severity
from huoban_lsp.i18n import N_, _, sentences
from huoban_lsp.project import names
from huoban_lsp.project.document import PROVIDER_KEYS, Document
from huoban_lsp.project.resolve import binding_to, follow, targets
from huoban_lsp.protocol import policy
from huoban_lsp.protocol.plan import Plan
from huoban_lsp.protocol.provision import Provision
from huoban_lsp.protocol.unbound import missing_capabilities, unbound_roles, unlocked_stages
from huoban_lsp.rules.declaration import RUN, Context, Example, check, rule
from huoban_lsp.rules.references import UNKNOWN_ROLE, create_skill, first_providers
from huoban_lsp.schema.shape import definition
from huoban_lsp.schema.violations.explainer import removal
from huoban_lsp.syntax.tree import MapNode, Node
from huoban_lsp.text import Edit
from huoban_lsp.wording import Words, advice, code, codes, nearest

_MOST_RELATED = 10
# A binding for no role is tried against so many unbound roles, for its provider's capabilities.
_MOST_TRIED = 100
# "Bind all" is as long as all the findings together, so only the first few have it.
_MOST_BIND_ALL = 20

UNBOUND_ROLE = rule(
    "unbound-role",
    Severity.ERROR,
    what=N_("A role of the Flow that the Run does not bind."),
    why=N_(
        "Nothing can do that role's work, and Preflight fails. It is a warning when only "
        "`bestEffort` handlers use the role."
    ),
    example=Example(RUN, "bindings:\n    writer:\n      skillRef: article-writer", "bindings:"),
    for_preflight=False,
)
MISSING_CAPABILITY = rule(
    "missing-capability",
    Severity.ERROR,
    what=N_("A bound provider or fallback that lacks a capability which its role needs."),
    why=N_("A provider must serve every stage and handler that shares the role."),
    example=Example(RUN, "skillRef: fact-checker", "skillRef: article-writer"),
    for_preflight=False,
)
USES_IN_EXECUTE = rule(
    "uses-in-execute",
    Severity.ERROR,
    what=N_("An `execute` Run, or one with no mode, of a Flow in which a stage has `uses`."),
    why=N_("The Run does not lock that provider, and Preflight fails: `LegacyUseNotLocked`."),
    example=Example(
        "flows/news-brief.yaml",
        "requires: {capability: example.com/drafting, role: 记者}",
        "uses: article-writer",
    ),
    for_preflight=False,
)
DENY_RULE_MATCHES = rule(
    "deny-rule-matches",
    Severity.WARNING,
    what=N_("A bound provider or fallback that meets every condition of a `deny` rule."),
    why=N_("A runner may refuse it. The protocol sets no precedence, so this is not a verdict."),
    example=Example(
        "policies/editorial-rules.yaml",
        "sideEffects: [spendMoney, deleteFile]",
        "sideEffects: [spendMoney, sendMessage]",
    ),
)


def is_readable(cx: Context, key: str) -> bool:
    """Whether a mapping of `spec` was read whole, so that a key it lacks is really missing."""
    run, mapping = cx.document, cx.spec[key]
    if mapping:
        return isinstance(mapping, MapNode) and run.is_sound(mapping)
    return run.is_sound(cx.spec) and run.is_sound(cx.spec["flowRef"])


def anchor(cx: Context, key: str) -> Node:
    """The node on which to report a key that a mapping of `spec` lacks."""
    return cx.spec[key].label if key in cx.spec else cx.spec["flowRef"]["name"]


def add_entries(cx: Context, key: str, entries: dict[str, object]) -> list[Edit]:
    writer = cx.document.file.writer
    if key in cx.spec:
        return writer.set_fields(cx.spec, cx.spec[key], entries)
    return writer.set_fields(cx.document.root, cx.spec, {key: entries})


@check("Run")
def roles(cx: Context) -> None:
    if not (flow := cx.flow):
        return
    run, bindings = cx.document, cx.spec["bindings"]
    unbound = Words(
        role for role in unbound_roles(run, flow) if flow.is_sound(flow.as_flow.roles[role][0].role)
    )
    strays = [
        binding for role, binding in bindings.fields.items() if role not in flow.as_flow.roles
    ]
    for binding in strays:
        role = binding.label.text
        near = nearest(role, unbound) or _role_served_by(cx, flow, binding, unbound)
        if near:
            unbound.remove(near)
        if not (flow.may_define(names.ROLE, role) or flow.as_flow.has_roleless_need):
            if run.is_sound(binding) and run.is_sound(bindings):
                _unknown_role(cx, flow, binding, near)
    for number, role in enumerate(unbound if is_readable(cx, "bindings") else ()):
        needs = flow.as_flow.roles[role]
        message = _("The role {role} is not bound.").format(role=code(role))
        if needed := flow.as_flow.capabilities_of(role):
            message = sentences(message, _("It needs {fields}.").format(fields=codes(needed)))
        cx.report(
            UNBOUND_ROLE,
            anchor(cx, "bindings"),
            message,
            severity=_gravity(flow, role),
            related=[flow.related(needs[0].role, _("The role is used here"))],
            fixes=partial(_bind, cx, flow, role, unbound if number < _MOST_BIND_ALL else ()),
        )


def _gravity(flow: Document, role: str) -> Severity:
    return Severity.WARNING if role in flow.as_flow.optional_roles else Severity.ERROR


def _role_served_by(cx: Context, flow: Document, binding: Node, roles: Words) -> str | None:
    for _holder, kind, name in targets(binding):
        provider = follow(cx.project, name, kind)
        offered = provider.as_provider.offered if provider else frozenset()
        tried = islice(roles, _MOST_TRIED)
        return next((r for r in tried if offered.issuperset(flow.as_flow.capabilities_of(r))), None)
    return None


def _unknown_role(cx: Context, flow: Document, binding: Node, near: str | None) -> None:
    key = binding.label
    message = _("{flow} has no role {role}.").format(flow=code(flow), role=code(key.text))
    remove = removal(cx.document.file.writer, cx.spec["bindings"], binding)
    there = flow.as_flow.roles[near][0].role if near else flow.name_node
    cx.report(
        UNKNOWN_ROLE,
        key,
        sentences(message, advice(near, ())),
        severity=_gravity(flow, near) if near else None,
        related=[
            flow.related(there, _("The role is used here") if near else _("The Flow is here"))
        ],
        fixes=lambda: cx.respellings(key, [near]) or remove(),
    )


def _candidates(cx: Context, flow: Document, role: str) -> list[Document]:
    return first_providers(cx.project, flow.as_flow.capabilities_of(role), PROVIDER_KEYS.values())


def _bind(cx: Context, flow: Document, role: str, unbound: Collection[str]) -> Iterator[Fix]:
    providers = _candidates(cx, flow, role)
    for provider in providers:
        title = _("Bind {role} to {provider}").format(role=code(role), provider=code(provider))
        yield Fix(title, add_entries(cx, "bindings", {role: binding_to(provider)}))
    if not providers:
        yield from _bind_to_new_skill(cx, flow, role)
    if providers and len(unbound) > 1:
        choices = {other: _candidates(cx, flow, other) for other in unbound}
        entries: dict[str, object] = {r: binding_to(c[0]) for r, c in choices.items() if c}
        if len(entries) > 1:
            yield Fix(_("Bind all unbound roles"), add_entries(cx, "bindings", entries))


def _bind_to_new_skill(cx: Context, flow: Document, role: str) -> Iterator[Fix]:
    """A fix that creates a Skill, named after the role or else after a capability."""
    needed = flow.as_flow.capabilities_of(role)
    words = [role, *(capability.rpartition("/")[2] for capability in needed)]
    stems = (re.sub("(?<=[a-z])(?=[A-Z])", "-", word).lower() for word in words)
    stem = next(filter(definition("Name").accepts, stems), "skill")
    for name in (stem, *(f"{stem}-{number}" for number in range(2, 10))):
        is_taken = any(cx.project.objects(kind, name) for kind in PROVIDER_KEYS.values())
        for fix in () if is_taken else create_skill(cx, name, needed):
            title = _("Create the Skill {name} and bind {role} to it")
            edits = add_entries(cx, "bindings", {role: {"skillRef": name}})
            yield Fix(title.format(name=code(name), role=code(role)), edits, fix.create)
            return


@check("Run")
def bound_providers(cx: Context) -> None:
    if not (flow := cx.flow):
        return
    policies = policy.cited_objects(Plan(cx.project, cx.document).policies)
    for role, binding in cx.spec["bindings"].fields.items():
        for holder, kind, name in targets(binding) if role in flow.as_flow.roles else ():
            provider = follow(cx.project, name, kind)
            if provider and cx.document.is_sound(holder) and cx.document.is_sound(name):
                if _has_capabilities(cx, flow, role, name, provider):
                    _deny_rules(cx, policies, name, provider)


def _has_capabilities(
    cx: Context, flow: Document, role: str, name: Node, provider: Document
) -> bool:
    def find_lacking() -> list[str]:
        missing = missing_capabilities(provider, flow.as_flow.capabilities_of(role))
        if missing and names.CAPABILITY in provider.verdict.partial:
            return []
        return [text for text in missing if not provider.tree.damage_mentions(text)]

    # Every Run of the Flow may ask, and the role may need any number of capabilities.
    is_many = len(flow.as_flow.capabilities_of(role)) > _MOST_TRIED
    key = _has_capabilities, flow, role, provider
    lacking = cx.project.derived(key, find_lacking) if is_many else find_lacking()
    if not lacking:
        return True

    need = flow.as_flow.first_needs[role, lacking[0]]
    message = _("{provider} does not provide {capabilities}, which the role {role} needs.")
    cx.report(
        MISSING_CAPABILITY,
        name,
        message.format(provider=code(provider), capabilities=codes(lacking), role=code(role)),
        related=[
            flow.related(need.capability, _("Required here")),
            provider.related(provider.spec["capabilities"].label, _("Its capabilities are here")),
        ],
        fixes=partial(rebind, cx, role, name, flow.as_flow.capabilities_of(role)),
    )
    return False


def rebind(cx: Context, role: str, name: Node, needed: list[str]) -> Iterator[Fix]:
    """Replaces the provider's `name` with each provider that has the `needed` capabilities."""
    writer = cx.document.file.writer
    for other in first_providers(cx.project, needed, PROVIDER_KEYS.values()):
        [(key, text)] = binding_to(other).items()
        title = _("Bind {role} to {provider}").format(role=code(role), provider=code(other))
        yield Fix(title, [writer.respell(name.label, key), writer.respell(name, text)])


def _deny_rules(cx: Context, policies: list[Document], name: Node, provider: Document) -> None:
    def find() -> list[policy.Match]:
        matches = Provision(cx.project, provider).matches(policies, "deny")
        return list(islice(matches, _MOST_RELATED))

    if found := cx.project.derived((_deny_rules, provider, *policies), find):
        message = _("{provider} matches a `deny` rule of {policy}, on {values}.").format(
            provider=code(provider), policy=code(found[0].policy), values=codes(found[0].values)
        )
        related = [m.policy.related(m.rule["effect"], _("The rule is here")) for m in found]
        cx.report(DENY_RULE_MATCHES, name, message, related=related)


@check("Run")
def uses_in_execute(cx: Context) -> None:
    run, mode = cx.document, cx.spec["mode"]
    if not (flow := cx.flow) or not run.is_sound(mode or cx.spec):
        return
    if stages := unlocked_stages(run, flow):
        message = _(
            "Execute mode needs `requires` and a role, but these stages have `uses`: {ids}."
        )
        cx.report(
            USES_IN_EXECUTE,
            mode or cx.spec["flowRef"]["name"],
            sentences(
                message.format(ids=codes(stage["id"].text for stage in stages)),
                "" if mode else _("A Run with no `mode` is in execute mode."),
            ),
            related=[
                flow.related(stage["uses"], _("The stage is here"))
                for stage in islice(stages, _MOST_RELATED)
            ],
        )
