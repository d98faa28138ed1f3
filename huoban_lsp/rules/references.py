"""Checks that each name is defined once, and that each use of one finds its definition."""

import os
from collections.abc import Collection, Iterable, Iterator
from heapq import nsmallest
from itertools import chain

from huoban_lsp.findings import Fix, NewFile, Related, Severity
from huoban_lsp.i18n import N_, _, sentences
from huoban_lsp.project import names
from huoban_lsp.project.document import PROVIDER_KEYS, Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.names import Name
from huoban_lsp.project.resolve import capable
from huoban_lsp.rules.declaration import FLOW, RUN, Context, Example, check, rule
from huoban_lsp.rules.providers import awaits_review
from huoban_lsp.schema.catalog import kinds
from huoban_lsp.schema.shape import definition
from huoban_lsp.schema.skeleton import skeleton
from huoban_lsp.syntax.edit import Writer
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import Words, advice, change_to, code, codes, nearest

_MOST_DUPLICATES = 50
_MOST_EARLIER = 100
_MOST_PROVIDERS = 10
_SHARED_SKILL = (
    "apiVersion: huoban.dev/v1alpha1\nkind: Skill\nmetadata: {{name: shared-checker}}\n"
    "spec: {{capabilities: [example.com/factCheck], sideEffects: {{declared: [{}]}}}}"
)

DUPLICATE_OBJECT = rule(
    "duplicate-object",
    Severity.ERROR,
    what=N_("Two objects of one project with the same kind and name."),
    why=N_("A reference cannot tell them apart, so Preflight fails for any Run that reaches them."),
    example=Example("profiles/harbour-beat.yaml", "name: harbour-beat", "name: house-style"),
)
DUPLICATE_ID = rule(
    "duplicate-id",
    Severity.ERROR,
    what=N_("Two stages, handlers, Flow inputs, outputs of a stage or Requirements with one name."),
    why=N_("What refers to the name cannot tell them apart."),
    example=Example(FLOW, "- id: report-failure", "- id: report-progress"),
)
UNKNOWN_OBJECT = rule(
    "unknown-object",
    Severity.ERROR,
    what=N_("A reference to an object that is not in the local registry."),
    why=N_(
        "Preflight cannot resolve it. It is a warning in a record, a status, a Registry "
        "or an optional Requirement, which block nothing."
    ),
    example=Example(RUN, "skillRef: article-writer", "skillRef: articel-writer"),
)
WRONG_KIND = rule(
    "wrong-kind",
    Severity.ERROR,
    what=N_("A reference that names an object of another kind than it needs."),
    why=N_("Objects are found by kind and name, so the reference resolves to nothing."),
    example=Example(RUN, "adapterRef: desk-chat", "skillRef: desk-chat"),
)
STALE_GENERATION = rule(
    "stale-generation",
    Severity.ERROR,
    what=N_("A reference that asks for a generation that its object is not at."),
    why=N_(
        "The object has changed since it was pinned. Review the change, then update the number."
    ),
    example=Example(RUN, "generation: 2", "generation: 1"),
)
AMBIGUOUS_OBJECT = rule(
    "ambiguous-object",
    Severity.ERROR,
    what=N_("A reference to a name that two registry sources define differently."),
    why=N_(
        "Nothing says which one is meant, and Preflight fails. Drop one source, or define the "
        "object in the project."
    ),
    example=Example(
        RUN,
        "skillRef: fact-checker",
        "skillRef: shared-checker",
        borrowed=[_SHARED_SKILL.format("readFile"), _SHARED_SKILL.format("spendMoney")],
    ),
)
BROKEN_OBJECT = rule(
    "broken-object",
    Severity.ERROR,
    what=N_(
        "A reference to a broken object whose own errors are not reported: it is in a registry "
        "source, or outside the paths being checked."
    ),
    why=N_("What refers to it cannot be checked against it, and Preflight fails."),
    example=Example(
        RUN,
        "skillRef: fact-checker",
        "skillRef: shared-checker",
        borrowed=[_SHARED_SKILL.format("readFiles")],
    ),
    for_preflight=False,
)
AMBIGUOUS_USES = rule(
    "ambiguous-uses",
    Severity.ERROR,
    what=N_("A stage's `uses` that names both a Skill and an Adapter."),
    why=N_("`uses` has no kind, so it must match exactly one provider."),
    example=Example(
        "flows/news-brief.yaml",
        "        - {name: 英文稿, artifactType: markdown}",
        "        - {name: 英文稿, artifactType: markdown}\n"
        "    - {id: notify, uses: desk-chat}\n---\n"
        "apiVersion: huoban.dev/v1alpha1\nkind: Skill\nmetadata: {name: desk-chat}\n"
        "spec: {capabilities: [example.com/chat], sideEffects: {declared: []}}",
    ),
)
UNKNOWN_STAGE = rule(
    "unknown-stage",
    Severity.ERROR,
    what=N_("A stage id that the Flow does not have."),
    why=N_(
        "A handler would never fire, or an input has no source. It is a warning in a "
        "checkpoint, a record or a status, where upstream lets it through."
    ),
    example=Example(FLOW, "stages: [fact-check, publish]", "stages: [factcheck, publish]"),
)
UNKNOWN_OUTPUT = rule(
    "unknown-output",
    Severity.ERROR,
    what=N_("A `stageOutput` that names an output which that stage does not declare."),
    why=N_("The input has no source, and Preflight fails."),
    example=Example(FLOW, "output: article", "output: articles"),
)
UNKNOWN_INPUT = rule(
    "unknown-input",
    Severity.ERROR,
    what=N_(
        "A `flowInput`, or a Run's input binding, for an input that the Flow does not declare."
    ),
    why=N_("Preflight fails on either."),
    example=Example(FLOW, "flowInput: angle", "flowInput: angel"),
)
UNKNOWN_ROLE = rule(
    "unknown-role",
    Severity.WARNING,
    what=N_("A binding for a role that the Flow does not have."),
    why=N_("The binding has no effect. It is an error when it is a misspelling of a needed role."),
    example=Example(RUN, "checker:", "cheker:"),
    for_preflight=False,
)
UNKNOWN_HANDLER = rule(
    "unknown-handler",
    Severity.WARNING,
    what=N_("An invocation of a handler that the Run's Flow does not have."),
    why=N_("The status cannot be traced to anything that the Flow declares."),
    example=Example(RUN, "handlerId: report-progress", "handlerId: report-success"),
)


@check()
def duplicates(cx: Context) -> None:
    document = cx.document
    _duplicate_object(cx)
    for first, name in document.repeated_names:
        # The outputs of two stages with one id are not duplicates of each other.
        if name.sort != names.CAPABILITY and (
            name.sort != names.OUTPUT or first.stage is name.stage
        ):
            message = _("{name} is already defined above.").format(name=code(name.text))
            related = [document.related(first.node, _("First defined here"))]
            severity = Severity.WARNING if name.sort == names.OUTPUT else None
            cx.report(DUPLICATE_ID, name.node, message, related=related, severity=severity)


def _duplicate_object(cx: Context) -> None:
    document = cx.document
    same = cx.project.objects(document.kind, document.name)
    if len(same) < 2 or not cx.project.is_own(document):
        return
    others = [other for other in same[:11] if other is not document]
    # They are sorted by file and then by place, so the ends show whether they share one file.
    if document is not same[0] or same[-1].file is not document.file:
        message = _("{object} is defined more than once in this project.")
        related = [other.related(other.name_node, _("Also defined here")) for other in others[:10]]
        message = message.format(object=code(document))
        cx.report(DUPLICATE_OBJECT, document.name_node, message, related=related)


@check()
def uses(cx: Context) -> None:
    """Reports unresolved names. A Run's roles and inputs are checked with its bindings instead."""
    document = cx.document
    for name in () if cx.is_record else document.names:
        if (
            name.defines
            or name.sort in (names.PATH, names.CAPABILITY)
            or "x-evidence" in name.marks
        ):
            continue
        if name.sort == names.OBJECT:
            if document.is_sound(name.node) and _is_in_place(document, name):
                _object(cx, name)
        elif cx.flow and name.parent not in (cx.spec["bindings"], cx.spec["inputBindings"]):
            if name.text not in cx.flow.definitions(name.sort, name.within):
                _local(cx, name, cx.flow)


def _is_in_place(document: Document, name: Name) -> bool:
    """Whether the keys around a name are valid, so that we know what it refers to."""
    is_doubtful = name.reference in document.verdict.faulty or document.tree.is_misaligned
    return not is_doubtful and not all(key in name.parent for key in PROVIDER_KEYS)


def _severity(cx: Context, name: Name) -> Severity | None:
    if requirements := cx.spec["requirements"].items:
        by_target = cx.project.derived(
            (_severity, cx.document), lambda: {r["target"]: r for r in reversed(requirements)}
        )
        if requirement := by_target.get(name.parent):
            is_lenient = requirement["optional"].data is True or awaits_review(requirement)
            return Severity.WARNING if is_lenient else None
    return Severity.WARNING if "x-lenient" in name.marks else None


def _local(cx: Context, name: Name, flow: Document) -> None:
    if not cx.document.is_sound(name.node) or flow.may_define(name.sort, name.text):
        return
    known: Collection[str] = flow.as_flow.spellings(name.sort, name.within)
    where = flow.related(flow.name_node, _("The Flow is here"))
    if name.sort == names.OUTPUT:
        stages = flow.definitions(names.STAGE).get(name.within) if name.stage else None
        if not stages or flow.may_define(names.STAGE, name.text):
            return
        where = flow.related(stages[0].node, _("The stage is here"))
        found, message = UNKNOWN_OUTPUT, _("Stage {stage} has no output {name}.")
    elif name.sort == names.STAGE:
        found, message = UNKNOWN_STAGE, _("{flow} has no stage {name}.")
        if name.shape.get("x-earlier") and name.stage and name.stage.text in known:
            known = _earlier_stages(flow, name.stage.text, name.text)
    elif name.sort == names.INPUT:
        found, message = UNKNOWN_INPUT, _("{flow} declares no input {name}.")
    elif name.sort == names.ROLE:
        found, message = UNKNOWN_ROLE, _("{flow} has no role {role}.")
    else:
        found, message = UNKNOWN_HANDLER, _("{flow} has no handler {name}.")
    near = nearest(name.text, known, cutoff=0)
    quoted = code(name.text)
    message = message.format(flow=code(flow), stage=code(name.within), name=quoted, role=quoted)
    cx.report(
        found,
        name.node,
        sentences(message, advice(near, known), _full_width_comma(name.text)),
        severity=_severity(cx, name),
        related=[where] if flow is not cx.document or name.sort == names.OUTPUT else [],
        fixes=lambda: cx.respellings(name.node, [near]),
    )


def _earlier_stages(flow: Document, reader: str, typed: str) -> list[str]:
    """Stage ids to suggest: those just above `reader`, and earlier ones that are spelt alike."""
    view = flow.as_flow
    count = view.stage_numbers[reader]
    first = max(0, count - _MOST_EARLIER)
    alike = view.spellings(names.STAGE).around(typed) if first else []
    return [id for id in alike if view.stage_numbers[id] < first] + view.stage_ids[first:count]


def known_names(project: Project, *groups: str) -> Words:
    """The names of the objects of some kinds, or of the capabilities."""
    listed = [project.names(group) for group in groups]
    return project.derived((known_names, groups), lambda: Words(chain(*listed)))


def first_providers(project: Project, needed: list[str], kinds: Iterable[str]) -> list[Document]:
    """The first few providers, by name, that have every needed capability."""

    def find() -> list[Document]:
        found = capable(project, needed, kinds)
        return nsmallest(_MOST_PROVIDERS, found, key=lambda found: (found.name, found.kind))

    return project.derived((first_providers, tuple(needed), tuple(kinds)), find)


def _full_width_comma(text: str) -> str:
    return _("A list needs the ASCII comma, not `，` or `、`.") if {"，", "、"} & set(text) else ""


def _object(cx: Context, name: Name) -> None:
    stated = name.reference["kind"]
    if stated and not cx.document.is_sound(stated):
        return
    if stated and (stated.text not in name.kinds or stated.text not in kinds()):
        allowed = name.shape.kinds or kinds()
        near = nearest(stated.text, allowed, cutoff=0 if name.shape.kinds else 0.7)
        message = _("{kind} is not a kind that this can refer to.").format(kind=code(stated.text))
        cx.report(
            WRONG_KIND,
            stated,
            sentences(message, advice(near, allowed)),
            severity=_severity(cx, name),
            fixes=lambda: cx.respellings(stated, [near]),
        )
        return
    lists = (cx.project.objects(kind, name.text) for kind in name.kinds)
    found = [target for same in lists for target in same[:_MOST_DUPLICATES]]
    if not found:
        if not any(map(cx.shows_schema_error, cx.project.hiding(name.kinds, name.text))):
            _unresolved(cx, name)
    elif found[0].kind != found[-1].kind:
        message = _("{name} is both a Skill and an Adapter.").format(name=code(name.text))
        related = [target.related(target.name_node, _("Defined here")) for target in found[:10]]
        cx.report(AMBIGUOUS_USES, name.node, message, related=related)
    elif len(found) > 1:
        _several(cx, name, found)
    else:
        _broken(cx, name, found[0])
        if pinned := name.reference["generation"]:
            _generation(cx, name, pinned, found[0])


def _several(cx: Context, name: Name, found: list[Document]) -> None:
    if not cx.project.is_own(found[0]):
        id, message = AMBIGUOUS_OBJECT, _("Registry sources define {object} in different ways.")
    elif not any(map(cx.project.is_reported, found)):
        id, message = DUPLICATE_OBJECT, _("{object} is defined more than once in this project.")
    else:
        return
    related = [other.related(other.name_node, _("Defined here")) for other in found[:10]]
    message = message.format(object=code(found[0]))
    cx.report(id, name.node, message, severity=_severity(cx, name), related=related)


def _broken(cx: Context, name: Name, target: Document) -> None:
    """Reports a reference to a broken object whose own errors the user is not shown."""
    if target.is_well_formed or cx.project.is_reported(target):
        return
    hides_names = target.tree.damage or target.verdict.partial or target.generation is None
    if hides_names or cx.project.is_borrowed(target):
        first = (target.tree.problems or target.verdict.findings)[0]
        message = _("{object} has an error, so this cannot be checked against it.")
        cx.report(
            BROKEN_OBJECT,
            name.node,
            message.format(object=code(target)),
            severity=_severity(cx, name),
            related=[Related(target.file.path, first.start, first.end, _("The error is here"))],
        )


def _generation(cx: Context, name: Name, pinned: Node, target: Document) -> None:
    actual, writer = target.generation, cx.document.file.writer
    if actual not in (None, pinned.data) and cx.document.is_sound(pinned):
        message = _("{object} is at generation {actual}, not {pinned}.")
        title = _("Update to generation {actual}").format(actual=actual)
        there = target.root["metadata"]["generation"] or target.name_node
        cx.report(
            STALE_GENERATION,
            pinned,
            message.format(object=code(target), actual=actual, pinned=pinned.data),
            severity=_severity(cx, name),
            related=[target.related(there, _("Defined here"))],
            fixes=lambda: [Fix(title, [writer.replace(name.parent, pinned, actual)])],
        )


def _unresolved(cx: Context, name: Name) -> None:
    project, wanted = cx.project, " / ".join(name.kinds)
    known = known_names(project, *name.kinds)
    near = nearest(name.text, known)
    key = name.node.label.text
    search = [*PROVIDER_KEYS.values(), *kinds()] if key in PROVIDER_KEYS else kinds()
    # Asking each kind for this name would record ten look-ups for every finding.
    having = (kind for kind in search if name.text in project.names(kind))
    if other := next((o for kind in having for o in project.objects(kind, name.text)), None):
        message = _("{name} is of kind {actual}, not {wanted}.")
        message = message.format(name=code(name.text), actual=other.kind, wanted=wanted)
        swaps = [
            k for k, kind in PROVIDER_KEYS.items() if kind == other.kind and key in PROVIDER_KEYS
        ]
        node, options = (name.node.label, swaps) if swaps else (name.node, [near] if near else [])
        if not name.shape.kinds and name.reference["kind"]:
            node, options = name.reference["kind"], [other.kind]
        hint = _("Write {key}.").format(key=code(swaps[0])) if swaps else advice(near, known)
        cx.report(
            WRONG_KIND,
            name.node,
            sentences(message, hint),
            severity=_severity(cx, name),
            related=[other.related(other.name_node, _("Defined here"))],
            fixes=lambda: cx.respellings(node, options),
        )
        return
    few = not near and 0 < len(known) <= 5
    remote = any(
        not (source["path"].text and project.path_exists(registry, source["path"].text))
        for registry in project.remote_registries()
        for source in registry.spec["sources"]
        if source["type"].text in ("git", "http", "mcp")
    )
    message = sentences(
        _("No {kind} named {name} is in the local registry.").format(
            kind=wanted, name=code(name.text)
        ),
        advice(near, ()),
        _("It has {values}.").format(values=codes(sorted(known))) if few else "",
        _("A remote Registry source is searched only if its `path` names a local copy.")
        if remote
        else "",
    )
    cx.report(
        UNKNOWN_OBJECT,
        name.node,
        message,
        severity=_severity(cx, name),
        fixes=lambda: _unresolved_fixes(cx, name, near),
    )


def _unresolved_fixes(cx: Context, name: Name, near: str | None) -> Iterator[Fix]:
    yield from cx.respellings(name.node, [near])
    needed: list[str] = []
    roles = cx.project.derived((_roles_by_holder, cx.document), lambda: _roles_by_holder(cx.spec))
    if cx.flow and name.parent in roles:
        needed = cx.flow.as_flow.capabilities_of(roles[name.parent])
    others = [p.name for p in first_providers(cx.project, needed, name.kinds)] if needed else []
    for other in [other for other in others if other != near][:5]:
        yield Fix(change_to(other), [cx.document.file.writer.respell(name.node, other)])
    if "Skill" in name.kinds and definition("Name").accepts(name.text):
        yield from create_skill(cx, name.text, needed)


def _roles_by_holder(spec: Node) -> dict[Node, str]:
    bindings = spec["bindings"].fields.items()
    return {holder: role for role, found in bindings for holder in (found, found["fallback"])}


def create_skill(cx: Context, name: str, capabilities: list[str]) -> Iterator[Fix]:
    project, shape = cx.project, definition("Skill")

    def first_sibling() -> str:
        own = (skill for skill in project.of_kind("Skill") if not project.is_borrowed(skill))
        return min((skill.file.path for skill in own), default="")

    first = project.derived(create_skill, first_sibling)
    folder = os.path.dirname(first or cx.document.file.path)
    path = os.path.join(folder, f"{name}.yaml")
    if not project.disk.exists(path):
        given = {"capabilities": capabilities} if capabilities else {}
        spec = skeleton(shape.fields["spec"], given=given)
        skill = skeleton(shape, given={"metadata": {"name": name}, "spec": spec})
        text = Writer(cx.document.file.writer.newline, is_json=False).document(skill)
        yield Fix(
            _("Create the Skill {name}").format(name=code(name)), create=NewFile(path, text, skill)
        )
