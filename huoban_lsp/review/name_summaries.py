"""The Markdown summary of a name, for `explain`, hover and completion."""

from huoban_lsp.i18n import _
from huoban_lsp.markdown import escape, fact, paragraphs, some, tick, ticks
from huoban_lsp.project import names
from huoban_lsp.project.document import PROVIDER_KEYS, Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import Symbol, mentioned
from huoban_lsp.project.views import Need
from huoban_lsp.protocol import policy, review_state
from huoban_lsp.protocol.plan import Plan
from huoban_lsp.protocol.provision import Provision
from huoban_lsp.protocol.redaction import Redactor
from huoban_lsp.protocol.steps import Steps, reads
from huoban_lsp.protocol.urls import redact_url
from huoban_lsp.review.inventory import description
from huoban_lsp.syntax.tree import Node

_MOST_RULES = 20


def card(project: Project, symbol: Symbol) -> str:
    if symbol.sort == names.OBJECT:
        found = project.objects(symbol.within, symbol.text)
        return of_object(project, found[0]) if found else ""
    if symbol.sort == names.CAPABILITY:
        return _capability(project, symbol)
    owner = symbol.owner
    defined = owner.definitions(symbol.sort, symbol.within).get(symbol.text) if owner else None
    if not (owner and defined):
        return ""
    node = defined[0].parent
    sort = "Requirement" if symbol.sort == names.REQUIREMENT else symbol.sort
    title = f"**{sort}** {tick(symbol.text)} · {tick(owner)}"
    match symbol.sort:
        case names.ROLE:
            return paragraphs(title, *_role(project, owner, symbol.text))
        case names.STAGE:
            return paragraphs(title, *_stage(Plan(project, owner).steps, Need(node, False)))
        case names.HANDLER:
            when = f"{tick(node['on'].text)} ({tick(node['delivery'].text)})"
            return paragraphs(title, fact(_("Fires on"), when), *_requires(Need(node, True)))
        case names.OUTPUT:
            return paragraphs(
                title, fact("stage", tick(symbol.within)), _field(node, "artifactType")
            )
        case names.INPUT:
            fields = (
                _field(node, key) for key in ("type", "required", "mediaTypes", "objectKinds")
            )
            return paragraphs(title, escape(node["description"].text), *fields)
    return paragraphs(title, _field(node, "type"))


def _field(node: Node, key: str, label: str = "") -> str:
    value = node[key]
    shown = [item.text for item in value] or [value.text or str(value.data).lower()]
    return fact(label or key, ticks(shown)) if value else ""


def of_object(project: Project, target: Document) -> str:
    spec = target.spec
    generation = _("generation {number}").format(number=target.generation or "?")
    facts = [f"**{target.kind}** {tick(target.name)} · {generation}"]
    if target.kind in PROVIDER_KEYS.values():
        provision = Provision(project, target)
        chain, effects = provision.chain, provision.side_effects
        levels = [
            f"{tick(review_state.level_of(project, t))} ({tick(t)})" for t in provision.trusts
        ]
        if not levels and provision.trust_levels:
            levels = [f"{tick('unknown')} ({_('no Trust record')})"]
        facts += [
            escape(description(project, target)),
            fact(_("Capabilities"), ticks(target.as_provider.capabilities)),
            fact(_("Works through"), ticks(chain[1:])),
            fact(_("Source"), _source(project, chain[-1], chain[-1].spec["source"])),
            fact(_("Side effects"), ticks(effects) or _("none declared")),
            fact(_("Caution"), review_state.caveat(review_state.worst_state(project, chain))),
            fact(_("Trust level"), some(levels) or _("no Trust record")),
        ]
    elif target.kind == "Flow":
        facts += [
            fact(_("Inputs"), ticks(target.definitions(names.INPUT))),
            fact(_("Stages"), ticks(target.definitions(names.STAGE))),
            fact(_("Roles"), ticks(target.as_flow.roles)),
        ]
    elif target.kind == "Run":
        facts += [
            fact("Flow", tick(spec["flowRef"]["name"].text)),
            fact("mode", tick(target.as_run.mode)),
        ]
    elif target.kind == "Profile":
        facts.append(fact("layers", ticks(layer["name"].text for layer in spec["layers"])))
    elif target.kind == "Policy":
        facts += _policy(spec)
    elif target.kind == "Trust":
        subject, sandbox = spec["subjectRef"], spec["sandbox"]
        facts += [
            fact("subjectRef", tick(f"{subject['kind'].text}/{subject['name'].text}")),
            _field(spec, "level"),
            fact(_("Source"), _source(project, target, spec["source"])),
            _field(sandbox, "required", "sandbox.required"),
            _field(sandbox, "network", "sandbox.network"),
        ]
    elif target.kind == "Registry":
        facts += (
            fact(_("Source"), _source(project, target, s)) for s in spec["sources"].items[:10]
        )
    else:
        facts += [_field(spec, key) for key in ("type", "stage")]
        facts.append(fact("Run", tick(spec["runRef"]["name"].text)) if "runRef" in spec else "")
    facts.append(
        fact(_("Policies"), ticks(r.node["name"].text for r in policy.policy_references([target])))
    )
    requirements = [f"{tick(r['id'].text)} ({tick(r['type'].text)})" for r in spec["requirements"]]
    return paragraphs(*facts, fact(_("Requirements"), some(requirements)))


def _source(project: Project, owner: Document, source: Node) -> str:
    redactor = Redactor(project, owner)
    shown = [source["type"].text, redact_url(source["url"].text) if "url" in source else ""]
    shown += (redactor.text(source[key].text, source[key].start) for key in ("path", "tool"))
    return ticks(filter(None, shown))


def _policy(spec: Node) -> list[str]:
    default = spec["defaults"]["unknownSideEffect"].text
    facts = [fact(_("Default for an unknown side effect"), tick(default))] if default else []
    for rule in spec["rules"].items[:_MOST_RULES]:
        values = (entry.text for condition in rule["when"].children for entry in condition)
        facts.append(f"{tick(rule['effect'].text)}: {ticks(values)}")
    more = len(spec["rules"].items) - _MOST_RULES
    return facts + ([_("{count} more").format(count=more)] if more > 0 else [])


def _capability(project: Project, symbol: Symbol) -> str:
    found = mentioned(project, symbol)
    users = {
        str(d) for d, mention in found if d.name and not mention.defines and project.is_in_use(d)
    }
    providers = sorted(map(str, project.providers(symbol.text)))
    return paragraphs(
        f"**capability** {tick(symbol.text)}",
        fact(_("Provided by"), ticks(providers) or _("nothing in the local registry")),
        fact(_("Used by"), ticks(sorted(users))),
    )


def _role(project: Project, flow: Document, role: str) -> list[str]:
    runs = project.runs_of(flow)
    lines = [f"- {tick(run)}: {_bound(Plan(project, run), role)}" for run in runs[:20]]
    lines += ["- " + _("{count} more").format(count=len(runs) - 20)] if len(runs) > 20 else []
    return [
        fact(_("Needs"), ticks(flow.as_flow.capabilities_of(role))),
        fact(_("Used by"), ticks(need.id for need in flow.as_flow.roles.get(role, ()))),
        "\n".join(lines),
    ]


def _bound(plan: Plan, role: str) -> str:
    fallback = _("{provider} (fallback)")
    providers = [
        fallback.format(provider=tick(bound)) if bound.is_fallback else tick(bound)
        for bound in plan.bound_to(role)
    ]
    return some(providers) or _("not bound")


def _requires(need: Need) -> list[str]:
    requires = need.node["requires"]
    return [_field(requires, "capability"), _field(requires, "role"), _field(need.node, "uses")]


def _stage(steps: Steps, stage: Need) -> list[str]:
    inputs = [f"{tick(entry['name'].text)} ← {tick(datum)}" for entry, datum in reads(stage)]
    outputs = [
        f"{tick(entry['name'].text)} ({tick(entry['artifactType'].text)})"
        for entry in stage.node["outputs"]
    ]
    checkpoints = [
        f"{tick(pause.node['type'].text)} ({pause.side})"
        for pause in steps.pauses
        if pause.stage == stage
    ]
    handlers = [f"{tick(need.id)} ({tick(need.event)})" for need in steps.handlers_of(stage.id)]
    return [
        *_requires(stage),
        fact(_("Inputs"), some(inputs)),
        fact(_("Outputs"), some(outputs)),
        fact(_("Checkpoints"), some(checkpoints)),
        fact(_("Handlers"), some(handlers)),
    ]
