"""What the editor shows beside the text: code lenses and inlay hints."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, join, ngettext
from huoban_lsp.ide import actions, preflight_buttons
from huoban_lsp.ide.command_ids import CommandId
from huoban_lsp.preflight import presentation
from huoban_lsp.preflight.result import Preflight
from huoban_lsp.preflight.walk import preflight
from huoban_lsp.project import names
from huoban_lsp.project.document import PROVIDER_KEYS, Document, Place
from huoban_lsp.project.index import Project
from huoban_lsp.project.outline import Mention
from huoban_lsp.project.resolve import Symbol, all_mentioned, flow_of
from huoban_lsp.protocol.staleness import staleness
from huoban_lsp.rules.checker import Checker
from huoban_lsp.syntax.layout import colon_end


class Lens(NamedTuple):
    """With no `command`, it is plain text."""

    title: str
    command: CommandId | None
    places: Sequence[Place] = ()


def lens(checker: Checker, document: Document, result: Preflight | None = None) -> Lens | None:
    """An object's main lens. Pass a Run's Preflight as `result` to reuse it."""
    project = checker.project
    if not document.name:
        return None
    if document.kind == "Run":
        if document.as_run.is_finished:
            return _listing(presentation.finished(), _flow_place(project, document))
        return Lens(
            presentation.verdict(result or preflight(checker, document)), CommandId.SHOW_PREFLIGHT
        )
    if document.kind == "Flow":
        runs = project.runs_of(document)
        if not runs:
            return Lens(_("0 Runs: create one"), CommandId.CREATE_RUN)
        title = ngettext("{count} Run", "{count} Runs", len(runs)).format(count=len(runs))
        if stale := sum(staleness(project, run).is_stale for run in runs):
            title = join([title, _("{count} stale").format(count=stale)])
        return _listing(title, [Place(run, run.name_node or run.root.label) for run in runs])
    if document.kind in PROVIDER_KEYS.values():
        found = _provider_mentions(project, document.file.path)[_symbol(document)]
        # A Trust is about its subject, and does not use it.
        uses = [m.place(user) for user, m in found if not (m.defines or user.kind == "Trust")]
        title = ngettext("{count} use", "{count} uses", len(uses)).format(count=len(uses))
        return _listing(title, uses)
    return None


def _provider_mentions(project: Project, path: str) -> dict[Symbol, list[tuple[Document, Mention]]]:
    """Of all the providers of a file, in one search."""

    def search() -> dict[Symbol, list[tuple[Document, Mention]]]:
        documents = project.sources[path].documents
        providers = [_symbol(d) for d in documents if d.kind in PROVIDER_KEYS.values()]
        return all_mentioned(project, providers)

    return project.derived((_provider_mentions, path), search)


def _symbol(document: Document) -> Symbol:
    return Symbol(names.OBJECT, document.name, within=document.kind)


def lock_lens(project: Project, result: Preflight) -> Lens | None:
    """Only while locking would change the Run."""
    with contextlib.suppress(Refusal):
        if preflight_buttons.would_lock(project, result):
            return Lens(preflight_buttons.lock_title(result.run), CommandId.LOCK_RUN)
    return None


def update_lens(project: Project, document: Document) -> Lens | None:
    runs = actions.runs_to_update(project, document) if document.kind == "Flow" else []
    return Lens(actions.update_title(runs), CommandId.UPDATE_RUNS) if runs else None


def _listing(title: str, places: list[Place]) -> Lens:
    return Lens(title, CommandId.SHOW_LOCATIONS if places else None, places)


def _flow_place(project: Project, run: Document) -> list[Place]:
    flow = flow_of(project, run, any_generation=True)
    return [Place(flow, flow.name_node)] if flow else []


def role_hints(project: Project, document: Document) -> Iterator[tuple[int, str]]:
    """After each bound role's colon, the capabilities that its provider must have."""
    flow = flow_of(project, document) if not document.as_run.is_finished else None
    for role, binding in document.spec["bindings"].fields.items():
        if flow and (needed := flow.as_flow.capabilities_of(role)):
            yield colon_end(document.file.text, binding.label), join(needed)
