"""What `huoban-lsp review` prints: the list of what awaits review, and single reviews."""

from collections.abc import Container, Iterator

from huoban_lsp import markdown
from huoban_lsp.cli.terminal import (
    BOLD,
    CYAN,
    DIM,
    GREEN,
    RED,
    columns,
    emit,
    paint,
    relative,
    wrap,
)
from huoban_lsp.i18n import _, ngettext
from huoban_lsp.project.document import Document
from huoban_lsp.protocol.review_state import state_word
from huoban_lsp.review import review_markdown, review_text
from huoban_lsp.review.review_text import ReviewItem, command_for, size_of
from huoban_lsp.review.source_review import SourceReview
from huoban_lsp.wording import printable

_COLOURS = {"+": GREEN, "-": RED, "@": CYAN}


def record(review: SourceReview, in_use: Container[Document]) -> dict[str, object]:
    return {
        "subject": str(review.subject),
        "state": str(review.state),
        "used": review.subject in in_use,
        "declared": review.declared,
        "evidence": [
            {"effect": each.effect, "path": each.path and relative(each.path), "line": each.line}
            for each in review.evidence
        ],
        "changedFiles": [relative(diff.path) for diff in review.diffs],
    }


def show_list(
    reviews: list[SourceReview], in_use: Container[Document], format: str, *, shows_all: bool
) -> None:
    """The smallest job comes first."""
    waiting = [review for review in reviews if review.awaits_person]
    listed = [review for review in waiting if shows_all or review.subject in in_use]
    listed.sort(key=lambda review: (review.subject not in in_use, review.size[1]))
    rows = [
        [
            str(r.subject),
            state_word(r.state),
            size_of(r),
            "" if r.subject in in_use else _("unused"),
        ]
        for r in listed
    ]
    lines = list(_summary(reviews, waiting, listed, in_use))
    if format == "markdown":
        cells = ([markdown.cell(subject), *others] for subject, *others in rows)
        text = markdown.table([_("Object"), _("State"), _("To read"), ""], cells) if rows else ""
        title = "## " + _("Huoban review")
        emit(markdown.paragraphs(title, text, *map(markdown.message, lines)) + "\n")
        return
    for subject, *others in columns(rows):
        print("  ".join([paint(subject, BOLD), *others]).rstrip())
    print(*[""] * bool(rows), *map(printable, lines), sep="\n")


def _summary(
    reviews: list[SourceReview],
    waiting: list[SourceReview],
    listed: list[SourceReview],
    in_use: Container[Document],
) -> Iterator[str]:
    if used := sum(review.subject in in_use for review in waiting):
        yield ngettext(
            "{count} object that a Flow or a Run could use awaits review.",
            "{count} objects that a Flow or a Run could use await review.",
            used,
        ).format(count=used)
    elif not waiting:
        yield _("Nothing awaits review.")
    if unused := len(waiting) - used:
        yield ngettext(
            "{count} object that no Flow or Run could use awaits review.",
            "{count} objects that no Flow or Run could use await review.",
            unused,
        ).format(count=unused)
    if unasked := sum(review.is_unasked_tool for review in reviews):
        yield ngettext(
            "{count} MCP tool is not compared with its server. `--live` does that.",
            "{count} MCP tools are not compared with their servers. `--live` does that.",
            unasked,
        ).format(count=unasked)
    if waiting:
        yield _next(command_for(listed[0]) if listed else "huoban-lsp review --all")


def _next(command: str) -> str:
    return _("Next: {command}").format(command=f"`{command}`")


def show_reviews(reviews: list[SourceReview], format: str) -> None:
    if format == "markdown":
        pages = (
            markdown.paragraphs(
                review_markdown.page(review, lambda item: markdown.tick(_place(item))),
                *map(markdown.message, _advice(review)),
            )
            for review in reviews
        )
        emit(markdown.paragraphs(*pages) + "\n")
    else:
        print("\n\n".join("\n".join(_text(review)) for review in reviews))


def _advice(review: SourceReview) -> Iterator[str]:
    if review.has_something_to_record:
        command = command_for(review, "--accept")
        yield _("When you have read it: {command}").format(command=f"`{command}`")
        if review.subject.kind == "Adapter":
            yield _("To declare other side effects than these, add `--effects A,B`.")


def _place(item: ReviewItem) -> str:
    return relative(item.path) + (f":{item.line}" if item.line else "")


def _text(review: SourceReview) -> Iterator[str]:
    title = paint(printable(str(review.subject)), BOLD)
    where = paint(printable(relative(review.subject.file.path)), DIM)
    yield f"{title}  {state_word(review.state)}  {where}"
    for fact in review_text.facts(review):
        yield from _wrapped("  ", fact)
    for section in review_text.sections(review):
        yield from ("", paint(section.text, BOLD), *_verbatim(section, "  "))
        for item in section.parts:
            yield from _item(item, "  ")
    if advice := list(_advice(review)):
        yield from ("", *map(printable, advice))


def _item(item: ReviewItem, indent: str) -> Iterator[str]:
    place = _place(item) if item.path else ""
    yield from _wrapped(indent, "  ".join(filter(None, [place, item.text])))
    yield from _verbatim(item, indent)
    for part in item.parts:
        yield from _item(part, indent + "  ")


def _wrapped(indent: str, text: str) -> list[str]:
    """GitHub Actions takes a line that starts with `::` for a command."""
    return wrap(indent, "\\" + text if text.lstrip().startswith("::") else text)


def _verbatim(item: ReviewItem, indent: str) -> Iterator[str]:
    """The bar keeps a line of the source from passing for one of ours."""
    for line in map(review_markdown.shown_line, item.verbatim):
        colour = _COLOURS.get(line[:1]) if item.diff else None
        yield f"{indent}| {paint(line, colour) if colour else line}".rstrip(" " * (line == " "))
