"""Plans an import: the new files for each source that the project does not have yet."""

import contextlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from urllib.parse import urlsplit

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, sentences
from huoban_lsp.importing import objects
from huoban_lsp.importing.destination import Destination
from huoban_lsp.importing.discovery import AgentFile, is_wrapped, source_at, walk
from huoban_lsp.importing.includes import included_files, only_includes
from huoban_lsp.importing.naming import capability_of, slug
from huoban_lsp.importing.objects import Data, Wrapped
from huoban_lsp.importing.proposals import Proposal, propose
from huoban_lsp.importing.results import Created, ServerTools, SourceResult, SourceStatus
from huoban_lsp.importing.wrapped_sources import Origin, WrappedSources
from huoban_lsp.patterns import regex
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import follow
from huoban_lsp.project.source import MAX_BYTES
from huoban_lsp.protocol.credentials import without_issued_tokens
from huoban_lsp.protocol.source_hash import SOURCE_HASH, is_markdown, is_skill, source_hash
from huoban_lsp.protocol.urls import HIDDEN
from huoban_lsp.schema.shape import definition
from huoban_lsp.schema.skeleton import is_placeholder
from huoban_lsp.text import decode
from huoban_lsp.wording import code, printable
from huoban_lsp.workspace import disk, git
from huoban_lsp.workspace.paths import real_path
from huoban_lsp.workspace.private_files import KeptFiles, is_shared

_GENERIC_FOLDERS = ("skills", "rules", "cursor", "agents", "commands", "instructions")
_SURROGATE = regex("[\ud800-\udfff]")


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
        self._seen: set[Origin] = set()
        self._known = WrappedSources(project)
        self._kept, self._real = cache(KeptFiles), cache(real_path)
        self._damaged = [document for document in project.documents() if document.is_damaged]

    def add_path(self, given: str) -> None:
        """A source outside the project is written as it is given: absolute, or not."""
        path, is_absolute = self._locate(given), os.path.isabs(given)
        if disk.is_dir(path):
            before = len(self.results)
            files = self._search(path)
            for file in files:
                self._add_file(file, path, is_absolute)
            if not files and len(self.results) == before:
                message = _(
                    "It holds no skill, subagent, command or agent's rule file. "
                    "Name any other Markdown file itself."
                )
                self._fail(path, message)
        elif _is_mistyped_url(given) and not disk.is_listed(path):
            self._fail(HIDDEN, _("This is no file, and no URL with `http://` or `https://`."))
        elif self._is_copied(path) and self._is_shared_link_to_private(path):
            self._fail(path, _private_target(path))
        else:
            self._add_file(path, path, is_absolute)

    def not_imported(self, *, skills_only: bool) -> list[str]:
        """The sources under the project's root that an import would make an object of."""
        found = []
        for path in self._search(self._project.root):
            kind, real = "Adapter" if is_wrapped(path) else "Profile", self._real(path)
            is_wanted = kind == "Adapter" or not (
                skills_only or source_at(path) is AgentFile.SETTINGS
            )
            if is_wanted and not self._known.get(kind, real):
                with contextlib.suppress(OSError, Refusal):
                    if not self._reason_to_leave(path, self._project.root, _read(path, real)):
                        found.append(path)
                        self._known.add(real)
        return found

    def _search(self, top: str) -> list[str]:
        """The sources to take from a folder, nearest first. The others get a result."""
        errors: list[OSError] = []
        paths = [entry.path for entry in walk(top, errors.append) if source_at(entry.path)]
        for error in errors:
            self._fail(error.filename, str(error.strerror))
        # A skill at the root does not make the whole project's rule files its own.
        skills = {os.path.dirname(path) for path in paths if is_skill(path)} - {self._project.root}
        taken = []
        for path in paths:
            folders = list(_folders_between(top, path))
            if self._is_excluded(path, folders):
                self.results.append(SourceResult(path, SourceStatus.EXCLUDED))
            elif path not in self._kept(top):
                self._note(path, _("Git ignores it. Name it to import it."))
            elif self._leads_to_private(path, top):
                self._note(path, _private_target(path))
            elif not is_skill(path) and skills.intersection([top, *folders]):
                self._note(path, _("It is a part of a skill. Name it to import it by itself."))
            else:
                taken.append(path)
        return taken

    def _is_excluded(self, path: str, folders: list[str]) -> bool:
        """The user named the folder above `folders`, so a pattern for that one does not count."""
        patterns = self._destination.exclusions
        return disk.contains(self._project.root, path) and any(
            git.ignores(patterns, each, is_folder=each != path) for each in (*folders, path)
        )

    def _reason_to_leave(self, path: str, top: str, raw: bytes) -> str:
        """Why a source that has no object gets none. `top` is what the user named."""
        real, kind = self._real(path), "Profile" if self._is_copied(path) else "Adapter"
        if lost := self._known.moved(kind, real, raw):
            message = _(
                "It seems to be the moved source of {object}. Correct the path there, "
                "or delete that object to import this anew."
            )
            return message.format(object=code(lost))
        if kind == "Profile":
            if only_includes(path, decode(raw, "replace")):
                return _("It only includes other files, so it gets no Profile of its own.")
        elif top not in (path, os.path.dirname(path)) and (other := self._known.original(real)):
            message = _("It is a copy of {path}. Name it to import it too.")
            return message.format(path=code(self._written(other, False)))
        return ""

    def _is_shared(self, real: str) -> bool:
        root = self._project.root
        return real in self._kept(root) if disk.contains(root, real) else is_shared(root, real)

    def _is_copied(self, path: str) -> bool:
        """A Profile holds its source's text. An Adapter holds only its path and description."""
        return self._as_profile or not is_wrapped(path)

    def _is_shared_link_to_private(self, path: str) -> bool:
        """A link that came with the repository does not show what the user would be naming."""
        root = self._project.root
        return self._leads_to_private(path, root) and is_shared(root, path)

    def _leads_to_private(self, path: str, top: str) -> bool:
        """Whether a file under `top` is a link to one that may be private.

        Skills are often linked in from outside the project, and their text is not copied.
        """
        root, real, top = self._project.root, self._real(path), self._real(top)
        if real == path or not is_markdown(real):
            return False
        if disk.contains(top, real):
            return real not in self._kept(top)
        return (self._is_copied(path) or disk.contains(root, real)) and not self._is_shared(real)

    def add_server(self, server: ServerTools) -> None:
        for tool in server.tools:
            source = f"{server.shown} {code(tool.tool)}"
            self._add(source, (tool.url, tool.tool), partial(self._tool, source, tool))
        if server.caution:
            self._note(server.shown, server.caution)
        for problem in server.problems:
            self._fail(server.shown, problem)

    def _add_file(self, path: str, top: str, is_absolute: bool) -> None:
        """With the files that a rule file includes by `@path`, each as a Profile of its own."""
        if source_at(path) is AgentFile.SETTINGS and not self._destination.file:
            self._add(path, self._real(path), partial(self._settings, path))
            return
        pending = [path]
        for file in pending:
            real = self._real(file)
            self._add(file, real, partial(self._file, file, real, top, is_absolute, pending))

    def _follow(self, path: str, top: str, text: str) -> Iterator[str]:
        """The included files that may be copied. Nobody named them, so Git must keep them."""
        for file in included_files(path, text):
            real = self._real(file)
            is_inside = path != top and disk.contains(self._real(top), real)
            if real in self._seen:
                continue
            if not disk.is_file(file):
                self._note(file, _("A rule file includes it, but there is no such file."))
            elif not is_markdown(real):
                self._note(file, _("A rule file includes it, but only Markdown is imported."))
            elif self._is_excluded(file, list(_folders_between(self._project.root, file))):
                self.results.append(SourceResult(file, SourceStatus.EXCLUDED))
            elif real in self._kept(self._real(top)) if is_inside else self._is_shared(real):
                yield file
            else:
                message = _(
                    "A rule file includes it, but Git ignores it or it is outside the project. "
                    "Name it to import it."
                )
                self._note(real, message)

    def _settings(self, path: str) -> SourceResult:
        from huoban_lsp.importing.agent_settings import advice_on

        for advice in advice_on(path, decode(disk.read(path), "replace"), self._known.urls):
            self._note(path, advice)
        return SourceResult(path, SourceStatus.NOTED)

    def _add(self, source: str, origin: Origin, plan: Callable[[], SourceResult]) -> None:
        if origin in self._seen:
            return
        self._seen.add(origin)
        try:
            self.results.append(plan())
        except Refusal as refusal:
            self._fail(source, str(refusal))
        except OSError as error:
            self._fail(source, str(error.strerror))

    def _note(self, source: str, note: str) -> None:
        self.results.append(SourceResult(source, SourceStatus.NOTED, note))

    def _fail(self, source: str, cause: str) -> None:
        self.results.append(SourceResult(source, SourceStatus.FAILED, cause))

    def _file(
        self, path: str, real: str, top: str, is_absolute: bool, pending: list[str]
    ) -> SourceResult:
        raw, is_copied = _read(path, real), self._is_copied(path)
        written, hash = self._written(path, is_absolute), source_hash([raw])
        # `--out` takes one Profile.
        if is_copied and not self._destination.file:
            pending += self._follow(path, top, decode(raw, "replace"))
        if known := self._known.get("Profile" if is_copied else "Adapter", real):
            if not is_copied:
                wrapped = Wrapped(Proposal(known.name, "", [], []), written, hash)
                return self._complete(path, known, wrapped)
            if self._destination.file not in (None, known.file.path):
                message = _("{object} in {path} is its Profile already, so `--out` is not written.")
                shown = self._written(known.file.path, False)
                raise Refusal(message.format(object=code(known), path=code(shown)))
            return self._unchanged(path, known, known, hash)
        if reason := self._reason_to_leave(path, top, raw):
            return SourceResult(
                path, SourceStatus.FAILED if self._destination.file else SourceStatus.NOTED, reason
            )
        if not is_copied:
            self._known.add(real)
            proposal = propose(path, self._project.root, is_brief=True, shared=self._is_shared)
            qualifiers = self._qualifiers(os.path.dirname(path), proposal.name)
            return self._adapter(path, real, Wrapped(proposal, written, hash), qualifiers)
        self._require_readable_project(written)
        from huoban_lsp.protocol.markdown_layers import layered

        layers, title = layered(text := _text(raw))
        folder, name = os.path.split(path)
        name = f"{slug(os.path.splitext(name)[0]) or 'imported'}-profile"
        name = self._destination.free_name("Profile", name, self._qualifiers(folder, name))
        result = self._new(path, objects.profile(name, written, hash, layers, title))
        if without_issued_tokens(text) != text:
            note = _("It holds what looks like a token, for which the Profile has `…`.")
            return result._replace(note=note)
        return result

    def _tool(self, source: str, tool: Wrapped) -> SourceResult:
        if not tool.tool.strip() or is_placeholder(tool.tool) or _SURROGATE.search(tool.tool):
            raise Refusal(_("{name} is not a valid name.").format(name=code(tool.tool)))
        if known := self._known.get("Adapter", (tool.url, tool.tool)):
            return self._complete(source, known, tool)
        host = slug(urlsplit(tool.url).hostname or "")
        return self._adapter(source, (tool.url, tool.tool), tool, [host] if host else [])

    def _adapter(
        self, source: str, origin: Origin, wrapped: Wrapped, qualifiers: Iterable[str]
    ) -> SourceResult:
        self._require_readable_project(wrapped.path or wrapped.tool)
        capability = self._capability or capability_of(wrapped.proposal.name)
        left = self._known.get("Trust", origin)
        if left and (name := self._lost_subject(left)):
            return self._new(source, objects.adapter(name, left.name, capability, wrapped))
        name = self._destination.free_name("Adapter", wrapped.proposal.name, qualifiers)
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
        return SourceResult(source, SourceStatus.KNOWN, sentences(*notes))

    def _new(self, source: str, *made: Data) -> SourceResult:
        created = [Created(self._destination.new_file(data), data) for data in made]
        return SourceResult(source, SourceStatus.NEW, created=created)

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

    def _locate(self, given: str) -> str:
        """Links inside the project stay as they are written. Those on the way to it do not."""
        path = folder = os.path.abspath(given)
        found = path
        while os.path.basename(folder):
            if disk.contains(self._project.root, real := self._real(folder)):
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


def _folders_between(top: str, path: str) -> Iterator[str]:
    while (path := os.path.dirname(path)) != top and disk.contains(top, path):
        yield path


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
