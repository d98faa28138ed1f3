"""`huoban-lsp import`."""

import os
import sys
from argparse import Namespace
from collections.abc import Sequence

from huoban_lsp.cli import patches
from huoban_lsp.cli.load import insist_complete, load
from huoban_lsp.cli.output_files import require_checked_suffix
from huoban_lsp.cli.terminal import relative
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, join
from huoban_lsp.importing.destination import Destination
from huoban_lsp.importing.discovery import is_wrapped
from huoban_lsp.importing.importer import Importer, is_url
from huoban_lsp.importing.results import ServerTools, SourceResult, SourceStatus, summary
from huoban_lsp.patterns import regex
from huoban_lsp.wording import code, printable
from huoban_lsp.workspace import disk, settings
from huoban_lsp.workspace.paths import real_path
from huoban_lsp.workspace.saving import Write, save
from huoban_lsp.workspace.scope import Scope
from huoban_lsp.workspace.workspace import Workspace

_PUBLIC_URL = regex(r"https?://[^\s/?#@]+(?:[/?#]\S*)?")


def import_sources(options: Namespace) -> int:
    """Status 2 if a source could not be imported. With --diff, 1 if anything would be made."""
    urls = list(dict.fromkeys(filter(is_url, options.sources)))
    paths = [source for source in options.sources if not is_url(source)]
    _check_options(options, urls, paths)
    file = options.out and real_path(options.out)
    folder = os.path.dirname(file) if file else options.out_dir and real_path(options.out_dir)
    scope = _scope(folder, paths, cached=options.cache)
    destination = Destination(scope, folder, file)
    importer = Importer(
        scope.project, destination, options.capability, as_profile=bool(options.kind)
    )
    for path in paths:
        importer.add_path(path)
    for server in _ask(urls, options):
        importer.add_server(server)

    results = importer.results
    if options.diff:
        for made in (made for result in results for made in result.created):
            patches.write(made.file.path, None, made.file.text.encode())
    else:
        results = [_write(result) for result in results]
    _report(results, is_done=not options.diff)
    statuses = {result.status for result in results}
    return (
        2 if SourceStatus.FAILED in statuses else int(options.diff and SourceStatus.NEW in statuses)
    )


def _check_options(options: Namespace, urls: list[str], paths: list[str]) -> None:
    if options.tool and not urls:
        raise Refusal(_("--tool needs the URL of an MCP server."))
    if options.public_url is not None and len(urls) != 1:
        raise Refusal(_("--public-url needs the URL of exactly one MCP server."))
    if options.public_url is not None and not _PUBLIC_URL.fullmatch(options.public_url):
        raise Refusal(_("--public-url takes an HTTP or HTTPS URL with no user name or password."))
    if options.kind and urls:
        raise Refusal(_("The tools of an MCP server cannot be made into a Profile."))
    if options.out_dir and disk.exists(out := disk.typed(options.out_dir)) and not disk.is_dir(out):
        raise Refusal(_("{path} is not a folder.").format(path=code(options.out_dir)))
    if options.out:
        is_one_file = not urls and len(paths) == 1 and not disk.is_dir(disk.typed(paths[0]))
        if not is_one_file or (is_wrapped(os.path.abspath(paths[0])) and not options.kind):
            raise Refusal(_("--out takes one Profile. For anything else, use --out-dir."))
        require_checked_suffix(options.out)


def _scope(folder: str | None, paths: Sequence[str], *, cached: bool) -> Scope:
    """The project that `check` will find the new files in."""
    here = real_path(os.getcwd())
    root = settings.marked_root(folder or here)
    if root is None and folder:
        root = here if disk.contains(here, folder) else folder
    elif root is None:
        marked = {settings.marked_root(os.path.abspath(path)) for path in paths}
        only = marked.pop() if len(marked) == 1 else None
        root = real_path(only) if only and disk.contains(here, only) else here
    if disk.is_dir(root):
        workspace = load(
            [root, *([folder] if folder and disk.is_dir(folder) else [])], cached=cached
        )
    else:
        workspace = Workspace([root])
        workspace.settle()
    insist_complete(workspace)
    return workspace.scopes[root]


def _ask(urls: Sequence[str], options: Namespace) -> list[ServerTools]:
    if not urls:
        return []
    from huoban_lsp.importing import mcp_tools

    return mcp_tools.ask(urls, options.tool, options.public_url)


def _write(result: SourceResult) -> SourceResult:
    """All the files of one source, or none. A file that has appeared meanwhile is left alone."""
    try:
        save([Write(made.file.path, made.file.text.encode()) for made in result.created])
    except OSError as error:
        reason = f"{relative(error.filename)}: {error.strerror}"
        return SourceResult(result.source, SourceStatus.FAILED, reason)
    return result


def _report(results: Sequence[SourceResult], *, is_done: bool) -> None:
    for result in results if is_done else ():
        for made in result.created:
            print(printable(f"{made}  {relative(made.file.path)}"))
            if made.kind == "Adapter":
                spec = made.data["spec"]
                print(f"  {spec['capabilities'][0]}: {join(spec['sideEffects']['declared'])}")
    sys.stdout.flush()
    for result in results:
        if result.note:
            lead = "huoban-lsp" if result.status is SourceStatus.FAILED else _("warning")
            source = relative(result.source) if os.path.isabs(result.source) else result.source
            print(printable(f"{lead}: {source}: {result.note}"), file=sys.stderr)
    # With --diff, standard output is a patch.
    for line in summary(results, is_done=is_done):
        print(line, file=sys.stdout if is_done else sys.stderr)
    if is_done and any(result.created for result in results):
        print(_("Next, run `huoban-lsp review --all`."))
