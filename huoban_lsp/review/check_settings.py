"""Compares what decides which mistakes are reported: `huoban-lsp.toml` and suppression comments."""

from collections.abc import Iterable, Iterator

from huoban_lsp.findings import Severity
from huoban_lsp.i18n import _
from huoban_lsp.project.document import Document
from huoban_lsp.review.differences import HARMLESS, REVIEW, WIDENS, Difference, Ledger
from huoban_lsp.review.field_changes import Renamed, plain_path
from huoban_lsp.review.named_files import NamedFiles
from huoban_lsp.rules.checker import OFF
from huoban_lsp.rules.declaration import RULES
from huoban_lsp.rules.suppressions import Suppression, suppressions
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import code, codes
from huoban_lsp.workspace.settings import FILE_NAME, Settings

# From the loosest.
_LEVELS = (OFF, Severity.HINT, Severity.WARNING, Severity.ERROR)


def settings_changes(
    old: Settings, new: Settings, path: str, files: NamedFiles
) -> Iterator[Difference]:
    def line_of(word: str) -> int:
        return new.text.count("\n", 0, max(0, new.text.find(word))) + 1

    for rule in {**old.rules, **new.rules}:
        was, now = (side.rules.get(rule, RULES[rule].severity) for side in (old, new))
        if was != now:
            verdict = WIDENS if _LEVELS.index(now) < _LEVELS.index(was) else HARMLESS
            message = _("The level of {rule} goes from {old} to {new}.")
            message = message.format(rule=code(rule), old=code(was), new=code(now))
            yield Difference(verdict, f"{rule}: {now}", message, FILE_NAME, path, line_of(rule))
    for name, before, after in zip(Settings._fields, old, new, strict=True):
        key = name.replace("_", "-")
        if name not in ("rules", "text") and _meaning(key, before) != _meaning(key, after):
            verdict = HARMLESS if _is_harmless(key, list(before), list(after), files) else REVIEW
            was, now = (codes(values) or _("none") for values in (before, after))
            message = _("Changes {field} from {old} to {new}.")
            message = message.format(field=code(key), old=was, new=now)
            yield Difference(verdict, key, message, FILE_NAME, path, line_of(key))


def _meaning(key: str, values: Iterable[str]) -> object:
    if key == "registry-paths":
        return list(map(plain_path, values))
    return set(values) if key == "runner-capabilities" else list(values)


def _is_harmless(key: str, before: list[str], after: list[str], files: NamedFiles) -> bool:
    gone, come = [v for v in before if v not in after], [v for v in after if v not in before]
    if key == "registry-paths":
        return len(gone) == len(come) and all(map(files.is_move, map(files.locate, gone, come)))
    # An `exclude` pattern that starts with `!` takes files back in, and makes the order count.
    is_plain = not any(value.startswith("!") for value in before)
    return key == "exclude" and is_plain and not come


def note_suppressions(ledger: Ledger, old: Document | None, new: Document) -> None:
    """A comment widens if it silences a rule for a field where that was not silenced.

    A field that is new under an old comment has an entry of its own.
    """
    had: set[tuple[str, ...]] = set()
    heard: set[tuple[str, ...]] = set()
    if old and suppressions(new):
        renamed, whole = ledger.pairing.renamed_in(old), range(old.tree.end + 1)
        had.update(key for each in suppressions(old) for key in _covered(old, each, renamed))
        for each in {each.rule: each for each in suppressions(old)}.values():
            heard.update(_covered(old, each._replace(covers=whole), renamed))
        heard -= had
    for each in suppressions(new):
        silenced = set(_covered(new, each, {}))
        if silenced & heard or (silenced and not silenced & had):
            message = _("A comment now silences {rule}.").format(rule=code(each.rule))
            ledger.add(WIDENS, f"ignore[{each.rule}]", message, new, Node(*each.span, "", ""))


def _covered(
    document: Document, comment: Suppression, renamed: Renamed
) -> Iterator[tuple[str, ...]]:
    """The rule with the path of each node that the comment covers."""
    pending: list[tuple[Node, tuple[str, ...]]] = [(document.root, (comment.rule,))]
    for node, path in pending:
        if (node.key or node).start in comment.covers:
            yield path
        for child in node.children:
            name = child.key or child["id"] or child["name"] or child
            if (
                child.key or child
            ).start < comment.covers.stop and comment.covers.start < child.end:
                pending.append((child, (*path, renamed.get(name, name.text))))
