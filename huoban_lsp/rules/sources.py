"""The files that Adapters, Trusts and Profiles stand for: gone, or changed."""

import posixpath
from collections.abc import Iterator

from huoban_lsp.edits import drift
from huoban_lsp.findings import Fix, Severity
from huoban_lsp.i18n import N_, _
from huoban_lsp.project import names
from huoban_lsp.protocol.source_hash import SOURCE_HASH
from huoban_lsp.rules import path_fixes
from huoban_lsp.rules.declaration import Context, Example, check, rule
from huoban_lsp.rules.providers import MISSING_SOURCE_REQUIREMENT
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import change_to, code, nearest

_MOST_GUESSES = 3
_PATHS = """path: adapters/{folder}/SKILL.md
  capabilities:
    - example.com/translation
  requirements:
    # Preflight checks Requirements, not the source, so the path is repeated here.
    - id: instructions
      type: localPath
      target:
        path: adapters/{folder}/SKILL.md"""

SOURCE_CHANGED = rule(
    "source-changed",
    Severity.WARNING,
    what=N_("A Trust or a Profile whose `huoban-lsp/source-hash` is not that of its source file."),
    why=N_("The review, or the Profile's copy, is of another text than the one that is there now."),
    example=Example(
        "trust/reviews.yaml",
        "name: plain-translator-review",
        f"name: plain-translator-review\n  annotations:\n    {SOURCE_HASH}: sha256:{'0' * 64}",
    ),
    is_noted=True,
)
MISSING_SOURCE = rule(
    "missing-source",
    Severity.WARNING,
    what=N_("An Adapter whose source path is inside the project, not ignored by Git, and missing."),
    why=N_("No checkout has the file, so Preflight fails for every Run that binds the Adapter."),
    example=Example(
        "adapters/plain-translator.yaml",
        _PATHS.format(folder="plain-translator"),
        _PATHS.format(folder="translator"),
    ),
)


@check("Trust", "Profile")
def source_changed(cx: Context) -> None:
    document, project = cx.document, cx.project
    recorded = drift.recorded_hash(document)
    source = drift.source_file(project, document) if document.is_sound(recorded) else None
    if source is None or source.hash == recorded.text:
        return

    def fixes() -> Iterator[Fix]:
        if document.kind == "Trust":
            yield drift.renew_review(document, source)
        elif refresh := drift.refresh_profile(project, document, source):
            yield refresh

    if document.kind == "Trust":
        message = _("{path} has changed, so this review is of another text.")
    else:
        message = _("{path} has changed, so this Profile is a copy of another text.")
    cx.report(SOURCE_CHANGED, recorded, message.format(path=code(source.path)), fixes=fixes)


@check("Adapter")
def missing_source(cx: Context) -> None:
    adapter, path = cx.document, cx.spec["source"]["path"]
    if not (path.text and adapter.is_sound(path) and adapter.is_sound(cx.spec["source"])):
        return
    # Where a Requirement has another path, one of the two is mistyped, and that has been said.
    if any(f.rule == MISSING_SOURCE_REQUIREMENT and f.related for f in cx.findings):
        return
    if cx.project.is_path_lost(adapter, path.text):
        message = _("There is nothing at {path}, counting from the project root.")
        message = message.format(path=code(path.text))
        cx.report(MISSING_SOURCE, path, message, fixes=lambda: _respellings(cx, path))


def _respellings(cx: Context, path: Node) -> Iterator[Fix]:
    """An Adapter repeats its path, and every copy changes together."""
    adapter = cx.document
    copies = [
        name.node for name in adapter.names if (name.sort, name.text) == (names.PATH, path.text)
    ]
    for guess in _guesses(path_fixes.project_files(cx.project), path.text):
        edits = [adapter.file.writer.respell(node.origin, guess) for node in copies]
        yield Fix(change_to(guess), edits)


def _guesses(files: path_fixes.ProjectFiles, lost: str) -> list[str]:
    """Every skill's file has the same name, so it takes the folder's too."""
    path = lost.replace("\\", "/")
    namesakes = files.namesakes(posixpath.basename(path))
    moved = files.ending_like(path)[:_MOST_GUESSES]
    return moved or list(filter(None, [nearest(lost, namesakes, cutoff=0.8)]))
