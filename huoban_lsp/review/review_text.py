"""The words of a review, which the command line and the editor share."""

import json
import shlex
from collections.abc import Callable, Iterator
from typing import NamedTuple

from huoban_lsp.i18n import _, join, ngettext, sentences
from huoban_lsp.project.index import CoveredFile
from huoban_lsp.protocol.review_state import ReviewState
from huoban_lsp.protocol.source_hash import EXECUTABLE, LINK
from huoban_lsp.protocol.urls import HIDDEN, echoes_secret, redact_url
from huoban_lsp.review.accept import SignOff, effects_after, level_after
from huoban_lsp.review.source_review import FileDiff, SourceReview
from huoban_lsp.wording import code, codes, with_label

_MOST_EVIDENCE = 3
_MOST_FILES = 200


class ReviewItem(NamedTuple):
    """A line of a review, worded as a message is. It is about the file at `path`, if it has one.

    `verbatim` are lines of the source, to be shown as they are.
    """

    text: str
    path: str = ""
    line: int = 0
    parts: tuple["ReviewItem", ...] = ()
    diff: FileDiff | None = None
    verbatim: tuple[str, ...] = ()


def size_of(review: SourceReview) -> str:
    files, lines = review.size
    if not files:
        return _("its definition") if review.subject.spec["source"]["tool"] else _("its object")
    counts = (
        ngettext("{count} file", "{count} files", files).format(count=files),
        ngettext("{count} line", "{count} lines", lines).format(count=lines),
    )
    return join(counts)


def command_for(review: SourceReview, *flags: str) -> str:
    live = ["--live"] if review.subject.spec["source"]["tool"] else []
    return shlex.join(["huoban-lsp", "review", str(review.subject), *live, *flags])


def facts(review: SourceReview) -> Iterator[str]:
    """What the subject is for, and how it stands."""
    subject, source = review.subject, review.subject.spec["source"]
    if review.description:
        yield review.description.replace("`", "'")
    if capabilities := subject.as_provider.capabilities:
        yield with_label(_("Capabilities"), codes(capabilities))
    if source["tool"]:
        yield with_label(_("Source"), codes([redact_url(source["url"].text), source["tool"].text]))
    for trust in review.trusts:
        told = [trust.spec["level"], *(trust.spec["review"][k] for k in ("reviewer", "reviewedAt"))]
        yield with_label(str(trust), codes(node.text for node in told if node.text))
    yield from filter(None, [_standing(review)])
    if review.is_unasked_tool:
        yield _("The tool's definition is compared and pinned only with `--live`.")
    elif review.source_path and not review.files:
        yield _("Its source cannot be read here.")


def _standing(review: SourceReview) -> str:
    if review.state is ReviewState.UNREVIEWED:
        return _("Nobody has reviewed it yet.")
    if review.state is ReviewState.UNPINNED:
        return _("It was reviewed, but no hash covers all of its source.")
    if review.state is ReviewState.REVIEWED:
        return ""
    if review.subject.kind == "Profile":
        return _("Its source has changed since it was copied.")
    return _("It has changed since its review, so its level counts as `unknown`.")


def sections(review: SourceReview) -> list[ReviewItem]:
    found = [
        ReviewItem(_("Changes since the review"), parts=tuple(map(_change, review.diffs))),
        ReviewItem(_("Side effects"), parts=tuple(_effects(review))),
        ReviewItem(_("Requirements to accept"), parts=tuple(_requirements(review))),
        ReviewItem(_("To read"), parts=tuple(_unread(review))),
        ReviewItem(_("Links whose targets no review covers"), parts=tuple(_links(review))),
    ]
    if review.tool and review.state is not ReviewState.REVIEWED:
        found.append(ReviewItem(_("The tool's definition"), verbatim=_definition(review)))
    if review.subject.kind == "Profile" and review.state is ReviewState.UNREVIEWED:
        found.append(ReviewItem(_("Layers to check"), parts=tuple(_layers(review))))
    return [section for section in found if section.parts or section.verbatim]


def _effects(review: SourceReview) -> Iterator[ReviewItem]:
    new_effects, new = review.new_effects, review.new_evidence
    for effect in dict.fromkeys([*review.declared, *(each.effect for each in review.evidence)]):
        found = [each for each in review.evidence if each.effect == effect]
        found.sort(key=lambda each: each not in new)
        signs = [ReviewItem(code(e.sign) if e.sign else "", e.path, e.line) for e in found]
        signs = [sign for sign in signs if sign.text or sign.path]
        if (more := len(signs) - _MOST_EVIDENCE) > 0:
            signs[_MOST_EVIDENCE:] = [ReviewItem(_("{count} more").format(count=more))]
        if effect in new_effects:
            text = _("{effect} is not declared. Accepting adds it.")
        elif effect not in review.declared:
            text = _("{effect} is not declared, and the last review left it out.")
        elif review.proposal and not found:
            text = _("{effect} is declared, with no sign of it in the source.")
        else:
            text = "{effect}"
        yield ReviewItem(text.format(effect=code(effect)), parts=tuple(signs))


def _requirements(review: SourceReview) -> Iterator[ReviewItem]:
    subject = review.subject
    for entry in subject.spec["requirements"]:
        if entry["reviewStatus"].text == "needsReview":
            line = subject.file.lines.position(entry.start)[0] + 1
            yield ReviewItem(codes([entry["id"].text, entry["type"].text]), subject.file.path, line)


def _layers(review: SourceReview) -> Iterator[ReviewItem]:
    file = review.subject.file
    for layer in review.subject.spec["layers"]:
        approvals = codes(effect.text for effect in layer["data"]["requiresApproval"])
        name = code(layer["name"].text)
        text = with_label(name, f"requiresApproval {approvals}") if approvals else name
        yield ReviewItem(text, file.path, file.lines.position(layer.start)[0] + 1)


def _change(diff: FileDiff) -> ReviewItem:
    _name, old, new = diff.change
    notes = [_("Added.") if old is None else _("Removed.") if new is None else ""]
    if new and new.mode != (old.mode if old else ""):
        was_executable = old is not None and old.mode == EXECUTABLE
        modes = {EXECUTABLE: _("It is now executable."), LINK: _("It is a symbolic link.")}
        notes.append(modes.get(new.mode, _("It is no longer executable.") * was_executable))
    if new and not new.hash:
        notes.append(_("It cannot be read."))
    elif diff.is_lost and new:
        notes.append(_("The reviewed version is not in Git's history, so read all of it."))
    elif diff.is_lost:
        notes.append(_("The reviewed version is not in Git's history."))
    elif diff.old is None or diff.new is None:
        notes.append(_("It is not shown: it is binary, too large, or may hold credentials."))
    elif diff.is_private:
        notes.append(_("It is not shown, since Git does not keep it."))
    lines = () if diff.is_private else tuple(diff.lines)
    return ReviewItem(sentences(*notes), diff.path, diff=diff, verbatim=lines)


def _unread(review: SourceReview) -> Iterator[ReviewItem]:
    files = review.unread
    yield from (ReviewItem(_length(file), file.path) for file in files[:_MOST_FILES])
    if len(files) > _MOST_FILES:
        yield ReviewItem(_("{count} more").format(count=len(files) - _MOST_FILES))


def _length(file: CoveredFile) -> str:
    if not file.hash:
        return _("It cannot be read.")
    if file.mode == LINK:
        return _("It is a symbolic link.")
    return ngettext("{count} line", "{count} lines", file.lines).format(count=file.lines)


def _links(review: SourceReview) -> Iterator[ReviewItem]:
    return (ReviewItem("", link.path) for link in review.uncovered_links())


def _definition(review: SourceReview) -> tuple[str, ...]:
    url = review.subject.spec["source"]["url"].text
    lines = json.dumps(review.tool, ensure_ascii=False, indent=2).split("\n")
    return tuple(HIDDEN if echoes_secret(line, url, redact_url(url)) else line for line in lines)


def recorded(review: SourceReview, sign_off: SignOff) -> str:
    """What accepting has done, for one subject."""
    effects = effects_after(review, sign_off)
    parts = [_("Accepted {object}.").format(object=code(review.subject))]
    if review.trusts or review.subject.kind == "Adapter":
        level = code(level_after(next(iter(review.trusts), None), sign_off))
        message = _("Its level is {level}, by {reviewer}.")
        parts.append(message.format(level=level, reviewer=code(sign_off.reviewer)))
    changes: list[tuple[Callable[..., str], list[str]]] = [
        (_("Added: {effects}.").format, [e for e in effects if e not in review.declared]),
        (_("Dropped: {effects}.").format, [e for e in review.declared if e not in effects]),
    ]
    parts += (words(effects=codes(found)) for words, found in changes if found)
    if review.is_unasked_tool:
        parts.append(_("The tool's definition is compared and pinned only with `--live`."))
    return sentences(*parts)
