"""`huoban-lsp migrate`."""

import sys
from argparse import Namespace
from functools import partial
from itertools import compress

from huoban_lsp.cli import formats, patches
from huoban_lsp.cli.formats import Report
from huoban_lsp.cli.load import Loader, insist_complete, insist_found, rewrite
from huoban_lsp.cli.terminal import complain, relative
from huoban_lsp.edits import migration
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, ngettext
from huoban_lsp.project.source import Source
from huoban_lsp.rules.checker import Checker
from huoban_lsp.wording import code
from huoban_lsp.workspace.scope import Scope


def migrate(options: Namespace) -> int:
    """Status 1 if something needs a person or, with --diff, would change."""
    paths = options.paths or ["."]
    with Loader(paths, cached=options.cache) as loader:
        loader.read()
        checked = loader.workspace.checked_files()
        insist_complete(loader.workspace)
        insist_found(loader.workspace, paths, checked)
        concerned = list(compress(checked, loader.describe(checked, _is_concerned)))
    # Every project takes part, since its Runs may hold a digest of what another one changes.
    files: dict[Checker, list[str]] = {scope.checker: [] for scope, _source in checked if concerned}
    for scope, source in concerned:
        files[scope.checker].append(source.file.path)
    results = migration.migrate_projects(files)
    changes = [change for result in results for change in result.changes]
    left = [Report(r.project, file, finding) for r in results for file, finding in r.left]

    if options.diff:
        patches.write_changes(changes)
    else:
        try:
            rewrite(*changes)
        except OSError as error:
            complain(error)
            message = _("{path} cannot be written, so nothing was migrated.")
            raise Refusal(message.format(path=code(relative(error.filename)))) from None
        for change in changes:
            print(_("Migrated {path}.").format(path=code(relative(change.file.path))))
    # With --diff, standard output is a patch.
    stream = sys.stderr if options.diff else sys.stdout
    if left:
        message = ngettext(
            "{count} place needs a person:", "{count} places need a person:", len(left)
        )
        print(message.format(count=len(left)), file=stream)
    elif not changes:
        print(_("Nothing to migrate."), file=stream)
    for report in left:
        print(formats.concise(report.record()), file=stream)
    return int(bool(left or (options.diff and changes)))


def _is_concerned(scope: Scope, source: Source) -> bool:
    work = partial(migration.may_have_earlier_forms, scope.checker, source)
    return scope.results.answer("earlier-forms", source.file, work)
