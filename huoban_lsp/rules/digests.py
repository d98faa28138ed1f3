"""Checks digests against what they cover, unless that part has an error of its own."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import partial

from huoban_lsp.findings import Finding, Fix, Refusal, Related, Severity
from huoban_lsp.i18n import N_, _
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import NoDigest
from huoban_lsp.protocol.digests import (
    COVERED,
    SNAPSHOT_KEYS,
    TODAY,
    covered,
    file_path,
    pinned_inputs,
    snapshot_digest,
)
from huoban_lsp.protocol.snapshot import new_snapshot
from huoban_lsp.protocol.staleness import is_stale_hash
from huoban_lsp.rules import path_fixes
from huoban_lsp.rules.bindings import UNBOUND_ROLE
from huoban_lsp.rules.declaration import FLOW, RUN, Context, Example, check, rule
from huoban_lsp.rules.inputs import UNBOUND_INPUT
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import code

_ARTIFACT = "records/harbour-claims.yaml"

MISSING_FILE = rule(
    "missing-file",
    Severity.ERROR,
    what=N_("A Run's input file, or an Artifact's file, that is not in the project."),
    why=N_("Its hash cannot be verified on any machine. Relative paths start at the project root."),
    example=Example(_ARTIFACT, "path: records/harbour-claims.md", "path: harbour-claims.md"),
)
HASH_MISMATCH = rule(
    "hash-mismatch",
    Severity.ERROR,
    what=N_("A `hash` that is not that of the file, object or Preflight report that it pins."),
    why=N_("The content has changed since it was pinned, and Preflight fails."),
    example=Example("inputs/harbour-interview.md", "#", "Added after the Run was locked.\n#"),
)
STALE_SNAPSHOT = rule(
    "stale-snapshot",
    Severity.ERROR,
    what=N_("A snapshot hash that no longer matches the part of the plan that it locks."),
    why=N_("The plan has changed since it was locked. Review the change, then re-lock the Run."),
    example=Example(FLOW, "timeoutSeconds: 60", "timeoutSeconds: 90"),
    for_preflight=False,
)
UNMERGED_REF_HASH = rule(
    "unmerged-ref-hash",
    Severity.WARNING,
    what=N_("A `profileRefHash` or `policyRefHash` of the Run's own list, without the Flow's."),
    why=N_(
        "Upstream's glossary allows that reading, but its specification and Preflight use the "
        "merged list."
    ),
    example=Example(
        RUN,
        "policyRefHash: sha256:e6431c3aeb36e63aed164689747cc1eb0d67d453c84b8af36258195ee1147c1f",
        "policyRefHash: sha256:4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945",
    ),
)
MISSING_SNAPSHOT = rule(
    "missing-snapshot",
    Severity.HINT,
    what=N_("A Run with no `snapshot`."),
    why=N_("That is fine in a draft, but Preflight fails until the Run is locked."),
    example=Example(
        "registry.yaml",
        "    name: editorial-rules",
        "    name: editorial-rules\n---\napiVersion: huoban.dev/v1alpha1\nkind: Run\n"
        "metadata: {name: draft}\nspec: {flowRef: {name: news-brief}}",
    ),
)
STALE_PREFLIGHT = rule(
    "stale-preflight",
    Severity.WARNING,
    what=N_("A `status.preflight` that was made for another `spec`, or differs from its report."),
    why=N_("A runner rejects such evidence. Run Preflight again."),
    example=Example(
        RUN,
        "  currentStage: fact-check",
        "  currentStage: fact-check\n  preflight:\n    scope: {type: run}\n"
        f"    snapshotHash: sha256:{'0' * 64}\n"
        "    checkedAt: 2026-07-23T09:00:00Z\n    reportRef: {name: harbour-claims}",
    ),
)


def _touches(findings: Sequence[Finding], node: Node) -> bool:
    """Whether a finding starts in the node. The findings must be in the order of the text."""
    at = bisect_left(findings, node.label.start, key=_start)
    return bool(node) and at < len(findings) and findings[at].start <= node.end


def _start(finding: Finding) -> int:
    return finding.start


def _is_settled(cx: Context, document: Document, node: Node) -> bool:
    """Whether a part is free of reported mistakes, so that its digest is worth comparing."""
    if node and document is not cx.document and not cx.errors_of(document):
        # Whatever is wrong with it, no one is told, so it cannot excuse a digest.
        return not document.tree.damage
    if not document.is_sound(node):
        return False
    # A field of `spec` that lost its indentation shows as a fault of the root.
    return document.is_sound(document.root) and not _touches(cx.errors_of(document), node)


def _is_list_settled(cx: Context, document: Document, key: str) -> bool:
    if key in document.spec:
        return _is_settled(cx, document, document.spec[key]) and document.is_sound(document.spec)
    return document.is_well_formed or (
        document.is_sound(document.spec) and not document.tree.damage
    )


def _relock(cx: Context, title: str) -> list[Fix]:
    try:
        return [Fix(title, new_snapshot(cx.project, cx.document).edits)]
    except Refusal:
        return []


def _rehash(cx: Context, node: Node, digest: str) -> list[Fix]:
    whole = _relock(cx, _("Re-lock this Run")) if "snapshot" in cx.spec else []
    return [*whole, Fix(_("Update this hash"), [cx.document.file.writer.respell(node, digest)])]


def _compare_file(cx: Context, path: Node, written: Node, found: str | NoDigest) -> None:
    if not cx.document.is_sound(path):
        return
    if found in (NoDigest.MISSING, NoDigest.NOT_A_FILE):
        message = (
            _("There is no file {path} under the project root.")
            if found is NoDigest.MISSING
            else _("{path} is not a regular file.")
        )
        fixes = partial(path_fixes.fixes, cx, path, written.text)
        cx.report(MISSING_FILE, path, message.format(path=code(path.text)), fixes=fixes)
    else:
        message = _("This is not the hash of {subject} as it is now.")
        _compare(cx, written, found, message.format(subject=code(path.text)))


def _compare(
    cx: Context, written: Node, found: str | NoDigest, message: str, *related: Related
) -> None:
    if isinstance(found, str) and cx.document.is_sound(written) and written.text != found:
        fixes = partial(_rehash, cx, written, found)
        cx.report(HASH_MISMATCH, written, message, related=related, fixes=fixes)


@check("Artifact", late=True)
def artifact_content(cx: Context) -> None:
    artifact, written = cx.document, cx.spec["hash"]
    data = cx.spec["contentRef"]["data"]
    if path := file_path(cx.spec):
        _compare_file(cx, path, written, cx.project.file_digest(artifact, path.text))
    elif artifact.is_report and _is_settled(cx, artifact, data):
        message = _("This is not the hash of the report's `data`.")
        _compare(cx, written, TODAY.digest(artifact, data), message)


@check("Run", late=True)
def run_digests(cx: Context) -> None:
    if not cx.is_record:
        _inputs(cx)
    if "snapshot" in cx.spec:
        unchanged = False not in [_snapshot(cx, key) for key in SNAPSHOT_KEYS]
    else:
        unchanged = True
        if (
            not cx.is_record
            and cx.document.is_sound(cx.spec)
            and cx.document.is_sound(cx.document.root)
        ):
            message = _("This Run has no snapshot, so it cannot pass Preflight until it is locked.")
            fixes = partial(_relock, cx, _("Lock this Run"))
            cx.report(MISSING_SNAPSHOT, cx.spec.label, message, fixes=fixes)
    written = cx.document.root["status"]["preflight"]["snapshotHash"]
    if unchanged and cx.document.is_sound(written) and _is_settled(cx, cx.document, cx.spec):
        if written.text != TODAY.digest(cx.document, cx.spec):
            message = _("This Preflight evidence is for another `spec`. Run Preflight again.")
            cx.report(STALE_PREFLIGHT, written, message)


def _inputs(cx: Context) -> None:
    for binding, subject, found, target in pinned_inputs(cx.project, cx.document):
        if not target:
            if file_path(binding):
                _compare_file(cx, subject, binding["hash"], found)
        elif _is_settled(cx, target, target.spec) and not _touches(
            cx.errors_of(cx.document), binding
        ):
            message = _("This is not the hash of {subject} as it is now.")
            there = target.related(target.name_node, _("Defined here"))
            _compare(cx, binding["hash"], found, message.format(subject=code(target)), there)


def _snapshot(cx: Context, key: str) -> bool:
    """Report one hash if it is stale. False if the Run's own part differs, reported or not."""
    run, flow, written = cx.document, cx.flow, cx.spec["snapshot"][key]
    field = COVERED.get(key, "")
    on_flow = not field or field.endswith("Refs")
    if not run.is_sound(written) or (on_flow and not flow):
        return True
    if not is_stale_hash(run, flow, key):
        return True

    if not field:
        settled = flow is not None and _is_settled(cx, flow, flow.spec)
    else:
        gap = {"bindings": UNBOUND_ROLE, "inputBindings": UNBOUND_INPUT}.get(field)
        settled = (
            _is_list_settled(cx, run, field)
            and (not on_flow or flow is None or _is_list_settled(cx, flow, field))
            and not any(error.rule == gap for error in cx.errors_of(run))
            and not _touches(sorted(cx.findings, key=_start), cx.spec[field])
        )
    if not settled:
        return False
    found, message = STALE_SNAPSHOT, _("{part} changed after this Run was locked.")
    if field.endswith("Refs") and written.text == snapshot_digest(key, run, None):
        found = UNMERGED_REF_HASH
        message = _("This hashes only the Run's own {part}. Preflight merges in the Flow's.")
    parts = (place for place in covered(key, run, flow) if place.node)
    related = [owner.related(part.label, _("The locked part is here")) for owner, part in parts]
    fixes = partial(_relock, cx, _("Re-lock this Run"))
    message = message.format(part=code(field or f"{flow}.spec"))
    cx.report(found, written, message, related=related, fixes=fixes)
    return found == UNMERGED_REF_HASH
