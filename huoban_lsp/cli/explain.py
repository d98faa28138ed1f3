"""`huoban-lsp explain`."""

import os
from argparse import Namespace
from typing import NamedTuple

from huoban_lsp import markdown
from huoban_lsp.cli.load import Loader, insist_complete, insist_found
from huoban_lsp.cli.terminal import BOLD, emit, emit_json, paint, relative, wrap
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, sentences
from huoban_lsp.project import names
from huoban_lsp.project.document import Document, Place
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import Symbol
from huoban_lsp.protocol.plan import Plan
from huoban_lsp.protocol.provision import Provision
from huoban_lsp.review import inventory, name_summaries, passages
from huoban_lsp.review.differences import line_of
from huoban_lsp.review.object_records import Record
from huoban_lsp.review.passages import Passage, labelled
from huoban_lsp.review.plan_record import PlanRecorder
from huoban_lsp.review.plan_text import plan_passages
from huoban_lsp.review.readability import fault_of
from huoban_lsp.schema import documentation, terms
from huoban_lsp.schema.catalog import kinds
from huoban_lsp.schema.shape import definition
from huoban_lsp.wording import advice, code, codes, nearest, printable
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.paths import real_path
from huoban_lsp.workspace.scope import Scope
from huoban_lsp.workspace.workspace import Workspace


class _Explanation(NamedTuple):
    """`card` is Markdown, with its title first. `basis` is all that was read to make it."""

    project: Project | None
    card: str
    sections: list[Passage]
    record: Record
    basis: list[Document]


def explain(options: Namespace) -> int:
    subject = options.subject or os.curdir
    is_path = disk.exists(disk.typed(subject))
    # Where the disk ignores case, the folder `trust` must not hide the kind `Trust`.
    if not is_path or disk.is_alias(os.path.abspath(subject)):
        # A word such as `flow` may also be an object's name, which comes first.
        if not definition("Name").accepts(subject) and (term := terms.look_up(subject)):
            _show([_of_term(term)], options.output_format)
            return 0
        if not is_path and terms.has_root(subject):
            message = _("There is no field {path}.").format(path=code(subject))
            raise Refusal(sentences(message, terms.suggestion(subject)))
    is_folder = disk.is_dir(disk.typed(subject))
    paths = [subject if is_path else os.curdir]
    reads_every_flow = is_folder or (not is_path and definition("Capability").accepts(subject))
    with Loader(paths, cached=options.cache, outlines=reads_every_flow) as loader:
        loader.read()
        loader.work_alone()
        workspace = loader.workspace
        if is_folder:
            insist_found(workspace, [subject], workspace.checked_files())
            found = list(map(_of_project, _scopes(workspace)))
        elif is_path:
            found = _of_file(workspace, subject)
        else:
            found = _of_name(workspace, subject)
    _show(found, options.output_format)
    if any(explanation.project for explanation in found):
        insist_complete(workspace)
    _insist_read(found)
    return 0


def _show(found: list[_Explanation], output_format: str) -> None:
    if output_format == "json":
        emit_json([explanation.record for explanation in found])
    elif output_format == "markdown":
        pages = (
            markdown.paragraphs(f"## {e.card}", passages.as_markdown(e.sections)) for e in found
        )
        emit(markdown.paragraphs(*pages) + "\n")
    else:
        print("\n\n".join(map(_text, found)))


def _of_term(term: terms.Term) -> _Explanation:
    card, record = term.text(), term.record()
    fields = [
        Passage(
            documentation.title(field["name"], field["type"], field["required"]),
            list(map(Passage, field["description"])),
        )
        for field in record["fields"]
    ]
    values = [
        line for v in record["values"] for line in labelled(code(v["value"]), v["description"])
    ]
    cases = [
        line for c in record["cases"] for line in labelled(code(c["when"]), codes(c["requires"]))
    ]
    sections = [
        Passage(_("Fields"), fields),
        Passage(_("Values"), values),
        Passage(_("Also required"), cases),
    ]
    about = {"subject": term.name, "description": markdown.plain(card).split("\n\n")}
    return _Explanation(None, card, [s for s in sections if s.parts], about | record, [])


def _scopes(workspace: Workspace) -> list[Scope]:
    scopes = sorted(workspace.scopes.values(), key=lambda scope: scope.root)
    return [scope for scope in scopes if scope.project.sources]


def _of_project(scope: Scope) -> _Explanation:
    project, record = scope.project, inventory.inventory(scope)
    root = relative(project.root)
    name = os.path.basename(project.root) if root == os.curdir else root
    card = "**{}** {}".format(_("Project"), markdown.tick(name))
    basis = [document for document in project.documents() if not project.is_borrowed(document)]
    sections = inventory.inventory_passages(record)
    return _Explanation(project, card, sections, {"subject": root, **record}, basis)


def _of_file(workspace: Workspace, path: str) -> list[_Explanation]:
    real = real_path(path)
    scope = workspace.scope_of(real)
    source = scope and scope.project.sources.get(real)
    if not (scope and source):
        insist_complete(workspace)
        raise Refusal(_("There is no Huoban document in {path}.").format(path=code(path)))
    return [_of_object(scope.project, document) for document in source.documents]


def _of_name(workspace: Workspace, subject: str) -> list[_Explanation]:
    """A name without its kind will do too."""
    stated, _slash, name = subject.rpartition("/")
    wanted = [kind for kind in kinds() if stated.lower() in ("", kind.lower())]
    found: list[_Explanation] = []
    known: set[str] = set()
    for scope in _scopes(workspace):
        project = scope.project
        found += (_of_object(project, d) for kind in wanted for d in project.objects(kind, name))
        # This reads every Flow.
        may_be_capability = not found or definition("Capability").accepts(subject)
        supplies = inventory.supplies(project) if may_be_capability else {}
        if subject in supplies:
            card = name_summaries.card(project, Symbol(names.CAPABILITY, subject))
            [record] = inventory.supply_records(scope, {subject: supplies[subject]})
            basis = [*supplies[subject].providers, *project.hiding_capability(subject)]
            found.append(_Explanation(project, card, [], {"subject": subject, **record}, basis))
        known.update(supplies, (f"{kind}/{n}" for kind in kinds() for n in project.names(kind)))
    if found:
        return found
    if term := terms.look_up(subject):
        return [_of_term(term)]
    insist_complete(workspace)
    message = _("There is no file, object or capability {subject} here.")
    near = advice(nearest(subject, known), ())
    hints = [near] if "/" in subject else [terms.suggestion(subject), near]
    raise Refusal(sentences(message.format(subject=code(subject)), *hints))


def _of_object(project: Project, document: Document) -> _Explanation:
    card = name_summaries.of_object(project, document)
    record: Record = {
        "subject": str(document),
        "path": relative(document.file.path),
        "line": line_of(Place(document, document.name_node or document.root)),
        "description": markdown.plain(card).split("\n\n"),
    }
    if document.kind not in ("Flow", "Run"):
        basis = Provision(project, document, any_generation=True).documents
        return _Explanation(project, card, [], record, basis)
    recorder = PlanRecorder(Plan(project, document, any_generation=True))
    plan = recorder.record()
    title = card.partition("\n\n")[0]
    return _Explanation(project, title, plan_passages(plan), record | plan, recorder.documents)


def _text(explanation: _Explanation) -> str:
    title, *facts = markdown.plain(explanation.card).split("\n\n")
    lines = [paint(printable(title), BOLD)]
    lines += (line for fact in facts for line in wrap("  ", fact))
    for heading, parts in explanation.sections:
        lines += ["", paint(heading, BOLD)] if parts else ["", *wrap("", heading)]
        for depth, text in passages.indented(parts, 1):
            lines += wrap("  " * depth, text)
    return "\n".join(lines)


def _insist_read(found: list[_Explanation]) -> None:
    """Refuses if a broken document was used, since the explanation may then be incomplete."""
    reasons: dict[str, None] = {}
    for explanation in found:
        for document in dict.fromkeys(explanation.basis):
            if explanation.project and (fault := fault_of(explanation.project, document)):
                message = _("{place} cannot be read in full, so this may be incomplete: {reason}")
                place = f"{relative(document.file.path)}:{fault.line}"
                reasons[message.format(place=place, reason=fault.reason)] = None
    if reasons:
        raise Refusal(*reasons)
