"""The rows of the editor's Huoban view. Most levels are worked out when they are opened."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, join, ngettext, sentences
from huoban_lsp.preflight import presentation
from huoban_lsp.preflight.readiness import FALSE, TRUE, UNKNOWN
from huoban_lsp.preflight.result import Preflight
from huoban_lsp.project.document import Document
from huoban_lsp.project.outline import mentions, place_of
from huoban_lsp.protocol import review_state
from huoban_lsp.protocol.provision import Provision
from huoban_lsp.review import inventory, review_subjects
from huoban_lsp.review.differences import Difference, DiffVerdict, line_of
from huoban_lsp.review.phrases import affected, unseen
from huoban_lsp.review.readability import UnreadFiles
from huoban_lsp.review.since import ParsedFiles, changes_since
from huoban_lsp.rules.checker import Checker
from huoban_lsp.schema.catalog import kinds
from huoban_lsp.wording import with_label
from huoban_lsp.workspace.disk import contains
from huoban_lsp.workspace.scope import Scope
from huoban_lsp.workspace.workspace import Workspace

_REVISION = "HEAD"
_TO_REVIEW = ("review",)
# A longer list starts closed.
_SHORT_LIST = 12
_MOST_CHANGES = 500
_OTHER_KINDS = [kind for kind in kinds() if kind not in ("Flow", "Run", "Skill", "Adapter")]


class Look(StrEnum):
    """What a row stands for. The editor chooses its icon."""

    GROUP = "group"
    TO_REVIEW = "toReview"
    FLOW = "flow"
    READY = "ready"
    BLOCKED = "blocked"
    UNKNOWN = "unknown"
    FINISHED = "finished"
    CAPABILITY = "capability"
    PROVIDER = "provider"
    OBJECT = "object"
    RISK = "risk"
    CHANGE = "change"
    PROBLEM = "problem"
    NOTICE = "notice"
    REVIEW = "review"
    # A click on one of these opens its review.
    UNREVIEWED = "unreviewed"
    # A click on one of these creates the object.
    NEW_FLOW = "newFlow"
    NEW_RUN = "newRun"


_READINESS = {TRUE: Look.READY, FALSE: Look.BLOCKED, UNKNOWN: Look.UNKNOWN}
_VERDICTS = {
    DiffVerdict.WIDENS: Look.RISK,
    DiffVerdict.REVIEW: Look.REVIEW,
    DiffVerdict.HARMLESS: Look.CHANGE,
}
_NEEDS_A_PERSON = (Look.RISK, Look.PROBLEM, Look.REVIEW)


class Row(NamedTuple):
    """A row. The rows under it are its `children`, or else are asked for by its `key`.

    `old_text` is that of a file in the revision.
    """

    label: str
    look: Look
    description: str = ""
    place: tuple[str, int] | None = None
    key: tuple[str, ...] = ()
    is_open: bool = False
    detail: str = ""
    old_text: str | None = None
    children: Sequence["Row"] = ()


# None marks a point at which other work can be done.
Steps = Iterator[Row | None]
PreflightOf = Callable[[Checker, Document], Preflight]


def rows_under(
    workspace: Workspace, key: tuple[str, ...], parsed: ParsedFiles, preflight: PreflightOf
) -> Steps:
    """The rows under the one with this key, or with none the top ones."""
    if not key:
        yield from _top(workspace, parsed)
    elif key == _TO_REVIEW:
        yield from _to_review(workspace)
    elif scope := workspace.scopes.get(key[1]):
        if key[0] == "runs":
            yield from _runs(scope, key[2], preflight)
        else:
            yield from _LEVELS[key[0]](scope, *key[2:])


def _at(document: Document) -> tuple[str, int]:
    return document.file.path, line_of(place_of(document))


def _top(workspace: Workspace, parsed: ParsedFiles) -> Steps:
    """What needs a person comes first. With no objects there are no rows, and a welcome shows."""
    scopes = [s for _root, s in sorted(workspace.scopes.items()) if s.project.sources]
    if not scopes:
        return
    changes = yield from _changes(workspace, parsed)
    are_changes_urgent = any(row.look in _NEEDS_A_PERSON for row in changes.children)
    if are_changes_urgent:
        yield changes
    yield from _to_review_group(workspace)
    for scope in scopes:
        if len(scopes) == 1:
            yield from _project(scope)
        else:
            name = _shown_path(workspace, scope.root) or _("Untitled files")
            yield Row(name, Look.GROUP, key=("project", scope.root))
    if not are_changes_urgent:
        yield changes


def _to_review_group(workspace: Workspace) -> Steps:
    """It starts closed, so that the next step is in sight: the view starts five rows high."""
    count = 0
    for row in _to_review(workspace):
        count += row is not None
        yield None
    if count:
        yield Row(_("To review"), Look.TO_REVIEW, str(count), key=_TO_REVIEW)


def _to_review(workspace: Workspace) -> Steps:
    for _root, scope in sorted(workspace.scopes.items()):
        for document in review_subjects.candidates(scope.project):
            state = review_subjects.waiting_state(scope.project, document)
            yield _awaiting(document, state) if state else None


def _awaiting(document: Document, state: review_state.ReviewState) -> Row:
    facts = [document.kind, review_state.state_word(state), join(document.as_provider.side_effects)]
    description = " · ".join(filter(None, facts))
    return Row(document.name, Look.UNREVIEWED, description, _at(document))


def _shown_path(workspace: Workspace, path: str) -> str:
    folder = next((folder for folder in workspace.folders if contains(folder, path)), None)
    if folder is None:
        return path
    start = folder if len(workspace.folders) == 1 and path != folder else os.path.dirname(folder)
    return os.path.relpath(path, start).replace(os.sep, "/")


def _project(scope: Scope) -> Steps:
    project = scope.project
    others = sum(len(project.names(kind)) for kind in _OTHER_KINDS)
    for title, level, count, is_open in (
        (_("Flows"), "flows", len(inventory.runs_by_flow(project)), True),
        (_("Capabilities"), "capabilities", len(inventory.supplies(project)), True),
        (_("Other objects"), "others", others, False),
    ):
        if count or level == "flows":
            is_open = is_open and count <= _SHORT_LIST
            yield Row(title, Look.GROUP, str(count), key=(level, scope.root), is_open=is_open)


def _flows(scope: Scope) -> Steps:
    flows = inventory.runs_by_flow(scope.project)
    if not any(flows):
        yield Row(_("Create a first Flow…"), Look.NEW_FLOW, place=(scope.root, 1))
    for flow, runs in flows.items():
        count = ngettext("{count} Run", "{count} Runs", len(runs)).format(count=len(runs))
        key = ("runs", scope.root, flow.name if flow else "") if runs else ()
        label = flow.name if flow else _("Runs with no Flow")
        place = _at(flow) if flow else None
        is_open = max(len(flows), len(runs)) <= _SHORT_LIST
        children = [] if runs else [Row(_("Create a Run"), Look.NEW_RUN, place=place)]
        yield Row(label, Look.FLOW, count, place, key, is_open, children=children)


def _runs(scope: Scope, name: str, preflight: PreflightOf) -> Steps:
    flow = next(iter(scope.project.objects("Flow", name)), None)
    for run in inventory.runs_by_flow(scope.project).get(flow, ()):
        if run.as_run.is_finished:
            yield Row(run.name, Look.FINISHED, _("finished"), _at(run))
        else:
            result = preflight(scope.checker, run)
            description = f"{presentation.verdict(result)} · {run.as_run.mode}"
            yield Row(run.name, _READINESS[result.readiness], description, _at(run))


def _capabilities(scope: Scope) -> Steps:
    for name, (providers, needs) in inventory.supplies(scope.project).items():
        if providers:
            places = (m.place(providers[0]) for m in mentions(providers[0], [name]))
            place = next(places, None) or place_of(providers[0])
            count = ngettext("{count} provider", "{count} providers", len(providers))
            description, key = count.format(count=len(providers)), ("providers", scope.root, name)
            where = place.document.file.path, line_of(place)
            yield Row(name, Look.CAPABILITY, description, where, key)
        else:
            where = needs[0].document.file.path, line_of(needs[0])
            yield Row(name, Look.PROBLEM, _("no provider"), where)


def _providers(scope: Scope, capability: str) -> Steps:
    project = scope.project
    for provider in sorted(project.providers(capability), key=str):
        provision = Provision(project, provider)
        levels = join(provision.trust_levels)
        trust = with_label("Trust", levels)
        facts = [provider.kind, trust if levels else _("no Trust record")]
        facts += [_("borrowed")] if project.is_borrowed(provider) else []
        effects = join(provision.side_effects) or _("none declared")
        detail = with_label(_("Side effects"), effects)
        detail = sentences(inventory.description(project, provider), detail)
        yield Row(provider.name, Look.PROVIDER, " · ".join(facts), _at(provider), detail=detail)


def _others(scope: Scope) -> Steps:
    for kind in _OTHER_KINDS:
        for document in inventory.objects(scope.project, kind):
            yield Row(document.name, Look.OBJECT, kind, _at(document))


def _changes(workspace: Workspace, parsed: ParsedFiles) -> Generator[None, None, Row]:
    """The group, with a count of the changes that need a person."""
    rows: list[Row] = []
    for folder in workspace.folders:
        if not any(other != folder and contains(other, folder) for other in workspace.folders):
            rows += yield from _changes_in(workspace, folder, parsed)
    rows.sort(key=lambda row: row.look not in _NEEDS_A_PERSON)
    urgent = sum(row.look in _NEEDS_A_PERSON for row in rows)
    if len(rows) > _MOST_CHANGES:
        more = _("{count} more").format(count=len(rows) - _MOST_CHANGES)
        rows[_MOST_CHANGES:] = [Row(more, Look.NOTICE)]
    return Row(
        _("Changes since {revision}").format(revision=_REVISION),
        Look.GROUP,
        _("{count} to check").format(count=urgent) if urgent else "",
        is_open=True,
        children=rows or [Row(_("No change"), Look.NOTICE)],
    )


def _changes_in(
    workspace: Workspace, folder: str, parsed: ParsedFiles
) -> Generator[None, None, list[Row]]:
    def show(path: str) -> str:
        return _shown_path(workspace, path)

    scopes = (s for s in workspace.scopes.values() if s.project.sources)
    if not any(contains(folder, s.root) or contains(s.root, folder) for s in scopes):
        return []
    try:
        comparison = yield from changes_since(workspace, folder, _REVISION, show, parsed)
    except UnreadFiles as refusal:
        pairs = zip(refusal.args, refusal.places, strict=False)
        return [Row(reason, Look.PROBLEM, place=place) for reason, place in pairs]
    except (Refusal, OSError) as refusal:
        return [Row(str(refusal), Look.NOTICE)]
    rows = list(map(_change, comparison.differences))
    if paths := comparison.without_history:
        rows.append(Row(unseen(map(show, paths)), Look.NOTICE, place=(paths[0], 1)))
    return rows


def _change(difference: Difference) -> Row:
    return Row(
        difference.what,
        _VERDICTS[difference.verdict],
        f"{difference.subject} · {difference.message}",
        (difference.path, difference.line),
        detail=affected(difference.affects),
        old_text=difference.old_text,
    )


_LEVELS: dict[str, Callable[..., Steps]] = {
    "project": _project,
    "flows": _flows,
    "capabilities": _capabilities,
    "providers": _providers,
    "others": _others,
}
