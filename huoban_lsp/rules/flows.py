"""Checks a Flow's stages and inputs."""

from huoban_lsp.findings import Fix, Severity
from huoban_lsp.i18n import N_, _
from huoban_lsp.project import names
from huoban_lsp.rules.declaration import FLOW, Context, Example, check, rule
from huoban_lsp.schema.violations.explainer import removal
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import code

STAGE_ORDER = rule(
    "stage-order",
    Severity.ERROR,
    what=N_("A `stageOutput` from the same stage or a later one."),
    why=N_("Stages run in the order written, so that output does not exist yet."),
    example=Example(
        FLOW,
        "stage: draft\n              output: article",
        "stage: translate\n              output: translation",
    ),
)
REQUIRES_WITH_USES = rule(
    "requires-with-uses",
    Severity.ERROR,
    what=N_("A stage with both `requires` and `uses`."),
    why=N_("It is unclear who chooses the provider, and Preflight fails: `AmbiguousStageBinding`."),
    example=Example(FLOW, "- id: draft", "- id: draft\n      uses: article-writer"),
)
MISSING_ROLE = rule(
    "missing-role",
    Severity.ERROR,
    what=N_("A stage whose `requires` has no `role`."),
    why=N_("A Run binds providers by role, and the stage id is not a default one."),
    example=Example(
        FLOW,
        "capability: example.com/drafting\n        role: writer",
        "capability: example.com/drafting",
    ),
)
UNUSED_INPUT = rule(
    "unused-input",
    Severity.HINT,
    what=N_("A Flow input that no stage reads."),
    why=N_("Callers supply a value that goes nowhere."),
    example=Example(FLOW, "from: {flowInput: glossary}", "from: {flowInput: notes}"),
)


@check("Flow")
def stage_providers(cx: Context) -> None:
    flow = cx.document
    for stage in cx.spec["stages"]:
        fields = stage.fields
        if "requires" not in fields:
            continue
        requires = fields["requires"]
        if "uses" in fields:
            message = _("A stage takes `requires` or `uses`, not both.")
            fixes = removal(flow.file.writer, stage, stage["uses"])
            cx.report(REQUIRES_WITH_USES, stage["uses"].label, message, fixes=fixes)
        elif "role" not in requires and flow.is_sound(requires):
            _missing_role(cx, stage, requires)


def _missing_role(cx: Context, stage: Node, requires: Node) -> None:
    def add() -> list[Fix]:
        role = {"role": stage["id"].text or "role"}
        title = _("Add {fields}").format(fields=code("role"))
        return [Fix(title, cx.document.file.writer.set_fields(stage, requires, role))]

    message = _("This stage has no `role`, so no Run can bind a provider to it.")
    cx.report(MISSING_ROLE, requires.label, message, fixes=add)


@check("Flow")
def stage_order(cx: Context) -> None:
    flow = cx.document
    stages = flow.definitions(names.STAGE)
    order = flow.as_flow.stage_numbers
    for name in flow.names:
        reader = name.stage
        if not reader or name.sort != names.STAGE or name.text not in order:
            continue
        if order[name.text] >= order[reader.text] and name.shape.get("x-earlier"):
            if len(stages[reader.text]) > 1:
                continue
            message = (
                _("Stage {stage} cannot read its own output.")
                if name.text == reader.text
                else _("Stage {source} runs after {stage}, so its output does not exist yet.")
            ).format(source=code(name.text), stage=code(reader.text))
            related = [flow.related(stages[name.text][0].node, _("The stage is here"))]
            cx.report(STAGE_ORDER, name.node, message, related=related)


@check("Flow")
def unused_inputs(cx: Context) -> None:
    flow = cx.document
    declared = flow.definitions(names.INPUT)
    if not declared or not flow.is_well_formed:
        return
    used = {name.text for name in flow.names if name.sort == names.INPUT and not name.defines}
    # A use that finds nothing was probably meant for one of the unused.
    for text, found in declared.items() if used <= declared.keys() else ():
        if text not in used:
            message = _("No stage reads the input {name}.").format(name=code(text))
            cx.report(UNUSED_INPUT, found[0].node, message)
