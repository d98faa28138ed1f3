"""Caches which files have no finding, so that their rules need not run again.

A clean result is kept as the keys that the rules read, and a proof: one digest of the settings and
of the answer to each key. It holds for as long as asking the same keys gives the same proof.
"""

import contextlib
import hashlib

from huoban_lsp.project.document import Document, File
from huoban_lsp.project.index import DISK_QUESTIONS, OWN, REPORTED, Key, Membership
from huoban_lsp.project.names import CAPABILITY
from huoban_lsp.project.summary import is_identifier
from huoban_lsp.rules.checker import ERRORS_OF
from huoban_lsp.workspace.cache import CLEAN, SUMMARY, Cache
from huoban_lsp.workspace.scope import Scope

_NO_FINDING = "0"
_SUPPRESSED = "1"

# A key that contains either of these is not cached.
_BETWEEN_PARTS = "\t"
_BETWEEN_KEYS = "\n"


class _Unprovable(Exception):
    """A key cannot be cached: its answer cannot be computed again, or it may be private."""


class CleanFiles:
    """Valid for one project, while it does not change.

    With `even_if_silenced`, a finding counts although a setting or a comment hides it.
    """

    def __init__(self, scope: Scope, cache: Cache, *, even_if_silenced: bool) -> None:
        self._even_if_silenced = even_if_silenced
        self._scope, self._project, self._cache = scope, scope.project, cache
        self._settings = _shortened(ascii((scope.root, scope.settings.text)))
        self._answers: dict[str, bytes] = {}

    def has(self, file: File) -> bool:
        kept = self._cache.entries[CLEAN].get(file.digest)
        if kept is None:
            return False
        state, proof, keys = kept.split(" ", 2)
        try:
            return self._counts(state) and proof == self._proof(file, keys)
        except _Unprovable:
            return False

    def check(self, file: File) -> bool:
        """Run the rules, and tell whether the file is clean. If so, the cache will know."""
        checker = self._scope.checker
        reads = checker.reads_if_clean(file.path)
        if reads is None:
            return False
        documents = self._project.sources[file.path].documents
        state = _SUPPRESSED if any(map(checker.unfiltered, documents)) else _NO_FINDING
        checker.invalidate((), [file.path])
        # A broken file has no summary, and what its rules look up may be any of its text.
        if file.digest in self._cache.entries[SUMMARY]:
            with contextlib.suppress(_Unprovable):
                keys = _BETWEEN_KEYS.join(map(_written, reads))
                self._cache.put(CLEAN, file.digest, f"{state} {self._proof(file, keys)} {keys}")
        return self._counts(state)

    def _counts(self, state: str) -> bool:
        return state == _NO_FINDING or not self._even_if_silenced

    def _proof(self, file: File, keys: str) -> str:
        parts = [self._settings, _described(self._project.membership(file.path)).encode()]
        for key in keys.split(_BETWEEN_KEYS) if keys else ():
            answer = self._answers.get(key)
            if answer is None:
                answer = self._answers[key] = _shortened(self._answer(key.split(_BETWEEN_PARTS)))
            parts.append(answer)
        return hashlib.sha256(b"\n".join(parts)).hexdigest()[:32]

    def _answer(self, key: list[str]) -> str:
        """Text that changes whenever what a rule would learn from the key does."""
        project, head = self._project, key[0]
        if len(key) == 1:
            return repr(sorted(project.names(head)))
        if head == REPORTED:
            return repr((project.standing(key[1]), project.is_checked(key[1])))
        if head in DISK_QUESTIONS:
            disk, path = project.disk.at(key[1]), key[2]
            # A path that does not exist may really be a URL with a password.
            if not disk.exists(path):
                raise _Unprovable
            return repr(getattr(disk, head)(path))
        if head == ERRORS_OF or not is_identifier(key[1]):
            raise _Unprovable
        documents = project.indexed(head, key[1])
        if head == CAPABILITY:
            return repr(bool(documents))
        return " ".join(sorted(map(self._describe, documents)))

    def _describe(self, document: Document) -> str:
        file = document.file
        if not file.digest:
            raise _Unprovable
        return file.digest + _described(self._project.membership(file.path))


def _written(key: Key) -> str:
    written = _BETWEEN_PARTS.join(key)
    if _BETWEEN_KEYS in written or written.count(_BETWEEN_PARTS) >= len(key):
        raise _Unprovable
    return written


def _described(membership: Membership) -> str:
    if membership == OWN:
        return ""
    kinds = None if membership.kinds is None else sorted(membership.kinds)
    return ascii((membership.standing.name, kinds, membership.source_root))


def _shortened(text: str) -> bytes:
    """Only a long answer is worth hashing."""
    raw = text.encode(errors="surrogatepass")
    return raw if len(raw) < 100 else hashlib.sha256(raw).hexdigest().encode()
