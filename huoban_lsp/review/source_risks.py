"""Wrapped sources whose content changed, though no object says so."""

import hashlib
import os
import re
from collections.abc import Iterator

from huoban_lsp import shares
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, sentences
from huoban_lsp.project.document import Document, Place
from huoban_lsp.project.source import MAX_BYTES, SUFFIXES, from_bytes
from huoban_lsp.review.differences import Ledger
from huoban_lsp.wording import code, codes
from huoban_lsp.workspace.disk import Watch, contains
from huoban_lsp.workspace.finder import Finder
from huoban_lsp.workspace.paths import real_path
from huoban_lsp.workspace.revision import Revision
from huoban_lsp.workspace.storage import WORKING_TREE, Storage

_LARGE_FILE_POINTER = re.compile(rb"version \S+\noid sha256:([0-9a-f]{64})\nsize [0-9]+\n")


class WrappedSources:
    """`without_history` collects the sources that Git does not keep."""

    def __init__(self, ledger: Ledger, revision: Revision) -> None:
        self._ledger, self._revision = ledger, revision
        self.without_history: list[str] = []

    def compare(self, old: Document, new: Document) -> Iterator[None]:
        """Of an Adapter, or of a Trust that vouches for a path which no Adapter wraps."""
        ledger, was, source = self._ledger, old.spec["source"], new.spec["source"]
        if new.kind == "Trust" and (new.spec["level"].text == "unknown" or self._is_wrapped(new)):
            return
        path, type = source["path"], source["type"]
        if new.kind == "Adapter" and type.text != was["type"].text and not (path and was["path"]):
            message = _("Its source changes from {old} to {new}.")
            message = message.format(old=code(was["type"].text), new=code(type.text))
            ledger.risk(Place(new, type), message, Place(old, was), Place(new, source))
        elif path and was["path"] and "\0" not in path.text + was["path"].text:
            yield from self._contents(old, new)

    def _is_wrapped(self, trust: Document) -> bool:
        subject, path = trust.spec["subjectRef"], trust.spec["source"]["path"].text
        found = self._ledger.sides.new.project.objects(subject["kind"].text, subject["name"].text)
        return any(adapter.spec["source"]["path"].text == path for adapter in found)

    def _contents(self, old: Document, new: Document) -> Iterator[None]:
        ledger, sides, revision = self._ledger, self._ledger.sides, self._revision
        path = new.spec["source"]["path"]
        old_root, root = sides.old.project.root_of(old), sides.new.project.root_of(new)
        was = revision.real_path(shares.locate(old_root, old.spec["source"]["path"].text))
        now = real_path(shares.locate(root, path.text))
        place, quoted = Place(new, path), ledger.quoted(new, [path])
        if not (revision.has_history(was) and revision.has_history(now)):
            if was == now == shares.NOWHERE and path.text == old.spec["source"]["path"].text:
                return
            if was == now != shares.NOWHERE:
                self.without_history.append(now)
            else:
                yield from sides.index_runs()
                message = _(
                    "Its source is now {path}, which cannot be compared with the one before."
                )
                ledger.risk(place, message.format(path=quoted), place)
            return
        before = _files(revision, was, sides.old.project.root)
        found = _files(revision.working_tree, now, sides.new.project.root).items()
        after = {name: at for name, at in found if name in before or revision.has_history(at)}
        changed: list[str] = []
        for name in sorted(before.keys() | after.keys()):
            yield
            if self._differs(before.get(name), after.get(name)):
                changed.append(name)
        if changed:
            yield from sides.index_runs()
        if changed and not after and revision.is_left_out(now):
            raise Refusal(_("{path} is left out by a sparse checkout.").format(path=quoted))
        if changed and not after:
            ledger.note(place, _("Its source {path} is gone.").format(path=quoted))
        elif changed or (was != now and not after and path.text != old.spec["source"]["path"].text):
            message = _("The content of its source {path} changed.").format(path=quoted)
            if bundled := [name for name in changed if name]:
                message = sentences(message, _("See {files}.").format(files=codes(bundled)))
            ledger.risk(place, message)

    def _differs(self, before: str | None, after: str | None) -> bool:
        new = WORKING_TREE.read(after) if after else None
        if before and new is not None and self._revision.holds(before, new):
            return False
        old = self._revision.read(before) if before else None
        return not _is_same(old, new) and not _are_objects(before or after or "", old, new)


def _files(storage: Storage, path: str, project_root: str) -> dict[str, str]:
    """The real path of each file of a source, by its name within it. The file itself is "".

    A `SKILL.md` brings its folder, where its scripts are, unless that is the whole project.
    """
    found = {"": path} if storage.is_file(path) else {}
    folder = os.path.dirname(path) if found else path
    if found and (os.path.basename(path).lower() != "skill.md" or contains(folder, project_root)):
        return found
    finder = Finder(folder, (), Watch(), one_project=False, storage=storage, suffixes=("",))
    for entry in filter(None, finder.walk()):
        real = storage.real_path(entry.path) if entry.is_symlink() else entry.path
        if entry.path != path and storage.is_file(real):
            found[os.path.relpath(entry.path, folder).replace(os.sep, "/")] = real
    for error in finder.unreadable.values():
        raise error
    return found


def _is_same(old: bytes | None, new: bytes | None) -> bool:
    """A checkout may change line ends, and puts a large file in the place of its pointer."""
    if old is None or new is None:
        return False
    pointer = _LARGE_FILE_POINTER.fullmatch(old)
    if pointer and pointer[1].decode() == hashlib.sha256(new).hexdigest():
        return True
    return old.replace(b"\r\n", b"\n") == new.replace(b"\r\n", b"\n")


def _are_objects(path: str, old: bytes | None, new: bytes | None) -> bool:
    """Huoban's own files beside a source are compared by meaning, as objects."""
    contents = (content[: MAX_BYTES + 1] for content in (old, new) if content is not None)
    return path.lower().endswith(SUFFIXES) and all(from_bytes(path, c).documents for c in contents)
