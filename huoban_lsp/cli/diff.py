"""`huoban-lsp diff`."""

import os
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from huoban_lsp import markdown
from huoban_lsp.cli.formats import annotation
from huoban_lsp.cli.load import insist_complete, load
from huoban_lsp.cli.terminal import BOLD, DIM, RED, YELLOW, emit, emit_json, paint, relative, wrap
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, join, ngettext, sentences
from huoban_lsp.review.differences import REMOVED, Difference, DiffVerdict
from huoban_lsp.review.phrases import affected, unseen
from huoban_lsp.review.since import Comparison, changes_since
from huoban_lsp.steps import finish
from huoban_lsp.wording import code, first_few, printable
from huoban_lsp.workspace.paths import real_path

_COLOURS = {DiffVerdict.WIDENS: RED, DiffVerdict.REVIEW: YELLOW, DiffVerdict.HARMLESS: BOLD}
_LEVELS = {DiffVerdict.WIDENS: "error", DiffVerdict.REVIEW: "warning"}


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
    elif options.output_format == "github":
        emit("".join(_github(difference) for difference in differences if difference.is_risk))
        emit(annotation("notice", {"title": "huoban-lsp"}, caveat) if caveat else "")
    elif options.output_format == "markdown":
        emit(
            markdown.paragraphs(*_markdown(differences, revision), markdown.message(caveat)) + "\n"
        )
    else:
        print(*_text(differences, revision), *(wrap("", caveat) if caveat else ()), sep="\n")
    return int(options.error_on_risk and any(difference.is_risk for difference in differences))


def _compare(revision: str, *, cached: bool) -> Comparison:
    workspace = load([os.curdir], cached=cached, outlines=True)
    insist_complete(workspace)
    comparison = finish(changes_since(workspace, real_path(os.curdir), revision, relative, {}))
    # A folder with nothing to compare is likely the wrong folder.
    if not comparison.roots:
        raise Refusal(_("There is no Huoban document in {path}.").format(path=code(os.curdir)))
    return comparison


def _record(difference: Difference) -> dict[str, object]:
    return {
        "subject": difference.subject,
        "change": difference.change,
        "verdict": str(difference.verdict),
        "risk": difference.is_risk,
        "message": difference.message,
        "path": relative(difference.path),
        "line": difference.line,
        "affects": list(difference.affects),
    }


def _summary(differences: list[Difference], revision: str) -> str:
    if not differences:
        return _("No change since {revision}.").format(revision=code(revision))
    counts = Counter(difference.verdict for difference in differences)
    widens, review = counts[DiffVerdict.WIDENS], counts[DiffVerdict.REVIEW]
    phrases = {
        DiffVerdict.WIDENS: ngettext("{count} widens", "{count} widen", widens),
        DiffVerdict.REVIEW: ngettext("{count} needs review", "{count} need review", review),
        DiffVerdict.HARMLESS: _("{count} harmless"),
    }
    parts = [] if widens or review else [_("no risk")]
    parts += (phrases[verdict].format(count=count) for verdict, count in counts.items())
    return _("Since {revision}: {result}.").format(revision=code(revision), result=join(parts))


def _title(verdict: DiffVerdict) -> str:
    titles = _("Widens"), _("Needs review"), _("Harmless")
    return dict(zip(DiffVerdict, titles, strict=True))[verdict]


def _sections(
    differences: list[Difference],
) -> Iterator[tuple[DiffVerdict, list[list[Difference]]]]:
    """The entries under each verdict. Harmless changes that read the same share one entry."""
    for verdict, group in groupby(differences, lambda difference: difference.verdict):
        entries: dict[object, list[Difference]] = {}
        for difference in group:
            key = difference if difference.is_risk else difference.message
            entries.setdefault(key, []).append(difference)
        yield verdict, list(entries.values())


def _subjects(entry: list[Difference]) -> list[str]:
    return first_few([difference.subject for difference in entry])


def _where(entry: list[Difference], revision: str) -> str:
    """An entry for several objects has no one place."""
    first, *others = entry
    place = f"{relative(first.path)}:{first.line}"
    return "" if others else f"{revision}:{place}" if first.change == REMOVED else place


def _text(differences: list[Difference], revision: str) -> Iterator[str]:
    for verdict, entries in _sections(differences):
        yield paint(_title(verdict), _COLOURS[verdict])
        for entry, following in zip(entries, [*entries[1:], None], strict=True):
            subjects, where = printable(join(_subjects(entry))), printable(_where(entry, revision))
            yield f"  {paint(subjects, BOLD)}" + (where and f"  {paint(where, DIM)}")
            yield from wrap("    ", entry[0].message)
            # The Runs are named once for each object, after its last entry.
            is_last = not following or following[0].subject != entry[0].subject
            if is_last and entry[0].is_risk and entry[0].affects:
                yield from wrap("    ", affected(entry[0].affects))
        yield ""
    yield printable(_summary(differences, revision))


def _markdown(differences: list[Difference], revision: str) -> Iterator[str]:
    yield "## " + _("Huoban changes")
    yield markdown.message(_summary(differences, revision))
    for verdict, entries in _sections(differences):
        rows = []
        for entry in entries:
            runs = sorted({run for difference in entry for run in difference.affects})
            where = _where(entry, revision)
            rows.append(
                [
                    join(map(markdown.cell, _subjects(entry))),
                    markdown.message(entry[0].message),
                    where and markdown.cell(where),
                    join(map(markdown.cell, first_few(runs))),
                ]
            )
        yield f"### {_title(verdict)}"
        yield markdown.table([_("Object"), _("Change"), _("Where"), _("Affected Runs")], rows)


def _github(difference: Difference) -> str:
    """A removed object has no line in the pull request's files."""
    title = f"huoban-lsp ({difference.verdict}): {difference.subject}"
    properties: dict[str, object] = {"title": title, "file": relative(difference.path)}
    if difference.change != REMOVED:
        properties["line"] = difference.line
    message = sentences(difference.message, affected(difference.affects))
    return annotation(_LEVELS[difference.verdict], properties, message)
