"""Checks Adapters, their Trust, and Requirements."""

from itertools import count
from typing import Any

from huoban_lsp.findings import Fix, Severity
from huoban_lsp.i18n import N_, _
from huoban_lsp.project import names
from huoban_lsp.project.resolve import follow
from huoban_lsp.protocol.review_state import MARK
from huoban_lsp.rules.declaration import Context, Example, check, rule
from huoban_lsp.schema.shape import definition
from huoban_lsp.schema.skeleton import skeleton
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import code

MISSING_SOURCE_REQUIREMENT = rule(
    "missing-source-requirement",
    Severity.ERROR,
    what=N_("An Adapter whose source path or MCP tool is not repeated in a required Requirement."),
    why=N_("Preflight probes Requirements, not sources, and fails: `SourceRequirementMissing`."),
    example=Example("adapters/desk-chat.yaml", "tool: post_message", "tool: send_message"),
)
TRUST_SUBJECT_MISMATCH = rule(
    "trust-subject-mismatch",
    Severity.ERROR,
    what=N_("An Adapter whose `trustRef` names a Trust about another object."),
    why=N_("A review holds for its subject alone, and Preflight fails."),
    example=Example(
        "adapters/cms-publisher.yaml", "name: cms-publisher-review", "name: plain-translator-review"
    ),
)
REQUIREMENT_NEEDS_REVIEW = rule(
    "requirement-needs-review",
    Severity.HINT,
    what=N_("An inferred Requirement that no one has accepted yet."),
    why=N_("Preflight reports it as Unknown, which blocks execute mode."),
    example=Example(
        "skills/source-archiver.yaml",
        "type: localPath",
        "type: localPath\n      origin: inferred\n      reviewStatus: needsReview",
    ),
)


@check("Adapter")
def source_requirement(cx: Context) -> None:
    adapter, source, requirements = cx.document, cx.spec["source"], cx.spec["requirements"]
    if not adapter.is_well_formed:
        return
    target: dict[str, Any]
    if source["type"].text == "mcpTool":
        kind, node = "mcpTool", source["tool"]
        target = {"serverUrl": source["url"].text, "name": node.text}
        message = _(
            "This source needs a required `mcpTool` Requirement with the same URL and tool."
        )
    elif node := source["path"]:
        kind, target = "localPath", {"path": node.text, "access": ["read"]}
        message = _("This source needs a required `localPath` Requirement to `read` the same path.")
    else:
        return
    alike = [entry for entry in requirements if entry["type"].text == kind]
    if any(_covers(entry, target) for entry in alike):
        return

    def add() -> list[Fix]:
        taken, writer = adapter.definitions(names.REQUIREMENT), adapter.file.writer
        ids = (f"source-{number}" if number > 1 else "source" for number in count(1))
        given = {"id": next(id for id in ids if id not in taken), "type": kind, "target": target}
        entry = skeleton(definition("Requirement"), given=given)
        edits = (
            [writer.append(cx.spec, requirements, [entry])]
            if requirements
            else writer.set_fields(adapter.root, cx.spec, {"requirements": [entry]})
        )
        return [Fix(_("Add the source's Requirement"), edits)]

    related = [adapter.related(entry["id"], _("This one does not match")) for entry in alike]
    cx.report(MISSING_SOURCE_REQUIREMENT, node, message, related=related, fixes=add)


def _covers(requirement: Node, target: dict[str, Any]) -> bool:
    written = requirement["target"]
    return requirement["optional"].data is not True and all(
        value[0] in written[key].data if isinstance(value, list) else written[key].data == value
        for key, value in target.items()
    )


@check("Adapter")
def trust_subject(cx: Context) -> None:
    """An Adapter's Trust must be about that Adapter. An unknown subject is the Trust's error."""
    adapter = cx.document
    trust = follow(cx.project, cx.spec["trustRef"], "Trust")
    subject = trust and follow(cx.project, trust.spec["subjectRef"], any_generation=True)
    if trust and subject and str(subject) != str(adapter) and adapter.is_sound(adapter.name_node):
        message = _("{trust} is about {subject}, not this Adapter.")
        cx.report(
            TRUST_SUBJECT_MISMATCH,
            cx.spec["trustRef"]["name"],
            message.format(trust=code(trust), subject=code(subject)),
            related=[trust.related(trust.spec["subjectRef"]["name"], _("Its subject is here"))],
        )


def awaits_review(requirement: Node) -> bool:
    inferred = requirement["origin"].text == "inferred"
    return inferred and requirement["reviewStatus"].text == "needsReview"


@check("Skill", "Profile", "Adapter")
def review_status(cx: Context) -> None:
    marks = {c["type"].text: c["status"].text for c in cx.document.root["status"]["conditions"]}
    for requirement in filter(awaits_review, cx.spec["requirements"]):
        # An optional one blocks no Run, and is accepted with the rest of what was imported.
        if requirement["optional"].data is True and marks.get(MARK) == "True":
            continue
        message = _("This inferred Requirement awaits review, so Preflight reports it as Unknown.")
        status = requirement["reviewStatus"]
        fixes = cx.respellings(status, ["accepted"])
        cx.report(REQUIREMENT_NEEDS_REVIEW, status, message, fixes=fixes.copy)
