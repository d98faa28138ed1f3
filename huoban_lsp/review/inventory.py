"""A project's objects, Flows and capabilities, for `explain` and for the editor's view."""

from collections.abc import Iterator
from typing import NamedTuple

from huoban_lsp.i18n import _, join
from huoban_lsp.project.document import Document, Place
from huoban_lsp.project.index import Project
from huoban_lsp.project.names import CAPABILITY
from huoban_lsp.project.summary import OF_FLOW, entries, mentions
from huoban_lsp.protocol.provision import Provision, chain_of
from huoban_lsp.protocol.source_hash import DESCRIPTION
from huoban_lsp.review.object_records import Record
from huoban_lsp.review.passages import Passage, labelled
from huoban_lsp.review.plan_text import listed
from huoban_lsp.schema.catalog import kinds
from huoban_lsp.wording import code, printable


class Supply(NamedTuple):
    """Who provides a capability, and where Flows need it."""

    providers: list[Document]
    needs: list[Place]


def objects(project: Project, kind: str) -> list[Document]:
    return sorted(project.of_kind(kind), key=lambda document: document.name)


def runs_by_flow(project: Project) -> dict[Document | None, list[Document]]:
    """Every Flow is a key. Under None are the Runs whose Flow is not found."""
    found: dict[Document | None, list[Document]] = {flow: [] for flow in objects(project, "Flow")}
    for run in objects(project, "Run"):
        flows = project.objects("Flow", dict(entries(run))[OF_FLOW])
        found.setdefault(flows[0] if len(flows) == 1 else None, []).append(run)
    return found


def supplies(project: Project) -> dict[str, Supply]:
    needs: dict[str, list[Place]] = {}
    for flow in objects(project, "Flow"):
        for mention in mentions(flow):
            if mention.sort == CAPABILITY and mention.text:
                needs.setdefault(mention.text, []).append(mention.place(flow))
    return {
        name: Supply(sorted(project.providers(name), key=str), needs.get(name, []))
        for name in sorted({*project.capabilities(), *needs})
    }


def description(project: Project, provider: Document) -> str:
    """What its source says it is for, on one line. A Skill falls back on its Adapter's."""
    chain = chain_of(project, provider)
    texts = (each.root["metadata"]["annotations"][DESCRIPTION].text for each in chain)
    return printable(" ".join(next(filter(None, texts), "").split()))


def supply_record(project: Project, capability: str, supply: Supply) -> Record:
    def provider(document: Document) -> Record:
        provision = Provision(project, document)
        return {
            "provider": str(document),
            "description": description(project, document),
            "sideEffects": provision.side_effects,
            "trustLevels": provision.trust_levels,
        }

    return {
        "capability": capability,
        "providers": list(map(provider, supply.providers)),
        "neededBy": list(dict.fromkeys(str(place.document) for place in supply.needs)),
    }


def inventory(project: Project) -> Record:
    by_kind = {kind: objects(project, kind) for kind in kinds()}
    return {
        "objects": {kind: [d.name for d in found] for kind, found in by_kind.items() if found},
        "borrowed": [str(d) for found in by_kind.values() for d in found if project.is_borrowed(d)],
        "flows": [
            {
                "flow": flow and str(flow),
                "stages": [stage["id"].text for stage in flow.spec["stages"]] if flow else [],
                "runs": [
                    {"run": str(r), "mode": r.as_run.mode, "finished": r.as_run.is_finished}
                    for r in runs
                ],
            }
            for flow, runs in runs_by_flow(project).items()
        ],
        "capabilities": [supply_record(project, *entry) for entry in supplies(project).items()],
    }


def inventory_passages(record: Record) -> list[Passage]:
    by_kind = [
        passage
        for kind, names in record["objects"].items()
        for passage in labelled(f"{kind} ({len(names)})", listed(names))
    ]
    capabilities = [
        Passage(code(supply["capability"]), list(_supply(supply)))
        for supply in record["capabilities"]
    ]
    sections = [
        Passage(_("Objects"), by_kind + labelled(_("Borrowed"), listed(record["borrowed"]))),
        Passage(_("Flows"), list(map(_flow, record["flows"]))),
        Passage(_("Capabilities"), capabilities),
    ]
    return [section for section in sections if section.parts]


def _flow(record: Record) -> Passage:
    runs = [
        Passage(f"{code(run['run'])} ({_('finished') if run['finished'] else code(run['mode'])})")
        for run in record["runs"]
    ]
    title = code(record["flow"]) if record["flow"] else _("Runs with no Flow")
    return Passage(title, labelled(_("Stages"), listed(record["stages"])) + runs)


def _supply(record: Record) -> Iterator[Passage]:
    for provider in record["providers"]:
        levels = listed(provider["trustLevels"])
        name = code(provider["provider"]) + (f" (Trust {levels})" if levels else "")
        [line] = labelled(name, listed(provider["sideEffects"]) or _("no side effect declared"))
        about = [Passage(code(provider["description"]))] if provider["description"] else []
        yield line._replace(parts=about)
    if not record["providers"]:
        yield from labelled(_("Provided by"), _("nothing in the local registry"))
    yield from labelled(_("Needed by"), join(map(code, record["neededBy"])))
