"""Preflight's checks of a Run's inputs: that each is bound, and that its content is available."""

from huoban_lsp.i18n import _
from huoban_lsp.preflight.checklist import RESOLVED, WHOLE_RUN, Checklist, failure
from huoban_lsp.preflight.readiness import FALSE, TRUE, UNKNOWN, Outcome, not_supported
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import NoDigest, Project
from huoban_lsp.protocol.digests import Pinned, file_path, pinned_inputs
from huoban_lsp.protocol.redaction import Redactor
from huoban_lsp.protocol.staleness import is_stale_pin
from huoban_lsp.protocol.unbound import unbound_inputs
from huoban_lsp.rules.digests import HASH_MISMATCH, MISSING_FILE
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import code, why_not_opened


def check_inputs(checks: Checklist, run: Document, flow: Document) -> None:
    bound = run.spec["inputBindings"]
    for name in unbound_inputs(run, flow):
        message = _("The required input {name} is not bound.").format(name=code(name))
        offset = (bound or run.spec).label.start
        outcome = Outcome(FALSE, "InputBindingMissing", message)
        checks.add(f"input.{name}", run, offset, WHOLE_RUN, outcome, type="inputBinding")
    pins = {pinned.binding: pinned for pinned in pinned_inputs(checks.project, run)}
    # In a broken Run, a line of a private value can pass for the name of an input.
    redactor = Redactor(checks.project, run)
    for name, binding in bound.fields.items():
        errors = checks.cover(run, binding)
        unresolved = [error for error in errors if error.rule not in (MISSING_FILE, HASH_MISMATCH)]
        resolution = failure(unresolved[0]) if unresolved else RESOLVED
        if errors:
            readiness = failure(errors[0])
        elif binding in pins and not file_path(binding):
            readiness = _pinned_object(checks, run, pins[binding])
        else:
            readiness = _content(checks.project, run, binding)
        offset = binding.label.start
        id = f"input.{redactor.text(name, offset)}"
        checks.add(id, run, offset, WHOLE_RUN, resolution, readiness, type="inputBinding")


def _pinned_object(checks: Checklist, run: Document, pinned: Pinned) -> Outcome:
    binding, target = pinned.binding, pinned.target
    if target is None:
        return checks.find(run, binding["objectRef"] or binding["artifactRef"], "")[1]
    is_artifact = target.kind == "Artifact"
    if errors := checks.errors(target) if is_artifact else checks.own_errors(target):
        return failure(errors[0])
    if is_stale_pin(pinned):
        message = _("This is not the hash of {subject} as it is now.")
        return Outcome(FALSE, "HashMismatch", message.format(subject=code(target)))
    return _content(checks.project, target, target.spec) if is_artifact else RESOLVED


def _content(project: Project, owner: Document, holder: Node) -> Outcome:
    """Whether the content that an input binding or an Artifact points to is available."""
    content = holder["contentRef"]
    if path := file_path(holder):
        if project.disk.at(project.root_of(owner)).is_remote(path.text):
            return Outcome(UNKNOWN, "RemotePathNotOpened", why_not_opened(path.text))
        if isinstance(project.file_digest(owner, path.text), NoDigest):
            message = _("{path} is outside the project or unreadable, so it is not hashed.")
            return Outcome(UNKNOWN, "ContentUnverified", message.format(path=code(path.text)))
    elif content["type"].text == "url":
        message = _("{url} is an input, and inputs are never fetched.")
        return Outcome(UNKNOWN, "ContentUnverified", message.format(url=code(content["url"].text)))
    elif content["type"].text == "gitBlob":
        return Outcome(UNKNOWN, "ContentUnverified", _("A Git blob is not fetched offline."))
    elif owner.kind == "Artifact" and not content:
        return Outcome(UNKNOWN, "ContentUnverified", _("The Artifact has no `contentRef`."))
    elif (type := (content or holder)["type"].text) not in ("text", "object"):
        return not_supported(type)
    return Outcome(TRUE, "ContentAvailable")
