"""Sentences that say what a change to one object gains or weakens, or "" where none fits.

They only improve on "needs review". A change that has no sentence here fails the gate all the same.
"""

from huoban_lsp.i18n import _, sentences
from huoban_lsp.project.document import Document
from huoban_lsp.project.resolve import follow
from huoban_lsp.protocol.powers import Powers
from huoban_lsp.protocol.review_state import is_real
from huoban_lsp.protocol.source_hash import REVIEWED_FILES, SOURCE_HASH, TOOL_HASH
from huoban_lsp.review.differences import Ledger
from huoban_lsp.review.field_changes import FieldChange
from huoban_lsp.review.harmless import Edited, steps_stricter
from huoban_lsp.review.policy_changes import allowed_by, restricted_by
from huoban_lsp.wording import code

_PINS = (".snapshot", "hash", "Ref.generation", "Refs[].generation")
_REVIEW_HASHES = (SOURCE_HASH, REVIEWED_FILES, TOOL_HASH)


def of_field(ledger: Ledger, edited: Edited, change: FieldChange, gains: Powers) -> str:
    """`gains` are the powers that the object did not have before."""
    old, new, field, pairing = change.old, change.new, change.field, ledger.pairing
    path = ledger.quoted(edited.old, [change.path])
    if powers := {power: at for power, at in gains.items() if new.start <= at.node.start < new.end}:
        return _("Gains {powers}.").format(powers=ledger.phrase(powers))
    if new and _is_part_of_new_review(edited, field):
        subject = ledger.quoted(edited.new, [edited.new.spec["subjectRef"]["name"].text])
        return _("Records a new review of {subject}.").format(subject=subject)
    if pairing.new.executes(edited.new) and not pairing.old.executes(edited.old):
        if field.startswith(("Run.spec.mode", "Run.status.phase", "Run.status.conditions")):
            return sentences(_("This Run now executes."), abilities(ledger, edited.new))
    is_looser = (steps_stricter(change) or 0) < 0 and (old.data is True or "required" not in field)
    if is_looser or (field == "Flow.spec.lifecycle[].delivery" and old.text == "required"):
        was, now = (code(n.text or str(n.data).lower()) if n else _("none") for n in (old, new))
        return _("Loosens {field} from {old} to {new}.").format(field=path, old=was, new=now)
    if not new and (old["required"].data is True or old["delivery"].text == "required"):
        return _("Removes {field}, which was required.").format(field=path)
    if not new and field.endswith(_PINS):
        return _("Removes {field}, so a later change goes unnoticed.").format(field=path)
    if field == "Policy.spec.rules[]":
        lost = ledger.quoted(edited.old, edited.policies.lost_values(old, edited.new))
        allowed = ledger.quoted(edited.new, edited.policies.allowed_values(new, edited.old))
        effect = code(old["effect"].text)
        return sentences(
            lost and _("{effect} no longer covers {values}.").format(effect=effect, values=lost),
            allowed and _("`allow` now covers {values}.").format(values=allowed),
        )
    if field.endswith(("policyRefs[]", "trustPolicyRef")):
        side = pairing.new if new else pairing.old
        if cited := follow(side.project, new or old, "Policy", any_generation=True):
            return new_policy(ledger, cited) if new else lost_policy(ledger, cited)
    return ""


def _is_part_of_new_review(edited: Edited, field: str) -> bool:
    """A review's hashes, its reviewer and its date share one sentence, and so one entry."""
    was, now = (trust.root["metadata"]["annotations"] for trust in (edited.old, edited.new))
    is_part = field.startswith("Trust.spec.review") or field.endswith(_REVIEW_HASHES)
    has_new_hash = any(now[key] and now[key].data != was[key].data for key in _REVIEW_HASHES)
    return is_part and has_new_hash and is_real(edited.new)


def new_policy(ledger: Ledger, policy: Document) -> str:
    values = ledger.quoted(policy, allowed_by(policy))
    message = _("Brings in {policy}, which has `allow` on {values}.")
    return values and message.format(policy=code(policy), values=values)


def lost_policy(ledger: Ledger, policy: Document) -> str:
    values = ledger.quoted(policy, restricted_by(policy))
    message = _("No longer brings in {policy}, which restricts {values}.")
    return values and message.format(policy=code(policy), values=values)


def of_addition(ledger: Ledger, new: Document) -> str:
    if ledger.pairing.new.executes(new):
        return sentences(_("A new Run that executes."), abilities(ledger, new))
    if is_real(new):
        return _("A new Trust of level {level}.").format(level=code(new.spec["level"].text))
    values = ledger.quoted(new, allowed_by(new))
    return values and _("A new Policy has `allow` on {values}.").format(values=values)


def of_removal(ledger: Ledger, old: Document) -> str:
    if old.spec["sandbox"]["required"].data is True:
        return sentences(_("Removed."), _("The sandbox is no longer required."))
    values = ledger.quoted(old, restricted_by(old))
    message = _("This Policy is gone, and with it the rules on {values}.")
    return values and message.format(values=values)


def abilities(ledger: Ledger, new: Document) -> str:
    side = ledger.pairing.new
    powers = side.plan(new).powers if new.kind in ("Flow", "Run") else side.provision(new).powers
    phrase = "" if new.as_run.is_finished else ledger.phrase(powers)
    return phrase and _("It has {powers}.").format(powers=phrase)
