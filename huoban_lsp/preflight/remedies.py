"""What to do about a check that did not pass, in words."""

from functools import cache

from huoban_lsp.i18n import N_, _
from huoban_lsp.preflight.result import Check
from huoban_lsp.project.document import Document
from huoban_lsp.protocol.digests import COVERED
from huoban_lsp.rules.declaration import RULES
from huoban_lsp.wording import code

_DECLARE_CAPABILITY = N_(
    "If the runner has it, add it to `runner-capabilities` in `huoban-lsp.toml`."
)
_NOT_LISTED = N_("Correct the name in the Requirement, or have the server offer it.")
_LEAVE_TO_THE_RUNNER = N_(
    "Leave this to the runner's own Preflight, or rehearse with `mode: dryRun`."
)
_BY_REASON = {
    "SnapshotMissing": N_("Lock it when its plan is as you want it."),
    "UnfilledPlaceholder": N_("Fill it in."),
    "ObjectUnresolved": N_("Correct that object, or this reference to it."),
    "UnknownObject": N_("Correct the name, or define the object."),
    "AmbiguousObject": N_("Keep one of the definitions, or define the object in this project."),
    "ProjectIncomplete": N_(
        "Make every file readable, or `exclude` it. `huoban-lsp check` says what was not read."
    ),
    "StaleGeneration": N_("Review what changed in that object, then name its new `generation`."),
    "MissingCapability": N_("Bind a provider that has the capability."),
    "LegacyUseNotLocked": N_("Replace `uses` with `requires`, and bind its role in the Run."),
    "InputBindingMissing": N_("Add it to the Run's `inputBindings`."),
    "MissingFile": N_("Create the file, or correct its path."),
    "RequirementNeedsReview": N_("Review it, then set its `reviewStatus` to `accepted`."),
    "PathMissing": N_("Create it, or correct the Requirement's `path`."),
    "RemotePathNotOpened": N_(
        "Copy it to this machine, or map its share to a drive letter and name that."
    ),
    "PathAccessDenied": N_("Grant that access, or correct the Requirement."),
    "ExecutableMissing": N_("Install it, or add its folder to PATH."),
    "CredentialMissing": N_("Export the variable, then run Preflight again."),
    "RunnerCapabilityMissing": _DECLARE_CAPABILITY,
    "RunnerCapabilitiesUndeclared": _DECLARE_CAPABILITY,
    "McpToolNotListed": _NOT_LISTED,
    "McpResourceNotListed": _NOT_LISTED,
    "AuthorizationRequired": _LEAVE_TO_THE_RUNNER,
    "ProxyNotUsed": _LEAVE_TO_THE_RUNNER,
    "PageLimitReached": _LEAVE_TO_THE_RUNNER,
    "ReplyTooLarge": _LEAVE_TO_THE_RUNNER,
    "InvalidReply": N_(
        "See that this is the server's MCP address, and that its replies are valid."
    ),
    "RedirectNotFollowed": N_("Write the address that it redirects to in the Requirement."),
    "UnsupportedTransport": N_("Use the server's Streamable HTTP address, which is often `/mcp`."),
    "ContentUnverified": N_(
        "Point it at a readable file in the project, or rehearse with `mode: dryRun`."
    ),
}
# An editor has the environment that it started with, not that of a terminal inside it.
_IN_AN_EDITOR = {
    "CredentialMissing": N_(
        "This is the editor's environment, which lacks what you export in a terminal. Run "
        "Preflight in a terminal that has the variable, or start the editor from one."
    ),
    "ExecutableMissing": N_(
        "Install it. This is the editor's PATH: if a terminal finds the program, run Preflight "
        "there, or start the editor from there."
    ),
}
_NOT_ASKED = ("LiveCheckRequired", "McpProbeSkipped")
_NOT_KNOWN_OFFLINE = (*_NOT_ASKED, "ExecutableVersionUnchecked", "TypeNotSupported")


def remedy(run: Document, check: Check, *, blocks: bool, in_editor: bool = False) -> str:
    """What to do about a check. Never empty for a blocker, unless the Run is finished."""
    reason = check.readiness.reason
    if run.as_run.is_finished or (reason in _NOT_KNOWN_OFFLINE and not blocks):
        return ""
    if in_editor and reason in _IN_AN_EDITOR:
        return _(_IN_AN_EDITOR[reason])
    if reason in _BY_REASON:
        return _(_BY_REASON[reason])
    if reason in _NOT_ASKED and in_editor:
        return _("Ask it with a live Preflight, or rehearse with `mode: dryRun`.")
    if reason in _NOT_ASKED:
        return _("Ask it with `huoban-lsp preflight --live`, or rehearse with `mode: dryRun`.")
    if reason in _NOT_KNOWN_OFFLINE:
        return _(_LEAVE_TO_THE_RUNNER)
    if reason == "SnapshotMismatch":
        return _stale_snapshot(run, snapshot_key(check))
    if reason == "BindingMissing" and check.owner is run:
        return _("Bind the role to a provider in the Run's `bindings`.")
    if reason == "BindingMissing":
        return _("Give the work a role, and bind it in the Run's `bindings`.")
    if reason == "HashMismatch":
        return _("If the change is meant, update the hash and lock the Run again.")
    if rule := _rules().get(reason):
        message = _("Correct the text there. {command} explains the rule.")
        return message.format(command=code(f"huoban-lsp rule {rule}"))
    if check.remote:
        return _(
            "See that the address is right and that this machine may reach it, then try again."
        )
    return _("Correct the text there, then run Preflight again.")


def depends_on_environment(check: Check) -> bool:
    return check.readiness.reason in _IN_AN_EDITOR


def snapshot_key(check: Check) -> str:
    return check.id.removeprefix("snapshot.")


def _stale_snapshot(run: Document, key: str) -> str:
    if not run.spec["snapshot"][key].text:
        return _("The snapshot lacks this hash. Lock the Run again.")
    field, flow = COVERED.get(key), f"Flow/{run.spec['flowRef']['name'].text}"
    if field is None:
        message = _("The `spec` of {flow} changed. If that is meant, lock the Run again.")
    elif field.endswith("Refs"):
        message = _(
            "{field} changed, in the Run or in {flow}. If that is meant, lock the Run again."
        )
    else:
        message = _("The Run's {field} changed. If that is meant, lock the Run again.")
    return message.format(field=code(field), flow=code(flow))


@cache
def _rules() -> dict[str, str]:
    """Each rule's id, by the reason code of a check that fails on it."""
    return {rule.title().replace("-", ""): rule for rule in RULES}
