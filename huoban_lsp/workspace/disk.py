"""Reads, hashes and replaces files."""

import contextlib
import errno
import hashlib
import mmap
import os
import re
import stat
import sys
from collections.abc import Collection

from huoban_lsp import shares
from huoban_lsp.i18n import _
from huoban_lsp.project.index import NoDigest
from huoban_lsp.project.source import MAX_BYTES
from huoban_lsp.protocol.source_hash import is_markdown, source_hash
from huoban_lsp.text import decode
from huoban_lsp.workspace.paths import real_path

Signature = tuple[int, int, int, int, int]


def is_absence(error: OSError) -> bool:
    """Whether nothing is at the path, as against something that cannot be read."""
    return error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.EINVAL)


def signature(path: str) -> Signature | None:
    """Changes when the file does. Its first part is the file's mode."""
    try:
        status = os.stat(shares.local(path))
    except (OSError, ValueError):
        return None
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def is_regular(found: Signature | None) -> bool:
    return found is not None and stat.S_ISREG(found[0])


def read(path: str, size: int | None = None) -> bytes:
    """The file, up to one byte past the size limit. A known `size` saves a look."""
    # Asking for more than is there takes the memory all the same, which is slow on Windows.
    is_small = (os.stat(path).st_size if size is None else size) <= MAX_BYTES
    with open(path, "rb", buffering=0 if is_small else -1) as file:
        return file.read(-1 if is_small else MAX_BYTES + 1)


def can_read(path: str) -> bool:
    """On Windows this changes with no trace on the file, when another program lets go of it."""
    with contextlib.suppress(OSError), open(shares.local(path), "rb"):
        return True
    return False


def finds(path: str, pattern: re.Pattern[bytes]) -> bool:
    """Searches a file of any size, which must not be empty."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return pattern.search(content) is not None


class Watch:
    """Paths, each as it was when it was first looked at."""

    def __init__(self) -> None:
        self.signatures: dict[str, Signature | None] = {}

    def see(self, path: str) -> Signature | None:
        if path not in self.signatures:
            self.signatures[path] = signature(path)
        return self.signatures[path]

    def is_file(self, path: str) -> bool:
        return is_regular(self.see(path))

    def has_changed(self) -> bool:
        return any(signature(path) != seen for path, seen in self.signatures.items())


def contains(folder: str, path: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def is_replaceable(path: str) -> bool:
    return os.access(path, os.W_OK) and os.access(os.path.dirname(path), os.W_OK)


def replace(path: str, content: bytes) -> None:
    """Whatever happens, the file is either as it was or whole. Links, mode and owner survive."""
    path = real_path(path)
    existing = os.stat(path) if os.path.exists(path) else None
    if existing and not (stat.S_ISREG(existing.st_mode) and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    temporary = os.path.join(os.path.dirname(path), f".huoban-lsp-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if existing and sys.platform != "win32":
                # Only root may give a file away, and some file systems know no modes.
                with contextlib.suppress(OSError):
                    os.chown(temporary, existing.st_uid, existing.st_gid)
                with contextlib.suppress(OSError):
                    os.chmod(temporary, stat.S_IMODE(existing.st_mode))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _put_in_place(temporary, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from error
    finally:
        with contextlib.suppress(OSError):
            os.remove(temporary)


def _put_in_place(temporary: str, path: str) -> None:
    try:
        os.replace(temporary, path)
    except PermissionError as error:
        if sys.platform == "win32":
            error.strerror = _("Another program has it open, or it may not be changed.")
        raise


class ProjectDisk:
    """The files that a project's documents name, each remembered until `refresh` sees it change."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.watched: dict[str, Signature | None] = {}
        self._digests: dict[str, str | NoDigest] = {}
        self._source_hashes: dict[str, str | None] = {}
        # For each missing path, the files that decided whether Git ignores it.
        self._ignore_files: dict[str, Watch] = {}
        self._others: dict[str, ProjectDisk] = {}

    def at(self, root: str) -> "ProjectDisk":
        if root != self.root and root not in self._others:
            self._others[root] = ProjectDisk(root)
        return self._others.get(root, self)

    def signatures(self) -> dict[str, Signature | None]:
        """Of every path that has been asked about, here or under another root."""
        disks = (self, *self._others.values())
        found = {disk.locate(path): seen for disk in disks for path, seen in disk.watched.items()}
        for watch in (watch for disk in disks for watch in disk._ignore_files.values()):
            found |= watch.signatures
        return found

    def locate(self, path: str) -> str:
        return shares.locate(self.root, path)

    def is_remote(self, path: str) -> bool:
        return shares.is_remote(self.root, path)

    def exists(self, path: str) -> bool:
        if path not in self.watched:
            self.watched[path] = signature(self.locate(path))
        return self.watched[path] is not None

    def is_lost(self, path: str) -> bool:
        if self.exists(path) or path.startswith("~") or (real := self._inside(path)) is None:
            return False
        from huoban_lsp.workspace.ignored import would_keep

        try:
            os.stat(real)
        except (OSError, ValueError) as error:
            if isinstance(error, ValueError) or not is_absence(error):
                return False
        watch = self._ignore_files.setdefault(path, Watch())
        return would_keep(self.root, real, watch)

    def source_hash(self, path: str) -> str | None:
        if path not in self._source_hashes:
            self._source_hashes[path] = None
            if self.exists(path) and is_regular(self.watched[path]):
                real = real_path(self.locate(path))
                if self._inside(path) or is_markdown(real):
                    with contextlib.suppress(OSError), open(real, "rb") as file:
                        self._source_hashes[path] = source_hash(file)
        return self._source_hashes[path]

    def markdown(self, path: str) -> str | None:
        real = self._inside(path)
        if real and is_markdown(real) and os.path.isfile(real):
            with contextlib.suppress(OSError, UnicodeDecodeError):
                raw = read(real)
                return decode(raw) if len(raw) <= MAX_BYTES else None
        return None

    def real_folder(self, folder: str) -> str:
        with contextlib.suppress(ValueError):  # a character that no file name can hold
            return folder if self.is_remote(folder) else real_path(folder)
        return folder

    def file_at(self, path: str) -> str | None:
        target = os.path.normpath(self.locate(path))
        return target if self.root and os.path.isfile(target) else None

    def digest(self, path: str) -> str | NoDigest:
        if path not in self._digests:
            self._digests[path] = self._hash(path)
        return self._digests[path]

    def _hash(self, path: str) -> str | NoDigest:
        exists = self.exists(path)
        real = self._inside(path)
        if real is None:
            return NoDigest.OUTSIDE
        if not is_regular(self.watched[path]):
            return NoDigest.NOT_A_FILE if exists else NoDigest.MISSING
        try:
            with open(real, "rb") as file:
                return "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()
        except OSError:
            return NoDigest.UNREADABLE

    def _inside(self, path: str) -> str | None:
        if self.is_remote(path):
            return None
        try:
            real = real_path(self.locate(path))
        except ValueError:  # a character that no file name can hold
            real = os.path.abspath(self.locate(path))
        return real if self.root and contains(self.root, real) else None

    def listing(self, folder: str) -> list[str]:
        real = self._inside(folder)
        if real is None:
            return []
        with contextlib.suppress(OSError, ValueError), os.scandir(real) as entries:
            here = (e for e in entries if not (e.is_symlink() and shares.is_remote(e.path)))
            return sorted(entry.name + "/" * entry.is_dir() for entry in here)
        return []

    def released(self) -> list[str]:
        """The full paths of the files that could not be hashed, and now can."""
        failed = (path for path, found in self._digests.items() if found is NoDigest.UNREADABLE)
        paths = [os.path.normpath(path) for path in map(self.locate, failed) if can_read(path)]
        return paths + [path for other in self._others.values() for path in other.released()]

    def refresh(self, reported: Collection[str]) -> list[str]:
        """Forget and return the paths that have changed, or were `reported` to have."""
        changed = [
            path
            for path, known in self.watched.items()
            if signature(self.locate(path)) != known
            or os.path.normpath(self.locate(path)) in reported
            or (path in self._ignore_files and self._ignore_files[path].has_changed())
        ]
        for path in changed:
            del self.watched[path]
            self._digests.pop(path, None)
            self._source_hashes.pop(path, None)
            self._ignore_files.pop(path, None)
        return changed + [
            path for other in self._others.values() for path in other.refresh(reported)
        ]
