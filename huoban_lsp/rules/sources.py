"""The files that Adapters, Trusts and Profiles stand for: gone, or changed."""

import os
import posixpath
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

from huoban_lsp.findings import Fix, Severity
from huoban_lsp.i18n import N_, _
from huoban_lsp.project import names
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import follow
from huoban_lsp.protocol.review_state import (
    annotation,
    file_changes,
    files_of,
    has_other_address,
    is_real,
    reviewed_files,
)
from huoban_lsp.protocol.source_files import recorded_hash, source_file, source_paths
from huoban_lsp.protocol.source_hash import ADDRESS_HASH, REVIEWED_FILES, SOURCE_HASH, is_markdown
from huoban_lsp.rules import path_fixes, source_fixes
from huoban_lsp.rules.declaration import Context, Example, check, rule
from huoban_lsp.rules.providers import MISSING_SOURCE_REQUIREMENT
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import change_to, code, codes, nearest

_MOST_GUESSES = 3
_MOST_HASHED = 200
_SKILL_FILE = "SKILL.md"
_TRANSLATOR_HASH = "b741873662fc39894823d1a53c76817e8ea290763eb002438dcecec5dab0b418"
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
    what=N_("A reviewed source, or the source of an imported Profile, that has changed since."),
    why=N_(
        "The review, or the Profile's copy, is of another text. Until `huoban-lsp review SUBJECT "
        "--accept` renews a review, its level counts as `unknown`."
    ),
    example=Example(
        "trust/reviews.yaml",
        f"{SOURCE_HASH}: sha256:{_TRANSLATOR_HASH}",
        f"{SOURCE_HASH}: sha256:{'0' * 64}",
    ),
    is_noted=True,
)
MISSING_SOURCE = rule(
    "missing-source",
    Severity.WARNING,
    what=N_(
        "The source of an Adapter, a Trust or an imported Profile that is inside the project, "
        "not ignored by Git, and missing."
    ),
    why=N_(
        "No checkout has the file. Preflight fails for every Run that binds the Adapter, and no "
        "change to the source is noticed any more."
    ),
    example=Example(
        "adapters/plain-translator.yaml",
        _PATHS.format(folder="plain-translator"),
        _PATHS.format(folder="translator"),
    ),
)


@check("Trust")
def reviewed_source_changed(cx: Context) -> None:
    """A source that is not there has its own finding, or may be on another machine."""
    trust, project = cx.document, cx.project
    records = (annotation(trust, key) for key in (REVIEWED_FILES, SOURCE_HASH, ADDRESS_HASH))
    recorded = next((record for record in records if record.text), None)
    if not (recorded and is_real(trust) and trust.is_sound(recorded)):
        return
    adapter = follow(project, trust.spec["subjectRef"], "Adapter", any_generation=True)
    if adapter and adapter.is_well_formed and has_other_address(adapter, trust):
        paths = [str(adapter)]
    elif recorded.label.text == ADDRESS_HASH:
        return
    elif recorded.label.text == SOURCE_HASH:
        source = source_file(project, trust)
        paths = [source.path] if source and source.hash != recorded.text else []
    else:
        files = files_of(project, trust)
        changes = file_changes(reviewed_files(project, trust), files) if files else []
        paths = [_shown(project, trust, change.name) for change in changes]
    if paths:
        subject = trust.spec["subjectRef"]
        command = f"huoban-lsp review {subject['kind'].text}/{subject['name'].text}"
        message = _("Changed since this review: {paths}. See what changed with {command}.")
        message = message.format(paths=codes(paths), command=code(command))
        cx.report(SOURCE_CHANGED, recorded.label, message)


def _shown(project: Project, trust: Document, name: str) -> str:
    """From the name in a review to a path as the project writes them."""
    if name.startswith("/"):
        return name[1:]
    path = source_paths(project, trust)[-1].node.text
    return path if name == "." else posixpath.normpath(f"{_skill_file(path)}/../{name}")


@check("Profile")
def copied_source_changed(cx: Context) -> None:
    profile, project = cx.document, cx.project
    recorded = recorded_hash(profile)
    source = source_file(project, profile) if profile.is_sound(recorded) else None
    if source and source.hash != recorded.text:
        message = _("{path} has changed, so this Profile is a copy of another text.")
        fixes = partial(source_fixes.refreshes, project, profile, source)
        cx.report(SOURCE_CHANGED, recorded, message.format(path=code(source.path)), fixes=fixes)


@check("Adapter")
def missing_source(cx: Context) -> None:
    adapter, path = cx.document, cx.spec["source"]["path"]
    if not (path.text and adapter.is_sound(path) and adapter.is_sound(cx.spec["source"])):
        return
    # Where a Requirement has another path, one of the two is mistyped, and that has been said.
    if any(f.rule == MISSING_SOURCE_REQUIREMENT and f.related for f in cx.findings):
        return
    _report_if_lost(cx, path)


@check("Trust", "Profile")
def missing_tracked_source(cx: Context) -> None:
    document, project = cx.document, cx.project
    if not (recorded_hash(document) or cx.spec["source"]["type"].text == "local"):
        return
    paths = dict(source_paths(project, document))
    if not (own := paths.pop(document, None)):
        return
    # An Adapter's finding for the same source has a fix that mends this path too.
    for adapter, path in paths.items():
        if _skill_file(path.text) == _skill_file(own.text) and project.is_reported(adapter):
            return
    _report_if_lost(cx, own)


def _skill_file(path: str) -> str:
    """A skill may be named by its folder. The result is only for comparing and guessing."""
    path = posixpath.normpath(path.replace("\\", "/"))
    return path if is_markdown(path) else f"{path}/{_SKILL_FILE}"


def _report_if_lost(cx: Context, path: Node) -> None:
    if cx.project.is_path_lost(cx.document, path.text):
        message = _("There is nothing at {path}, counting from the project root.")
        message = message.format(path=code(path.text))
        cx.report(MISSING_SOURCE, path, message, fixes=lambda: _respellings(cx, path.text))


def _respellings(cx: Context, lost: str) -> Iterator[Fix]:
    document, root = cx.document, cx.project.root_of(cx.document)
    copies = [name.node for name in document.names if (name.sort, name.text) == (names.PATH, lost)]
    for guess in _guesses(cx, lost):
        edits = [document.file.writer.respell(node.origin, guess) for node in copies]
        moved = lost, guess
        # When a skill's folder has gone, so have its other files.
        folders = posixpath.dirname(lost), posixpath.dirname(guess)
        if posixpath.basename(lost) == posixpath.basename(guess) == _SKILL_FILE and all(folders):
            moved = moved if cx.project.disk.exists(folders[0]) else folders
        old, new = (os.path.normpath(os.path.join(root, path)) for path in moved)
        yield Fix(change_to(guess), edits, moved=(old, new))


def _guesses(cx: Context, lost: str) -> list[str]:
    """Files with the recorded content come first, then those with a like path."""
    project, files = cx.project, path_fixes.project_files(cx.project)
    is_folder = not posixpath.splitext(lost.rstrip("/"))[1]
    path = _skill_file(lost) if is_folder else lost.replace("\\", "/")
    namesakes = files.namesakes(posixpath.basename(path))
    records = [cx.document, *project.trusts_of(cx.document)]
    hashes = {recorded_hash(record).text for record in records} - {""}
    # Every skill's file has the same name, so a like path has the same folder name too.
    alike = files.ending_like(path)
    likely = islice(chain(alike, files.beside(path), namesakes), _MOST_HASHED if hashes else 0)
    found = [other for other in likely if project.disk.source_hash(other) in hashes] + alike
    found = found or list(filter(None, [nearest(path, namesakes, cutoff=0.8)]))
    found = list(dict.fromkeys(found))[:_MOST_GUESSES]
    return [posixpath.dirname(other) or "." for other in found] if is_folder else found
