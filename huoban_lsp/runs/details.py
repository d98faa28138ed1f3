"""A Preflight for people to read: a verdict, a table of checks, and what the Run could do."""

from collections.abc import Iterator
from typing import NamedTuple

from huoban_lsp.i18n import _, join, ngettext
from huoban_lsp.model.document import Document
from huoban_lsp.model.policy import Match
from huoban_lsp.runs.evidence import Check, Exposure, Preflight
from huoban_lsp.runs.readiness import FALSE, TRUE, UNKNOWN

MARKS = {TRUE: "✓", FALSE: "✗", UNKNOWN: "?"}


class Link(NamedTuple):
    document: Document
    offset: int

    @property
    def line(self) -> int:
        return self.document.file.lines.position(self.offset)[0] + 1


Cell = str | Link


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[Cell]]


def verdict(result: Preflight) -> str:
    """Ready, blocked with the count, or unknown."""
    if result.readiness == FALSE:
        count = len(
            {(c.owner, c.offset, c.readiness) for c in result.required if c.status == FALSE}
        )
        return _("Preflight: blocked ({count})").format(count=count)
    return _("Preflight: ready") if result.readiness == TRUE else _("Preflight: unknown")


def summary(result: Preflight) -> list[str]:
    count = sum(map(result.blocks, result.checks))
    gate = (
        ngettext(
            "The gate of mode {mode} fails, on {count} check.",
            "The gate of mode {mode} fails, on {count} checks.",
            count,
        )
        if count
        else _("The gate of mode {mode} passes. That is readiness, not authorisation.")
    )
    lines = [gate.format(mode=f"`{result.run.mode}`", count=count)]
    if result.stage is not None:
        lines.append(_("Only one stage was checked. That does not clear the whole Run."))
    return lines


class Effects(NamedTuple):
    role: str
    provider: str
    declared: str
    where: Link


def sections(result: Preflight) -> dict[str, list[Check]]:
    """Gravest first. Within each, the Run's own checks, then the stages and the handlers."""
    order = {part: i for i, part in enumerate(dict.fromkeys(c.part[:2] for c in result.checks))}
    checks = sorted(result.checks, key=lambda c: (any(c.part[:2]), order[c.part[:2]]))
    groups: dict[str, list[Check]] = {_("Blockers"): [], _("Not blocking"): [], _("Passed"): []}
    blockers, tolerated, passed = groups.values()
    for check in checks:
        group = passed if check.status == TRUE else blockers if result.blocks(check) else tolerated
        group.append(check)
    return {title: group for title, group in groups.items() if group}


def label(check: Check) -> tuple[str, str]:
    """Whom a check is for, and the rest of its id."""
    stage, handler, _optional = check.part
    if stage is None and handler is None:
        return "Run", check.id
    sort, name = ("stage", stage) if handler is None else ("handler", handler)
    return f"{sort} {name}", check.id.removeprefix(f"{sort}.{name}.")


def effects(result: Preflight) -> Iterator[Effects]:
    for exposure in result.exposures:
        for link in dict.fromkeys(link for _effect, link in exposure.effects):
            listed = join(effect for effect, owner in exposure.effects if owner is link)
            through = _provider(exposure) + ("" if link is exposure.provider else f" → {link}")
            where = Link(link, link.spec["sideEffects"].start)
            yield Effects(exposure.role, through, listed, where)


def matches(result: Preflight) -> list[tuple[str, Match]]:
    """Each once, however many roles its provider has."""
    pairs = ((_provider(e), match) for e in result.exposures for match in e.matches)
    return list({(provider, match.rule): (provider, match) for provider, match in pairs}.values())


def _provider(exposure: Exposure) -> str:
    name = str(exposure.provider)
    return _("{provider} (fallback)").format(provider=name) if exposure.is_fallback else name


def tables(result: Preflight) -> Iterator[Table]:
    """Everything, in tables as wide as they need to be."""
    header = [_("For"), _("Check"), _("Resolved"), _("Ready"), _("Where"), _("Why")]
    for title, checks in sections(result).items():
        yield Table(title, header, list(map(_row, checks)))
    rows: list[list[Cell]] = [[e.role, e.provider, e.declared, e.where] for e in effects(result)]
    if rows:
        header = [_("Role"), _("Provider"), _("Side effects"), _("Where")]
        yield Table(_("Side effects that this Run could have"), header, rows)
    rows = [
        [provider, m.effect, join(m.values), str(m.policy), Link(m.policy, m.rule.start)]
        for provider, m in matches(result)
    ]
    if rows:
        header = [_("Provider"), _("Effect"), _("Matches on"), "Policy", _("Where")]
        yield Table(_("Policy rules that match"), header, rows)


def _row(check: Check) -> list[Cell]:
    subject, name = label(check)
    return [
        subject,
        _("{check} (optional)").format(check=name) if check.part.optional else name,
        *(f"{MARKS[o.status]} {o.status}" for o in (check.resolution, check.readiness)),
        Link(check.owner, check.offset),
        check.readiness.message,
    ]
