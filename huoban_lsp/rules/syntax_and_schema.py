"""Declares the rules on syntax and schema, which need only one document's text."""

from huoban_lsp.findings import Severity
from huoban_lsp.i18n import N_
from huoban_lsp.rules.declaration import FLOW, RUN, Context, Example, check, rule


@check()
def syntax_and_schema(cx: Context) -> None:
    cx.findings += cx.document.tree.problems
    cx.findings += cx.document.verdict.findings


SYNTAX_AND_SCHEMA_RULES: set[str] = set()


def _rule(id: str, severity: Severity, *, what: str, why: str, example: Example) -> None:
    SYNTAX_AND_SCHEMA_RULES.add(rule(id, severity, what=what, why=why, example=example))


_rule(
    "syntax-error",
    Severity.ERROR,
    what=N_("Text that is not valid YAML 1.2, or valid JSON in a `.json` file."),
    why=N_("No Huoban tool can read the file. The lines around the bad one are still checked."),
    example=Example(
        FLOW,
        "description: The reporter's interview notes.",
        "description: Notes: the reporter's interviews.",
    ),
)
_rule(
    "full-width-punctuation",
    Severity.ERROR,
    what=N_("A full-width colon, comma, quote or space where YAML needs the ASCII one."),
    why=N_("Chinese input methods type these, and they look right, but YAML takes them for text."),
    example=Example(FLOW, "role: writer", "role：writer"),
)
_rule(
    "invalid-encoding",
    Severity.ERROR,
    what=N_("A Huoban file in a legacy encoding, such as GBK."),
    why=N_("YAML is Unicode. Other readers reject the file or garble its text."),
    example=Example(FLOW, "description: 本篇专用", "description: \udcb1\udcbe\udcc6\udcaa"),
)
_rule(
    "limit-exceeded",
    Severity.ERROR,
    what=N_(
        "A file over 10 MB or 1,000,000 nodes once aliases are expanded, nesting over 100 deep, "
        "or an alias cycle."
    ),
    why=N_("Reading such a file could exhaust time or memory, so it is not checked further."),
    example=Example(FLOW, "labels: {desk: features}", "labels: &all {desk: *all}"),
)
_rule(
    "duplicate-key",
    Severity.ERROR,
    what=N_("A key written twice in one mapping."),
    why=N_("Readers reject the file or drop one value. Often a `-` or a `---` is missing."),
    example=Example(RUN, "mode: dryRun", "mode: dryRun\n  mode: execute"),
)
_rule(
    "merge-key",
    Severity.WARNING,
    what=N_("A `<<` merge key."),
    why=N_(
        "YAML 1.2 has none. It is applied here, but other Huoban tools may see an unknown field."
    ),
    example=Example(FLOW, "retry: {maxAttempts: 1}", "retry: {<<: {maxAttempts: 1}}"),
)
_rule(
    "unknown-tag",
    Severity.WARNING,
    what=N_("A tag that is not one of YAML's core schema, or that does not fit its value."),
    why=N_(
        "Text that starts with `!` loses its first word unless it is quoted, "
        "and no Huoban tool acts on a tag such as `!include`."
    ),
    example=Example(
        FLOW,
        "description: The reporter's interview notes.",
        "description: !important The reporter's interview notes.",
    ),
)
_rule(
    "template-file",
    Severity.ERROR,
    what=N_("A Huoban file that is a Helm or Jinja template."),
    why=N_("It is not YAML until it is rendered, so nothing else in it is checked."),
    example=Example(FLOW, "timeoutSeconds: 60", "timeoutSeconds: {{ .Values.timeout }}"),
)
_rule(
    "unknown-kind",
    Severity.ERROR,
    what=N_("A `kind` that is not one of the ten."),
    why=N_("The kind selects the schema, so nothing else about the object can be known."),
    example=Example(FLOW, "kind: Flow", "kind: Workflow"),
)
_rule(
    "unknown-field",
    Severity.ERROR,
    what=N_("A key that the schema does not have at this place."),
    why=N_("Huoban's mappings are closed. The key is misspelt, or indented to the wrong level."),
    example=Example(FLOW, "timeoutSeconds: 60", "timeoutSecond: 60"),
)
_rule(
    "missing-field",
    Severity.ERROR,
    what=N_("A mapping without a field that it requires."),
    why=N_("The schema rejects the object."),
    example=Example(FLOW, "type: humanApproval\n      required: true", "type: humanApproval"),
)
_rule(
    "field-not-allowed",
    Severity.ERROR,
    what=N_("A field that a sibling's value, such as `type`, rules out."),
    why=N_("Each variant has its own fields, and the schema rejects those of the others."),
    example=Example(FLOW, "type: object", "type: object\n      mediaTypes: [text/csv]"),
)
_rule(
    "conflicting-fields",
    Severity.ERROR,
    what=N_("Two fields of which exactly one may be written."),
    why=N_("The schema rejects the pair, since it cannot be known which one is meant."),
    example=Example(
        RUN, "adapterRef: desk-chat", "adapterRef: desk-chat\n      skillRef: article-writer"
    ),
)
_rule(
    "wrong-type",
    Severity.ERROR,
    what=N_("A value of the wrong type, or no value."),
    why=N_("The schema rejects it. Bare `True` and `1.0` are not text in YAML unless quoted."),
    example=Example(
        RUN, 'type: RunPlanned\n      status: "True"', "type: RunPlanned\n      status: True"
    ),
)
_rule(
    "invalid-value",
    Severity.ERROR,
    what=N_("A value outside its field's enumeration, pattern or range."),
    why=N_("The schema rejects it."),
    example=Example(RUN, "mode: dryRun", "mode: dry-run"),
)
_rule(
    "duplicate-item",
    Severity.ERROR,
    what=N_("An item written twice in a list whose items must differ."),
    why=N_("The schema rejects the list."),
    example=Example(FLOW, "stages: [fact-check, publish]", "stages: [publish, publish]"),
)
_rule(
    "unknown-event",
    Severity.ERROR,
    what=N_("An event that is not one of the eleven lifecycle events."),
    why=N_("The set of events is closed, so a handler on any other would never fire."),
    example=Example(FLOW, "on: stage.succeeded", "on: stage.completed"),
)
_rule(
    "required-on-terminal-event",
    Severity.ERROR,
    what=N_("`delivery: required` on `run.succeeded`, `run.failed` or `run.cancelled`."),
    why=N_(
        "These report a Run that has ended, which no handler can hold back. "
        "Work that must finish belongs on `run.finalizing`."
    ),
    example=Example(
        FLOW,
        "on: run.finalizing\n      delivery: required",
        "on: run.succeeded\n      delivery: required",
    ),
)
_rule(
    "match-on-non-stage-event",
    Severity.ERROR,
    what=N_("`match` on a handler whose event is not `stage.*`."),
    why=N_("`match` selects stages, and the schema allows it on stage events only."),
    example=Example(FLOW, "on: run.failed", "on: run.failed\n      match: {stages: [draft]}"),
)
_rule(
    "earlier-spelling",
    Severity.ERROR,
    what=N_("A form from before the revisions of July 2026."),
    why=N_("Old pages and model output still show these, but today's schemas reject them."),
    example=Example(FLOW, "from: {flowInput: glossary}", "from: user.glossary"),
)
