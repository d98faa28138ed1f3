"""Explains spellings that are older than both supported revisions, and gives today's."""

import re

from huoban_lsp.i18n import _
from huoban_lsp.schema.violations.explainer import Explainer
from huoban_lsp.schema.walk import ShapedNode
from huoban_lsp.syntax.tree import ListNode, Node
from huoban_lsp.wording import code

RULE = "earlier-spelling"

HOOKS = {
    "beforeRun": "run.started",
    "onStart": "run.started",
    "beforeStage": "stage.started",
    "afterStage": "stage.succeeded",
    "onSuccess": "run.succeeded",
    "onFailure": "run.failed",
    "onError": "run.failed",
    "onCancel": "run.cancelled",
    "afterRun": "run.finalizing",
}
_KEYS = {
    ("Flow", "spec.stages", "name"): "id",
    ("Flow", "spec.stages", "input"): "inputs",
    ("Flow", "spec.stages", "output"): "outputs",
    ("Run", "spec.snapshot", "profileSpecHash"): "profileRefHash",
    ("Run", "spec.snapshot", "skillBindingHash"): "bindingHash",
}
_VALUES = {
    ("Trust", "spec.level", "untrusted"): "unknown",
    ("Checkpoint", "spec.requiredActions", "revise"): "requestChanges",
}


def explain_key(explainer: Explainer, place: ShapedNode, field: Node) -> bool:
    """Report an unknown key of the mapping at `place`, if it is an earlier spelling."""
    key, kind, fixes = field.label, explainer.kind, None
    if now := _KEYS.get((kind, place.route, key.text)):
        message = _("{old} is an earlier spelling. Write {new}.")
        fits = isinstance(field, ListNode) == (place.shape.fields[now].type == "array")
        if fits and now not in place.node:
            fixes = explainer.renaming(key, now)
    elif key.text == "fallback" and kind in ("Adapter", "Flow"):
        message = _("{old} has moved. Write it as {new}.")
        now = "Run.spec.bindings.<role>.fallback"
    elif (kind, place.route, key.text) == ("Flow", "spec.stages", "checkpoint"):
        message, now = _("{old} has moved. Write it as {new}."), "spec.checkpoints"
    elif kind == "Flow" and key.text in ("hooks", *HOOKS):
        message = _("{old} is an earlier spelling. Write a handler under {new}, on an event.")
        now = "spec.lifecycle"
    else:
        return False
    explainer.report(RULE, key, message.format(old=code(key.text), new=code(now)), fixes)
    return True


def explain_value(explainer: Explainer, place: ShapedNode) -> bool:
    """Report a rejected string, if it is an earlier spelling."""
    old, route = place.node.text, place.route
    message = _("{old} is an earlier spelling. Write {new}.")
    replacements: list[object] = []
    if now := _VALUES.get((explainer.kind, route, old)):
        replacements = [now]
    elif route == "kind" and old in _EMBEDDED:
        message, now = _("{old} is not a kind. Write it as {new}."), _EMBEDDED[old]
    elif route in ("spec.profileRefs", "spec.policyRefs") and not place.node.key and old:
        message = _("A bare name such as {old} is an earlier spelling. Write {new}.")
        now, replacements = f"name: {old}", [{"name": old}]
    elif route == "spec.stages.inputs.from" and re.fullmatch(r"[^\s.:：]+\.[^\s:：]+", old):
        if output := re.fullmatch(r"stages\.(.+)\.outputs\.(.+)", old):
            now = f"stageOutput: {{stage: {output[1]}, output: {output[2]}}}"
            replacements = [{"stageOutput": {"stage": output[1], "output": output[2]}}]
        else:
            name = old.rpartition(".")[2]
            now = f"flowInput: {name}"
            replacements = [{"flowInput": name}] if name in explainer.input_names else []
    else:
        return False
    message = message.format(old=code(old), new=code(now))
    explainer.report(RULE, place.node, message, explainer.replacing(place, replacements))
    return True


_EMBEDDED = {
    "Requirement": "spec.requirements[]",
    "LifecycleHandler": "Flow.spec.lifecycle[]",
    "PreflightReport": "kind: Artifact, spec.type: huoban.dev/preflight-report",
}
