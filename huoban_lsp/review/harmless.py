"""The list of harmless changes, each with its condition. All that is not here needs review.

docs/review.md has the same list. One more condition holds for all of it, and `compare.py` applies
it: no provider escapes a restricting rule, or newly matches an `allow`.
"""

import hashlib
import re
from collections.abc import Callable
from typing import NamedTuple

from huoban_lsp.i18n import N_, _
from huoban_lsp.patterns import regex
from huoban_lsp.project.document import PROVIDER_KEYS, Document
from huoban_lsp.project.resolve import follow, is_record, objects_named
from huoban_lsp.project.views import DESCRIPTION, FINAL_PHASES
from huoban_lsp.protocol import policy
from huoban_lsp.protocol.digests import SNAPSHOT_KEYS, pinned_inputs, snapshot_digest
from huoban_lsp.protocol.source_hash import TITLE
from huoban_lsp.review.field_changes import FieldChange
from huoban_lsp.review.policy_changes import CONDITIONS, EFFECTS, PolicyChanges, only_restricts
from huoban_lsp.review.renames import Pairing
from huoban_lsp.review.sides import Side
from huoban_lsp.syntax.tree import Node
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.revision import Revision

# The values of these fields, from the loosest to the strictest. None is the field left out.
SCALES: dict[str, tuple[object, ...]] = {
    "Run.spec.mode": (None, "execute", "dryRun", "explain"),
    "Trust.spec.level": ("trusted", "reviewed", "unknown"),
    "Trust.spec.sandbox.required": (False, None, True),
    "Trust.spec.sandbox.network": ("allow", None, "restricted", "deny"),
    "Policy.spec.defaults.unknownSideEffect": tuple(effect or None for effect in EFFECTS),
    "Flow.spec.checkpoints[].required": (False, True),
    "Skill.spec.checkpoint.required": (False, None, True),
    "Adapter.spec.checkpoint.required": (False, None, True),
}

# What a handler may do when one more checkpoint fires it.
_REPORTING = {"readFile", "writeFile", "networkAccess", "sendMessage"}
_DESCRIPTIONS = (TITLE, DESCRIPTION, f"{TITLE}-hash", f"{DESCRIPTION}-hash")


class Edited(NamedTuple):
    """An object before and after, with what a condition needs to know of the two projects."""

    old: Document
    new: Document
    pairing: Pairing
    policies: PolicyChanges
    revision: Revision


Condition = Callable[[Edited, FieldChange], bool]

# The fields, the condition, and the words for such a change if its own would say too much.
_LIST: list[tuple[re.Pattern[str], Condition, str]] = []


def _harmless(fields: str, summary: str = "") -> Callable[[Condition], Condition]:
    def register(condition: Condition) -> Condition:
        _LIST.append((regex(fields), condition, summary))
        return condition

    return register


def harmless_change(edited: Edited, change: FieldChange) -> str | None:
    """None unless the change is on the list. Else its summary, or "" to describe it in full.

    A finished Run is a record, so even to tighten it needs review.
    """
    if edited.old.as_run.is_finished and not change.field.startswith("Run.metadata."):
        return None
    for fields, condition, summary in _LIST:
        if fields.fullmatch(change.field) and condition(edited, change):
            return summary and _(summary)
    return None


def steps_stricter(change: FieldChange) -> int | None:
    """How far a value moved along its scale, or None if it has no scale or is not on it."""
    scale = [repr(value) for value in SCALES.get(change.field, ())]
    values = [repr(node.data) for node in (change.old, change.new)]
    return scale.index(values[1]) - scale.index(values[0]) if set(values) <= set(scale) else None


def _has_only(node: Node, *keys: str) -> bool:
    """A field that is added to the schemas later could change what the rest of a mapping means."""
    return node.fields.keys() <= set(keys)


@_harmless(r"\w+\.metadata\.(labels|annotations)\..*")
def _label(edited: Edited, change: FieldChange) -> bool:
    key = (change.new or change.old).label.text
    is_free = key in _DESCRIPTIONS or not key.startswith(("huoban.dev/", "huoban-lsp/"))
    return is_free and not edited.policies.has_other_conditions


@_harmless(
    r"(Flow\.spec\.inputs|Skill\.spec\.(inputs|outputs))\[]\.description"
    r"|(Flow\.spec\.checkpoints\[]|(Skill|Adapter)\.spec\.checkpoint)\.reason"
)
def _description(_edited: Edited, _change: FieldChange) -> bool:
    return True


@_harmless(r"\w+\.metadata\.generation")
def _higher_generation(edited: Edited, _change: FieldChange) -> bool:
    """A Trust that was pinned ahead of its subject would come into force."""
    generation = edited.new.generation or 0
    trusts = edited.pairing.old.project.trusts_of(edited.old)
    pins = [trust.spec["subjectRef"]["generation"].data for trust in trusts]
    return generation > (edited.old.generation or 1) and generation not in pins


@_harmless(
    r"\w+\.spec\.(\w+Ref|\w+Refs\[]|inputBindings\.\*\.\w+Ref|requirements\[]\.target)\.generation"
)
def _pinned_to_today(edited: Edited, change: FieldChange) -> bool:
    """To move a Trust's pin from an earlier generation is to renew its review."""
    was, now = change.holders
    is_review = change.field == "Trust.spec.subjectRef.generation" and not _is_unknown(edited.new)
    if is_review and change.old and not _is_current(edited.pairing.old, edited.old, was):
        return False
    return _is_current(edited.pairing.new, edited.new, now)


def _is_current(side: Side, document: Document, reference: Node) -> bool:
    named = (name for name in document.names if name.reference is reference)
    found = [target for name in named for target in objects_named(side.project, name)]
    is_pinned_right = len(found) == 1 and found[0].generation == reference["generation"].data
    return is_pinned_right and not is_record(side.project, document)


@_harmless(r"Run\.spec\.snapshot(\.\w+)?", N_("Its digests are brought up to date."))
def _snapshot(edited: Edited, change: FieldChange) -> bool:
    run, side = edited.new, edited.pairing.new
    flow = side.plan(run).flow
    written = change.new.fields or {change.new.label.text: change.new}
    return side.is_live_run(run) and all(
        flow and key in SNAPSHOT_KEYS and node.data == snapshot_digest(key, run, flow)
        for key, node in written.items()
    )


@_harmless(r"Run\.spec\.inputBindings\.\*\.hash", N_("Its digests are brought up to date."))
def _input_hash(edited: Edited, change: FieldChange) -> bool:
    """What it pins is compared by itself, unless Git does not keep it."""
    side, run, revision = edited.pairing.new, edited.new, edited.revision
    for binding, subject, digest, target in pinned_inputs(side.project, run, any_generation=True):
        if binding is change.holders[1] and side.is_live_run(run):
            path = target.file.path if target else disk.locate(side.project.root, subject.text)
            path = revision.later.real_path(path)
            if revision.has_history(path) and revision.later.is_file(path):
                # The later side need not be the disk, which `pinned_inputs` reads.
                content = "sha256:" + hashlib.sha256(revision.later.read(path)).hexdigest()
                return bool(change.new.data == (digest if target else content))
    return False


@_harmless(r"(Flow\.spec\.inputs\[]|Run\.spec\.inputBindings\.\*)\.(type|sourcePath)")
def _later_spelling(_edited: Edited, change: FieldChange) -> bool:
    """As `migrate` rewrites an input of type `file`, which could already have any content."""
    return [holder["type"].text for holder in change.holders] == ["file", "content"]


@_harmless("|".join(map(re.escape, SCALES)))
def _stricter(edited: Edited, change: FieldChange) -> bool:
    is_checkpoint = ".checkpoint" in change.field
    return (steps_stricter(change) or 0) > 0 and not (is_checkpoint and _pausing_acts(edited))


@_harmless(r"Policy\.spec\.rules\[]")
def _stricter_rule(edited: Edited, change: FieldChange) -> bool:
    lost = edited.policies.lost_values(change.old, edited.new)
    allowed = edited.policies.allowed_values(change.new, edited.old)
    return _is_plain_rule(change.old) and _is_plain_rule(change.new) and not (lost or allowed)


def _is_plain_rule(rule: Node) -> bool:
    """A runner may take an empty list for "anything"."""
    when = rule["when"]
    is_known = _has_only(rule, "effect", "when") and _has_only(when, *CONDITIONS)
    return is_known and rule["effect"].text in EFFECTS and all(v.items for v in when.children)


@_harmless(r"\w+\.spec\.(policyRefs\[]|trustPolicyRef)")
def _policy_reference(edited: Edited, change: FieldChange) -> bool:
    """One more Policy that only restricts, or a reference that another one repeats."""
    pairing, reference = edited.pairing, change.new or change.old
    side = pairing.new if change.new else pairing.old
    cited = follow(side.project, reference, "Policy", any_generation=not change.new)
    if not (cited and _has_only(reference, "kind", "name", "generation")):
        return False
    if change.new and only_restricts(cited):
        return True
    if edited.new.kind not in ("Flow", "Run"):
        return False
    before = policy.cited_objects(pairing.old.plan(edited.old).policies)
    after = policy.cited_objects(pairing.new.plan(edited.new).policies)
    return pairing.before.get(cited) in before if change.new else pairing.now.get(cited) in after


@_harmless(r"Flow\.spec\.checkpoints\[]")
def _one_more_checkpoint(edited: Edited, change: FieldChange) -> bool:
    added = change.new
    is_plain = _has_only(added, "before", "after", "type", "required", "reason")
    return added["required"].data is True and is_plain and not _pausing_acts(edited)


def _pausing_acts(edited: Edited) -> bool:
    """One more checkpoint fires the handlers of checkpoint events again, and perhaps sooner."""
    side = edited.pairing.new
    users = side.dependents(edited.new)
    users += [flow for user in users for flow in side.flows_needing(user)]
    plans = (side.plan(user) for user in users if user.kind == "Flow" or side.is_live_run(user))
    return any(
        set(side.provision(provider).side_effects) - _REPORTING
        for plan in plans
        for firing in plan.steps.checkpoint_firings
        for need in firing.handlers
        for provider in plan.providers_of(need)
    )


@_harmless(r"(Skill|Adapter)\.spec\.sideEffects\.declared\[]|Run\.spec\.bindings\.\*\.fallback")
def _one_fewer(_edited: Edited, change: FieldChange) -> bool:
    return not change.new


@_harmless(r"Run\.spec\.bindings\.\*")
def _gone_with_its_provider(edited: Edited, change: FieldChange) -> bool:
    pairing = edited.pairing
    bound = pairing.old.plan(edited.old).bound_to(change.old.label.text) if change.old else []
    return bool(bound) and not change.new and bound[0].provider not in pairing.now


@_harmless(r"Run\.spec\.inputBindings\.\*(\.value)?")
def _inline_value(edited: Edited, change: FieldChange) -> bool:
    bindings = change.holders if change.field.endswith("value") else (change.old, change.new)
    side = edited.pairing.new
    is_rehearsal = side.is_live_run(edited.new) and not side.executes(edited.new)
    return is_rehearsal and all(_has_only(binding, "type", "value") for binding in bindings)


@_harmless(
    r"Run\.status\.(phase|currentStage|observedGeneration|conditions\[].*|lifecycleInvocations\[].*"
    r"|artifacts\[]|observedSideEffects\[])",
    N_("It has ended."),
)
def _ended(edited: Edited, change: FieldChange) -> bool:
    """A runner may go by the phase, whatever the conditions say."""
    phase = edited.new.root["status"]["phase"]
    has_ended = phase.text in FINAL_PHASES if phase else edited.new.as_run.is_finished
    loses_evidence = change.field.endswith(("artifacts[]", "observedSideEffects[]")) and change.old
    return has_ended and not loses_evidence


def is_harmless_addition(pairing: Pairing, new: Document) -> bool:
    """A provider that no Flow can use, its Trust of level `unknown`, or a restricting Policy.

    It must not take up a name that something used before it existed.
    """
    side = pairing.new
    if pairing.old.users(new.kind, new.name):
        return False
    if new.kind in PROVIDER_KEYS.values():
        is_unreviewed = all(map(_is_unknown, side.provision(new).trusts))
        is_unnamed = all(user.kind == "Trust" for user in side.users(new.kind, new.name))
        return is_unreviewed and is_unnamed and not side.flows_needing(new)
    if new.kind == "Trust":
        subject = follow(side.project, new.spec["subjectRef"])
        is_of_new_object = subject is not None and subject not in pairing.before
        return is_of_new_object and _is_unknown(new)
    return new.kind == "Policy" and only_restricts(new)


def is_harmless_removal(pairing: Pairing, old: Document) -> bool:
    """A Run, a Flow or a provider, with all that named it, and what belonged to it."""
    if pairing.new.users(old.kind, old.name):
        return False
    if old.kind in ("Run", "Flow", *PROVIDER_KEYS.values()):
        return True
    owners = pairing.old.owners(old)
    return bool(owners) and not any(found in pairing.now for found in owners)


def _is_unknown(trust: Document) -> bool:
    return trust.spec["level"].text == "unknown"
