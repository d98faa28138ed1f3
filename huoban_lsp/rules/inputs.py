"""Checks a Run's input bindings against its Flow's inputs, and the numbers in inline values."""

from functools import partial

from huoban_lsp.findings import Fix, Severity
from huoban_lsp.i18n import N_, _, sentences
from huoban_lsp.project import names
from huoban_lsp.project.document import Document
from huoban_lsp.project.views import FlowInput, input_type
from huoban_lsp.protocol.inputs import binding_for, rounded_numbers
from huoban_lsp.protocol.unbound import unbound_inputs
from huoban_lsp.rules.bindings import add_entries, anchor, is_readable
from huoban_lsp.rules.declaration import RUN, Context, Example, check, rule
from huoban_lsp.rules.references import UNKNOWN_INPUT
from huoban_lsp.schema.catalog import kinds
from huoban_lsp.schema.violations.explainer import removal
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import Words, advice, change_to, code, nearest

_ANGLE = (
    "angle:\n      type: text\n      value: How shore power changed the night shift at the harbour."
)

UNBOUND_INPUT = rule(
    "unbound-input",
    Severity.ERROR,
    what=N_("A required input of the Flow that the Run does not bind."),
    why=N_("The stages that read it have nothing to read, and Preflight fails."),
    example=Example(RUN, _ANGLE, "# angle is not bound"),
    for_preflight=False,
)
INPUT_MISMATCH = rule(
    "input-mismatch",
    Severity.ERROR,
    what=N_("An input binding whose type, media type or object kind the Flow does not accept."),
    why=N_("The Flow's inputs are a contract, and Preflight holds the Run to it."),
    example=Example(RUN, "mediaType: text/markdown", "mediaType: application/pdf"),
)
ROUNDED_NUMBER = rule(
    "rounded-number",
    Severity.WARNING,
    what=N_("A whole number in an inline value that has too many digits to be read exactly."),
    why=N_("Numbers are JavaScript's, so the digest and the runner get another number."),
    example=Example(
        RUN,
        "  inputBindings:",
        "  inputBindings:\n    glossary: {type: object, value: {id: 1234567890123456789}}",
    ),
)


@check("Run", "Artifact")
def inline_numbers(cx: Context) -> None:
    text, writer = cx.document.file.text, cx.document.file.writer

    def quoting(number: Node) -> list[Fix]:
        written = number.origin
        edit = writer.respell(written, text[written.start : written.end])
        return [Fix(_("Quote the value"), [edit])]

    for holder in () if cx.is_record else [cx.spec, *cx.spec["inputBindings"].children]:
        for value in filter(None, (holder["value"], holder["contentRef"]["data"])):
            for number in rounded_numbers(text, value):
                message = _("This number is too large to be read exactly. Put it in quotes.")
                cx.report(ROUNDED_NUMBER, number, message, fixes=partial(quoting, number))


@check("Run")
def input_bindings(cx: Context) -> None:
    if not (flow := cx.flow):
        return
    bindings = cx.spec["inputBindings"]
    declared = flow.as_flow.inputs
    # The required inputs that are not bound, by their type.
    wanted: dict[str, dict[str, None]] = {}
    unbound = unbound_inputs(cx.document, flow)
    for text in unbound:
        wanted.setdefault(declared[text].type, {})[text] = None
    free: Words | None = None
    for text, binding in bindings.fields.items():
        if text in declared:
            if len(flow.definitions(names.INPUT)[text]) == 1:
                _agreement(cx, flow, declared[text].node, binding)
            continue
        if free is None:
            free = flow.as_flow.spellings(names.INPUT).without(bindings.fields)
        alike = wanted.get(input_type(binding), {})
        near = nearest(text, free) or (next(iter(alike)) if len(alike) == 1 else None)
        if near:
            free.remove(near)
            wanted.get(declared[near].type, {}).pop(near, None)
        # If the Flow's own stages read this name, the slip is in its declaration.
        read = text in flow.as_flow.mentioned_inputs
        sound = cx.document.is_sound(binding) and cx.document.is_sound(bindings)
        if sound and not (read or flow.may_define(names.INPUT, text)):
            _unknown(cx, flow, binding, near, free)
    for text in unbound if is_readable(cx, "inputBindings") else ():
        entry = declared[text].node
        if text in wanted[declared[text].type] and flow.is_sound(entry["name"]):
            cx.report(
                UNBOUND_INPUT,
                anchor(cx, "inputBindings"),
                _("The required input {name} is not bound.").format(name=code(text)),
                related=[flow.related(entry["name"], _("Declared here"))],
                fixes=partial(_bind, cx, flow, entry),
            )


def _bind(cx: Context, flow: Document, declared: Node) -> list[Fix]:
    if not flow.is_sound(declared["type"]):
        return []
    name = declared["name"].text
    edits = add_entries(cx, "inputBindings", {name: binding_for(cx.project, declared)})
    return [Fix(_("Bind the input {name}").format(name=code(name)), edits)]


def _unknown(cx: Context, flow: Document, binding: Node, near: str | None, free: Words) -> None:
    key = binding.label
    message = _("{flow} declares no input {name}.").format(flow=code(flow), name=code(key.text))
    remove = removal(cx.document.file.writer, cx.spec["inputBindings"], binding)
    cx.report(
        UNKNOWN_INPUT,
        key,
        sentences(message, advice(near, free)),
        related=[flow.related(flow.spec["inputs"].key or flow.name_node, _("The Flow is here"))],
        fixes=lambda: cx.respellings(key, [near]) or remove(),
    )


def _agreement(cx: Context, flow: Document, declared: Node, binding: Node) -> None:
    run, writer = cx.document, cx.document.file.writer
    if not (run.is_sound(binding["type"]) and flow.is_sound(declared["type"])):
        return
    name = code(declared["name"].text)

    def mismatch(node: Node, message: str, key: str, allowed: list[str], *fixes: Fix) -> None:
        if all(map(flow.is_sound, declared[key])):
            message = sentences(
                message.format(name=name, value=code(node.text)), advice(None, allowed)
            )
            related = [flow.related(declared[key] or declared["type"], _("Declared here"))]
            cx.report(INPUT_MISMATCH, node, message, related=related, fixes=lambda: fixes)

    media_types = FlowInput(declared).media_types
    media_type, kind = binding["mediaType"], binding["objectRef"]["kind"]
    if input_type(binding) != input_type(declared):
        message = _("The input {name} does not take the type {value}.")
        mismatch(binding["type"], message, "type", [input_type(declared)])
    elif media_types and input_type(binding) == "content" and media_type.text not in media_types:
        if run.is_sound(media_type or binding):
            # A `file` binding has no place for a media type, until it is rewritten.
            is_current = binding["type"].text == "content"
            fixes = [
                Fix(
                    change_to(f"mediaType: {text}"),
                    writer.set_fields(cx.spec["inputBindings"], binding, {"mediaType": text}),
                )
                for text in media_types[:5]
                if is_current
            ]
            message = (
                _("The input {name} does not take the media type {value}.")
                if media_type
                else _("The input {name} limits its media types, so this needs a `mediaType`.")
            )
            if not is_current:
                message = sentences(message, _("Write {key}.").format(key=code("type: content")))
            mismatch(media_type or binding.label, message, "mediaTypes", media_types, *fixes)
    elif allowed := FlowInput(declared).object_kinds:
        message = _("The input {name} does not take an object of this kind.")
        if kind.text in kinds() and kind.text not in allowed:
            mismatch(kind, message, "objectKinds", allowed)
        elif binding["type"].text == "artifactRef" and "Artifact" not in allowed:
            mismatch(binding["type"], message, "objectKinds", allowed)
