"""Compares what decides which mistakes are reported: `huoban-lsp.toml` and suppression comments."""

from collections import Counter
from collections.abc import Callable, Iterator

from huoban_lsp.findings import Severity
from huoban_lsp.i18n import _
from huoban_lsp.project.document import Document, Place
from huoban_lsp.review.differences import CHANGED, Difference, DiffVerdict, Ledger
from huoban_lsp.review.field_changes import Renamed
from huoban_lsp.rules.checker import OFF
from huoban_lsp.rules.declaration import RULES
from huoban_lsp.rules.suppressions import Suppression, suppressions
from huoban_lsp.syntax.tree import Node
from huoban_lsp.text import Lines
from huoban_lsp.wording import code
from huoban_lsp.workspace.settings import FILE_NAME, Settings

# From the loosest.
_LEVELS = (OFF, Severity.HINT, Severity.WARNING, Severity.ERROR)


def settings_changes(
    old: Settings, new: Settings, path: str, is_move: Callable[[str, str], bool]
) -> Iterator[Difference]:
    """`is_move` tells whether a folder moved from one path to another."""

    def difference(verdict: DiffVerdict, what: str, message: str, *words: str) -> Difference:
        offset = next((at for word in words if (at := new.text.find(word)) >= 0), 0)
        line = Lines(new.text).position(offset)[0] + 1
        return Difference(FILE_NAME, CHANGED, verdict, what, message, path, line)

    for rule in {**old.rules, **new.rules}:
        was, now = (side.rules.get(rule, RULES[rule].severity) for side in (old, new))
        if was != now:
            verdict = (
                DiffVerdict.WIDENS
                if _LEVELS.index(now) < _LEVELS.index(was)
                else DiffVerdict.HARMLESS
            )
            message = _("The level of {rule} goes from {old} to {new}.")
            message = message.format(rule=code(rule), old=code(was), new=code(now))
            yield difference(verdict, f"{rule}: {now}", message, rule)
    for name in Settings._fields:
        before, after, key = getattr(old, name), getattr(new, name), name.replace("_", "-")
        if name not in ("rules", "text") and list(before) != list(after):
            is_harmless = _is_harmless(key, before, after, is_move)
            gone, come = _less(before, after), _less(after, before)
            verdict = DiffVerdict.HARMLESS if is_harmless else DiffVerdict.REVIEW
            for value in come:
                message = _("Adds {new} to {field}.").format(new=code(value), field=code(key))
                yield difference(verdict, f"+ {value}", message, value, key)
            for value in gone:
                message = _("Removes {old} from {field}.").format(old=code(value), field=code(key))
                yield difference(verdict, f"- {value}", message, key)
            if not (gone or come):
                message = _("Changes the order of {field}.").format(field=code(key))
                yield difference(verdict, key, message, key)


def _less(values: list[str], others: list[str]) -> list[str]:
    return list(Counter(values) - Counter(others))


def _is_harmless(
    key: str, before: list[str], after: list[str], is_move: Callable[[str, str], bool]
) -> bool:
    gone, come = _less(before, after), _less(after, before)
    if key == "registry-paths":
        return len(gone) == len(come) and all(map(is_move, gone, come))
    if key == "exclude":
        # A pattern that starts with `!` takes files back in, and makes the order count.
        return not come and not any(pattern.startswith("!") for pattern in before)
    return key == "runner-capabilities" and not come


def note_suppressions(ledger: Ledger, old: Document | None, new: Document) -> None:
    """A comment widens if it silences a rule for a field where that was not silenced."""
    if not suppressions(new):
        return
    renamed = ledger.pairing.renamed_in(old) if old else {}
    had = (
        {key for each in suppressions(old) for key in _covered(old, each, renamed)}
        if old
        else set()
    )
    for suppression in suppressions(new):
        if not had.issuperset(_covered(new, suppression, {})):
            rule, (start, end) = suppression.rule, suppression.span
            message = _("A comment now silences {rule}.").format(rule=code(rule))
            ledger.add(
                DiffVerdict.WIDENS, Place(new, Node(start, end, "", "")), f"ignore[{rule}]", message
            )


def _covered(
    document: Document, suppression: Suppression, renamed: Renamed
) -> Iterator[tuple[str, ...]]:
    """The rule with the path of each node that the comment covers."""
    covers = suppression.covers
    pending: list[tuple[Node, tuple[str, ...]]] = [(document.root, (suppression.rule,))]
    for node, path in pending:
        for child in node.children:
            name = child.key or child["id"] or child["name"] or child
            start = (child.key or child).start
            if start < covers.stop and covers.start < child.end:
                pending.append((child, (*path, renamed.get(name, name.text))))
                if start in covers:
                    yield pending[-1][1]
