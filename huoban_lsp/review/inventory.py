"""A project's objects, Flows and capabilities, for `explain` and for the editor's view."""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from huoban_lsp.i18n import _, join
from huoban_lsp.project import outline
from huoban_lsp.project.document import PROVIDER_KEYS, Document, File, Place
from huoban_lsp.project.index import Project
from huoban_lsp.project.names import CAPABILITY, STAGE
from huoban_lsp.project.summary import OF_FLOW, entry
from huoban_lsp.protocol.provision import Provision, chain_of
from huoban_lsp.review.object_records import Record
from huoban_lsp.review.passages import Passage, labelled
from huoban_lsp.review.plan_text import listed
from huoban_lsp.schema.catalog import kinds
from huoban_lsp.wording import code, printable
from huoban_lsp.workspace.scope import Scope

# A provider's side effects, its trust levels, and the name of its Adapter if it has one.
_Provided = tuple[list[str], list[str], list[str]]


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
        flows = project.objects("Flow", entry(run, OF_FLOW))
        found.setdefault(flows[0] if len(flows) == 1 else None, []).append(run)
    return found


def supplies(project: Project) -> dict[str, Supply]:
    needs: dict[str, list[Place]] = {}
    for flow in objects(project, "Flow"):
        for mention in outline.mentions(flow):
            if mention.sort == CAPABILITY and mention.text:
                needs.setdefault(mention.text, []).append(mention.place(flow))
    return {
        name: Supply(sorted(project.providers(name), key=str), needs.get(name, []))
        for name in sorted({*project.capabilities(), *needs})
    }


def description(project: Project, provider: Document) -> str:
    """What its source says it is for, on one line. A Skill falls back on its Adapter's."""
    return _description(chain_of(project, provider))


def _description(chain: list[Document]) -> str:
    texts = (outline.field(link, outline.PURPOSE) for link in chain)
    return printable(" ".join(next(filter(None, texts), "").split()))


def _provisions(scope: Scope, file: File) -> dict[str, _Provided]:
    """Those of a file's providers, by their number."""
    project = scope.project

    def work() -> dict[str, _Provided]:
        documents = project.sources[file.path].documents
        provisions = (Provision(project, d) for d in documents if d.kind in PROVIDER_KEYS.values())
        return {
            str(p.provider.number): (p.side_effects, p.trust_levels, [a.name for a in p.chain[1:]])
            for p in provisions
        }

    def words(found: dict[str, _Provided]) -> Iterator[str]:
        return (word for lists in found.values() for each in lists for word in each)

    return scope.results.answer("provisions", file, work, words)


def supply_records(scope: Scope, supplied: dict[str, Supply]) -> list[Record]:
    provisions = cache(partial(_provisions, scope))

    def provider(document: Document) -> Record:
        effects, levels, adapters = provisions(document.file)[str(document.number)]
        chain = [document, *(scope.project.objects("Adapter", name)[0] for name in adapters)]
        return {
            "provider": str(document),
            "description": _description(chain),
            "sideEffects": effects,
            "trustLevels": levels,
        }

    return [
        {
            "capability": capability,
            "providers": list(map(provider, supply.providers)),
            "neededBy": list(dict.fromkeys(str(place.document) for place in supply.needs)),
        }
        for capability, supply in supplied.items()
    ]


def inventory(scope: Scope) -> Record:
    project = scope.project
    by_kind = {kind: objects(project, kind) for kind in kinds()}
    return {
        "objects": {kind: [d.name for d in found] for kind, found in by_kind.items() if found},
        "borrowed": [str(d) for found in by_kind.values() for d in found if project.is_borrowed(d)],
        "flows": [
            {
                "flow": flow and str(flow),
                "stages": _stage_ids(flow) if flow else [],
                "runs": [
                    {"run": str(r), "mode": outline.mode(r), "finished": outline.is_final(r)}
                    for r in runs
                ],
            }
            for flow, runs in runs_by_flow(project).items()
        ],
        "capabilities": supply_records(scope, supplies(project)),
    }


def _stage_ids(flow: Document) -> list[str]:
    return [mention.text for mention in outline.mentions(flow) if mention.sort == STAGE]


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
