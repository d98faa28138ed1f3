"""Checks for the forms of 15 July 2026, which the revision of 22 July replaced."""

from collections.abc import Callable
from functools import partial

from huoban_lsp.findings import Fix, Severity
from huoban_lsp.i18n import N_, _, sentences
from huoban_lsp.project.resolve import follow
from huoban_lsp.project.views import REPLACED_TYPES
from huoban_lsp.protocol.digests import TODAY
from huoban_lsp.rules.declaration import FLOW, Context, Example, check, rule
from huoban_lsp.schema.shape import definition
from huoban_lsp.schema.violations.explainer import removal
from huoban_lsp.syntax.tree import Node
from huoban_lsp.text import Edit
from huoban_lsp.wording import change_to, code

SUPERSEDED_FORM = rule(
    "superseded-form",
    Severity.WARNING,
    what=N_(
        "A form of the revision of 15 July 2026: the input types `file` and `artifactRef`, "
        "`sourcePath`, or a loose ContentRef."
    ),
    why=N_("It is still checked in full here, but tools on the latest revision reject it."),
    example=Example(
        FLOW,
        "type: content\n      required: true\n      description: The reporter's interview notes.\n"
        "      mediaTypes: [text/markdown]",
        "type: file\n      required: true\n      description: The reporter's interview notes.",
    ),
    is_noted=True,
)


@check("Flow")
def flow_inputs(cx: Context) -> None:
    for declared in cx.spec["inputs"]:
        _input_type(cx, declared, partial(_rewrite_input, cx, declared))


@check("Run")
def run_inputs(cx: Context) -> None:
    for binding in () if cx.is_record else cx.spec["inputBindings"].fields.values():
        _input_type(cx, binding, partial(_rewrite_binding, cx, binding))
        if binding["type"].text == "file":
            _drop(cx, binding, binding["sourcePath"])
            _content_ref(cx, binding["contentRef"])


@check("Artifact")
def artifact_content_ref(cx: Context) -> None:
    if not cx.is_record:
        _content_ref(cx, cx.spec["contentRef"])


def _replaced(form: str, instead: str) -> str:
    message = _("{form} is a form of 15 July 2026, which the latest revision replaced.")
    command = _("`huoban-lsp migrate` rewrites such forms.")
    return sentences(message.format(form=code(form)), instead, command)


def _input_type(cx: Context, entry: Node, rewrite: Callable[[], list[Edit] | None]) -> None:
    node = entry["type"]
    if node.text in REPLACED_TYPES and cx.document.is_sound(node):
        now = REPLACED_TYPES[node.text]

        def fixes() -> list[Fix]:
            rest = rewrite()
            edit = cx.document.file.writer.respell(node, now)
            return [] if rest is None else [Fix(change_to(now), [edit, *rest])]

        message = _replaced(node.text, _("Write {key}.").format(key=code(now)))
        cx.report(SUPERSEDED_FORM, node, message, fixes=fixes)


def _rewrite_input(cx: Context, declared: Node) -> list[Edit]:
    kinds = {"objectKinds": ["Artifact"]} if declared["type"].text == "artifactRef" else {}
    return cx.document.file.writer.set_fields(cx.spec["inputs"], declared, kinds)


def _rewrite_binding(cx: Context, binding: Node) -> list[Edit] | None:
    writer, reference = cx.document.file.writer, binding["artifactRef"]
    if binding["type"].text == "file":
        content = binding["contentRef"]
        extras = [
            (binding, binding["sourcePath"]),
            (content, content["url"]),
            (content, content["data"]),
        ]
        present = [(parent, node) for parent, node in extras if node]
        mechanical = sum(parent is content for parent, _node in present) < 2
        return [writer.remove(*extra) for extra in present] if mechanical else None
    # The hash was of the Artifact's content, and is now of its `spec`.
    artifact = follow(cx.project, reference, "Artifact")
    if not (artifact and binding["hash"] and artifact.spec["hash"].text == binding["hash"].text):
        return None
    return [
        writer.respell(reference.label, "objectRef"),
        *writer.set_fields(binding, reference, {"kind": "Artifact"}),
        writer.respell(binding["hash"], TODAY.digest(artifact, artifact.spec)),
    ]


def _drop(cx: Context, parent: Node, field: Node) -> None:
    if cx.document.is_sound(field):
        message = _replaced(field.label.text, _("Remove it."))
        fixes = removal(cx.document.file.writer, parent, field)
        cx.report(SUPERSEDED_FORM, field.label, message, fixes=fixes)


def _content_ref(cx: Context, content: Node) -> None:
    if not (cx.document.is_sound(content) and cx.document.is_sound(content["type"])):
        return
    shape = definition("ContentRef").narrow(content.data)
    kind, url = content["type"], content["url"]
    if kind.text == "gitBlob" and "repository" not in content:
        message = _("The latest revision needs `repository` and `objectId` in a `gitBlob`.")
        cx.report(SUPERSEDED_FORM, kind, message)
        return
    for key, field in content.fields.items():
        if shape.child(key).superseded:
            _drop(cx, content, field)
    if (
        kind.text == "url"
        and cx.document.is_sound(url)
        and not definition("HttpUrl").accepts(url.data)
    ):
        message = _("The latest revision takes only a URL that starts `http://` or `https://`.")
        cx.report(SUPERSEDED_FORM, url, message)
