"""Hover: on a name, what it means in this project; elsewhere, what the schema says."""

from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import symbol_of
from huoban_lsp.review import name_summaries
from huoban_lsp.schema import documentation
from huoban_lsp.schema.shape import header
from huoban_lsp.schema.walk import along
from huoban_lsp.syntax.tree import Node


def hover(project: Project, document: Document, offset: int) -> tuple[str, Node] | None:
    trail = document.tree.trail(offset)
    if len(trail) < 2:
        return None
    shapes = [place.base for place in reversed(along(document.shape, trail).outwards)]
    node, shape, outer = trail[-1], shapes[-1], shapes[-2].narrow(trail[-2].data)
    on_key = node.key is not None and offset <= node.key.end
    if not on_key and not (type(node) is Node and node.start <= offset):
        return None
    token = node.label if on_key else node

    is_name = outer.keys.uses if on_key else shape.uses or shape.defines or outer.uses
    if is_name and (name := document.name_at(offset)):
        symbol = symbol_of(project, document, name)
        if symbol and (text := name_summaries.card(project, symbol)):
            return text, token
    if not on_key and (text := documentation.of_value(node.data, shape)):
        return text, token
    if node.key is None:
        node, shape, outer = trail[-2], shapes[-2], shapes[max(0, len(shapes) - 3)]
    key = node.label.text
    if len(trail) == 2 and key == "kind":
        shape = header().fields[key]
    if not shape.description:
        return None
    return documentation.of_field(key, shape, required=key in outer.required), token
