"""Runs the rules on a project's files, and keeps each result until something it read changes."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from huoban_lsp.findings import Finding, Fix, Fixes, Severity
from huoban_lsp.i18n import _
from huoban_lsp.model.document import Document
from huoban_lsp.model.project import Key, Project
from huoban_lsp.model.redaction import Redactor
from huoban_lsp.model.resolve import flow_of, is_record
from huoban_lsp.rules import headers, suppressions
from huoban_lsp.rules.declaration import RULES, Context, checks_for

OFF = "off"


class _Result(NamedTuple):
    """Findings as the rules gave them, before settings and suppressions."""

    findings: list[Finding]
    reads: set[Key]


class Checker:
    """`levels` maps a rule id to a severity or OFF. `crashed` are files on which a check raised."""

    def __init__(self, project: Project, levels: Mapping[str, str]) -> None:
        self.project = project
        self.levels = levels
        self.crashed: set[str] = set()
        self._early: dict[str, dict[Document, _Result]] = {}
        self._late: dict[str, dict[Document, _Result]] = {}
        self._readers: dict[Key, set[str]] = {}

    def invalidate(self, keys: Iterable[Key], paths: Iterable[str] = ()) -> set[str]:
        """Forget these files' results and all that read these keys. Returns the files."""
        stale = set(paths).union(*(self._readers.get(key, ()) for key in keys))
        self.crashed -= stale
        for path in stale:
            results = [*self._early.pop(path, {}).values(), *self._late.pop(path, {}).values()]
            for key in set[Key]().union(*(result.reads for result in results)):
                readers = self._readers[key]
                readers.remove(path)
                if not readers:
                    del self._readers[key]
        return stale

    def findings(self, path: str) -> list[Finding]:
        """What to show for a file, in order, each with its severity."""
        source = self.project.sources.get(path)
        return [finding for d in (source.documents if source else ()) for finding in self.shown(d)]

    def unfiltered(self, document: Document) -> list[Finding]:
        """Before settings and suppressions."""
        return _once_each(document, self._raw(document))

    def _raw(self, document: Document) -> list[Finding]:
        return [f for late in (False, True) for f in self._result(document, late=late).findings]

    def shown(self, document: Document) -> list[Finding]:
        raw = self._raw(document)
        silencers = suppressions.suppressions(document)
        if not (raw or silencers):
            return []
        idle = [s for s in silencers if not any(map(s.silences, raw))]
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
        """A broken document, or a broken Flow, puts rules to sleep that a comment may be for."""
        flow = flow_of(self.project, document)
        return not document.tree.damage and (not flow or flow is document or flow.is_well_formed)

    def _effective(
        self, findings: Iterable[Finding], silencers: Sequence[suppressions.Suppression]
    ) -> Iterator[Finding]:
        for finding in findings:
            level = (
                self.levels.get(finding.rule) or finding.severity or RULES[finding.rule].severity
            )
            if level != OFF and not any(silencer.silences(finding) for silencer in silencers):
                yield finding._replace(severity=Severity(level))

    def _early_errors(self, document: Document) -> list[Finding]:
        findings, reads = self._result(document, late=False)
        self.project.reads |= reads
        return self._shown_errors(document, findings)

    def _shows_schema_error(self, document: Document) -> bool:
        return bool(self._shown_errors(document, _syntax_and_schema_findings(document)))

    def _shown_errors(self, document: Document, findings: list[Finding]) -> list[Finding]:
        """Only an error that someone is shown may excuse another."""
        if not (findings and self.project.is_reported(document)):
            return []
        shown = self._effective(findings, suppressions.suppressions(document))
        return [finding for finding in shown if finding.severity is Severity.ERROR]

    def _result(self, document: Document, *, late: bool) -> _Result:
        path, project = document.file.path, self.project
        results = (self._late if late else self._early).setdefault(path, {})
        if document not in results:
            outer, project.reads = project.reads, set()
            results[document] = _Result(self._run(document, late), project.reads)
            for key in project.reads:
                self._readers.setdefault(key, set()).add(path)
            project.reads = outer
        return results[document]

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
    """What aliases repeat is reported at the anchor, with the aliases as related places."""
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
    """A fix is meant for every place that has the mistake, and for no other."""
    return (fix._replace(edits=list(fix.edits) * count) for fix in fixes())
