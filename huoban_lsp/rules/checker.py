"""Runs the rules on a project's files, and keeps each result until something it read changes."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any

from huoban_lsp.findings import Finding, Fix, Fixes, Severity
from huoban_lsp.i18n import _
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Key, Project
from huoban_lsp.project.resolve import flow_of, is_record
from huoban_lsp.protocol.redaction import Redactor
from huoban_lsp.rules import headers, suppressions
from huoban_lsp.rules.declaration import RULES, Context, checks_for

OFF = "off"
# With a path, the key that stands for all that the early checks of that file read.
ERRORS_OF = "errors of"


class Checker:
    """Checks one project.

    `levels` maps a rule id to a severity or OFF. `crashed` are files on which a check raised.
    """

    def __init__(self, project: Project, levels: Mapping[str, str]) -> None:
        self.project = project
        self.levels = levels
        self.crashed: set[str] = set()
        self._early: dict[str, dict[Document, list[Finding]]] = {}
        self._late: dict[str, dict[Document, list[Finding]]] = {}
        # The errors that are shown: of the early checks, and of syntax and schema alone.
        self._errors: dict[str, dict[Document, list[Finding]]] = {}
        self._schema_errors: dict[str, dict[Document, list[Finding]]] = {}
        self._readers: dict[Key, set[str]] = {}
        # What each file read. A large project has many equal keys, so `_keys` has one of each.
        self._reads: dict[str, list[Key]] = {}
        self._keys: dict[Key, Key] = {}

    def invalidate(self, keys: Iterable[Key], paths: Iterable[str] = ()) -> set[str]:
        """Forget these files' results and all that read these keys. Returns the files."""
        stale = set(paths)
        if not self._reads:
            return stale
        stale.update(*(self._readers.get(key, ()) for key in keys))
        stale.update(*[self._readers.get((ERRORS_OF, path), ()) for path in stale])
        self.crashed -= stale
        for path in stale:
            for table in self._tables():
                table.pop(path, None)
            for key in self._reads.pop(path, ()):
                readers = self._readers[key]
                readers.remove(path)
                if not readers:
                    del self._readers[key], self._keys[key]
        return stale

    def forget(self, path: str) -> None:
        """Frees what is kept for a file that has not changed, so a crash still counts."""
        if path in self._reads:
            crashed = set(self.crashed)
            self.invalidate((), [path])
            self.crashed = crashed

    def forget_findings(self) -> None:
        """Drops the findings, which refer to nodes of released trees. Dependencies are kept."""
        for table in self._tables():
            table.clear()

    def _tables(self) -> tuple[dict[str, Any], ...]:
        return self._early, self._late, self._errors, self._schema_errors

    def findings(self, path: str) -> list[Finding]:
        """What to show for a file, in order, each with its severity."""
        source = self.project.sources.get(path)
        return [finding for d in (source.documents if source else ()) for finding in self.shown(d)]

    def all_reads(self, path: str, others: Iterable[Key]) -> set[Key]:
        """These keys and those that the file's checks read, with each ERRORS_OF spelt out."""
        keys = {*others, *self._reads.get(path, ())}
        for key in [key for key in keys if key[0] == ERRORS_OF]:
            keys.update(self._reads.get(key[1], ()))
        return {key for key in keys if key[0] != ERRORS_OF}

    def unfiltered(self, document: Document) -> list[Finding]:
        """A document's findings, before settings and suppressions apply."""
        return _once_each(document, self._raw(document))

    def _raw(self, document: Document) -> list[Finding]:
        return [f for late in (False, True) for f in self._result(document, late=late)]

    def shown(self, document: Document) -> list[Finding]:
        raw = self._raw(document)
        silencers = suppressions.suppressions(document)
        if not (raw or silencers):
            return []
        idle = silencers.idle(raw)
        if idle and self._is_all_checked(document):
            off = {rule for rule, level in self.levels.items() if level == OFF}
            raw += suppressions.unused(document.file, idle, off)
        shown = _once_each(document, self._effective(raw, silencers))
        if is_record(self.project, document):
            shown = [finding._replace(fixes=None, safe=False) for finding in shown]
        return sorted(shown, key=lambda finding: (finding.start, finding.end, finding.rule))

    def errors(self, document: Document) -> list[Finding]:
        """The errors that fail Preflight, which no setting or comment can take away."""
        if is_record(self.project, document):
            found = [f for late in (False, True) for f in self._run(document, late, as_live=True)]
        else:
            found = self._raw(document)
        found = [finding for finding in found if RULES[finding.rule].for_preflight]
        return [f for f in found if (f.severity or RULES[f.rule].severity) is Severity.ERROR]

    def _is_all_checked(self, document: Document) -> bool:
        """Whether every rule ran. Some are skipped when the document or its Flow is broken."""
        flow = flow_of(self.project, document)
        return not document.tree.damage and (not flow or flow is document or flow.is_well_formed)

    def _effective(
        self, findings: Iterable[Finding], silencers: suppressions.Silencers
    ) -> Iterator[Finding]:
        for finding in findings:
            level = (
                self.levels.get(finding.rule) or finding.severity or RULES[finding.rule].severity
            )
            if level != OFF and not silencers.silence(finding):
                yield finding._replace(severity=Severity(level))

    def _early_errors(self, document: Document) -> list[Finding]:
        path = document.file.path
        self.project.reads.add((ERRORS_OF, path))
        known = self._errors.setdefault(path, {})
        if document not in known:
            known[document] = self._errors_in(document, self._result(document, late=False))
        return self._if_reported(document, known[document])

    def _shows_schema_error(self, document: Document) -> bool:
        known = self._schema_errors.setdefault(document.file.path, {})
        if document not in known:
            known[document] = self._errors_in(document, _syntax_and_schema_findings(document))
        return bool(self._if_reported(document, known[document]))

    def _errors_in(self, document: Document, findings: list[Finding]) -> list[Finding]:
        """The errors left after settings and suppressions, in the order of the text."""
        shown = self._effective(findings, suppressions.suppressions(document)) if findings else ()
        errors = (finding for finding in shown if finding.severity is Severity.ERROR)
        return sorted(errors, key=lambda finding: finding.start)

    def _if_reported(self, document: Document, errors: list[Finding]) -> list[Finding]:
        """The errors, if the user sees them. An unseen error may not silence another finding."""
        return errors if errors and self.project.is_reported(document) else []

    def _result(self, document: Document, *, late: bool) -> list[Finding]:
        """The rules' findings, kept for next time, before settings and suppressions apply."""
        path, project = document.file.path, self.project
        results = (self._late if late else self._early).setdefault(path, {})
        if document not in results:
            with project.recording() as reads:
                results[document] = self._run(document, late)
            self.note_reads(path, reads)
        return results[document]

    def note_reads(self, path: str, keys: Iterable[Key]) -> None:
        """From now on, a change to one of these keys makes the file stale."""
        known = self._reads.setdefault(path, [])
        for key in keys:
            readers = self._readers.setdefault(key, set())
            if path not in readers:
                readers.add(path)
                known.append(self._keys.setdefault(key, key))

    def _run(self, document: Document, late: bool, *, as_live: bool = False) -> list[Finding]:
        checks = checks_for(document.kind, late=late)
        if headers.has_unknown_version(document):
            checks = [] if late else [headers.unknown_version]
        if not checks:
            return []
        cx = Context(
            self.project, document, self._early_errors, self._shows_schema_error, as_live=as_live
        )
        for check in checks:
            try:
                check(cx)
            except Exception:
                import traceback

                self.crashed.add(document.file.path)
                print(f"{check.__name__} failed on {document.file.path}", file=sys.stderr)
                traceback.print_exc()
        # A fix refers to its context, which must not refer back.
        findings, cx.findings = cx.findings, []
        redactor = Redactor(self.project, document)
        return [f._replace(message=redactor.message(f.message, f.start)) for f in findings]


def _syntax_and_schema_findings(document: Document) -> list[Finding]:
    return [*document.tree.problems, *document.verdict.findings]


def _once_each(document: Document, findings: Iterable[Finding]) -> list[Finding]:
    """Merges findings that aliases repeat into one at the anchor, with related places."""
    aliases = document.tree.aliases
    if not aliases:
        return list(findings)
    anchors = {alias.start: alias.origin.start for alias in aliases}
    groups: dict[tuple[str, int, str], list[Finding]] = {}
    for finding in sorted(findings, key=lambda finding: finding.start):
        start = anchors.get(finding.start, finding.start)
        groups.setdefault((finding.rule, start, finding.message), []).append(finding)
    unique: list[Finding] = []
    for finding, *repeats in groups.values():
        uses = (a for a in aliases if a.origin.start <= finding.start < a.origin.end)
        related = [
            document.related(alias, _("Used again here"))
            for alias in islice(uses, 10 if len(unique) < 100 else 0)
        ]
        fixes = finding.fixes and partial(_for_each_place, finding.fixes, 1 + len(repeats))
        unique.append(finding._replace(related=[*finding.related, *related], fixes=fixes))
    return unique


def _for_each_place(fixes: Fixes, count: int) -> Iterator[Fix]:
    """Repeats a fix's edits once for each aliased place, as the proof expects."""
    return (fix._replace(edits=list(fix.edits) * count) for fix in fixes())
