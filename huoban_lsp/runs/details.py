"""A Preflight for people to read: a verdict, a table of checks, and what the Run could do."""

from collections.abc import Iterator
from typing import NamedTuple

from huoban_lsp.i18n import _, join, ngettext
from huoban_lsp.model.document import Document
from huoban_lsp.runs.evidence import Check, Preflight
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


def tables(result: Preflight) -> Iterator[Table]:
    def rank(check: Check) -> int:
        return 0 if result.blocks(check) else 1

    order = {part: i for i, part in enumerate(dict.fromkeys(c.part[:2] for c in result.checks))}
    checks = sorted(result.checks, key=lambda c: (rank(c), any(c.part[:2]), order[c.part[:2]]))
    header = [_("For"), _("Check"), _("Resolved"), _("Ready"), _("Where"), _("Why")]
    for title, wanted in ((_("Blockers"), 0), (_("Checks"), 1)):
        if rows := [_row(check) for check in checks if rank(check) == wanted]:
            yield Table(title, header, rows)

    effects: list[list[Cell]] = []
    rules: list[list[Cell]] = []
    for role, provider, is_fallback, declared, matches in result.exposures:
        label = (
            _("{provider} (fallback)").format(provider=provider) if is_fallback else str(provider)
        )
        for link in dict.fromkeys(link for _effect, link in declared):
            listed = join(effect for effect, owner in declared if owner is link)
            through = label if link is provider else f"{label} → {link}"
            effects.append([role, through, listed, Link(link, link.spec["sideEffects"].start)])
        for match in matches:
            where = Link(match.policy, match.rule.start)
            rules.append([label, match.effect, join(match.values), str(match.policy), where])
    if effects:
        header = [_("Role"), _("Provider"), _("Side effects"), _("Where")]
        yield Table(_("Side effects that this Run could have"), header, effects)
    if rules:
        header = [_("Provider"), _("Effect"), _("Matches on"), "Policy", _("Where")]
        yield Table(_("Policy rules that match"), header, rules)


def _row(check: Check) -> list[Cell]:
    part = check.part
    if part.handler is not None:
        subject, prefix = f"handler {part.handler}", f"handler.{part.handler}."
    elif part.stage is not None:
        subject, prefix = f"stage {part.stage}", f"stage.{part.stage}."
    else:
        subject, prefix = "Run", ""
    name = check.id.removeprefix(prefix)
    return [
        subject,
        _("{check} (optional)").format(check=name) if part.optional else name,
        *(f"{MARKS[o.status]} {o.status}" for o in (check.resolution, check.readiness)),
        Link(check.owner, check.offset),
        check.readiness.message,
    ]
