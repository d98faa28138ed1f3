"""Runs the `git` program so that it fetches nothing, and starts nothing that a repository names.

That holds for plumbing that only reads objects, refs, the index and attributes. `status`, `diff`
and any command with `--filters` or `--textconv` can start a filter: do not run those.
"""

import contextlib
import os
import subprocess
import sys
from typing import IO, NamedTuple

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.wording import why_not_opened
from huoban_lsp.workspace import disk, git, trust
from huoban_lsp.workspace.disk import Watch, contains

_PROGRAM = "git.exe" if sys.platform == "win32" else "git"
_OPTIONS = ["--no-pager", "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}"]
# So many ids fit in the smallest pipe, so the write cannot wait for a Git that waits for us.
_NAMES_AT_ONCE = 50
# Otherwise a console window flashes on Windows.
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)


class GitFailure(Refusal):
    """`reason` is what Git wrote to standard error."""

    def __init__(self, top: str, reason: str) -> None:
        message = _("The Git repository at {path} cannot be read: {reason}")
        super().__init__(message.format(path=top, reason=reason))
        self.reason = reason


class GitObject(NamedTuple):
    id: str
    content: bytes


class Git:
    """Git, for the repository at `top`. Close it, to end the processes that it keeps running.

    `top` is a working tree or, for a submodule that is not checked out, Git's own folder.
    """

    def __init__(self, top: str) -> None:
        if not trust.is_trusted():
            raise Refusal(_("Reading Git's history runs `git`, so it needs a trusted workspace."))
        self.top = top
        has_working_tree = git.is_top(top)
        own = git.own_folder(top, Watch()) if has_working_tree else top
        if remote := git.remote_file(own):
            raise GitFailure(top, why_not_opened(top if remote == disk.NOWHERE else remote))
        self._program = _find_program(top)
        # `--git-dir` would skip Git's check of who owns the repository, so avoid it if we can.
        self._place = ["-C", top, "--work-tree=.", *([] if has_working_tree else ["--git-dir=."])]
        self._running: dict[tuple[str, ...], subprocess.Popen[bytes]] = {}

    def run(self, *arguments: str, input: bytes = b"") -> bytes:
        """The command's output."""
        with self._start(arguments, errors=subprocess.PIPE) as process:
            output, errors = process.communicate(input)
        if process.returncode:
            raise GitFailure(self.top, " ".join(errors.decode(errors="replace").split()))
        return output

    def read_object(self, name: str, kind: str) -> GitObject | None:
        """A `blob`, `tree` or `commit`, by any name of one line. None if it cannot be read."""
        return next(iter(self.read_objects([name], kind)), None)

    def read_objects(self, names: list[str], kind: str) -> list[GitObject]:
        """Up to the first that cannot be read. It asks for many before it waits for an answer."""
        objects: list[GitObject] = []
        for start in range(0, len(names), _NAMES_AT_ONCE):
            some = names[start : start + _NAMES_AT_ONCE]
            output = self._ask(("cat-file", "--batch"), os.fsencode("\n".join(some) + "\n"))
            for _name in some:
                if not (found := _read_object(output, kind)):
                    # Git may have died, so start it afresh for the next request.
                    self.close()
                    return objects
                objects.append(found)
        return objects

    def attributes(self, path: str, *names: str) -> list[str]:
        """What `.gitattributes` gives a path: for each name a value, "set", or "" for none."""
        request = git.relative_name(self.top, path) + b"\0"
        output = self._ask(("check-attr", "--stdin", "-z", *names), request)
        # Each answer is a path, a name and a value.
        fields = [_read_field(output) for _field in range(3 * len(names))]
        values = [field.decode(errors="replace") for field in fields[2::3]]
        return ["" if value in ("unspecified", "unset") else value for value in values]

    def close(self) -> None:
        while self._running:
            with contextlib.suppress(OSError), self._running.popitem()[1]:
                pass  # leaving the block closes its pipes, and waits for it

    def _ask(self, command: tuple[str, ...], request: bytes) -> IO[bytes]:
        """Sends a request to a command that stays running. If it has died, the reply is empty."""
        if command not in self._running:
            self._running[command] = self._start(command, errors=subprocess.DEVNULL)
        process = self._running[command]
        assert process.stdin and process.stdout
        with contextlib.suppress(OSError):
            process.stdin.write(request)
            process.stdin.flush()
        return process.stdout

    def _start(self, arguments: tuple[str, ...], errors: int) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            [self._program, *_OPTIONS, *self._place, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            # Not the project: Windows looks for libraries in the current folder.
            cwd=os.path.dirname(self._program),
            env=_environment(self.top),
            creationflags=_NO_WINDOW,
        )


def _read_object(output: IO[bytes], kind: str) -> GitObject | None:
    match output.readline().split():
        case [id, found, size] if size.isdigit():
            content = output.read(int(size) + 1)
            if found == kind.encode() and len(content) > int(size):
                return GitObject(id.decode(), content[:-1])
    return None


def _read_field(output: IO[bytes]) -> bytes:
    field = bytearray()
    while (byte := output.read(1)) not in (b"", b"\0"):
        field += byte
    return bytes(field)


def _find_program(top: str) -> str:
    for folder in os.get_exec_path():
        path = os.path.join(folder.strip('"'), _PROGRAM)
        is_program = os.path.isabs(path) and disk.is_file(path) and disk.allows(path, os.X_OK)
        if is_program and not _is_in_project(path, top):
            return path
    raise Refusal(
        _("Reading Git's history needs `git` on PATH, outside the project's folder. Install Git.")
    )


def _is_in_project(path: str, top: str) -> bool:
    """Of the repositories around `top`, one that holds the home folder is not a project."""
    home = disk.resolve(os.path.expanduser("~"))
    while (
        (outer := git.top_of(os.path.dirname(top))) and outer != top and not contains(outer, home)
    ):
        top = outer
    # The project may hold the program, or only a link to it.
    return any(contains(top, disk.resolve(each)) for each in (path, os.path.dirname(path)))


def _environment(top: str) -> dict[str, str]:
    # A hook's variables point Git at the hook's repository. Only the user's settings carry over.
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith("GIT_CONFIG_")
    }
    return inherited | {
        "GIT_CEILING_DIRECTORIES": os.path.dirname(top),
        "GIT_NO_LAZY_FETCH": "1",
        # An older Git does try to fetch. Allow it only a protocol that no repository can name.
        "GIT_ALLOW_PROTOCOL": os.urandom(8).hex(),
        "GIT_OPTIONAL_LOCKS": "0",
    }
