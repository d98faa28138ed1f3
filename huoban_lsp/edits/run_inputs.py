"""Makes input bindings from upstream's short forms, such as `file:notes.md`.

No refusal repeats a value, which may be private.
"""

from typing import Any

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, sentences
from huoban_lsp.patterns import regex
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import NoDigest, Project
from huoban_lsp.protocol.digests import TODAY
from huoban_lsp.protocol.inputs import rounded_numbers
from huoban_lsp.schema.catalog import kinds, unknown_kind
from huoban_lsp.syntax.parse import parse
from huoban_lsp.syntax.tree import MapNode
from huoban_lsp.text import Span
from huoban_lsp.wording import advice, code, nearest

_OBJECT = regex(r"(?P<kind>\w+)/(?P<name>[^@#]+)(?:@(?P<generation>\d{1,9}))?(?:#(?P<hash>.*))?")

# How to give an input of each type.
FORMS = {
    "text": ["text:TEXT"],
    "object": ["object:JSON"],
    "content": ["file:PATH", "url:URL"],
    "objectRef": ["objectRef:Kind/name"],
}


def input_binding(project: Project, name: str, written: str) -> dict[str, Any]:
    """A file's path counts from the project root."""
    form, colon, value = written.partition(":")
    match form + colon:
        case "text:":
            return {"type": "text", "value": value}
        case "object:":
            return {"type": "object", "value": _json_object(name, value)}
        case "url:":
            return {"type": "content", "contentRef": {"type": "url", "url": value}}
        case "file:":
            return _file(project, value)
        case "objectRef:":
            return _object_ref(project, name, value)
        case "artifactRef:":
            return _object_ref(project, name, f"Artifact/{value}", pins_content=True)
    raise _bad_form(name)


def _bad_form(name: str) -> Refusal:
    message = _("The input {name} is not in a known form.").format(name=code(name))
    return Refusal(sentences(message, advice(None, [f for forms in FORMS.values() for f in forms])))


def _json_object(name: str, text: str) -> Any:
    """It is read as a `.json` file is, so its numbers and limits are the same."""
    tree = parse(text, Span(0, len(text)), is_json=True)
    if tree.problems or not isinstance(tree.root, MapNode):
        message = _("The input {name} is not a JSON object.").format(name=code(name))
        raise Refusal(sentences(message, *(problem.message for problem in tree.problems[:1])))
    if any(rounded_numbers(text, tree.root)):
        message = _("The input {name} has a number that is too large to keep. Put it in quotes.")
        raise Refusal(message.format(name=code(name)))
    return tree.root.data


def _file(project: Project, path: str) -> dict[str, Any]:
    digest = project.disk.digest(path)
    if isinstance(digest, NoDigest):
        message = _("{path} is not a readable file in the project at {root}.")
        raise Refusal(message.format(path=code(path), root=project.root))
    return {"type": "content", "contentRef": {"type": "file", "path": path}, "hash": digest}


def _object_ref(
    project: Project, name: str, written: str, *, pins_content: bool = False
) -> dict[str, Any]:
    """The form of 15 July gives the hash of an Artifact's content, not of its `spec`."""
    parts = _OBJECT.fullmatch(written)
    if parts is None:
        raise _bad_form(name)
    target = find_object(project, parts["kind"], parts["name"])
    reference: dict[str, Any] = {"kind": target.kind, "name": target.name}
    if parts["generation"]:
        reference["generation"] = int(parts["generation"])
    digest = TODAY.digest(target, target.spec)
    if parts["hash"] not in (None, target.spec["hash"].text if pins_content else digest):
        message = _("This is not the hash of {subject} as it is now.").format(subject=code(target))
        raise Refusal(sentences(message, _("Leave the hash out to pin it as it is.")))
    return {"type": "objectRef", "objectRef": reference, "hash": digest}


def find_object(project: Project, kind: str, name: str) -> Document:
    """One that can be relied on, or a refusal with the choices."""
    if kind not in kinds():
        raise unknown_kind(kind, kinds())
    found = project.objects(kind, name)
    if not found:
        known = sorted(project.names(kind))
        message = _("No {kind} named {name} is in the local registry.")
        message = message.format(kind=kind, name=code(name))
        raise Refusal(sentences(message, advice(nearest(name, known), known)))
    if len(found) > 1:
        message = _("{object} is defined more than once in this project.")
        raise Refusal(message.format(object=code(found[0])))
    if not found[0].is_well_formed:
        message = _("{object} cannot be read whole. Fix its errors first.")
        raise Refusal(message.format(object=code(found[0])))
    return found[0]
