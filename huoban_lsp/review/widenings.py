"""Sentences that say what a change to one object gains or weakens.

They only improve on "needs review". A change that has no sentence here fails the gate all the same.
"""

from collections.abc import Iterator

from huoban_lsp.i18n import N_, _, join, sentences
from huoban_lsp.project.document import Document
from huoban_lsp.project.resolve import follow
from huoban_lsp.protocol.powers import Powers, declared_powers, gained
from huoban_lsp.review.differences import Ledger
from huoban_lsp.review.field_changes import FieldChange
from huoban_lsp.review.harmless import Edited, steps_stricter
from huoban_lsp.review.policy_changes import allowing, listed_by, restricting
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import code

# For a value that is looser on its scale. A field is named without its kind.
_LOOSER = {
    "spec.mode": N_("Its mode goes from {old} to {new}."),
    "spec.level": N_("Raises the Trust level from {old} to {new}."),
    "spec.sandbox.required": N_("The sandbox is no longer required."),
    "spec.sandbox.network": N_("The sandbox's network rule goes from {old} to {new}."),
    "spec.defaults.unknownSideEffect": N_(
        "The default for an unknown side effect goes from {old} to {new}."
    ),
    "spec.checkpoint.required": N_("Its checkpoint is no longer required."),
}


def new_powers(edited: Edited) -> Powers:
    """What an object declares itself. A Skill gains nothing that its Adapter already had."""
    return gained(edited.pairing.old.provision(edited.old).powers, declared_powers(edited.new))


def of_field(ledger: Ledger, edited: Edited, change: FieldChange, powers: Powers) -> str:
    """`powers` are the object's new ones. The result is "" if there is nothing to say."""
    old, new = change.old, change.new
    field = change.field.partition(".")[2]
    if within := {p: at for p, at in powers.items() if new.start <= at.node.start < new.end}:
        return _("Gains {powers}.").format(powers=join(ledger.phrases(within)))
    starts = edited.pairing.new.executes(edited.new) and not edited.pairing.old.executes(edited.old)
    if starts and field.startswith(("spec.mode", "status.phase", "status.conditions")):
        return sentences(_("This Run now executes."), abilities(ledger, edited.new))
    if field in _LOOSER and (steps_stricter(change) or 0) < 0 and old.data is not False:
        values = [code(node.text) if node else _("none") for node in (old, new)]
        is_idle = field.endswith("required") and not old
        return "" if is_idle else _(_LOOSER[field]).format(old=values[0], new=values[1])
    if field == "spec.rules[]":
        return sentences(*_of_rule(ledger, edited, change))
    if field in ("spec.policyRefs[]", "spec.trustPolicyRef"):
        return _of_policy_reference(ledger, edited, change)
    if field.startswith(("spec.checkpoints[]", "spec.lifecycle[]")):
        return _of_gate(ledger, edited.old, field, change)
    is_pin = field.endswith(("snapshot", "hash", "Ref.generation", "Refs[].generation"))
    if is_pin and not new:
        path = ledger.redactor(edited.old).text(change.path.split(".", 2)[-1], -1)
        return _("{field} is removed, so a later change goes unnoticed.").format(field=code(path))
    return ""


def _of_rule(ledger: Ledger, edited: Edited, change: FieldChange) -> Iterator[str]:
    effects = [code(rule["effect"].text) for rule in (change.old, change.new)]
    lost = edited.policies.lost_values(change.old, edited.new)
    allowed = edited.policies.allowed_values(change.new, edited.old)
    is_weakened = (
        lost and effects[0] != effects[1] and change.old["when"].data == change.new["when"].data
    )
    if is_weakened:
        message = _("The {effect} rule on {values} is weakened to {weaker}.")
    elif change.new and effects[0] == effects[1]:
        message = _("A {effect} rule is narrowed, and no longer covers all of {values}.")
    else:
        message = _("The {effect} rule on {values} is removed.")
    if lost:
        values = ledger.quoted(edited.old, lost)
        yield message.format(effect=effects[0], values=values, weaker=effects[1])
    if allowed and not is_weakened:
        yield _("A new `allow` rule covers {values}.").format(
            values=ledger.quoted(edited.new, allowed)
        )


def _of_policy_reference(ledger: Ledger, edited: Edited, change: FieldChange) -> str:
    side = edited.pairing.new if change.new else edited.pairing.old
    cited = follow(side.project, change.new or change.old, "Policy", any_generation=True)
    if cited is None:
        return ""
    return allowances(ledger, cited) if change.new else lost_policy(ledger, cited)


def allowances(ledger: Ledger, policy: Document) -> str:
    values = ledger.quoted(policy, listed_by(allowing(policy)))
    message = _("Brings in {policy}, which has `allow` on {values}.")
    return values and message.format(policy=code(policy), values=values)


def lost_policy(ledger: Ledger, policy: Document) -> str:
    values = ledger.quoted(policy, listed_by(restricting(policy)))
    message = _("No longer brings in {policy}, which restricts {values}.")
    return values and message.format(policy=code(policy), values=values)


def _of_gate(ledger: Ledger, flow: Document, field: str, change: FieldChange) -> str:
    """Of a required checkpoint or handler that is removed, or made optional."""
    is_removed = field.endswith("[]") and not change.new
    was = change.old if is_removed else change.holders[0]
    if was["required"].data is True and (is_removed or field.endswith("required")):
        message = _("The checkpoint {where} is no longer required.")
        message = _("The required checkpoint {where} is removed.") if is_removed else message
        return message.format(where=where(ledger, flow, was))
    if was["delivery"].text == "required" and (is_removed or field.endswith("delivery")):
        message = _("The handler {handler} is no longer required.")
        message = _("The required handler {handler} is removed.") if is_removed else message
        return message.format(handler=ledger.quoted(flow, [was["id"]]))
    return ""


def where(ledger: Ledger, flow: Document, checkpoint: Node) -> str:
    """Such as "before `publish`"."""
    if stage := checkpoint["before"] or checkpoint["after"]:
        message = _("before {stage}") if checkpoint["before"] else _("after {stage}")
        return message.format(stage=ledger.quoted(flow, [stage]))
    return ledger.quoted(flow, [checkpoint["type"]])


def of_addition(ledger: Ledger, new: Document) -> str:
    spec = new.spec
    if ledger.pairing.new.executes(new):
        return sentences(_("A new Run that executes."), abilities(ledger, new))
    if new.kind == "Trust" and spec["level"].text != "unknown":
        subject = f"{spec['subjectRef']['kind'].text}/{spec['subjectRef']['name'].text}"
        message = _("A new Trust gives {subject} the level {level}.")
        return message.format(subject=code(subject), level=code(spec["level"].text))
    if new.kind == "Policy" and (allowed := listed_by(allowing(new))):
        return _("A new Policy has `allow` on {values}.").format(values=ledger.quoted(new, allowed))
    return ""


def of_removal(ledger: Ledger, old: Document) -> str:
    if old.kind == "Policy" and (restricted := listed_by(restricting(old))):
        message = _("This Policy is gone, and with it the rules on {values}.")
        return message.format(values=ledger.quoted(old, restricted))
    if old.kind == "Trust" and old.spec["sandbox"]["required"].data is True:
        return sentences(_("Removed."), _("The sandbox is no longer required."))
    return ""


def abilities(ledger: Ledger, new: Document) -> str:
    side = ledger.pairing.new
    powers = side.plan(new).powers if new.kind in ("Flow", "Run") else side.provision(new).powers
    phrases = [] if new.as_run.is_finished else ledger.phrases(powers)
    return _("It has {powers}.").format(powers=join(phrases)) if phrases else ""
