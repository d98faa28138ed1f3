"""Checks for documents that are meant as Huoban's, but that no Huoban tool would accept as such."""

from huoban_lsp.findings import Fix, Severity
from huoban_lsp.i18n import N_, _, sentences
from huoban_lsp.project.document import Document
from huoban_lsp.project.recognition import GROUP, version_of
from huoban_lsp.rules.declaration import FLOW, Context, Example, rule
from huoban_lsp.rules.syntax_and_schema import SYNTAX_AND_SCHEMA_RULES
from huoban_lsp.schema.catalog import API_VERSION, ENVELOPE
from huoban_lsp.wording import advice, change_to, code

UNKNOWN_API_VERSION = rule(
    "unknown-api-version",
    Severity.ERROR,
    what=N_("An object that is plainly Huoban's, with a mistyped `apiVersion` or with none."),
    why=N_("Other tools pass it over or reject it. The rest is checked once this is put right."),
    example=Example(FLOW, "apiVersion: huoban.dev/v1alpha1", "apiVersion: houban.dev/v1alpha1"),
)
OBJECT_LIST = rule(
    "object-list",
    Severity.ERROR,
    what=N_("Objects in a top-level array, or in a `kind: List`."),
    why=N_("Huoban tools read one object from each document, so they would find none of these."),
    example=Example(
        "registry.yaml",
        "    name: editorial-rules",
        "    name: editorial-rules\n---\n"
        "- {apiVersion: huoban.dev/v1alpha1, kind: Skill, metadata: {name: listed}}",
    ),
)
SYNTAX_AND_SCHEMA_RULES.update((UNKNOWN_API_VERSION, OBJECT_LIST))


def has_unknown_version(document: Document) -> bool:
    """Whether `apiVersion` is wrong or missing. An unparsed line has a syntax error instead."""
    version = version_of(document.root)
    if document.kind == ENVELOPE or version.text.startswith(f"{GROUP}/"):
        return False
    return bool(document.root.fields) and not document.tree.damage_holds("apiVersion")


def unknown_version(cx: Context) -> None:
    root, writer = cx.document.root, cx.document.file.writer
    if version := root["apiVersion"]:
        message = _("This is not Huoban's `apiVersion`.")
        fix = Fix(change_to(API_VERSION), [writer.replace(root, version, API_VERSION)])
    else:
        message = _("This object has no `apiVersion`.")
        title = _("Add {fields}").format(fields=code("apiVersion"))
        fix = Fix(title, [writer.prepend(root, {"apiVersion": API_VERSION})])
    message = sentences(message, advice(None, [API_VERSION]))
    cx.report(UNKNOWN_API_VERSION, version or root.label, message, fixes=lambda: [fix])
