"""Plans an import: the new files for each source that the project does not have yet."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from urllib.parse import urlsplit

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, sentences
from huoban_lsp.importing import objects
from huoban_lsp.importing.destination import Destination
from huoban_lsp.importing.discovery import discover, is_skill
from huoban_lsp.importing.naming import capability_of, slug
from huoban_lsp.importing.objects import Data, Wrapped
from huoban_lsp.importing.proposals import propose
from huoban_lsp.importing.results import Created, Fate, Offered, SourceResult
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import follow
from huoban_lsp.project.source import MAX_BYTES
from huoban_lsp.protocol.source_hash import IMPORTED_FROM, SOURCE_HASH, is_markdown, source_hash
from huoban_lsp.protocol.urls import HIDDEN
from huoban_lsp.schema.shape import definition
from huoban_lsp.schema.skeleton import is_placeholder
from huoban_lsp.text import decode
from huoban_lsp.wording import code, printable
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.paths import real_path
from huoban_lsp.workspace.private_files import KeptFiles, is_shared

# A real path, or a server's URL and a tool.
_Origin = str | tuple[str, str]

_GENERIC_FOLDERS = ("skills", "rules", "cursor")
_SURROGATE = re.compile("[\ud800-\udfff]")


def is_url(source: str) -> bool:
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", source) is not None


class Importer:
    """Nothing is written here. With `as_profile`, a skill too is taken for a Profile."""

    def __init__(
        self,
        project: Project,
        destination: Destination,
        capability: str | None = None,
        *,
        as_profile: bool = False,
    ) -> None:
        shape = definition("Capability")
        if capability is not None and not shape.accepts(capability):
            message = _("{name} is not a valid name.").format(name=code(capability))
            raise Refusal(sentences(message, _("Expected {value}.").format(value=shape.expected)))
        self.results: list[SourceResult] = []
        self._project, self._destination = project, destination
        self._capability, self._as_profile = capability, as_profile
        self._seen: set[_Origin] = set()
        self._known = {
            (kind, origin): document
            for kind in ("Adapter", "Trust", "Profile")
            for document in project.of_kind(kind)
            if (origin := self._origin_of(document))
        }
        self._damaged = [document for document in project.documents() if document.is_damaged]

    def add_path(self, given: str) -> None:
        """A source outside the project is written as it is given: absolute, or not."""
        path = self._locate(given)
        if not disk.is_dir(path):
            if _is_mistyped_url(given) and not disk.is_listed(path):
                self._fail(HIDDEN, _("This is no file, and no URL with `http://` or `https://`."))
            elif self._is_copied(path) and self._is_shared_link_to_private(path):
                self._fail(path, _private_target(path))
            else:
                self._add_file(path, os.path.isabs(given))
            return
        found = discover(path)
        for file in found.files:
            if self._leads_to_private(file, path):
                self.results.append(SourceResult(file, Fate.NOTED, _private_target(file)))
            else:
                self._add_file(file, os.path.isabs(given))
        for file in found.ignored:
            note = _("Git ignores it. Name it to import it.")
            self.results.append(SourceResult(file, Fate.NOTED, note))
        for error in found.errors:
            self._fail(error.filename, str(error.strerror))
        if not (found.files or found.ignored or found.errors):
            self._fail(
                path,
                _(
                    "It holds no SKILL.md, AGENTS.md, CLAUDE.md or Cursor rule. "
                    "Name any other Markdown file itself."
                ),
            )

    def not_imported(self, *, skills_only: bool) -> list[str]:
        """The sources under the project's root that have no object yet."""
        return [
            path
            for path in discover(self._project.root).files
            if is_skill(path) or not skills_only
            if ("Adapter" if is_skill(path) else "Profile", real_path(path)) not in self._known
            if not self._leads_to_private(path, self._project.root)
        ]

    def _is_copied(self, path: str) -> bool:
        """A Profile holds its source's text. An Adapter holds only its name and path."""
        return self._as_profile or not is_skill(path)

    def _is_shared_link_to_private(self, path: str) -> bool:
        """A link that came with the repository does not show what the user would be naming."""
        root = self._project.root
        return self._leads_to_private(path, root) and is_shared(root, path)

    def _leads_to_private(self, path: str, top: str) -> bool:
        """Whether a file under `top` is a link to one that may be private.

        Skills are often linked in from outside the project, and their text is not copied.
        """
        root, real, top = self._project.root, real_path(path), real_path(top)
        if real == path or not is_markdown(real):
            return False
        if disk.contains(top, real):
            return real not in KeptFiles(top)
        return (self._is_copied(path) or disk.contains(root, real)) and not is_shared(root, real)

    def add_server(self, server: Offered) -> None:
        for tool in server.tools:
            source = f"{server.shown} {code(tool.tool)}"
            self._add(source, (tool.url, tool.tool), partial(self._tool, source, tool))
        if server.caution:
            self.results.append(SourceResult(server.shown, Fate.NOTED, server.caution))
        for problem in server.problems:
            self._fail(server.shown, problem)

    def _add_file(self, path: str, is_absolute: bool) -> None:
        real = real_path(path)
        self._add(path, real, partial(self._file, path, real, is_absolute))

    def _add(self, source: str, origin: _Origin, plan: Callable[[], SourceResult]) -> None:
        if origin in self._seen:
            return
        self._seen.add(origin)
        try:
            self.results.append(plan())
        except Refusal as refusal:
            self._fail(source, str(refusal))
        except OSError as error:
            self._fail(source, str(error.strerror))

    def _fail(self, source: str, cause: str) -> None:
        self.results.append(SourceResult(source, Fate.FAILED, cause))

    def _file(self, path: str, real: str, is_absolute: bool) -> SourceResult:
        raw = _read(path, real)
        written, hash = self._written(path, is_absolute), source_hash([raw])
        if not self._is_copied(path):
            if known := self._known.get(("Adapter", real)):
                return self._complete(path, known, Wrapped(known.name, set(), written, hash))
            proposal = propose(real if is_skill(real) else path, self._project.root)
            wrapped = Wrapped(proposal.name, set(proposal.effects), written, hash)
            qualifiers = self._qualifiers(os.path.dirname(path), wrapped.name)
            return self._adapter(path, real, wrapped, qualifiers)
        if known := self._known.get(("Profile", real)):
            return self._unchanged(path, known, known, hash)
        self._require_readable_project(written)
        from huoban_lsp.protocol.markdown_layers import layered

        layers, title = layered(_text(raw))
        folder, name = os.path.split(path)
        name = f"{slug(os.path.splitext(name)[0]) or 'imported'}-profile"
        name = self._destination.free_name("Profile", name, self._qualifiers(folder, name))
        return self._new(path, objects.profile(name, written, hash, layers, title))

    def _tool(self, source: str, tool: Wrapped) -> SourceResult:
        if not tool.tool.strip() or is_placeholder(tool.tool) or _SURROGATE.search(tool.tool):
            raise Refusal(_("{name} is not a valid name.").format(name=code(tool.tool)))
        if known := self._known.get(("Adapter", (tool.url, tool.tool))):
            return self._complete(source, known, tool)
        host = slug(urlsplit(tool.url).hostname or "")
        return self._adapter(source, (tool.url, tool.tool), tool, [host] if host else [])

    def _adapter(
        self, source: str, origin: _Origin, wrapped: Wrapped, qualifiers: Iterable[str]
    ) -> SourceResult:
        self._require_readable_project(wrapped.path or wrapped.tool)
        capability = self._capability or capability_of(wrapped.name)
        left = self._known.get(("Trust", origin))
        if left and (name := self._lost_subject(left)):
            return self._new(source, objects.adapter(name, left.name, capability, wrapped))
        name = self._destination.free_name("Adapter", wrapped.name, qualifiers)
        trust = self._destination.free_name("Trust", f"{name}-trust")
        adapter = objects.adapter(name, trust, capability, wrapped)
        return self._new(source, adapter, objects.trust(trust, name, wrapped))

    def _lost_subject(self, trust: Document) -> str:
        """The name of the Adapter that a Trust is about, if that has been deleted."""
        subject = trust.spec["subjectRef"]
        name = subject["name"].text
        is_usable = subject.data == {"kind": "Adapter", "name": name} and trust.is_well_formed
        is_free = not any(self._project.objects(kind, name) for kind in ("Adapter", "Skill"))
        return name if is_usable and is_free and definition("Name").accepts(name) else ""

    def _complete(self, source: str, adapter: Document, wrapped: Wrapped) -> SourceResult:
        """An Adapter is never changed, but a Trust that it names and lacks is made."""
        project, reference = self._project, adapter.spec["trustRef"]
        name = reference["name"].text
        is_lacking = definition("Name").accepts(name) and not project.objects("Trust", name)
        if is_lacking and project.is_own(adapter) and adapter.is_well_formed:
            if not project.trusts_of(adapter):
                self._require_readable_project(name)
                return self._new(source, objects.trust(name, adapter.name, wrapped))
        trust = follow(project, reference, "Trust", any_generation=True)
        return self._unchanged(source, adapter, trust, wrapped.hash)

    def _unchanged(
        self, source: str, known: Document, record: Document | None, hash: str
    ) -> SourceResult:
        """There is a note only where the user may expect a change."""
        notes = []
        if record and record.root["metadata"]["annotations"][SOURCE_HASH].text not in ("", hash):
            message = _("It has changed since {object} recorded it, which `check` reports.")
            notes.append(message.format(object=code(record)))
        provided = [entry.text for entry in known.spec["capabilities"]]
        if known.kind == "Adapter" and self._capability not in (None, *provided):
            message = _("{object} wraps it already. Add {capability} there by hand.")
            notes.append(message.format(object=code(known), capability=code(self._capability)))
        return SourceResult(source, Fate.KNOWN, sentences(*notes))

    def _new(self, source: str, *made: Data) -> SourceResult:
        created = [Created(self._destination.new_file(data), data) for data in made]
        return SourceResult(source, Fate.NEW, created=created)

    def _qualifiers(self, folder: str, name: str) -> Iterator[str]:
        """The name of the nearest folder that tells a file from its namesakes."""
        while not disk.contains(folder, self._project.root) and os.path.basename(folder):
            folder, own = os.path.split(folder)
            if slug(own) not in ("", name, *_GENERIC_FOLDERS):
                yield slug(own)
                return

    def _require_readable_project(self, text: str) -> None:
        """A broken document may be the very object that is about to be made."""
        for document in self._damaged:
            tree = document.tree
            if document.kind in ("", "Adapter", "Trust", "Profile"):
                if tree.text.find(text, tree.start, tree.end) >= 0:
                    message = _("{path} has this name in text that cannot be read. Fix that first.")
                    raise Refusal(message.format(path=code(os.path.basename(document.file.path))))

    def _origin_of(self, document: Document) -> _Origin | None:
        source = document.spec["source"]
        if source["tool"].text:
            return source["url"].text, source["tool"].text
        labels = document.root["metadata"]["labels"]
        path = (labels[IMPORTED_FROM] if document.kind == "Profile" else source["path"]).text
        if not path or "\0" in path:
            return None
        root = self._project.root_of(document)
        # A hand-written Adapter may name the skill's folder.
        if disk.is_dir(disk.locate(root, path)):
            path = os.path.join(path, "SKILL.md")
        return disk.resolve(disk.locate(root, path))

    def _locate(self, given: str) -> str:
        """Links inside the project stay as they are written. Those on the way to it do not."""
        path = folder = os.path.abspath(given)
        found = path
        while os.path.basename(folder):
            if disk.contains(self._project.root, real := real_path(folder)):
                found = os.path.normpath(os.path.join(real, os.path.relpath(path, folder)))
            folder = os.path.dirname(folder)
        return disk.typed(found)

    def _written(self, path: str, is_absolute: bool) -> str:
        root = self._project.root
        is_on_same_drive = os.path.splitdrive(path)[0] == os.path.splitdrive(root)[0]
        if disk.contains(root, path) or (is_on_same_drive and not is_absolute):
            path = os.path.relpath(path, root)
        if _SURROGATE.search(path):
            raise Refusal(_("Its name is not valid Unicode. Rename it."))
        return path.replace(os.sep, "/")


def _is_mistyped_url(given: str) -> bool:
    """A path is repeated in messages, but a URL with no scheme may hold a secret."""
    first, slash, _rest = given.partition("/")
    is_host = bool(slash) and re.search(r"\w[.:]\w", first) and not disk.is_listed(first)
    return bool(is_host or re.search("[@?]|^https?:|://", given))


def _private_target(link: str) -> str:
    message = _(
        "It is a link to {path}, which Git ignores or is outside the project. "
        "Name that file to import it."
    )
    return message.format(path=printable(real_path(link)))


def _read(path: str, real: str) -> bytes:
    size = disk.status(path).st_size
    if not disk.is_file(path):
        raise Refusal(_("It is not a regular file."))
    # A link must not bring a key or a password into a Profile under a harmless name.
    if not is_markdown(real):
        raise Refusal(_("It is not a Markdown file, a folder, or the URL of an MCP server."))
    if size > MAX_BYTES:
        raise Refusal(_("This file is larger than the limit of 10 MB."))
    raw = disk.read(path)
    if not decode(raw, "replace").strip():
        raise Refusal(_("It is empty."))
    return raw


def _text(raw: bytes) -> str:
    try:
        return decode(raw)
    except UnicodeDecodeError:
        raise Refusal(_("This file is not valid UTF-8 or UTF-16. Save it as UTF-8.")) from None
