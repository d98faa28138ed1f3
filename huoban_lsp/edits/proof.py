"""Proves that an edit changes only what it says, before it is offered or written.

An edit states what it means to change in the data. The proof parses the new text, and refuses
unless that is all that changed, every other node has the same text, and every comment is still
there. Only a `Change`, which is made here, can reach a file or an editor.
"""

import contextlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from huoban_lsp.edits.syntax_repairs import is_sound_repair
from huoban_lsp.edits.untouched import keeps_comments, keeps_other_nodes
from huoban_lsp.findings import Finding, Fix, NewFile, Refusal
from huoban_lsp.i18n import _
from huoban_lsp.patterns import regex
from huoban_lsp.project.document import Document, File
from huoban_lsp.syntax.edit import Writer
from huoban_lsp.syntax.intent import REPAIR, AddDocument, Intended, SetValue, as_data, is_same_data
from huoban_lsp.syntax.parse import parse, split
from huoban_lsp.syntax.scalars import resolve
from huoban_lsp.syntax.tree import Node, Tree
from huoban_lsp.text import Edit, apply_edits, differences
from huoban_lsp.wording import code

# A word that means the same in every style and place, bare or in quotes.
_WORD = regex(r"""(["']?)(\w(?:[\w./:-]{0,200}\w)?)\1""")
_MOST_TRIALS = 64
_LEAST_ALLOWANCE = 1_000_000
# Broken text is slow to read, so the allowance counts it this many times.
_SLOW_READING = 5


class Change(NamedTuple):
    """Edits of one file that have been proved. They have no intents, and so hold no nodes."""

    file: File
    edits: list[Edit]

    @property
    def text(self) -> str:
        return apply_edits(self.file.text, self.edits)


def approve(documents: Sequence[Document], edits: Sequence[Edit]) -> Change:
    """For documents of one file. An edit that is meant for several aliased places is repeated."""
    file = documents[0].file
    ordered = sorted(_distinct(edits), key=lambda edit: edit[:2])
    if any(first.end > second.start for first, second in pairwise(ordered)):
        raise _unproven(documents[0])
    # An editor has no position between the two halves of a line break.
    if any(file.text[at - 1 : at + 1] == "\r\n" for edit in ordered for at in edit[:2]):
        raise _unproven(documents[0])
    by_document: dict[Document, list[Edit]] = {}
    for edit in edits:
        if isinstance(edit.intent, AddDocument):
            if len(edits) > 1 or not _adds_document(file, edit, edit.intent.value):
                raise _unproven(documents[-1])
        else:
            by_document.setdefault(_holder(documents, edit), []).append(edit)
    for document, own in by_document.items():
        _check(document, own)
    return _change(file, edits)


def approve_all(edits: dict[Document, list[Edit]]) -> list[Change]:
    """One change for each file."""
    return combine(approve([document], own) for document, own in edits.items())


def combine(changes: Iterable[Change]) -> list[Change]:
    """One change for each file, from changes of different documents."""
    by_file: dict[File, list[Edit]] = {}
    for change in changes:
        by_file.setdefault(change.file, []).extend(change.edits)
    return [Change(file, edits) for file, edits in by_file.items() if edits]


def approve_most(
    documents: Sequence[Document], fixes: Sequence[Sequence[Edit]]
) -> tuple[Change, list[int]]:
    """As many of the fixes as pass together, and their numbers."""
    by_document: dict[Document, list[int]] = {}
    for number, edits in enumerate(fixes):
        with contextlib.suppress(Refusal):
            holder = _holder(documents, edits[0]) if edits else documents[0]
            by_document.setdefault(holder, []).append(number)
    passed = sorted(
        number
        for document, numbers in by_document.items()
        for number in _passing_together(documents, document.tree, {n: fixes[n] for n in numbers})
    )
    return _change(documents[0].file, [edit for n in passed for edit in fixes[n]]), passed


def _passing_together(
    documents: Sequence[Document], tree: Tree, fixes: dict[int, Sequence[Edit]]
) -> list[int]:
    """The fixes of one tree that pass together. A group that fails is tried again in halves."""
    intents = (edit.intent for edits in fixes.values() for edit in edits)
    spilling = Intended(tree.root, intents).spilling if tree.aliases else set()

    def may_pass(edit: Edit) -> bool:
        spills = getattr(edit.intent, "node", None) in spilling
        return edit.intent is REPAIR or not (spills or _touches_damage(tree, [edit]))

    passed: list[int] = []
    pending = [[number for number, edits in fixes.items() if all(map(may_pass, edits))]]
    for _trial in range(_MOST_TRIALS):
        if not (pending and (numbers := pending.pop())):
            break
        try:
            approve(documents, [edit for n in (*passed, *numbers) for edit in fixes[n]])
            passed += numbers
        except Refusal:
            half = len(numbers) // 2
            pending += [numbers[half:], numbers[:half]] if half else []
    return passed


def in_sequence(changes: Sequence[Change]) -> Change:
    """One change for several of one file, each made to the text that the last one left."""
    assert all(first.text == second.file.text for first, second in pairwise(changes))
    file = changes[0].file
    return Change(file, differences(file.text, changes[-1].text))


def passing_fixes(document: Document, finding: Finding) -> Iterator[tuple[Fix, Change]]:
    return _passing(document, finding.fixes() if finding.fixes else ())


def _passing(document: Document, fixes: Iterable[Fix]) -> Iterator[tuple[Fix, Change]]:
    for fix in fixes:
        with contextlib.suppress(Refusal):
            yield fix, approve_fix([document], fix)


class Allowance:
    """Limits the work of proving all the fixes of a file, since most cost a parse."""

    def __init__(self, file: File) -> None:
        self._characters = _LEAST_ALLOWANCE + 3 * len(file.text)

    def passing_fixes(self, document: Document, finding: Finding) -> Iterator[tuple[Fix, Change]]:
        """All the finding's fixes that pass, or none once the allowance is spent."""
        fixes = list(finding.fixes()) if finding.fixes and self._characters > 0 else []
        tree = document.tree
        for fix in fixes:
            if not _swaps_words(tree, fix.edits):
                length = tree.end - tree.start + tree.alias_bytes
                length += sum(len(edit.text) for edit in fix.edits)
                is_repair = any(edit.intent is REPAIR for edit in fix.edits)
                self._characters -= length * (_SLOW_READING if is_repair or tree.damage else 1)
        return _passing(document, fixes)


def approve_new_file(new: NewFile) -> NewFile:
    trees = _read(new.text, is_json=new.path.lower().endswith(".json"))
    if (
        len(trees) != 1
        or trees[0].problems
        or not is_same_data(trees[0].root.data, as_data(new.data))
    ):
        message = _("{path} would not read back as it was meant, so it is not written.")
        raise Refusal(message.format(path=code(new.path)))
    return new


def new_file(path: str, data: Any) -> NewFile:
    """One object as YAML or, if the path says so, as JSON."""
    text = Writer("", is_json=path.lower().endswith(".json")).document(data)
    return approve_new_file(NewFile(path, text, data))


def approve_toml(file: File, edits: list[Edit], values: dict[str, Any]) -> Change:
    """For edits of the settings, which are meant to give these top-level keys these values."""
    import tomllib

    change = Change(file, edits)
    with contextlib.suppress(ValueError):
        if tomllib.loads(change.text) == tomllib.loads(file.text) | values:
            return change
    message = _("{path} would not read back as it was meant, so it is not written.")
    raise Refusal(message.format(path=code(file.path)))


def approve_fix(documents: Sequence[Document], fix: Fix) -> Change:
    """The change of the fix's own file. Any file that it creates is checked too."""
    if fix.create:
        approve_new_file(fix.create)
    return approve(documents, fix.edits)


def _change(file: File, edits: Sequence[Edit]) -> Change:
    return Change(file, [edit._replace(intent=None) for edit in _distinct(edits)])


def _distinct(edits: Sequence[Edit]) -> list[Edit]:
    return list({edit[:3]: edit for edit in edits}.values())


def _holder(documents: Sequence[Document], edit: Edit) -> Document:
    at = bisect_left(documents, edit.end, key=lambda document: document.tree.end)
    if at < len(documents) and documents[at].tree.start <= edit.start <= edit.end:
        return documents[at]
    raise _unproven(documents[0])


def _check(document: Document, edits: list[Edit]) -> None:
    tree = document.tree
    if _swaps_words(tree, edits):
        return
    moved = [Edit(e.start - tree.start, e.end - tree.start, e.text) for e in _distinct(edits)]
    text = apply_edits(tree.text[tree.start : tree.end], moved)
    if tree.end < len(tree.text) and not text.endswith(("\r", "\n")):
        raise _unproven(document)
    if all(edit.intent is REPAIR for edit in edits):
        if not is_sound_repair(document, moved, text):
            raise _unproven(document)
        return
    outcome = Intended(tree.root, (edit.intent for edit in edits))
    if outcome.spilling:
        message = _(
            "{object} shares what would change with another place. Write out its aliases first."
        )
        raise Refusal(message.format(object=code(document)))
    new, *others = _read(text, is_json=document.file.is_json)
    is_worse = len(new.problems) > len(tree.problems) or len(new.damage) > len(tree.damage)
    if (
        others
        or is_worse
        or _touches_damage(tree, edits)
        or not is_same_data(new.root.data, outcome.data)
    ):
        raise _unproven(document)
    if not (keeps_other_nodes(tree, new, edits) and keeps_comments(tree, new, edits)):
        raise _unproven(document)


def _touches_damage(tree: Tree, edits: list[Edit]) -> bool:
    """Unparsed text has no data to compare, so an edit of it cannot be proved."""
    return any(
        edit.start < end and start < edit.end for edit in edits for start, end in tree.damage
    )


def _swaps_words(tree: Tree, edits: Sequence[Edit]) -> bool:
    """Whether each edit puts one simple word for another. A large rename cannot wait for a parse.

    A property test holds that the parser would agree.
    """
    if tree.aliases or tree.damage:
        return False
    new_keys: set[tuple[Node, str]] = set()
    for edit in edits:
        if not isinstance(edit.intent, SetValue):
            return False
        node, value = edit.intent.node, edit.intent.value
        old, new = _WORD.fullmatch(tree.text, edit.start, edit.end), _WORD.fullmatch(edit.text)
        if not (old and new and (edit.start, edit.end) == (node.start, node.end)):
            return False
        if (old[1], old[2], new[1], new[2]) != (node.style, node.data, node.style, value):
            return False
        if not node.style and resolve(value) != value:
            return False
        if node.key is None:
            *outer, found = tree.trail(node.start)
            if found.key is node:
                if value in outer[-1] or (outer[-1], value) in new_keys:
                    return False
                new_keys.add((outer[-1], value))
            elif found is not node:
                return False
    return True


def _adds_document(file: File, edit: Edit, value: Any) -> bool:
    """The last document may be another product's, and must read as before too."""
    if file.is_json or edit.start != len(file.text):
        return False
    last = file.text[max(split(file.text, is_json=False)).start :]
    before, after = (_read(text, is_json=False) for text in (last, last + edit.text))
    expected = [*_contents(before), as_data(value)]
    return not after[-1].problems and is_same_data(list(_contents(after)), expected)


def _contents(trees: list[Tree]) -> Iterator[Any]:
    return (tree.root.data for tree in trees if tree.root.data is not None)


def _read(text: str, *, is_json: bool) -> list[Tree]:
    return [parse(text, span, is_json=is_json) for span in split(text, is_json=is_json)]


def _unproven(document: Document) -> Refusal:
    message = _("{object} cannot be edited here without changing something else. Edit it by hand.")
    return Refusal(message.format(object=code(document)))
