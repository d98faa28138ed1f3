"""The editor's capabilities, and conversion to and from its URIs, positions and edits."""

from collections.abc import Iterable
from typing import Any

from lsprotocol import types as lsp
from pygls.capabilities import get_capability  # type: ignore[attr-defined]

from huoban_lsp import markdown
from huoban_lsp.edits.proof import Change
from huoban_lsp.findings import NewFile
from huoban_lsp.project.document import File, Place
from huoban_lsp.server.uris import path_of, uri_of
from huoban_lsp.text import Edit, Span


class Client:
    def __init__(self) -> None:
        self.params = lsp.InitializeParams(lsp.ClientCapabilities())
        self.encoding = "utf-16"
        self.folders: dict[str, str] = {}
        self.versions: dict[str, int] = {}
        self.spellings: dict[str, str] = {}
        # A buffer keeps its key until it closes, even if a link on the way to it changes.
        self.opened: dict[str, str] = {}
        self._uris: dict[str, str] = {}

    def can(self, capability: str) -> Any:
        """The value at a dotted path in lsprotocol's `ClientCapabilities`, or None."""
        return get_capability(self.params.capabilities, capability)

    def has_option(self, name: str) -> bool:
        options = self.params.initialization_options
        return isinstance(options, dict) and bool(options.get(name))

    @property
    def creates_files(self) -> bool:
        return "create" in (self.can("workspace.workspace_edit.resource_operations") or ())

    @property
    def _takes_versions(self) -> bool:
        """Neovim declares only that it creates files, which needs the same form of edit."""
        return bool(self.can("workspace.workspace_edit.document_changes") or self.creates_files)

    @property
    def applies_edits(self) -> bool:
        return bool(self.can("workspace.apply_edit"))

    @property
    def takes_actions(self) -> bool:
        """Whether a code action may be more than a command."""
        return self.can("text_document.code_action.code_action_literal_support") is not None

    @property
    def as_is_mode(self) -> lsp.InsertTextMode | None:
        """The mode that keeps a completion's own indentation, if the client supports it."""
        modes = self.can(
            "text_document.completion.completion_item.insert_text_mode_support.value_set"
        )
        return lsp.InsertTextMode.AsIs if lsp.InsertTextMode.AsIs in (modes or ()) else None

    def path(self, uri: str, *, follow_link: bool = True) -> str | None:
        """One key for every spelling of a file. None for schemes such as `git:`."""
        if follow_link and uri in self.opened:
            return self.opened[uri]
        return path_of(uri, follow_link=follow_link)

    def set_folders(self, added: list[str], removed: list[str]) -> None:
        for uri in removed:
            self.folders.pop(self.path(uri) or "", None)
        self.folders.update({path: uri for uri in added if (path := self.path(uri))})
        self._uris.clear()

    def uri(self, path: str) -> str:
        """Keeps the client's spelling of the file, or else of its workspace folder."""
        if path in self.spellings:
            return self.spellings[path]
        if path not in self._uris:
            self._uris[path] = uri_of(path, self.folders)
        return self._uris[path]

    def offset(self, file: File, position: lsp.Position) -> int:
        return file.lines.offset(position.line, position.character, self.encoding)

    def span(self, file: File, span: lsp.Range) -> Span:
        return Span(*sorted((self.offset(file, span.start), self.offset(file, span.end))))

    def position(self, file: File, offset: int) -> lsp.Position:
        return lsp.Position(*file.lines.position(offset, self.encoding))

    def range(self, file: File, start: int, end: int) -> lsp.Range:
        return lsp.Range(self.position(file, start), self.position(file, end))

    def location(self, place: Place) -> lsp.Location:
        file = place.document.file
        return lsp.Location(self.uri(file.path), self.range(file, place.node.start, place.node.end))

    def text_edit(self, file: File, edit: Edit) -> lsp.TextEdit:
        return lsp.TextEdit(self.range(file, edit.start, edit.end), edit.text)

    def markup(self, capability: str, text: str) -> lsp.MarkupContent:
        """`text` is Markdown. A client lists its formats best first, or has only plain text."""
        known = (name for name in self.can(capability) or () if name in ("markdown", "plaintext"))
        if next(known, None) == "markdown":
            return lsp.MarkupContent(lsp.MarkupKind.Markdown, text)
        return lsp.MarkupContent(lsp.MarkupKind.PlainText, markdown.unmarked(text))

    def edit(self, changes: Iterable[Change], *created: NewFile | None) -> lsp.WorkspaceEdit:
        edits = {
            change.file.path: [self.text_edit(change.file, edit) for edit in change.edits]
            for change in changes
            if change.edits
        }
        if not (any(created) or self._takes_versions):
            return lsp.WorkspaceEdit(changes={self.uri(path): es for path, es in edits.items()})
        steps: list[lsp.CreateFile | lsp.TextDocumentEdit] = []
        start = lsp.Position(0, 0)
        for file in filter(None, created):
            steps.append(lsp.CreateFile(self.uri(file.path)))
            edits[file.path] = [lsp.TextEdit(lsp.Range(start, start), file.text)]
        for path, text_edits in edits.items():
            version = self.versions.get(path)
            document = lsp.OptionalVersionedTextDocumentIdentifier(self.uri(path), version)
            steps.append(lsp.TextDocumentEdit(document, text_edits))
        return lsp.WorkspaceEdit(document_changes=steps)
