"""Builds nodes from JSON and YAML's flow style, even when the text is broken.

It reports no error. The caller asks a real parser whether the text is valid.
"""

import json
import re

from huoban_lsp.patterns import regex
from huoban_lsp.syntax.scalars import join_surrogates, resolve
from huoban_lsp.syntax.tree import (
    FLOW,
    MAX_DEPTH,
    MAX_NODES,
    ListNode,
    MapNode,
    Node,
    Tree,
    too_deep,
    too_many_nodes,
)
from huoban_lsp.text import Span

_TOKEN = regex(
    r"""(?:\s|\#[^\r\n]*+|//[^\r\n]*+|/\*.{0,300}?\*/)*+(?:
        (?P<mark>[{}\[\],:])
      | (?P<double>"(?:[^"\\\r\n]++|\\.)*+")
      | (?P<single>'(?:[^'\r\n]++|'')*+')
      | (?P<plain>["'][^\r\n,}\]]*+
                | (?:[^\s{}\[\],:]++|:(?=[^\s{}\[\],])|[ ]++(?=[^\s{}\[\],:\#"]))++)
      | (?P<mark_end>\Z))""",
    re.VERBOSE,
)


class BracketReader:
    """Reads the value at `start`. Text that fits nowhere goes to the tree's damage."""

    def __init__(self, tree: Tree, start: int) -> None:
        self._tree = tree
        self._tokens = _TOKEN.finditer(tree.text, start, tree.end)
        self._start = self._end = self._previous_end = start
        self._kind = self._token = ""
        self.balanced = True
        self._advance()
        self.root = self._value(0)
        self.balanced &= self._kind == "mark_end"

    def _advance(self) -> None:
        if self._kind != "mark_end":
            match = next(self._tokens)
            self._kind = match.lastgroup or ""
            self._previous_end = self._end
            self._token = match[self._kind]
            self._start, self._end = match.span(self._kind)

    def _value(self, depth: int) -> Node:
        self._tree.size += 1
        if self._tree.size > MAX_NODES:
            raise too_many_nodes(self._start)
        if self._token in ("{", "["):
            if depth >= MAX_DEPTH:
                raise too_deep(self._start)
            return self._mapping(depth + 1) if self._token == "{" else self._sequence(depth + 1)
        if self._kind.startswith("mark"):
            return Node(self._previous_end, self._previous_end, None, "")
        token = self._token
        style = "" if self._kind == "plain" else token[0]
        node = Node(self._start, self._end, _unquote(token) if style else resolve(token), style)
        self._advance()
        return node

    def _sequence(self, depth: int) -> Node:
        node = ListNode(self._start, self._end, [], FLOW)
        node.items = []
        self._advance()
        while self._more(node, "]"):
            node.items.append(self._value(depth))
            node.data.append(node.items[-1].data)
        return node

    def _mapping(self, depth: int) -> Node:
        node = MapNode(self._start, self._end, {}, FLOW)
        node.fields = {}
        self._advance()
        key: Node | None = None
        while key or self._more(node, "}"):
            key, value = key or self._value(depth), None
            if self._token == ":" and type(key) is Node:
                colon_end = self._end
                self._advance()
                value = self._value(depth)
            if value is None:
                self._tree.damage.append(Span(key.start, key.end))
                key = None
                continue
            following = None
            if self._token == ":" and type(value) is Node:
                # The value is missing, and this is already the next key.
                following, value = value, Node(colon_end, colon_end, None, "")
                self._tree.damage.append(Span(colon_end, colon_end))
            if not isinstance(key.data, str):
                key.data = self._tree.text[key.start : key.end]
            if key.data in node.fields:
                self._tree.repeat(node, key, value)
            else:
                value.key = key
                node.fields[key.data] = value
                node.data[key.data] = value.data
            key = following
        return node

    def _more(self, node: Node, closer: str) -> bool:
        """Move to the next entry, or else close `node`."""
        while self._token in (",", ":"):
            self._advance()
        if self._token not in ("}", "]", ""):
            return True
        node.end = self._end
        if self._token == closer:
            self._advance()
        else:
            self.balanced = False
        return False


def _unquote(token: str) -> str:
    if token[0] == "'":
        return token[1:-1].replace("''", "'")
    if "\\" not in token:
        return token[1:-1]
    try:
        return join_surrogates(json.loads(token, strict=False))
    except ValueError:
        return token[1:-1]
