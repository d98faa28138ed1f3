"""A Preflight laid out for a terminal: what needs attention, or with `show_all`, everything."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from huoban_lsp.cli import terminal
from huoban_lsp.cli.terminal import BOLD, DIM, columns, pad, paint, relative, width, wrap
from huoban_lsp.i18n import _, join, ngettext, sentences
from huoban_lsp.preflight import presentation
from huoban_lsp.preflight.presentation import FailedCheck, Link
from huoban_lsp.preflight.readiness import FALSE, TRUE, UNKNOWN
from huoban_lsp.preflight.remedies import remedy
from huoban_lsp.preflight.result import Note, Preflight
from huoban_lsp.project.document import Document
from huoban_lsp.protocol.policy import Match
from huoban_lsp.protocol.review_state import ReviewState, state_word
from huoban_lsp.rules.contradictions import IMPORT_NEEDS_REVIEW
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import code, printable, with_label

_COLOURS = {TRUE: terminal.GREEN, FALSE: terminal.RED, UNKNOWN: terminal.YELLOW}
_LONGEST_NAME = 38
_NOTE = " " * 6
# Without `--all`, at most this many checks that do not block, rows, and providers for one rule.
_MOST_TOLERATED = 4
_MOST_ROWS = 10
_MOST_PROVIDERS = 3

Reviews = Mapping[Document, ReviewState]


def lines(result: Preflight, reviews: Reviews, *, show_all: bool) -> Iterator[str]:
    verdict = presentation.verdict(result)
    if denials := _count_denials(result):
        verdict = _("{first}; {second}").format(first=verdict, second=_denials(denials))
    yield f"{paint(printable(str(result.run)), BOLD)}  {paint(verdict, colour(result))}"
    for sentence in presentation.summary(result):
        yield from wrap("", sentence)
    yield from _checks(result, show_all)
    yield from _notes(result, show_all)
    yield from _reviews(reviews, show_all)
    yield from _effects(result, show_all)
    yield from _matches(result, show_all)
    yield "\n" + paint(conclusion(result, reviews, with_zeros=True), colour(result))


def conclusion(result: Preflight, reviews: Reviews, *, with_zeros: bool = False) -> str:
    """The verdict and the gate's result, then the counts of `deny` rules and of open reviews."""
    message = _("{verdict}; {mode} passes") if result.passes else _("{verdict}; {mode} fails")
    text = message.format(verdict=presentation.verdict(result), mode=result.run.as_run.mode)
    if result.stage is not None:
        text = _("{verdict}, for the stage {id} alone").format(verdict=text, id=code(result.stage))
    denials, count = _count_denials(result), len(reviews)
    opened = ngettext("{count} open review", "{count} open reviews", count).format(count=count)
    for number, phrase in (denials, _denials(denials)), (count, opened):
        if number or with_zeros:
            text = _("{first}; {second}").format(first=text, second=phrase)
    return printable(text)


def colour(result: Preflight) -> str:
    if not result.passes:
        return terminal.RED
    return terminal.YELLOW if _count_denials(result) else _COLOURS[result.readiness]


def _count_denials(result: Preflight) -> int:
    return len({m.rule for each in result.exposures for m in each.matches if m.effect == "deny"})


def _denials(count: int) -> str:
    message = ngettext("{count} `deny` rule matches", "{count} `deny` rules match", count)
    return message.format(count=count)


def _heading(title: str) -> str:
    return "\n" + paint(title, BOLD)


def _more(count: int) -> str:
    return _("{count} more, which --all shows").format(count=count)


def _names(names: Sequence[str], most: int, show_all: bool) -> str:
    if show_all or len(names) <= most:
        return join(names)
    rest = _("{count} more").format(count=len(names) - most + 1)
    return join([*names[: most - 1], rest])


def _checks(result: Preflight, show_all: bool) -> Iterator[str]:
    """Without `show_all`, a check that several stages meet is shown once."""
    rows = presentation.failures(result)
    if show_all:
        rows = [FailedCheck(c, [], result.blocks(c)) for c in presentation.ordered(result)]
    blockers = [row for row in rows if row.blocks]
    tolerated = [row for row in rows if not row.blocks and row.check.status != TRUE]
    passed = [row for row in rows if row.check.status == TRUE]
    shown = tolerated
    if not show_all:
        # An import infers many of these, and its review is listed below.
        shown = [row for row in shown if row.check.readiness.reason != "RequirementNeedsReview"]
        gravest = sorted(shown, key=lambda row: row.check.part.optional)[:_MOST_TOLERATED]
        shown = [row for row in shown if row in gravest]
    names = (printable(presentation.label(row.check)[1]) for row in blockers + shown + passed)
    span = 4 + max(12, min(_LONGEST_NAME, max(map(width, names), default=0)))
    yield from _section(result, _("Blockers"), blockers, span)
    yield from _section(result, _("Not blocking"), shown, span)
    hidden = len(tolerated) - len(shown)
    if hidden and shown:
        yield "  " + _more(hidden)
    elif hidden:
        message = ngettext(
            "{count} inferred Requirement awaits review.",
            "{count} inferred Requirements await review.",
            hidden,
        )
        yield f"{_heading(_('Not blocking'))}  {message.format(count=hidden)}"
    yield from _section(result, _("Passed"), passed, span)


def _section(result: Preflight, title: str, rows: list[FailedCheck], span: int) -> Iterator[str]:
    if rows:
        header = pad(_("Resolved"), 11) + pad(_("Ready"), 11) + _("Where")
        yield _heading(pad(title, span + 2)) + paint(header, DIM)
    for subject, group in groupby(rows, lambda row: presentation.label(row.check)[0]):
        yield "  " + paint(printable(subject), BOLD)
        for row in group:
            yield from _check(result, row, span)


def _check(result: Preflight, failure: FailedCheck, span: int) -> Iterator[str]:
    check = failure.check
    name = "    " + printable(presentation.label(check)[1])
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
        optional = _("Optional.") if check.part.optional else ""
        yield from wrap(_NOTE, sentences(optional, check.readiness.message))
    if failure.blocks and (others := failure.subjects[1:]):
        yield from wrap(_NOTE, _("It also blocks {subjects}.").format(subjects=join(others)))
    if failure.blocks and (advice := remedy(result.run, check, blocks=True)):
        yield from wrap(_NOTE, _("To do: {remedy}").format(remedy=advice))


def _notes(result: Preflight, show_all: bool) -> Iterator[str]:
    """Without `show_all`, the first of each rule. The open reviews have their own section."""
    by_rule: dict[str, list[Note]] = {}
    for note in result.notes:
        if show_all or note.rule != IMPORT_NEEDS_REVIEW:
            by_rule.setdefault(note.rule, []).append(note)
    if by_rule:
        yield _heading(_("Notes"))
    for notes in by_rule.values():
        for note in notes if show_all else notes[:1]:
            rest = "" if show_all or len(notes) == 1 else f"  ({_more(len(notes) - 1)})"
            yield f"  {_where(Link(note.owner, note.offset))}  {note.rule}{rest}"
            yield from wrap(_NOTE, note.message)


def _reviews(reviews: Reviews, show_all: bool) -> Iterator[str]:
    if reviews:
        yield _heading(_("Open reviews")) + "  " + paint(_("Run `huoban-lsp review`."), DIM)
    for state in ReviewState:
        if names := [str(subject) for subject, its in reviews.items() if its is state]:
            yield from wrap(f"  {state_word(state)}  ", _names(names, _MOST_ROWS, show_all))


def _effects(result: Preflight, show_all: bool) -> Iterator[str]:
    """The providers whose review is missing or out of date come last, under a warning."""
    warnings = {
        ReviewState.UNREVIEWED: _("Not reviewed, so these side effects are still a guess:"),
        ReviewState.CHANGED: _("Changed since the review, so these may be out of date:"),
    }
    every = sorted(presentation.effects(result), key=lambda row: warnings.get(row.review, ""))
    rows = every if show_all else every[:_MOST_ROWS]
    if rows:
        yield _heading(_("Side effects that this Run could have"))
    arrow = "→" if terminal.can_show("→") else "->"
    cells = columns([(row.role, row.provider.replace("→", arrow), "") for row in rows])
    warning = ""
    for row, (role, provider, _end) in zip(rows, cells, strict=True):
        if warning != (warning := warnings.get(row.review, "")):
            yield from (paint(line, terminal.YELLOW) for line in wrap("  ", warning))
        yield from _row(f"  {role}  {provider}  ", row.listed)
    if hidden := every[len(rows) :]:
        effects = dict.fromkeys(effect for row in hidden for effect in row.effects)
        yield from _row(f"  {_more(len(hidden))}  ", join(effects))


def _matches(result: Preflight, show_all: bool) -> Iterator[str]:
    """Each rule once, under its Policy. Without `show_all`, an `allow` is left out."""
    by_rule: dict[Node, list[tuple[str, Match]]] = {}
    for provider, match in presentation.matches(result):
        if show_all or match.effect != "allow":
            by_rule.setdefault(match.rule, []).append((provider, match))
    every = sorted(by_rule.values(), key=lambda matched: _rank(matched[0][1]))
    rules = every if show_all else every[:_MOST_ROWS]
    if rules:
        note = _("A match is not a verdict.")
        yield _heading(_("Policy rules that match")) + "  " + paint(note, DIM)
    firsts = [matched[0][1] for matched in rules]
    cells = columns([(m.effect, _where(Link(m.policy, m.rule.start)), "") for m in firsts])
    policy = None
    for matched, first, (effect, where, _end) in zip(rules, firsts, cells, strict=True):
        if policy is not (policy := first.policy):
            yield "  " + paint(printable(str(policy)), BOLD)
        providers = _names([provider for provider, _match in matched], _MOST_PROVIDERS, show_all)
        values = join(dict.fromkeys(v for _provider, match in matched for v in match.values))
        text = with_label(providers, values)
        yield from _row(f"    {effect}  {where}  ", text)
    if len(every) > len(rules):
        yield "  " + _more(len(every) - len(rules))


def _rank(match: Match) -> tuple[bool, bool, str, int]:
    return match.effect != "deny", match.effect == "allow", match.policy.name, match.rule.start


def _row(lead: str, text: str) -> list[str]:
    """The text beside its lead, or under it if there is little room."""
    room = terminal.room() - width(lead)
    return wrap(lead, text) if room >= min(30, width(text)) else [lead.rstrip(), *wrap(_NOTE, text)]


def _status(status: str) -> str:
    marks = presentation.MARKS
    text = f"{marks[status]} {status}" if terminal.can_show(marks[TRUE]) else status
    return paint(text, _COLOURS[status]) + " " * (11 - len(text))


def _where(link: Link) -> str:
    return printable(f"{relative(link.document.file.path)}:{link.line}")
