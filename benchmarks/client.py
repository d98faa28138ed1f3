"""A small LSP client over stdio, the same for both servers. Times are in milliseconds."""

import json
import os
import select
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from benchmarks.objects import Json

_TIMEOUT_S = 120
_MARKDOWN = ["markdown", "plaintext"]
_CAPABILITIES = {
    "workspace": {
        "applyEdit": True,
        "workspaceFolders": True,
        "workspaceEdit": {"documentChanges": True, "resourceOperations": ["create"]},
    },
    "textDocument": {
        "hover": {"contentFormat": _MARKDOWN},
        "completion": {
            "completionItem": {"snippetSupport": True, "documentationFormat": _MARKDOWN}
        },
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}},
        "publishDiagnostics": {"versionSupport": True, "relatedInformation": True},
    },
}


def now() -> float:
    return time.perf_counter() * 1000


class Client:
    def __init__(
        self,
        command: list[str],
        root: Path,
        peer_settings: Json | None = None,
        env: dict[str, str] | None = None,
    ) -> None:
        self.is_ours = peer_settings is None
        self.state = ""
        self.diagnostics: dict[str, Json] = {}
        # When the latest message had come in whole, before it was decoded.
        self.arrived = 0.0
        self._settings = peer_settings or {}
        self._unread = bytearray()
        self._last_id = 0
        self._answers: dict[int, Json] = {}
        self.started = now()
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, cwd=root, env=env, stdin=pipe, stdout=pipe)
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        params = {
            "processId": os.getpid(),
            "rootUri": root.as_uri(),
            "workspaceFolders": [{"uri": root.as_uri(), "name": root.name}],
            "capabilities": _CAPABILITIES,
            "initializationOptions": {"status": True},
        }
        self.request("initialize", params)
        self.notify("initialized", {})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._process:
            self._process.kill()

    def notify(self, method: str, params: Json) -> None:
        self._send(method=method, params=params)

    def request(self, method: str, params: Json) -> Any:
        self._last_id += 1
        self._send(id=self._last_id, method=method, params=params)
        self.wait(lambda: self._last_id in self._answers)
        answer = self._answers.pop(self._last_id)
        if "error" in answer:
            raise RuntimeError(f"{method}: {answer['error']}")
        return answer["result"]

    def wait(self, is_done: Callable[[], object]) -> None:
        while not is_done():
            if not self._receive(_TIMEOUT_S):
                raise TimeoutError(f"{self._process.args!r} was silent for {_TIMEOUT_S} s")

    def listen(self, seconds: float) -> None:
        """Take in messages until there has been none for this long."""
        while self._receive(seconds):
            pass

    def pause(self, seconds: float) -> None:
        """Take in messages for this long."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._receive(left)

    def is_busy(self) -> bool:
        """Work that finds nothing sends nothing, so ask the system."""
        for _look in range(2):
            self.pause(0.002)
            if not self._ps("state").startswith(("S", "I")):
                return True
        return False

    def settle(self) -> None:
        while self.is_busy():
            self.listen(0.01)

    def megabytes(self) -> float:
        return int(self._ps("rss")) / 1024

    def _ps(self, column: str) -> str:
        command = ["ps", "-o", f"{column}=", "-p", str(self._process.pid)]
        return subprocess.check_output(command, text=True).strip()

    def _send(self, **message: Any) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._input.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._input.flush()

    def _receive(self, seconds: float) -> bool:
        while (body := self._take_body()) is None:
            if not select.select([self._output], [], [], seconds)[0]:
                return False
            if not (chunk := os.read(self._output.fileno(), 1 << 16)):
                raise EOFError(f"{self._process.args!r} has ended")
            self._unread += chunk
        self.arrived = now()
        self._handle(json.loads(body))
        return True

    def _take_body(self) -> bytearray | None:
        if (start := self._unread.find(b"\r\n\r\n") + 4) < 4:
            return None
        end = start + int(self._unread[:start].partition(b"Content-Length:")[2].split()[0])
        if len(self._unread) < end:
            return None
        body = self._unread[start:end]
        del self._unread[:end]
        return body

    def _handle(self, message: Json) -> None:
        method, params = message.get("method"), message.get("params", {})
        if method is None:
            self._answers[message["id"]] = message
        elif method == "textDocument/publishDiagnostics":
            self.diagnostics[params["uri"]] = params
        elif method == "huoban/status":
            self.state = params["state"]
        elif method == "workspace/configuration":
            sections = [self._settings.get(item.get("section"), {}) for item in params["items"]]
            self._send(id=message["id"], result=sections)
        elif "id" in message:
            self._send(id=message["id"], result=None)


class Buffer:
    """An open file, changed a line at a time by incremental edits."""

    def __init__(self, client: Client, path: Path, text: str | None = None) -> None:
        self.client, self.path, self.uri, self.version = client, path, path.as_uri(), 1
        text = text or path.read_text("utf-8")
        self.lines = text.split("\n")
        self._saved = self.lines.copy()
        self._changed: int | None = None
        item = {"uri": self.uri, "languageId": "yaml", "version": 1, "text": text}
        client.diagnostics.pop(self.uri, None)
        client.notify("textDocument/didOpen", {"textDocument": item})

    def find(self, text: str) -> list[int]:
        return [number for number, line in enumerate(self._saved) if text in line]

    def at(self, line: int, character: int) -> Json:
        position = {"line": line, "character": character}
        return {"textDocument": {"uri": self.uri}, "position": position}

    def edit(self, line: int, text: str) -> None:
        old = self.lines[line]
        same = len(os.path.commonprefix([old, text]))  # noqa: RUF071
        start, end = ({"line": line, "character": column} for column in (same, len(old)))
        self.lines[line], self._changed = text, line
        self.version += 1
        self.client.diagnostics.pop(self.uri, None)
        params = {
            "textDocument": {"uri": self.uri, "version": self.version},
            "contentChanges": [{"range": {"start": start, "end": end}, "text": text[same:]}],
        }
        self.client.notify("textDocument/didChange", params)

    def undo(self) -> bool:
        if (line := self._changed) is not None:
            self.edit(line, self._saved[line])
            self._changed = None
        return line is not None

    def diagnostics(self) -> list[Json]:
        """Wait for those of the present text. The peer sends no version."""

        def are_current() -> bool:
            latest = self.client.diagnostics.get(self.uri)
            return latest is not None and latest.get("version", self.version) == self.version

        self.client.wait(are_current)
        return self.client.diagnostics[self.uri]["diagnostics"]
