"""The editor at the other end: what it can do, and its names for files and positions."""

from collections.abc import Iterable
from typing import Any

from lsprotocol import types as lsp

from huoban_lsp import markdown
from huoban_lsp.edits.proof import Change
from huoban_lsp.findings import NewFile
from huoban_lsp.project.document import File, Place
from huoban_lsp.server.connection import Json
from huoban_lsp.server.uris import path_of, uri_of
from huoban_lsp.text import Edit

_ENCODINGS = ("utf-8", "utf-16", "utf-32")


class Client:
    def __init__(self, params: Json) -> None:
        self._params = params
        offered = self.can("general.positionEncodings") or ()
        self.encoding: str = next((name for name in offered if name in _ENCODINGS), "utf-16")
        self.folders: dict[str, str] = {}
        self.versions: dict[str, int] = {}
        self.spellings: dict[str, str] = {}
        # A buffer keeps its key until it closes, even if a link on the way to it changes.
        self.opened: dict[str, str] = {}
        self._uris: dict[str, str] = {}

    def can(self, capability: str) -> Any:
        return self.said(f"capabilities.{capability}")

    def said(self, path: str) -> Any:
        """A value in the parameters of `initialize`, or None."""
        value: Any = self._params
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    @property
    def creates_files(self) -> bool:
        return "create" in (self.can("workspace.workspaceEdit.resourceOperations") or ())

    @property
    def applies_edits(self) -> bool:
        return bool(self.can("workspace.applyEdit"))

    @property
    def takes_actions(self) -> bool:
        """Whether a code action may be more than a command."""
        return self.can("textDocument.codeAction.codeActionLiteralSupport") is not None

    @property
    def as_is_mode(self) -> lsp.InsertTextMode | None:
        """What has a completion inserted with its own indentation, if the client knows that."""
        modes = self.can("textDocument.completion.completionItem.insertTextModeSupport.valueSet")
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
        """As the client spelt the file, or else the workspace folder that it is in."""
        if path in self.spellings:
            return self.spellings[path]
        if path not in self._uris:
            self._uris[path] = uri_of(path, self.folders)
        return self._uris[path]

    def offset(self, file: File, position: Json) -> int:
        line, character = max(0, position["line"]), max(0, position["character"])
        return file.lines.offset(line, character, self.encoding)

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

    def edit(self, changes: Iterable[Change], create: NewFile | None = None) -> lsp.WorkspaceEdit:
        edits = {
            change.file.path: [self.text_edit(change.file, edit) for edit in change.edits]
            for change in changes
            if change.stated
        }
        if not (create or self.can("workspace.workspaceEdit.documentChanges")):
            return lsp.WorkspaceEdit(changes={self.uri(path): es for path, es in edits.items()})
        steps: list[Any] = []
        if create:
            steps.append(lsp.CreateFile(self.uri(create.path)))
            edits[create.path] = [
                self.text_edit(File("", "", is_json=False), Edit(0, 0, create.text))
            ]
        for path, text_edits in edits.items():
            # The version is null, not absent, for a file that is not open.
            document = {"uri": self.uri(path), "version": self.versions.get(path)}
            steps.append({"textDocument": document, "edits": text_edits})
        return lsp.WorkspaceEdit(document_changes=steps)
