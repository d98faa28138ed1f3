"""Compares a project with itself as it was, and gives each difference its verdict.

A difference needs review unless `harmless.py` lists it. `widenings.py` and `plan_changes.py` then
say, where they can, what it gains or weakens.
"""

import os
import posixpath
from collections.abc import Callable, Generator, Iterator

from huoban_lsp.i18n import _, sentences
from huoban_lsp.project import names
from huoban_lsp.project.document import PROVIDER_KEYS, Document, Place
from huoban_lsp.project.index import Project
from huoban_lsp.review import harmless, widenings
from huoban_lsp.review.check_settings import note_suppressions
from huoban_lsp.review.differences import DiffVerdict, Ledger, place_of_object
from huoban_lsp.review.field_changes import FieldChange, describe, field_changes
from huoban_lsp.review.harmless import Edited
from huoban_lsp.review.named_files import WRITTEN, NamedFiles, named_paths
from huoban_lsp.review.plan_changes import explain_widenings
from huoban_lsp.review.policy_changes import PolicyChanges
from huoban_lsp.review.readability import Fault, faults_of, insist_readable, was_broken
from huoban_lsp.review.renames import Pairing
from huoban_lsp.review.sides import Side, add_borrowed
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import code, codes
from huoban_lsp.workspace.revision import Revision


class ProjectComparison:
    """`run` fills the `ledger`. The files of the earlier project are those of `revision`."""

    def __init__(self, old: Project, new: Project, revision: Revision) -> None:
        self._pairing, self._revision = Pairing(Side(old), Side(new)), revision
        self._policies = PolicyChanges(self._pairing)
        self.ledger = Ledger(self._pairing)
        self.files = NamedFiles(self._pairing.old, self._pairing.new, revision)

    def run(self, show_path: Callable[[str], str]) -> Iterator[None]:
        """Takes an object at each step. Refuses a working tree that cannot be read in full."""
        pairing = self._pairing
        yield from add_borrowed(pairing.old, pairing.new)
        yield from insist_readable(pairing.old, pairing.new, self._revision, show_path)
        faults = yield from faults_of(pairing.old)
        yield from pairing.pair_up()
        for old, fault in faults.items():
            self._was_broken(old, fault)
        for symbol, place in pairing.renames.items():
            message = _("Renames {old} to {new} everywhere.")
            message = _("Renamed from {old}.") if symbol.sort == names.OBJECT else message
            old_name, name = (self._shown(place, text) for text in (symbol.text, place.node.text))
            message = message.format(old=code(old_name), new=code(name))
            self.ledger.add(DiffVerdict.HARMLESS, place, f"{old_name} → {name}", message)
        for was, now in pairing.changed:
            yield
            if was in faults:
                continue
            if was and now:
                yield from self._edited(Edited(was, now, pairing, self._policies))
            elif now:
                self._added(now)
            elif was:
                self._removed(was)
        yield from self._escaped_rules()
        for was, now in pairing.pairs:
            if now and was not in faults:
                yield from self._what_stands_behind(was, now)
        yield from explain_widenings(self.ledger)

    def _shown(self, place: Place, text: str) -> str:
        return self.ledger.redactor(place.document).text(text, -1)

    def _was_broken(self, old: Document, fault: Fault) -> None:
        """The entry is on what the document became, if that is known."""
        pairing = self._pairing
        source = pairing.new.project.sources.get(old.file.path)
        in_file = (d for d in source.documents if d.number == old.number) if source else ()
        now = pairing.now.get(old) or next(
            filter(pairing.new.documents.__contains__, in_file), None
        )
        self.ledger.add(DiffVerdict.REVIEW, place_of_object(now or old), *was_broken(fault.reason))

    def _added(self, new: Document) -> None:
        ledger, place, what = self.ledger, place_of_object(new), f"+ {new.name or new.kind}"
        message = sentences(_("Added."), widenings.abilities(ledger, new))
        if harmless.is_harmless_addition(self._pairing, new):
            ledger.add(DiffVerdict.HARMLESS, place, what, message)
        elif widening := widenings.of_addition(ledger, new):
            ledger.add(DiffVerdict.WIDENS, place, what, widening, new.root)
        else:
            ledger.add(DiffVerdict.REVIEW, place, what, message, new.root)

    def _removed(self, old: Document) -> None:
        ledger, place, what = self.ledger, place_of_object(old), f"- {old.name or old.kind}"
        if harmless.is_harmless_removal(self._pairing, old):
            ledger.add(DiffVerdict.HARMLESS, place, what, _("Removed."))
        elif widening := widenings.of_removal(ledger, old):
            ledger.add(DiffVerdict.WIDENS, place, what, widening)
        else:
            users = codes(self._pairing.new.users(old.kind, old.name))
            message = _("Removed, but still named by {users}.") if users else _("Removed.")
            ledger.add(DiffVerdict.REVIEW, place, what, message.format(users=users))

    def _edited(self, edited: Edited) -> Iterator[None]:
        ledger, old, new = self.ledger, edited.old, edited.new
        powers = widenings.new_powers(edited)
        for change in field_changes(old, new, self._pairing.renamed_in(old)):
            yield
            place = Place(new, change.nearest)
            if change.shape.get("x-path") and change.old.text and change.new.text:
                if (yield from self._other_path(edited, change)):
                    continue
            what, message = describe(change, (ledger.redactor(old), ledger.redactor(new)))
            if (summary := harmless.harmless_change(edited, change)) is not None:
                ledger.add(DiffVerdict.HARMLESS, place, summary or what, summary or message)
            elif widening := widenings.of_field(ledger, edited, change, powers):
                ledger.add(DiffVerdict.WIDENS, place, what, widening, change.new)
            else:
                ledger.add(DiffVerdict.REVIEW, place, what, message, change.new)

    def _other_path(self, edited: Edited, change: FieldChange) -> Generator[None, None, bool]:
        """True if a path was only respelt, or its file moved. A move gets its entry here."""
        was, now = change.old.text, change.new.text
        paths = self.files.locate(edited.old, edited.new, was, now)
        if _plain(was) == _plain(now):
            return True
        if not self.files.is_move(paths):
            return False
        uses = {p.use for p in named_paths(self._pairing.new, edited.new) if p.node is change.new}
        changed: list[str] = []
        for use in uses or [WRITTEN]:
            changed += yield from self.files.changes(paths, use)
        place = Place(edited.new, change.new)
        old_path, path = self._shown(place, was), self._shown(place, now)
        message = _("{old} moved to {new}.").format(old=code(old_path), new=code(path))
        if changed:
            message = sentences(message, self._differing(edited.new, changed))
        self.ledger.add(
            DiffVerdict.REVIEW if changed else DiffVerdict.HARMLESS, place, path, message
        )
        return True

    def _escaped_rules(self) -> Iterator[None]:
        """The condition on every harmless change to a provider, or to its Adapter or its Trust."""
        pairing, ledger = self._pairing, self.ledger
        changed = {document for pair in pairing.changed for document in pair if document}
        providers: dict[Document, Document] = {}
        for side, other in (pairing.old, pairing.now), (pairing.new, None):
            for document in filter(side.documents.__contains__, changed):
                if document.kind in ("Trust", *PROVIDER_KEYS.values()):
                    for found in side.dependents(document):
                        now = found if other is None else other.get(found)
                        if now in pairing.before and now.kind in PROVIDER_KEYS.values():
                            providers[now] = pairing.before[now]
        for new, old in sorted(providers.items(), key=lambda pair: str(pair[0])):
            yield
            for sentence in self._policies.escapes(old, new):
                provision = pairing.new.provision(new)
                owners = [*provision.chain, *provision.trusts, *pairing.old.provision(old).trusts]
                entries = [entry for owner in owners for entry in ledger.entries.get(owner, ())]
                if causes := [entry for entry in entries if entry.is_in_spec]:
                    causes[0].widen(sentence)
                else:
                    ledger.add(DiffVerdict.WIDENS, place_of_object(new), new.name, sentence)

    def _what_stands_behind(self, old: Document | None, new: Document) -> Iterator[None]:
        """Its comments, where it comes from, and the files at the paths that it still names."""
        pairing, ledger = self._pairing, self.ledger
        if old is not new:
            note_suppressions(ledger, old, new)
        if old is None:
            return
        if pairing.old.project.is_own(old) and not pairing.new.project.is_own(new):
            message = _("The project's own is gone, and a borrowed one takes its place.")
            ledger.add(DiffVerdict.REVIEW, place_of_object(new), _("now borrowed"), message)
        paths = named_paths(pairing.new, new)
        if old is not new and paths:
            had = {_plain(path.node.text) for path in named_paths(pairing.old, old)}
            paths = [path for path in paths if _plain(path.node.text) in had]
        changed: dict[str, Node] = {}
        for node, use in paths:
            if use != WRITTEN and not self._is_told_by_subject(new, node):
                located = self.files.locate(old, new, node.text, node.text)
                changed = (
                    dict.fromkeys((yield from self.files.changes(located, use)), node) | changed
                )
        if changed:
            is_rehearsal = new.kind == "Run" and not pairing.new.executes(new)
            verdict = DiffVerdict.HARMLESS if is_rehearsal else DiffVerdict.REVIEW
            file, node = next(iter(changed.items()))
            message = self._differing(new, list(changed))
            ledger.add(verdict, Place(new, node), os.path.basename(file), message)

    def _is_told_by_subject(self, trust: Document, path: Node) -> bool:
        """Whether a Trust's source is that of its Adapter, whose entry is enough."""
        subject = trust.spec["subjectRef"]
        found = self._pairing.new.project.objects(subject["kind"].text, subject["name"].text)
        return any(adapter.spec["source"]["path"].text == path.text for adapter in found)

    def _differing(self, document: Document, files: list[str]) -> str:
        root = self._pairing.new.project.root_of(document)
        shown = (os.path.relpath(file, root).replace(os.sep, "/") for file in dict.fromkeys(files))
        return _("The content of {files} changed.").format(files=codes(shown))


def _plain(path: str) -> str:
    """Without `./` and a final slash. A `..` stays, since it may come after a link."""
    return path if ".." in path.split("/") else posixpath.normpath(path)
