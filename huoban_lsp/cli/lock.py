"""`huoban-lsp lock`."""

import sys
from argparse import Namespace

from huoban_lsp.cli.load import candidates, load, only, try_rewrite
from huoban_lsp.cli.terminal import relative
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.model import lock as locking
from huoban_lsp.wording import code, printable


def lock(options: Namespace) -> int:
    """Status 1 if a Run was refused or an input could not be read. The others are still locked."""
    workspace = load(options.files)
    for path in options.files:
        only(path, candidates(workspace, path, ["Run"], options.name)[1])
    outcomes: dict[str, str] = {}
    complaints: dict[str, list[str]] = {}
    unwritten: set[str] = set()
    # A Run may pin another that is locked after it, so go round until nothing moves.
    for _round in range(len(options.files) + 1):
        moved: list[str] = []
        for path in options.files:
            scope, [run] = candidates(workspace, path, ["Run"], options.name)
            file = run.file
            if file.path in unwritten:
                continue
            try:
                change, unread = locking.lock(scope.project, run)
            except Refusal as refusal:
                complaints[file.path] = [str(refusal)]
                continue
            message = _("The input {name} cannot be read, and keeps its hash.")
            complaints[file.path] = [
                message.format(name=code(p.binding.label.text)) for p in unread
            ]
            outcomes.setdefault(file.path, _("{run} is up to date.").format(run=code(run)))
            if change.edits and not try_rewrite(change):
                unwritten.add(file.path)
                del outcomes[file.path]
            elif change.edits:
                outcomes[file.path] = _("Locked {run}.").format(run=code(run))
                workspace.report([file.path])
                workspace.settle()
                moved.append(file.path)
        if not moved:
            break
    for path in moved:
        del outcomes[path]
        complaints[path].append(_("Its inputs pin Runs in a circle, so no hash can be right."))
    for path, outcome in outcomes.items():
        print(f"{printable(relative(path))}: {outcome}")
    for path, messages in complaints.items():
        for message in messages:
            print(f"{printable(relative(path))}: {printable(message)}", file=sys.stderr)
    return 2 if unwritten else int(any(complaints.values()))
