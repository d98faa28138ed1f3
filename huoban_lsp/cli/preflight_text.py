"""A Preflight laid out for a terminal."""

from collections.abc import Iterator
from itertools import groupby

from huoban_lsp.cli import terminal
from huoban_lsp.cli.terminal import BOLD, DIM, columns, pad, paint, relative, width, wrap
from huoban_lsp.i18n import _, join, sentences
from huoban_lsp.preflight import presentation
from huoban_lsp.preflight.presentation import FailedCheck, Link
from huoban_lsp.preflight.readiness import FALSE, TRUE, UNKNOWN
from huoban_lsp.preflight.remedies import remedy
from huoban_lsp.preflight.result import Check, Preflight
from huoban_lsp.wording import printable

_COLOURS = {TRUE: terminal.GREEN, FALSE: terminal.RED, UNKNOWN: terminal.YELLOW}
_LONGEST_NAME = 38
_NOTE = " " * 6

# Whom the checks are for, and each check under the name to show.
_Groups = list[tuple[str, list[tuple[str, Check]]]]


def lines(result: Preflight, *, fold: bool) -> Iterator[str]:
    verdict = paint(presentation.verdict(result), _COLOURS[result.readiness])
    yield f"{paint(printable(str(result.run)), BOLD)}  {verdict}"
    for sentence in presentation.summary(result):
        yield from wrap("", sentence)
    blockers = {f.check.id: f for f in presentation.failures(result) if f.blocks}

    def is_shown(check: Check) -> bool:
        """Folded, a blocker that several stages meet is shown once."""
        return not (fold and result.blocks(check)) or check.id in blockers

    sections = {
        title: _groups(list(filter(is_shown, checks)), fold)
        for title, checks in presentation.sections(result).items()
    }
    names = (name for groups in sections.values() for _for, rows in groups for name, _check in rows)
    span = 4 + max(12, min(_LONGEST_NAME, max(map(width, names))))
    for title, groups in sections.items():
        yield from _checks(result, title, groups, span, blockers if fold else {})
    if result.notes:
        yield "\n" + paint(_("Notes"), BOLD)
    for note in result.notes:
        yield f"  {_where(Link(note.owner, note.offset))}  {note.rule}"
        yield from wrap(_NOTE, note.message)
    yield from _effects(result)
    yield from _matches(result)


def _groups(checks: list[Check], fold: bool) -> _Groups:
    grouped = groupby(checks, lambda check: presentation.label(check)[0])
    return [(subject, list(_rows(list(group), fold))) for subject, group in grouped]


def _checks(
    result: Preflight, title: str, groups: _Groups, span: int, blockers: dict[str, FailedCheck]
) -> Iterator[str]:
    header = pad(_("Resolved"), 11) + pad(_("Ready"), 11) + _("Where")
    yield "\n" + paint(pad(title, span + 2), BOLD) + paint(header, DIM)
    for subject, rows in groups:
        yield "  " + paint(printable(subject), BOLD)
        for name, check in rows:
            name = "    " + name
            if width(name) > span:
                yield name
                name = ""
            statuses = "".join(_status(o.status) for o in (check.resolution, check.readiness))
            row, where = pad(name, span + 2) + statuses, _where(Link(check.owner, check.offset))
            if span + 24 + width(where) <= terminal.room():
                yield row + where
            else:
                yield from (row.rstrip(), _NOTE + where)
            if check.status != TRUE:
                yield from _notes(result, check, blockers.get(check.id))


def _notes(result: Preflight, check: Check, blocker: FailedCheck | None) -> Iterator[str]:
    optional = _("Optional.") if check.part.optional else ""
    yield from wrap(_NOTE, sentences(optional, check.readiness.message))
    if blocker and (others := blocker.subjects[1:]):
        yield from wrap(_NOTE, _("It also blocks {subjects}.").format(subjects=join(others)))
    if result.blocks(check) and (advice := remedy(result.run, check, blocks=True)):
        yield from wrap(_NOTE, _("To do: {remedy}").format(remedy=advice))


def _rows(checks: list[Check], fold: bool) -> Iterator[tuple[str, Check]]:
    """Folded, a passing check stands for those that passed under it, or beside it in a series."""
    rows: dict[str, list[Check]] = {}
    head = ""
    for check in checks:
        name = printable(presentation.label(check)[1])
        if fold and check.status == TRUE:
            if check.type == "inputSource" or name.startswith("snapshot."):
                head = name.partition(".")[0]
            elif not (head and name.startswith(head + ".")):
                head = name
            name = head
        rows.setdefault(name, []).append(check)
    for name, (first, *more) in rows.items():
        folded = _("{check} ({count} checks)").format(check=name, count=len(more) + 1)
        yield folded if more else printable(presentation.label(first)[1]), first


def _effects(result: Preflight) -> Iterator[str]:
    arrow = "→" if terminal.can_show("→") else "->"
    rows = [
        (e.role, e.provider.replace("→", arrow), e.declared) for e in presentation.effects(result)
    ]
    if rows:
        yield "\n" + paint(_("Side effects that this Run could have"), BOLD)
    for role, provider, declared in columns(rows):
        lead = f"  {role}  {provider}  "
        if width(lead) > terminal.room() - 30:
            yield lead.rstrip()
            lead = _NOTE
        yield from wrap(lead, declared)


def _matches(result: Preflight) -> Iterator[str]:
    rules: dict[tuple[str, str, str], list[tuple[str, str]]] = {}
    for provider, match in presentation.matches(result):
        where = _where(Link(match.policy, match.rule.start))
        key = match.effect, str(match.policy), where
        rules.setdefault(key, []).append((provider, join(match.values)))
    if rules:
        yield "\n" + paint(_("Policy rules that match"), BOLD)
    for cells, matched in zip(columns(list(rules)), rules.values(), strict=True):
        yield "  " + "  ".join(cells)
        for provider, values in matched:
            yield from wrap(_NOTE, f"{provider}: {values}")


def _status(status: str) -> str:
    marks = presentation.MARKS
    text = f"{marks[status]} {status}" if terminal.can_show(marks[TRUE]) else status
    return paint(text, _COLOURS[status]) + " " * (11 - len(text))


def _where(link: Link) -> str:
    return printable(f"{relative(link.document.file.path)}:{link.line}")
