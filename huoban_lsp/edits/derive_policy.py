"""Derives a Policy from the approvals that a Profile's `risk` layer asks for."""

from typing import Any

from huoban_lsp.findings import Refusal, Severity
from huoban_lsp.i18n import _, sentences
from huoban_lsp.project.document import Document
from huoban_lsp.rules.declaration import RULES
from huoban_lsp.schema.catalog import API_VERSION
from huoban_lsp.schema.shape import definition
from huoban_lsp.wording import advice, code, nearest


def derived_policy(profile: Document) -> dict[str, Any]:
    """As upstream does, this reads only the first layer named `risk`."""
    require_well_formed(profile)
    risks = [layer for layer in profile.spec["layers"] if layer["name"].text == "risk"]
    listed = risks[0]["data"]["requiresApproval"].items if risks else ()
    if not listed:
        message = _("{profile} has no list `data.requiresApproval` in its first `risk` layer.")
        raise Refusal(message.format(profile=code(profile)))
    known = definition("SideEffect").values
    for entry in listed:
        if entry.text not in known:
            message = _("{value} in `requiresApproval` is not a side effect.")
            near = nearest(entry.text, known)
            raise Refusal(sentences(message.format(value=code(entry.data)), advice(near, known)))
    effects = list(dict.fromkeys(entry.text for entry in listed))
    origin = f"Made from the risk layer of {profile}."
    if len(risks) > 1:
        origin = f"Made from the first risk layer of {profile}. Its later ones were not read."
    review = "The rule repeats the layer's list. Check it before you rely on it."
    return {
        "apiVersion": API_VERSION,
        "kind": "Policy",
        "metadata": {
            "name": f"{profile.name}-risk-policy",
            "labels": {"huoban.dev/derived-from": str(profile)},
        },
        "spec": {
            "defaults": {"unknownSideEffect": "requireApproval"},
            "rules": [{"effect": "requireApproval", "when": {"sideEffects": effects}}],
        },
        "status": {
            "conditions": [
                _condition("PolicyDerived", "DerivedFromProfileRiskLayer", origin),
                _condition("PolicyNeedsReview", "RuleBasedDerivation", review),
            ]
        },
    }


def require_well_formed(profile: Document) -> None:
    """A mistake could hide a layer or an approval, which would then be left out unnoticed."""
    levels = {problem.severity or RULES[problem.rule].severity for problem in profile.tree.problems}
    if not profile.is_well_formed or Severity.ERROR in levels:
        message = _("{object} has a mistake. Run `huoban-lsp check`, and mend it first.")
        raise Refusal(message.format(object=code(profile)))


def _condition(type: str, reason: str, message: str) -> dict[str, str]:
    return {"type": type, "status": "True", "reason": reason, "message": message}
