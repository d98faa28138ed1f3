"""Writes several files together: all of them, or none."""

import contextlib
import errno
import os
import signal
import stat
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.workspace.paths import real_path

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


class Write(NamedTuple):
    """`old` is what the file must still hold. With None, there must be no file."""

    path: str
    content: bytes
    old: bytes | None = None


def save(writes: Sequence[Write]) -> None:
    """Every new text is written beside its file before the first file is replaced.

    After an error or a stop signal, either all the files are new or all are as they were. Links,
    modes and owners are kept, and missing folders are made. Call it from the main thread.
    """
    # Waiting for the disk keeps a power cut from losing old text. New files alone have none.
    sync = any(write.old is not None for write in writes)
    with _deferred_signals() as received, contextlib.ExitStack() as undo:
        prepared: list[_Prepared] = []
        for write in writes:
            with _naming(write.path):
                prepared.append(_prepare(write, undo, with_backup=len(writes) > 1, sync=sync))
            if received:
                return
        for file in prepared:
            with _naming(file.path):
                _replace(file, undo)
        undo.pop_all()
        for file in prepared:
            if file.backup:
                _remove(file.backup)


class _Prepared(NamedTuple):
    """`temporary` holds the new content, and `backup` a copy of the old."""

    path: str
    temporary: str
    backup: str | None
    is_new: bool


def _prepare(
    write: Write, undo: contextlib.ExitStack, *, with_backup: bool, sync: bool
) -> _Prepared:
    path = real_path(write.path)
    if write.old is None:
        _make_folder(os.path.dirname(path), undo)
        temporary = _write_beside(path, write.content, None, undo, sync=sync)
        return _Prepared(path, temporary, None, is_new=True)
    status = os.stat(path)
    if not (stat.S_ISREG(status.st_mode) and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    with open(path, "rb") as file:
        if file.read(len(write.old) + 1) != write.old:
            raise Refusal(_("{path} changed while it was being read.").format(path=path))
    temporary = _write_beside(path, write.content, status, undo, sync=sync)
    # Waiting for the disk is most of the time, and only this process will read the backup.
    backup = _write_beside(path, write.old, status, undo, sync=False) if with_backup else None
    return _Prepared(path, temporary, backup, is_new=False)


def _replace(file: _Prepared, undo: contextlib.ExitStack) -> None:
    if file.is_new:
        # This fails if another program has made the file meanwhile.
        with open(file.path, "xb"):
            undo.callback(_remove, file.path)
    elif file.backup:
        undo.callback(_restore, file, file.backup)
    try:
        os.replace(file.temporary, file.path)
    except PermissionError as error:
        if sys.platform == "win32":
            error.strerror = _("Another program has it open, or it may not be changed.")
        raise


def _restore(file: _Prepared, backup: str) -> None:
    if os.path.exists(file.temporary):  # The file was never replaced.
        return
    try:
        os.replace(backup, file.path)
    except OSError as error:
        kept = backup.removesuffix(".tmp") + ".old"
        os.rename(backup, kept)
        message = _("{path} could not be put back. Its old text is in {backup}.")
        raise Refusal(message.format(path=file.path, backup=kept)) from error


def _write_beside(
    path: str,
    content: bytes,
    like: os.stat_result | None,
    undo: contextlib.ExitStack,
    *,
    sync: bool,
) -> str:
    temporary = os.path.join(os.path.dirname(path), f".huoban-lsp-{os.urandom(6).hex()}.tmp")
    undo.callback(_remove, temporary)
    with open(temporary, "xb") as file:
        if like and sys.platform != "win32":
            # Only root may give a file away, and some file systems have no modes.
            with contextlib.suppress(OSError):
                os.chown(temporary, like.st_uid, like.st_gid)
            with contextlib.suppress(OSError):
                os.chmod(temporary, stat.S_IMODE(like.st_mode))
        file.write(content)
        if sync:
            file.flush()
            os.fsync(file.fileno())
    return temporary


def _make_folder(folder: str, undo: contextlib.ExitStack) -> None:
    if not os.path.isdir(folder) and os.path.basename(folder):
        _make_folder(os.path.dirname(folder), undo)
        os.mkdir(folder)
        undo.callback(_remove_folder, folder)


def _remove(path: str) -> None:
    with contextlib.suppress(OSError):
        os.remove(path)


def _remove_folder(folder: str) -> None:
    with contextlib.suppress(OSError):
        os.rmdir(folder)


@contextlib.contextmanager
def _naming(path: str) -> Iterator[None]:
    """An error names the user's file, and not a temporary one."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from error


@contextlib.contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Collects the signals that would stop the process, and delivers them afterwards."""
    received: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _frame: received.append(number))
        for number in signal.Signals
        if number.name in _STOP_SIGNALS and signal.getsignal(number) is not signal.SIG_IGN
    }
    try:
        yield received
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
            raise KeyboardInterrupt  # The handler returned, but the caller must not go on.
