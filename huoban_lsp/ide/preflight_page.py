"""A Preflight's details as a Markdown page, laid out for half a window."""

import os
from collections.abc import Callable, Iterator, Mapping

from huoban_lsp import markdown
from huoban_lsp.i18n import _, join, ngettext, sentences
from huoban_lsp.ide.command_ids import CommandId
from huoban_lsp.ide.preflight_buttons import Button, Help
from huoban_lsp.preflight import presentation
from huoban_lsp.preflight.presentation import FailedCheck, Link
from huoban_lsp.preflight.readiness import TRUE
from huoban_lsp.preflight.remedies import remedy
from huoban_lsp.preflight.result import Preflight
from huoban_lsp.project.document import Document

UriOf = Callable[[str], str]


def page(
    result: Preflight,
    uri_of: UriOf,
    offers: Mapping[str, Help] | None = None,
    button_link: Callable[[Button], str | None] = lambda _button: None,
) -> str:
    """`button_link` gives the target of a button, or None for one that cannot be pressed."""
    parts = [f"# {markdown.tick(result.run)}", f"**{presentation.verdict(result)}**"]
    parts += map(markdown.message, presentation.summary(result))
    hosts = sorted({remote.host for remote in result.remotes})
    ask = Button(_("Ask the servers…"), CommandId.ASK_LIVE, hosts=hosts)
    if hosts and (target := button_link(ask)):
        parts.append(f"[{ask.title}]({target})")
    parts += _live_answers(result, uri_of)
    heading = None
    for failure in _failures(result):
        if heading != (heading := _("Blockers") if failure.blocks else _("Not blocking")):
            parts.append(f"## {heading}")
        offer = (offers or {}).get(failure.check.id, Help([], []))
        parts += _failure(result.run, failure, offer, uri_of)
        links = ((button.title, button_link(button)) for button in offer.buttons)
        parts.append(" ".join(f"[{markdown.message(title)}]({to})" for title, to in links if to))
    return markdown.paragraphs(*parts, *_tables(result, uri_of)) + "\n"


def statuses(result: Preflight) -> list[str]:
    """The status of the check that each third-level heading of the page stands for."""
    return [failure.check.status for failure in _failures(result)]


def _failures(result: Preflight) -> list[FailedCheck]:
    """Blockers first. The snapshot comes last, since any other fix may make it stale."""

    def rank(failure: FailedCheck) -> tuple[bool, bool]:
        return not failure.blocks, failure.check.readiness.reason.startswith("Snapshot")

    return sorted(presentation.failures(result), key=rank)


def record_page(run: Document) -> str:
    """The page of a finished Run, which gets no Preflight."""
    parts = (
        f"# {markdown.tick(run)}",
        f"**{presentation.finished()}**",
        presentation.finished_advice(),
    )
    return markdown.paragraphs(*parts) + "\n"


def _failure(run: Document, failure: FailedCheck, offer: Help, uri_of: UriOf) -> Iterator[str]:
    check = failure.check
    name = presentation.label(check)[1]
    name = _("{check} (optional)").format(check=name) if check.part.optional else name
    yield f"### {presentation.MARKS[check.status]} {markdown.message(check.readiness.message)}"
    advice = remedy(run, check, blocks=failure.blocks, in_editor=True)
    yield markdown.message(sentences(advice, offer.obstacle))
    places = [Link(check.owner, check.offset), *offer.places]
    facts = [
        *(_link(place, uri_of) for place in places),
        markdown.some([markdown.escape(subject) for subject in failure.subjects]),
        markdown.escape(name),
    ]
    yield "> " + " · ".join(facts)


def _live_answers(result: Preflight, uri_of: UriOf) -> Iterator[str]:
    rows = {}
    for check in result.checks:
        if check.remote and check.asked_at and check.max_age:
            minutes = int((result.at - check.asked_at).total_seconds() // 60)
            age = ngettext("{count} minute ago", "{count} minutes ago", minutes).format(
                count=minutes
            )
            where = _link(Link(check.owner, check.offset), uri_of)
            rows[check.owner, check.offset] = [
                f"{presentation.MARKS[check.status]} {where}",
                age if minutes else _("less than a minute ago"),
                _("{count} s").format(count=check.max_age),
            ]
    header = [_("Check"), _("Asked"), _("Holds for")]
    yield from _table(_("Live answers"), header, list(rows.values()))


def _tables(result: Preflight, uri_of: UriOf) -> Iterator[str]:
    text = markdown.escape
    if result.notes:
        yield f"## {_('Notes')}"
    for note in result.notes:
        yield f"{markdown.message(note.message)} {_link(Link(note.owner, note.offset), uri_of)}"
    yield from _table(
        _("Side effects that this Run could have"),
        [_("Role"), _("Provider"), _("Side effects")],
        [
            [text(e.role), _link(e.where, uri_of, e.provider), text(e.declared)]
            for e in presentation.effects(result)
        ],
    )
    yield from _table(
        _("Policy rules that match"),
        [_("Provider"), _("Effect"), _("Matches on")],
        [
            [
                text(provider),
                f"{text(m.effect)} {_link(Link(m.policy, m.rule.start), uri_of, str(m.policy))}",
                text(join(m.values)),
            ]
            for provider, m in presentation.matches(result)
        ],
    )
    passed = [check for check in presentation.ordered(result) if check.status == TRUE]
    yield from _table(
        _("Passed"),
        [_("For"), _("Check")],
        [
            [text(subject), _link(Link(check.owner, check.offset), uri_of, name)]
            for check in passed
            for subject, name in [presentation.label(check)]
        ],
    )


def _table(title: str, header: list[str], rows: list[list[str]]) -> Iterator[str]:
    if rows:
        yield f"## {title}"
        yield markdown.table(header, rows)


def _link(link: Link, uri_of: UriOf, text: str = "") -> str:
    path = link.document.file.path
    target = uri_of(path).translate({ord(c): f"%{ord(c):02X}" for c in " ()<>|\\"})
    text = text or f"{os.path.basename(path)}:{link.line}"
    return f"[{markdown.escape(text)}]({target}#L{link.line})"
