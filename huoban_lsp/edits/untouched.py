"""The part of the proof that compares text: no comment is lost, and no other node is respelled."""

from collections import Counter
from collections.abc import Sequence

from huoban_lsp.patterns import regex
from huoban_lsp.syntax import layout
from huoban_lsp.syntax.intent import AddChildren, RemoveChild, SetValue
from huoban_lsp.syntax.tree import ListNode, Node, Tree
from huoban_lsp.text import Cover, Edit, Span

# A suppression is added to a line as a second comment, after any first one.
_NEXT_COMMENT = regex(r"\s+(?=#)")


def keeps_comments(old: Tree, new: Tree, edits: Sequence[Edit]) -> bool:
    """Only an edit that means to change no data may change a suppression comment."""
    if old.text.find("#", old.start, old.end) < 0:
        return True
    lost = comments_of(old) - comments_of(new)
    if any(edit.intent is None for edit in edits):
        return all("huoban-lsp:" in comment for comment in lost)
    return not lost


def comments_of(tree: Tree) -> Counter[str]:
    found = layout.comments(tree.text, Span(tree.start, tree.end), tree.root)
    return Counter(part.rstrip() for comment in found for part in _NEXT_COMMENT.split(comment))


def keeps_other_nodes(old: Tree, new: Tree, edits: Sequence[Edit]) -> bool:
    """The new tree must already be known to have the intended data."""
    return _Comparison(old.text, new.text, edits).is_kept(old.root, new.root)


class _Comparison:
    def __init__(self, old_text: str, new_text: str, edits: Sequence[Edit]) -> None:
        self._old_text, self._new_text = old_text, new_text
        self._values: dict[Node, object] = {}
        self._removed: set[Node] = set()
        self._added_keys: dict[Node, set[str]] = {}
        named: list[Span] = []
        for start, end, _text, intent in edits:
            if isinstance(intent, SetValue):
                self._values[intent.node] = intent.value
            elif isinstance(intent, RemoveChild):
                self._removed.add(intent.node)
            elif isinstance(intent, AddChildren) and isinstance(intent.added, dict):
                self._added_keys.setdefault(intent.node, set()).update(intent.added)
            if isinstance(intent, SetValue | RemoveChild | AddChildren):
                start = end = intent.node.start
            named.append(Span(start, end))
        self._named = Cover(named)

    def is_kept(self, old: Node, new: Node) -> bool:
        """A collection may differ only if it holds a named node, and then only around that."""
        if old in self._values:
            return self._keeps_spellings(old, new)
        if layout.written(self._old_text, old) == layout.written(self._new_text, new):
            return True
        if old.anchor or type(old) is Node or old.style != new.style:
            return False
        if not self._named.touches(old.start, old.end):
            return False
        kept = [child for child in old.children if child not in self._removed]
        if isinstance(old, ListNode):
            return all(map(self.is_kept, kept, new.items))
        added = self._added_keys.get(old, ())
        kept = [field for field in kept if field.label.text not in added]
        pairs = [(f, new[str(self._values.get(f.label, f.label.text))]) for f in kept]
        return _in_same_order(pairs) and all(
            self.is_kept(before.label, after.label) and self.is_kept(before, after)
            for before, after in pairs
        )

    def _keeps_spellings(self, old: Node, new: Node) -> bool:
        """Whether the values that stay in a replaced collection keep their spelling."""
        before = layout.spellings(self._old_text, old)
        after = layout.spellings(self._new_text, new) if before else {}
        return all(after[value] == before[value] for value in before.keys() & after.keys())


def _in_same_order(pairs: list[tuple[Node, Node]]) -> bool:
    starts = [after.label.start for _before, after in sorted(pairs, key=lambda p: p[0].label.start)]
    return starts == sorted(starts)
