"""Records reviews: one proved edit of the objects, their Trusts, and all that pins them."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from itertools import count
from typing import Any, NamedTuple

from huoban_lsp.edits import proof
from huoban_lsp.edits.autofix import reread
from huoban_lsp.edits.carry_digests import carry_digests, obstacles
from huoban_lsp.edits.evidence import left_stale
from huoban_lsp.edits.proof import Change
from huoban_lsp.findings import NewFile, Refusal
from huoban_lsp.i18n import _, sentences
from huoban_lsp.importing.destination import Destination
from huoban_lsp.project import names
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import Symbol, all_mentioned, is_record, objects_named
from huoban_lsp.project.views import DESCRIPTION
from huoban_lsp.protocol import review_state
from huoban_lsp.protocol.damaged_runs import require_readable
from huoban_lsp.protocol.digests import Draft
from huoban_lsp.protocol.review_state import ReviewState, annotation
from huoban_lsp.protocol.source_files import recorded_hash, source_file
from huoban_lsp.protocol.source_hash import (
    ADDRESS_HASH,
    REVIEWED_FILES,
    SOURCE_HASH,
    TOOL_HASH,
    recopied_text,
)
from huoban_lsp.protocol.urls import redact_url
from huoban_lsp.review.readability import fault_of
from huoban_lsp.review.source_review import SourceReview
from huoban_lsp.rules import source_fixes
from huoban_lsp.rules.providers import awaits_review
from huoban_lsp.schema.catalog import API_VERSION
from huoban_lsp.schema.shape import definition
from huoban_lsp.syntax.edit import Writer
from huoban_lsp.syntax.literals import with_literals
from huoban_lsp.syntax.tree import BLOCK, MapNode, Node
from huoban_lsp.text import Edit, column
from huoban_lsp.wording import advice, code, nearest
from huoban_lsp.workspace.old_versions import git_user

Data = dict[str, Any]

_LITERAL_INDENT = 6


class SignOff(NamedTuple):
    """With no `level`, a Trust keeps one that is not `unknown`. `effects` replaces the list."""

    reviewer: str
    time: datetime
    level: str | None = None
    effects: Sequence[str] | None = None


class Accepted(NamedTuple):
    """`notes` say what else changes, or what is left to do."""

    changes: list[Change]
    new_files: list[NewFile]
    notes: list[str]


def level_after(trust: Document | None, sign_off: SignOff) -> str:
    kept = trust.spec["level"].text if trust and review_state.is_real(trust) else "reviewed"
    return sign_off.level or kept


def effects_after(review: SourceReview, sign_off: SignOff) -> list[str]:
    if sign_off.effects is None:
        return review.declared + review.new_effects
    return list(dict.fromkeys(sign_off.effects))


def checked_sign_off(
    reviews: Sequence[SourceReview],
    reviewer: str | None,
    level: str | None,
    effects: Sequence[str] | None,
) -> SignOff:
    """For reviews in one project. With no `reviewer`, it is Git's user."""
    if level not in (None, "reviewed", "trusted"):
        raise Refusal(advice(None, ["reviewed", "trusted"]))
    known = list(definition("SideEffect").values)
    for effect in effects or ():
        if effect not in known:
            message = _("{name} is not a side effect.").format(name=code(effect))
            raise Refusal(sentences(message, advice(nearest(effect, known), known)))
    if effects is not None and (len(reviews) > 1 or not reviews[0].subject.spec["sideEffects"]):
        raise Refusal(_("--effects needs exactly one subject, an Adapter or a Skill."))
    reviewer = (git_user(reviews[0].project.root) if reviewer is None else reviewer).strip()
    # Only a Trust has a place for the name.
    if not reviewer and any(each.subject.kind == "Adapter" or each.trusts for each in reviews):
        raise Refusal(_("The reviewer has no name. Set Git's `user.name`, or give --reviewer."))
    return SignOff(reviewer, datetime.now(UTC), level, effects)


def accept(
    reviews: Sequence[SourceReview], sign_off: SignOff, destination: Callable[[], Destination]
) -> Accepted:
    """For reviews in one project. Raises Refusal unless every one of them can be recorded."""
    project = reviews[0].project
    recorder = _Recorder(project, sign_off, destination)
    for review in reviews:
        recorder.record(review)
    recorder.move_pins()
    edits = {document: found for document, found in recorder.edits.items() if found}
    for document in filter(project.is_borrowed, edits):
        message = _("{object} is borrowed, so it is not edited. Review it in its own project.")
        raise Refusal(message.format(object=code(document)))
    require_readable(project, obstacles(project, edits))
    changes = _with_digests(project, proof.approve_all(edits))
    notes = [*recorder.notes, *left_stale(project, changes)]
    return Accepted(changes, recorder.new_files, notes)


class _Recorder:
    def __init__(
        self, project: Project, sign_off: SignOff, destination: Callable[[], Destination]
    ) -> None:
        self._project, self._sign_off, self._destination = project, sign_off, cache(destination)
        self._now = sign_off.time.strftime("%Y-%m-%dT%H:%M:%SZ")
        self.edits: dict[Document, list[Edit]] = {}
        self.new_files: list[NewFile] = []
        self.notes: list[str] = []
        # The generation that each subject and Trust will be at.
        self._generations: dict[Document, int] = {}

    def record(self, review: SourceReview) -> None:
        subject, hashes = review.subject, _hashes(review)
        _require_acceptable(review)
        edits = self._refresh(review) + self._effect_edits(review) + _requirement_edits(review)
        values: Data = {}
        if subject.kind == "Adapter" and not review.trusts:
            values = self._new_trust(review, hashes)
        self._set_generation(subject, values, is_changed=bool(edits or values))
        if review.proposal and not self._project.is_borrowed(subject):
            stored = subject.root["metadata"]["annotations"].data or {}
            if copied := recopied_text(stored, DESCRIPTION, review.proposal.description):
                values.setdefault("metadata", {})["annotations"] = copied
        for mark in review_state.marks(subject):
            cleared = {key: item for key, item in mark.data.items() if key != "message"}
            cleared |= {"status": "False", "reason": "Reviewed"}
            edits += subject.file.writer.update(subject.root["status"]["conditions"], mark, cleared)
        self.edits.setdefault(subject, []).extend(edits + _merge(subject, values))
        for trust in review.trusts:
            self._renew(trust, hashes)

    def _refresh(self, review: SourceReview) -> list[Edit]:
        """To accept the new source of a Profile is to copy it. What a person wrote stays."""
        profile = review.subject
        source = source_file(self._project, profile) if profile.kind == "Profile" else None
        if source is None or recorded_hash(profile).text in ("", source.hash):
            return []
        fixes = list(source_fixes.refreshes(self._project, profile, source, is_reviewed=True))
        if not fixes:
            message = _("{object} cannot be refreshed from {path}. Delete it, and import it again.")
            raise Refusal(message.format(object=code(profile), path=code(source.path)))
        if len(fixes) > 1:
            message = _("{object} keeps a layer that differs from {path}. Delete it if it is old.")
            self.notes.append(message.format(object=code(profile), path=code(source.path)))
        return list(fixes[0].edits)

    def _effect_edits(self, review: SourceReview) -> list[Edit]:
        holder, wanted = review.subject.spec["sideEffects"], effects_after(review, self._sign_off)
        if not holder:
            return []
        removed = [effect for effect in holder["declared"] if effect.text not in wanted]
        added = [effect for effect in wanted if effect not in review.declared]
        return review.subject.file.writer.revise(holder, holder["declared"], removed, added)

    def _trust_values(self, trust: Document | None) -> Data:
        review = {"reviewer": self._sign_off.reviewer, "reviewedAt": self._now}
        return {"level": level_after(trust, self._sign_off), "review": review}

    def _new_trust(self, review: SourceReview, hashes: dict[str, str]) -> Data:
        """Returns the values that make the Adapter name it."""
        adapter, source = review.subject, review.subject.spec["source"]
        reference = adapter.spec["trustRef"]
        name = reference["name"].text
        name = name or self._destination().free_name("Trust", f"{adapter.name}-trust")
        origin: Data = {"type": "unknown"}
        if url := source["url"].text:
            origin = {"type": "http", **({"url": url} if redact_url(url) == url else {})}
        elif source["path"] and not self._project.is_borrowed(adapter):
            origin = {"type": "local", "path": source["path"].text}
        metadata: Data = {"name": name}
        metadata |= (
            {"generation": reference["generation"].data} if "generation" in reference else {}
        )
        metadata |= {"annotations": hashes} if hashes else {}
        spec = {"subjectRef": {"kind": "Adapter", "name": adapter.name}, "source": origin}
        spec |= self._trust_values(None)
        data = {"apiVersion": API_VERSION, "kind": "Trust", "metadata": metadata, "spec": spec}
        text = Writer("", is_json=False).document(with_literals(data, _LITERAL_INDENT))
        path = self._destination().path_for("Trust", name)
        self.new_files.append(proof.approve_new_file(NewFile(path, text, data)))
        is_named = reference or self._project.is_borrowed(adapter)
        return {} if is_named else {"spec": {"trustRef": {"name": name}}}

    def _renew(self, trust: Document, hashes: dict[str, str]) -> None:
        values: Data = {"spec": self._trust_values(trust)}
        self._set_generation(trust, values, is_changed=True)
        self.edits.setdefault(trust, []).extend(_merge_with_hashes(trust, values, hashes))

    def _set_generation(self, document: Document, values: Data, *, is_changed: bool) -> None:
        """An object that states its generation gets the next when its `spec` changes."""
        old = document.generation or 1
        is_raised = is_changed and "generation" in document.root["metadata"]
        self._generations[document] = old + is_raised
        if is_raised:
            values["metadata"] = {"generation": old + 1}
            if document.root["status"]["observedGeneration"].data == old:
                values["status"] = {"observedGeneration": old + 1}

    def move_pins(self) -> None:
        """The pins that were right follow. Of a Trust's subject, only if the Trust is renewed."""
        project = self._project
        raised = [d for d, number in self._generations.items() if number != d.generation]
        symbols = [Symbol(names.OBJECT, target.name, within=target.kind) for target in raised]
        found = all_mentioned(project, symbols).values() if symbols else ()
        users = [*self._generations, *(user for places in found for user, _mention in places)]
        for user in dict.fromkeys(users):
            for name in () if is_record(project, user) else user.names:
                pin = name.reference["generation"]
                if (
                    not pin
                    or name.sort != names.OBJECT
                    or name.defines
                    or "x-evidence" in name.marks
                ):
                    continue
                is_own_pin = user in self._generations and name.key in ("subjectRef", "trustRef")
                for target in filter(self._generations.__contains__, objects_named(project, name)):
                    if not (is_own_pin or pin.data == target.generation):
                        continue
                    if not is_own_pin and name.key == "subjectRef" and review_state.is_real(user):
                        message = _("{trust} is another review, and stays at generation {number}.")
                        self.notes.append(message.format(trust=code(user), number=pin.data))
                    else:
                        moved = user.file.writer.update(
                            name.reference, pin, self._generations[target]
                        )
                        self.edits.setdefault(user, []).extend(moved)


def _hashes(review: SourceReview) -> dict[str, str]:
    """Offline, a tool that is still at the same address keeps the hash of its definition."""
    found: dict[str, str] = {}
    if (main := review_state.main_file(review.files)) and review.subject.kind != "Profile":
        found = {SOURCE_HASH: main.hash, REVIEWED_FILES: review_state.listed(review.files)}
    if address := review_state.address_hash(review.subject):
        same = (t for t in review.trusts if annotation(t, ADDRESS_HASH).text == address)
        kept = next((annotation(trust, TOOL_HASH).text for trust in same), "")
        found |= {ADDRESS_HASH: address, TOOL_HASH: review.tool_hash or kept}
    return {key: hash for key, hash in found.items() if hash}


def _require_acceptable(review: SourceReview) -> None:
    project, subject = review.project, review.subject
    for document in (subject, *review.trusts):
        if fault := fault_of(project, document):
            message = _("{object} has a mistake to fix first: {reason}")
            raise Refusal(message.format(object=code(document), reason=fault.reason))
    for trust in review.trusts:
        if trust not in project.trusts_of(subject):
            message = _("{trust} is about another object than {object}. Fix that first.")
            raise Refusal(message.format(trust=code(trust), object=code(subject)))
    name = subject.spec["trustRef"]["name"].text
    if name and review.trusts != project.objects("Trust", name):
        message = _("{object} names a Trust that is not its own. Fix that first.")
        raise Refusal(message.format(object=code(subject)))
    unreadable = [file.path for file in review.files if not file.hash]
    if subject.spec["source"]["path"] and not review.files:
        unreadable = [review.source_path]
    for path in unreadable:
        message = _("{path} cannot be read here, so its review cannot be recorded.")
        raise Refusal(message.format(path=code(path.removeprefix(project.root)[1:] or path)))


def _requirement_edits(review: SourceReview) -> list[Edit]:
    """Accepts the inferred Requirements, and adds those that the source now shows."""
    subject, writer = review.subject, review.subject.file.writer
    written = subject.spec["requirements"]
    edits = [writer.respell(r["reviewStatus"], "accepted") for r in written if awaits_review(r)]
    is_new = review.state is ReviewState.CHANGED and not review.project.is_borrowed(subject)
    known = [(entry["type"].text, entry["target"].data) for entry in written]
    taken = {entry["id"].text for entry in written}
    added = []
    for entry in review.proposal.requirements if review.proposal and is_new else ():
        if (entry["type"], entry["target"]) not in known:
            ids = (f"{entry['id']}-{number}" if number > 1 else entry["id"] for number in count(1))
            taken.add(id := next(id for id in ids if id not in taken))
            added.append(entry | {"id": id, "reviewStatus": "accepted"})
    return [*edits, writer.append(subject.spec, written, added)] if added and written else edits


def _merge(document: Document, values: Data) -> list[Edit]:
    """Sets these fields, at any depth."""
    return list(_set(document.file.writer, document.root, document.root, values))


def _merge_with_hashes(trust: Document, values: Data, hashes: dict[str, str]) -> list[Edit]:
    """A hash of an earlier review that is not renewed is emptied."""
    writer, metadata = trust.file.writer, trust.root["metadata"]
    annotations = metadata["annotations"]
    keys = (SOURCE_HASH, REVIEWED_FILES, ADDRESS_HASH, TOOL_HASH)
    hashes = {key: "" for key in keys if key in annotations} | hashes
    if not hashes:
        return _merge(trust, values)

    def edits(indent: int | None) -> list[Edit]:
        spelt = {"annotations": with_literals(hashes, indent, writer.newline)}
        more = {"metadata": values.get("metadata", {}) | spelt}
        return _merge(trust, values | more)

    holder = annotations or metadata
    if holder.style == BLOCK:
        # A literal block would take in a comment below it, and then the proof fails.
        with contextlib.suppress(Refusal):
            literal = edits(
                column(writer.text, holder.start) + 2 + writer.steps[0] * (not annotations)
            )
            proof.approve([trust], literal)
            return literal
    return edits(None)


def _set(writer: Writer, parent: Node, mapping: Node, values: Data) -> Iterator[Edit]:
    rest: Data = {}
    for key, value in values.items():
        if isinstance(value, dict) and isinstance(mapping[key], MapNode):
            yield from _set(writer, mapping, mapping[key], value)
        else:
            rest[key] = value
    if rest:
        yield from writer.set_fields(parent, mapping, rest)


def _with_digests(project: Project, changes: list[Change]) -> list[Change]:
    """The changes, with the digests of Runs that follow from them."""
    if not project.names("Run"):
        return changes
    after, draft = project.copy(), Draft()
    for change in changes:
        path = change.file.path
        after.put(path, reread(change.file, change.text), project.membership(path))
    carry_digests(after, draft, before=project)
    steps = {change.file.path: [change] for change in changes}
    for change in proof.approve_all({run: draft.edits(run) for run in draft.changes}):
        steps.setdefault(change.file.path, []).append(change)
    return [proof.in_sequence(each) if len(each) > 1 else each[0] for each in steps.values()]
