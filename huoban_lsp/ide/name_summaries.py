"""What there is to say about a name: the text of its hover, and of its completion."""

from huoban_lsp.i18n import _
from huoban_lsp.ide.markdown import escape, fact, paragraphs, some, tick, ticks
from huoban_lsp.model import names, policy
from huoban_lsp.model.document import PROVIDER_KEYS, Document
from huoban_lsp.model.project import Project
from huoban_lsp.model.resolve import Symbol, occurrences, targets
from huoban_lsp.model.views import Need
from huoban_lsp.syntax.tree import Node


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
            return paragraphs(title, *_stage(owner, node))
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


def _field(node: Node, key: str) -> str:
    value = node[key]
    shown = [item.text for item in value] or [value.text or str(value.data).lower()]
    return fact(key, ticks(shown)) if value else ""


def of_object(project: Project, target: Document) -> str:
    spec = target.spec
    generation = _("generation {number}").format(number=target.generation or "?")
    facts = [f"**{target.kind}** {tick(target.name)} · {generation}"]
    if target.kind in PROVIDER_KEYS.values():
        chain = policy.chain(project, target)
        effects = dict.fromkeys(
            effect for link in chain for effect in link.as_provider.side_effects
        )
        levels = [
            f"{tick(t.spec['level'].text)} ({tick(t)})" for t in policy.trusts(project, chain)
        ]
        if not levels and policy.trust_levels(project, chain):
            levels = [f"{tick('unknown')} ({_('no Trust record')})"]
        facts += [
            fact(_("Capabilities"), ticks(target.as_provider.capabilities)),
            fact(_("Works through"), ticks(chain[1:])),
            fact(_("Side effects"), ticks(effects) or _("none declared")),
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
        for rule in spec["rules"].items[:10]:
            values = (entry.text for condition in rule["when"].children for entry in condition)
            facts.append(f"{tick(rule['effect'].text)}: {ticks(values)}")
    else:
        facts += [_field(spec, key) for key in ("type", "level", "stage")]
    requirements = [f"{tick(r['id'].text)} ({tick(r['type'].text)})" for r in spec["requirements"]]
    return paragraphs(*facts, fact(_("Requirements"), some(requirements)))


def _capability(project: Project, symbol: Symbol) -> str:
    candidates = [*project.of_kind("Flow"), *project.of_kind("Policy")]
    users = {str(document) for document, _name in occurrences(project, symbol, candidates)}
    providers = sorted(map(str, project.providers(symbol.text)))
    return paragraphs(
        f"**capability** {tick(symbol.text)}",
        fact(_("Provided by"), ticks(providers) or _("nothing in the local registry")),
        fact(_("Used by"), ticks(sorted(users))),
    )


def _role(project: Project, flow: Document, role: str) -> list[str]:
    runs = project.runs_of(flow)
    lines = [f"- {tick(run)}: {_bound(run, role)}" for run in runs[:20]]
    lines += ["- " + _("{count} more").format(count=len(runs) - 20)] if len(runs) > 20 else []
    return [
        fact(_("Needs"), ticks(flow.as_flow.capabilities_of(role))),
        fact(_("Used by"), ticks(need.id for need in flow.as_flow.roles.get(role, ()))),
        "\n".join(lines),
    ]


def _bound(run: Document, role: str) -> str:
    binding = run.spec["bindings"][role]
    providers = [
        (_("{provider} (fallback)") if holder is not binding else "{provider}").format(
            provider=tick(f"{kind}/{name.text}")
        )
        for holder, kind, name in targets(binding)
    ]
    return some(providers) or _("not bound")


def _requires(need: Need) -> list[str]:
    requires = need.node["requires"]
    return [_field(requires, "capability"), _field(requires, "role"), _field(need.node, "uses")]


def _stage(flow: Document, stage: Node) -> list[str]:
    id = stage["id"].text

    def source(origin: Node) -> str:
        output = origin["stageOutput"]
        return origin["flowInput"].text or f"{output['stage'].text}.{output['output'].text}"

    inputs = [f"{tick(e['name'].text)} ← {tick(source(e['from']))}" for e in stage["inputs"]]
    outputs = [f"{tick(e['name'].text)} ({tick(e['artifactType'].text)})" for e in stage["outputs"]]
    checkpoints = [
        f"{tick(checkpoint['type'].text)} ({side})"
        for checkpoint in flow.spec["checkpoints"]
        for side in ("before", "after")
        if checkpoint[side].data == id
    ]
    handlers = [
        f"{tick(need.id)} ({tick(need.node['on'].text)})"
        for need in flow.as_flow.needs
        if need.is_handler and need.fires_on(id)
    ]
    return [
        *_requires(Need(stage, False)),
        fact(_("Inputs"), some(inputs)),
        fact(_("Outputs"), some(outputs)),
        fact(_("Checkpoints"), some(checkpoints)),
        fact(_("Handlers"), some(handlers)),
    ]
