"""`huoban-lsp print`."""

import os
import sys
from argparse import Namespace

from huoban_lsp.cli import output_files
from huoban_lsp.cli.load import load_object
from huoban_lsp.cli.output_files import require_checked_suffix
from huoban_lsp.cli.terminal import emit
from huoban_lsp.edits.print_run import Choices, printed_run, refuse_to_drop
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.source import Source
from huoban_lsp.wording import code, printable
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.paths import real_path
from huoban_lsp.workspace.saving import save

_ENDINGS = {"dryRun": "dry-run", "explain": "explain", "execute": "run"}


def print_run(options: Namespace) -> int:
    scope, flow = load_object(options.file, ["Flow"], options.name, cached=options.cache)
    project = scope.project
    mode = options.mode or "dryRun"
    inputs = _pairs("--input", options.input)
    choices = Choices(
        name=options.run_name if options.run_name is not None else f"{flow.name}-{_ENDINGS[mode]}",
        mode=mode,
        bindings=_pairs("--bind", options.bind),
        fallbacks=_pairs("--fallback", options.fallback),
        inputs={name: _from_the_root(project, value) for name, value in inputs.items()},
        media_types=_pairs("--input-media-type", options.input_media_type),
        profiles=[name.removeprefix("Profile/") for name in options.profile],
        policies=[name.removeprefix("Policy/") for name in options.policy],
    )
    path = real_path(options.out or "-")
    old = _replaceable(project, options.out, flow, choices.name) if options.out else None
    file, warnings = printed_run(project, flow, choices, path)
    if old:
        for run in old.documents:
            refuse_to_drop(run, flow, file)
        save([output_files.replacing(old, file.text.encode())])
        message = _("Wrote {run} to {path}.")
        print(message.format(run=code(f"Run/{choices.name}"), path=code(options.out)))
    else:
        emit(file.text)
        if project.objects("Run", choices.name):
            warnings.append(_name_is_taken(choices.name))
    for warning in warnings:
        print(f"{_('warning')}: {printable(warning)}", file=sys.stderr)
    return 0


def _pairs(flag: str, written: list[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for entry in written:
        name, equals, value = entry.partition("=")
        # With no name before it, the text up to an `=` may be part of a private value.
        if not equals or (flag == "--input" and name.startswith(("text:", "object:", "url:"))):
            raise Refusal(_("{flag} takes a name, then `=`, then a value.").format(flag=flag))
        if name in pairs:
            raise Refusal(_("{flag} gives {name} twice.").format(flag=flag, name=code(name)))
        pairs[name] = value
    return pairs


def _from_the_root(project: Project, value: str) -> str:
    """A shell completes a path from the current folder, and a Run counts it from the root."""
    path = value.removeprefix("file:")
    if path == value or not disk.exists(disk.typed(path)):
        return value
    folder, name = os.path.split(os.path.abspath(path))
    full = os.path.join(real_path(folder), name)
    if disk.contains(project.root, full):
        full = os.path.relpath(full, project.root).replace(os.sep, "/")
    return f"file:{full}"


def _replaceable(project: Project, out: str, flow: Document, name: str) -> Source:
    """Only an earlier print of the same Run may be replaced."""
    require_checked_suffix(out)
    old = output_files.existing(out)
    output_files.protect(out, old, [f"Run/{name}"])
    for run in old.documents:
        is_planned = run.is_well_formed and output_files.is_only_planned(run)
        if not is_planned or run.spec["flowRef"]["name"].text != flow.name:
            raise output_files.would_be_lost(out, run)
        output_files.protect_namesake(out, old, flow.file.path, name, None)
    is_inside = disk.contains(project.root, old.file.path)
    if is_inside and any(run.file.path != old.file.path for run in project.objects("Run", name)):
        raise Refusal(_name_is_taken(name))
    return old


def _name_is_taken(name: str) -> str:
    message = _("The project already has {run}. Choose another name with --run-name.")
    return message.format(run=code(f"Run/{name}"))
