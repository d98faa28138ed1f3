"""Compares a project with itself as it was, and gives each difference its verdict.

A difference needs review unless `harmless.py` lists it. `widenings.py` and `plan_changes.py` then
say, where they can, what it gains or weakens.
"""

import os
from collections.abc import Callable, Iterator

from huoban_lsp.i18n import N_, _, sentences
from huoban_lsp.patterns import regex
from huoban_lsp.project import names
from huoban_lsp.project.document import PROVIDER_KEYS, Document, Place
from huoban_lsp.project.index import Project
from huoban_lsp.project.path_uses import LENT, WRITTEN, path_uses
from huoban_lsp.project.resolve import follow, is_record
from huoban_lsp.protocol.damaged_runs import may_pin
from huoban_lsp.protocol.powers import declared_powers, gained
from huoban_lsp.review import harmless, widenings
from huoban_lsp.review.check_settings import note_suppressions
from huoban_lsp.review.differences import HARMLESS, REVIEW, WIDENS, Ledger
from huoban_lsp.review.field_changes import describe, field_changes, plain_path
from huoban_lsp.review.file_pairs import Paths
from huoban_lsp.review.named_files import How, NamedFiles, named_paths
from huoban_lsp.review.plan_changes import explain_widenings
from huoban_lsp.review.policy_changes import PolicyChanges
from huoban_lsp.review.readability import faults_of, insist_readable, was_broken
from huoban_lsp.review.renames import Pairing
from huoban_lsp.review.sides import Side, index_sides
from huoban_lsp.review.written_paths import WrittenPaths
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import code, codes
from huoban_lsp.workspace.revision import Revision

# The fields of a `spec`, but for those that follow a lock or a move.
_INPUT_DATA = regex(r"\w+\.spec\.(?!snapshot|.*\.(hash|generation|path)$).*")
_FILE_CHANGES = {
    How.CONTENT: N_("The content of {files} changed."),
    How.MODE: N_("The permission to execute {files} changed."),
    How.PLACE: N_("{files} now leads to another place."),
}


class ProjectComparison:
    """`run` fills the `ledger`. The files of the earlier project are those of `revision`."""

    def __init__(self, old: Project, new: Project, revision: Revision) -> None:
        self._pairing, self._revision = Pairing(Side(old), Side(new)), revision
        self._policies = PolicyChanges(self._pairing)
        self.ledger = Ledger(self._pairing)
        self.files = NamedFiles(self._pairing.old, self._pairing.new, revision)
        # By a path's document and start: what it was, before its file was moved.
        self._moved_from: dict[tuple[Document, int], str] = {}
        # What has moved, with the place that names it. And each path that an object writes to.
        self._moved: list[tuple[Paths, Place]] = []
        self._written: dict[Paths, Document] = {}

    def run(self, show_path: Callable[[str], str]) -> Iterator[None]:
        """Takes an object at each step. Refuses a later side that cannot be read in full."""
        pairing = self._pairing
        yield from index_sides(pairing.old, pairing.new)
        yield from insist_readable(pairing.old, pairing.new, show_path)
        faults = yield from faults_of(pairing.old)
        yield from pairing.pair_up()
        for old, fault in faults.items():
            self.ledger.add(REVIEW, *was_broken(fault.reason), self._mended(old) or old)
        self._note_renames()
        for was, now in pairing.changed:
            yield
            if was and now and was not in faults:
                yield from self._edited(was, now)
            elif now and not was:
                self._added(now)
            elif was and was not in faults:
                self._removed(was)
        yield from self._escaped_rules()
        for now, was in pairing.before.items():
            if was not in faults:
                self._note_surroundings(was, now)
                if paths := named_paths(pairing.new, now):
                    yield from self._files_at(was, now, paths)
                if now.kind == "Run" and may_pin(now) and pairing.new.executes(now):
                    self._objects_given(now)
        yield from self._moves_within_reach()
        yield from explain_widenings(self.ledger)

    def _mended(self, old: Document) -> Document | None:
        """The new version of a broken document: the one with its name, or else its position."""
        new = self._pairing.new
        source = new.project.sources.get(old.file.path)
        in_place = source.documents[old.number : old.number + 1] if source else []
        return self._pairing.now.get(old) or next(
            filter(new.documents.__contains__, in_place), None
        )

    def _note_renames(self) -> None:
        for symbol, (document, node) in self._pairing.renames.items():
            message = _("Renames {old} to {new} everywhere.")
            message = _("Renamed from {old}.") if symbol.sort == names.OBJECT else message
            old, new = (self.ledger.quoted(document, [text]) for text in (symbol.text, node.text))
            what = f"{old} → {new}".replace("`", "")
            self.ledger.add(HARMLESS, what, message.format(old=old, new=new), document, node)

    def _added(self, new: Document) -> None:
        message = sentences(_("Added."), widenings.abilities(self.ledger, new))
        entry = self.ledger.add(REVIEW, f"+ {new.name or new.kind}", message, new)
        if harmless.is_harmless_addition(self._pairing, new):
            entry.verdict = HARMLESS
        elif widening := widenings.of_addition(self.ledger, new):
            entry.verdict, entry.message = WIDENS, widening
        note_suppressions(self.ledger, None, new)

    def _removed(self, old: Document) -> None:
        users = codes(self._pairing.new.users(old.kind, old.name))
        message = _("Removed, but still named by {users}.") if users else _("Removed.")
        entry = self.ledger.add(
            REVIEW, f"- {old.name or old.kind}", message.format(users=users), old
        )
        if harmless.is_harmless_removal(self._pairing, old):
            entry.verdict = HARMLESS
        elif widening := widenings.of_removal(self.ledger, old):
            entry.verdict, entry.message = WIDENS, widening

    def _edited(self, old: Document, new: Document) -> Iterator[None]:
        ledger, pairing = self.ledger, self._pairing
        edited = harmless.Edited(old, new, pairing, self._policies, self._revision)
        gains = gained(pairing.old.provision(old).powers, declared_powers(new))
        movable = _movable_paths(old) | _movable_paths(new)
        for change in field_changes(old, new, pairing.renamed_in(old)):
            yield
            if change.old in movable and change.new in movable:
                paths = self.files.locate(change.old.text, change.new.text, old, new)
                if self.files.is_move(paths):
                    self._moved_from[new, change.new.start] = change.old.text
                    self._moved.append((paths, Place(new, change.new)))
                    continue
            words = describe(change, ledger.redactor(old), ledger.redactor(new))
            entry = ledger.add(REVIEW, *words, new, change.nearest)
            if (summary := harmless.harmless_change(edited, change)) is not None:
                entry.verdict, entry.message = HARMLESS, summary or entry.message
            elif widening := widenings.of_field(ledger, edited, change, gains):
                entry.verdict, entry.message = WIDENS, widening

    def _escaped_rules(self) -> Iterator[None]:
        """Marks a change to a provider, Adapter or Trust as widening if Policies match it less."""
        pairing, ledger = self._pairing, self.ledger
        kinds = PROVIDER_KEYS.values()
        changed = [d for d in ledger.entries if d.kind in kinds or d.kind == "Trust"]
        for new in dict.fromkeys(found for d in changed for found in pairing.dependents(d)):
            yield
            old = pairing.before.get(new)
            for sentence in self._policies.escapes(old, new) if old and old.kind in kinds else ():
                provision = pairing.new.provision(new)
                causes = (
                    entry
                    for owner in (*provision.chain, *provision.trusts)
                    for entry in ledger.entries.get(owner, ())
                    if owner.spec.start <= entry.node.start < owner.spec.end
                )
                (next(causes, None) or ledger.add(WIDENS, new.name, "", new)).widen(sentence)

    def _note_surroundings(self, old: Document, new: Document) -> None:
        """Compares its suppression comments, and where it comes from."""
        pairing, ledger = self._pairing, self.ledger
        if old is not new:
            note_suppressions(ledger, old, new)
            self._moved.append((Paths(old.file.path, new.file.path), Place(new, new.name_node)))
        if not pairing.new.project.is_own(new) and pairing.old.project.is_own(old):
            message = _("The project's own is gone, and a borrowed one takes its place.")
            ledger.add(REVIEW, _("now borrowed"), message, new)

    def _objects_given(self, run: Document) -> None:
        """To a Run that has an object as an input, even its descriptions are data."""
        pairing = self._pairing
        for binding in run.spec["inputBindings"].children:
            now = follow(pairing.new.project, binding["objectRef"], any_generation=True)
            was = now and pairing.before.get(now)
            if now and was and was is not now:
                changes = field_changes(was, now, pairing.renamed_in(was))
                if any(_INPUT_DATA.fullmatch(change.field) for change in changes):
                    message = _("The content of {files} changed.").format(files=code(now))
                    self.ledger.add(REVIEW, now.name, message, run, binding)

    def _files_at(
        self, old: Document, new: Document, paths: list[tuple[Node, str]]
    ) -> Iterator[None]:
        """A path that is new has its own entry. So has a change to the objects that one lends."""
        ledger, side = self.ledger, self._pairing.new
        before = [] if old is new else named_paths(self._pairing.old, old)
        had = {plain_path(node.text) for node, _use in before}
        changed: dict[How, dict[str, Node]] = {}
        for node, use in paths:
            was = self._moved_from.get((new, node.start), node.text)
            is_new = old is not new and plain_path(was) not in had
            if was != node.text:
                source, target = (ledger.quoted(new, [path]) for path in (was, node.text))
                message = _("{old} moved to {new}.").format(old=source, new=target)
                ledger.add(HARMLESS, target.strip("`"), message, new, node)
            elif is_new or self._is_only_a_record(new):
                continue
            if use == LENT and was == node.text:
                continue
            located = self.files.locate(was, node.text, old, new)
            if use == WRITTEN:
                self._written[located] = new
            for file, how in (yield from self.files.changes(located, use)).items():
                changed.setdefault(how, {}).setdefault(file, node)
        for how, found in changed.items():
            root, (first, node) = side.project.root_of(new), next(iter(found.items()))
            files = (os.path.relpath(file, root).replace(os.sep, "/") for file in found)
            message = _(_FILE_CHANGES[how]).format(files=ledger.quoted(new, files))
            ledger.add(REVIEW, os.path.basename(first), message, new, node)

    def _is_only_a_record(self, document: Document) -> bool:
        """Its files may then change as they like. An Artifact that is in use is an input."""
        side = self._pairing.new
        if not is_record(side.project, document):
            return False
        return not (document.kind == "Artifact" and side.users(document.kind, document.name))

    def _moves_within_reach(self) -> Iterator[None]:
        moves = [(paths, place) for paths, place in self._moved if paths.old != paths.new]
        written = WrittenPaths(self._written if moves else {}, self.files.pairs)
        for moved, (document, node) in moves if self._written else ():
            yield
            if writer := written.new_writer_of(moved):
                name = os.path.relpath(moved.new, self._pairing.new.project.root)
                path = self.ledger.quoted(document, [name.replace(os.sep, "/")])
                message = _("{path} is now where {object} can write.")
                message = message.format(path=path, object=code(writer))
                self.ledger.add(WIDENS, os.path.basename(name), message, document, node)


def _movable_paths(document: Document) -> set[Node]:
    """What a provider can do by writing depends on where it writes."""
    uses = list(path_uses(document))
    return {node for _use, node in uses} - {node for use, node in uses if use == WRITTEN}
