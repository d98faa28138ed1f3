"""A Preflight for people to read: a verdict, the checks in order, and what the Run could do."""

from collections.abc import Iterator
from typing import NamedTuple

from huoban_lsp.i18n import _, join, ngettext
from huoban_lsp.preflight.readiness import FALSE, TRUE, UNKNOWN
from huoban_lsp.preflight.result import Check, Exposure, Preflight
from huoban_lsp.project.document import Document
from huoban_lsp.protocol.policy import Match
from huoban_lsp.protocol.review_state import ReviewState, caveat

MARKS = {TRUE: "✓", FALSE: "✗", UNKNOWN: "?"}


class Link(NamedTuple):
    document: Document
    offset: int

    @property
    def line(self) -> int:
        return self.document.file.lines.position(self.offset)[0] + 1


class FailedCheck(NamedTuple):
    """A check that did not pass. Several stages and handlers may meet the same one."""

    check: Check
    subjects: list[str]
    blocks: bool


def failures(result: Preflight) -> list[FailedCheck]:
    """The blockers, then the others, less any that repeats a blocker."""
    found: dict[tuple[object, bool], FailedCheck] = {}
    for check in ordered(result):
        if check.status != TRUE:
            blocks = result.blocks(check)
            key = (check.owner, check.offset, check.readiness), blocks
            found.setdefault(key, FailedCheck(check, [], blocks)).subjects.append(label(check)[0])
    distinct = (
        failure._replace(subjects=list(dict.fromkeys(failure.subjects)))
        for (cause, blocks), failure in found.items()
        if blocks or (cause, True) not in found
    )
    return sorted(distinct, key=lambda failure: not failure.blocks)


def _count_blockers(result: Preflight) -> int:
    return sum(failure.blocks for failure in failures(result))


def verdict(result: Preflight) -> str:
    """Ready, blocked with the count, or unknown."""
    if result.readiness == FALSE:
        return _("Preflight: blocked ({count})").format(count=_count_blockers(result))
    return _("Preflight: ready") if result.readiness == TRUE else _("Preflight: unknown")


def finished() -> str:
    """Shown in place of a verdict, for a finished Run."""
    return _("Finished: kept as a record")


def finished_advice() -> str:
    return _("This Run is finished, so there is nothing to mend. To run again, create a new Run.")


def summary(result: Preflight) -> list[str]:
    count = _count_blockers(result)
    gate = (
        ngettext(
            "The gate of mode {mode} fails, on {count} check.",
            "The gate of mode {mode} fails, on {count} checks.",
            count,
        )
        if count
        else _("The gate of mode {mode} passes. That is readiness, not authorisation.")
    )
    lines = [gate.format(mode=f"`{result.run.as_run.mode}`", count=count)]
    if result.stage is not None:
        lines.append(_("Only one stage was checked. That does not clear the whole Run."))
    if count and result.run.as_run.is_finished:
        lines.append(finished_advice())
    return lines


class Effects(NamedTuple):
    role: str
    provider: str
    effects: list[str]
    review: ReviewState
    where: Link

    @property
    def listed(self) -> str:
        return join(self.effects) or _("none declared")

    @property
    def declared(self) -> str:
        note = caveat(self.review)
        return f"{self.listed} ({note})" if note else self.listed


def ordered(result: Preflight) -> list[Check]:
    """The Run's own checks, then the stages' and the handlers'."""
    order = {part: i for i, part in enumerate(dict.fromkeys(c.part[:2] for c in result.checks))}
    return sorted(result.checks, key=lambda c: (any(c.part[:2]), order[c.part[:2]]))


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
            listed = [effect for effect, owner in exposure.effects if owner is link]
            through = _provider(exposure) + ("" if link is exposure.provider else f" → {link}")
            where = Link(link, link.spec["sideEffects"].start)
            yield Effects(exposure.role, through, listed, exposure.review, where)
        if caveat(exposure.review) and not exposure.effects:
            where = Link(exposure.provider, exposure.provider.name_node.start)
            yield Effects(exposure.role, _provider(exposure), [], exposure.review, where)


def matches(result: Preflight) -> list[tuple[str, Match]]:
    """The Policy matches, each once even if its provider has several roles."""
    pairs = ((_provider(e), match) for e in result.exposures for match in e.matches)
    return list({(provider, match.rule): (provider, match) for provider, match in pairs}.values())


def _provider(exposure: Exposure) -> str:
    name = str(exposure.provider)
    return _("{provider} (fallback)").format(provider=name) if exposure.is_fallback else name
