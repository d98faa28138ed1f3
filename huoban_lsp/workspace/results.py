"""Keeps the answer to a question about a file, such as its findings, from one run to the next.

An answer is kept with the keys that were looked up to get it, and a proof: one digest of the
settings and of what each key led to. It holds for as long as the same keys give the same proof.
"""

import contextlib
import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar, cast

from huoban_lsp.findings import Finding, Related, Severity
from huoban_lsp.i18n import language
from huoban_lsp.project.document import File
from huoban_lsp.project.index import DISK_QUESTIONS, OWN, REPORTED, UNTRACKED, Key
from huoban_lsp.project.names import CAPABILITY
from huoban_lsp.project.source import Source
from huoban_lsp.protocol.public_text import is_defined, is_public
from huoban_lsp.protocol.redaction import quotations
from huoban_lsp.rules.checker import Checker
from huoban_lsp.workspace.files import Files

T = TypeVar("T")

FINDINGS = "findings"

# Neighbouring files look up much the same keys, so a large project need not remember all.
_MOST_REMEMBERED = 20_000
# A key that contains either of these is not cached.
_BETWEEN_PARTS = "\t"
_BETWEEN_KEYS = "\n"


class _Unprovable(Exception):
    """What a key leads to cannot be told again, or the key may be private."""


def table_of(question: str) -> str:
    return f"{question}.{language()}"


class Results:
    """The answers about one project's files. Call `reset` after any change to the project."""

    def __init__(self, checker: Checker, files: Files) -> None:
        self.settings_text = ""
        self._checker, self._project, self._files = checker, checker.project, files
        # For each key as it is written in the cache: the key, and what it leads to.
        self._looked_up: dict[str, tuple[Key, bytes]] = {}
        self._written: dict[Key, str] = {}

    def reset(self) -> None:
        self._looked_up.clear()
        self._written.clear()

    def findings(self, source: Source) -> list[Finding]:
        """What to show for a file. They have no fixes: ask the checker for those."""

        def check() -> list[Any]:
            found = self._checker.findings(source.file.path)
            self._files.keep_outlines(source)
            return [
                (f.rule, f.start, f.end, f.message, f.severity, f.related, f.safe) for f in found
            ]

        rows = self.answer(FINDINGS, source.file, check, _quoted)
        return [
            Finding(rule, start, end, text, Severity(level), [Related(*r) for r in at], None, safe)
            for rule, start, end, text, level, at, safe in rows
        ]

    def answer(
        self,
        question: str,
        file: File,
        work: Callable[[], T],
        users_text: Callable[[T], Iterable[str]] = lambda _answer: (),
    ) -> T:
        """What `work` gives, or gave. That must be JSON's data, and come from the project alone.

        `users_text` lists the parts of an answer that are not our own words. The answer is kept
        only if all of them are public.
        """
        cache, table, project = self._files.cache, table_of(question), self._project
        is_open = project.root in cache.paths
        if len(self._looked_up) > _MOST_REMEMBERED:
            self.reset()
        if is_open and (kept := cache.table(table).get(file.digest)):
            proof, answer, *keys = kept.split(_BETWEEN_KEYS)
            if self._holds(proof, file, keys):
                # Most files have no finding, and this spares them a call.
                return cast(T, [] if answer == "[]" else json.loads(answer))
        with project.recording() as reads:
            found = work()
        # The cache has no summary of a broken file, in which any text may be anywhere.
        if is_open and self._files.has_summary(file) and not self._checker.crashed:
            with contextlib.suppress(_Unprovable):
                keys = list(set(map(self._write, self._checker.all_reads(file.path, reads))))
                if all(is_public(project, text) for text in users_text(found)):
                    entry = _BETWEEN_KEYS.join([self._proof(file, keys), json.dumps(found), *keys])
                    cache.put(table, file.digest, entry)
        return found

    def _holds(self, proof: str, file: File, keys: list[str]) -> bool:
        try:
            if proof != self._proof(file, keys):
                return False
        except _Unprovable:
            return False
        if self._files.is_watched:
            self._checker.note_reads(file.path, [self._looked_up[key][0] for key in keys])
        return True

    def _proof(self, file: File, keys: list[str]) -> str:
        known = self._looked_up
        parts = [(known.get(key) or self._look_up(key))[1] for key in ("", *keys)]
        parts.append(self._describe(file).encode())
        return hashlib.sha256(b"\n".join(parts)).hexdigest()[:32]

    def _look_up(self, written: str) -> tuple[Key, bytes]:
        key = tuple(written.split(_BETWEEN_PARTS))
        raw = self._outcome(key).encode(errors="surrogatepass")
        # Only a long outcome is worth hashing.
        self._looked_up[written] = key, raw if len(raw) < 100 else hashlib.sha256(raw).digest()
        return self._looked_up[written]

    def _outcome(self, key: Key) -> str:
        """Text that changes whenever what could be learnt from the key does."""
        project, head = self._project, key[0]
        if not head:
            return ascii((project.root, self.settings_text))
        if len(key) == 1:
            return repr(list(project.names(head)))
        if head == REPORTED:
            return repr((project.standing(key[1]), project.is_checked(key[1])))
        if head in DISK_QUESTIONS:
            return repr(project.ask_disk(*key))
        documents = project.indexed(head, key[1])
        if head == CAPABILITY:
            return repr(bool(documents))
        return " ".join(sorted([self._describe(document.file) for document in documents]))

    def _describe(self, file: File) -> str:
        if not file.digest:
            raise _Unprovable
        membership = self._project.membership(file.path)
        if membership is OWN:
            return file.digest
        kinds = None if membership.kinds is None else sorted(membership.kinds)
        return file.digest + ascii((membership.standing.name, kinds, membership.source_root))

    def _write(self, key: Key) -> str:
        if key not in self._written:
            parts = self._public_key(key)
            if any(_BETWEEN_KEYS in part or _BETWEEN_PARTS in part for part in parts):
                raise _Unprovable
            self._written[key] = _BETWEEN_PARTS.join(parts)
        return self._written[key]

    def _public_key(self, key: Key) -> Key:
        """A name or a path that leads to nothing may be a private value in the wrong field."""
        project, head = self._project, key[0]
        if key == UNTRACKED:
            raise _Unprovable
        if head in DISK_QUESTIONS:
            if not (project.ask_disk("exists", *key[1:]) or is_public(project, key[2])):
                raise _Unprovable
        elif len(key) > 1 and head != REPORTED and key[1] and not is_defined(project, key[1]):
            if project.indexed(head, key[1]):
                raise _Unprovable
            # It leads to nothing for as long as its group has the same names.
            return (head,)
        return key


def _quoted(findings: list[Any]) -> Iterator[str]:
    for _rule, _start, _end, message, _level, related, _safe in findings:
        for text in message, *(place.message for place in related):
            yield from quotations(text)
