"""`huoban-lsp diff`."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from itertools import groupby

from huoban_lsp import markdown
from huoban_lsp.cli.load import insist_complete, load
from huoban_lsp.cli.terminal import BOLD, DIM, RED, emit, emit_json, paint, relative, wrap
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, join, ngettext
from huoban_lsp.review.differences import REMOVED, Difference
from huoban_lsp.review.phrases import affected, some_runs, unseen
from huoban_lsp.review.since import Comparison, changes_since
from huoban_lsp.wording import code, printable
from huoban_lsp.workspace.paths import real_path


def diff(options: Namespace) -> int:
    try:
        comparison = _compare(options.revision, cached=options.cache)
    except Refusal as refusal:
        if options.output_format == "markdown":
            # A pull request's summary shows standard output alone.
            reasons = "\n".join(f"- {markdown.message(reason)}" for reason in refusal.args)
            title = _("Huoban: the changes could not be compared")
            emit(f"## {title}\n\n{reasons}\n")
        raise
    differences, revision = comparison.differences, options.revision
    caveat = unseen(map(relative, comparison.without_history)) if comparison.without_history else ""
    if options.output_format == "json":
        emit_json(list(map(_record, differences)))
        if caveat:
            print(printable(caveat), file=sys.stderr)
    elif options.output_format == "markdown":
        emit(
            markdown.paragraphs(*_markdown(differences, revision), markdown.message(caveat)) + "\n"
        )
    else:
        print(*_text(differences, revision), *(wrap("", caveat) if caveat else ()), sep="\n")
    return int(options.error_on_risk and any(difference.is_risk for difference in differences))


def _compare(revision: str, *, cached: bool) -> Comparison:
    workspace = load([os.curdir], cached=cached)
    insist_complete(workspace)
    steps = changes_since(workspace, real_path(os.curdir), revision, relative, {})
    while True:
        try:
            next(steps)
        except StopIteration as done:
            comparison: Comparison = done.value
            break
    # A folder with nothing to compare is likely the wrong folder.
    if not (comparison.differences or any(s.project.sources for s in workspace.scopes.values())):
        raise Refusal(_("There is no Huoban document in {path}.").format(path=code(os.curdir)))
    return comparison


def _record(difference: Difference) -> dict[str, object]:
    return {
        "subject": difference.subject,
        "change": difference.change,
        "risk": difference.is_risk,
        "message": difference.message,
        "path": relative(difference.path),
        "line": difference.line,
        "affects": list(difference.affects),
    }


def _summary(differences: list[Difference], revision: str) -> str:
    if not differences:
        return _("No change since {revision}.").format(revision=code(revision))
    risks = sum(difference.is_risk for difference in differences)
    others = len(differences) - risks
    parts = [
        ngettext("{count} risk", "{count} risks", risks).format(count=risks)
        if risks
        else _("no risk")
    ]
    if others:
        parts.append(
            ngettext("{count} other change", "{count} other changes", others).format(count=others)
        )
    return _("Since {revision}: {result}.").format(revision=code(revision), result=join(parts))


def _sections(differences: list[Difference]) -> Iterator[tuple[bool, str, list[Difference]]]:
    for is_risk, group in groupby(differences, lambda difference: difference.is_risk):
        yield is_risk, _("Risks") if is_risk else _("Other changes"), list(group)


def _where(difference: Difference, revision: str) -> str:
    place = f"{relative(difference.path)}:{difference.line}"
    return f"{revision}:{place}" if difference.change == REMOVED else place


def _text(differences: list[Difference], revision: str) -> Iterator[str]:
    for is_risk, title, group in _sections(differences):
        yield paint(title, RED if is_risk else BOLD)
        for difference in group:
            where = paint(printable(_where(difference, revision)), DIM)
            yield f"  {paint(printable(difference.subject), BOLD)}  {where}"
            yield from wrap("    ", difference.message)
            if difference.affects:
                yield from wrap("    ", affected(difference.affects))
        yield ""
    yield printable(_summary(differences, revision))


def _markdown(differences: list[Difference], revision: str) -> Iterator[str]:
    yield "## " + _("Huoban changes")
    yield markdown.message(_summary(differences, revision))
    for _is_risk, title, group in _sections(differences):
        rows = [[_("Object"), _("Change"), _("Where"), _("Affected Runs")], ["---"] * 4]
        for difference in group:
            subject, where = difference.subject, _where(difference, revision)
            runs = join(map(markdown.cell, some_runs(difference.affects)))
            rows.append(
                [
                    markdown.cell(subject),
                    markdown.message(difference.message),
                    markdown.cell(where),
                    runs,
                ]
            )
        yield f"### {title}"
        yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
