"""Checks a document against its schema, with one finding for each mistake."""

from huoban_lsp.schema.shape import Shape
from huoban_lsp.schema.violations.explainer import Explainer, Verdict
from huoban_lsp.schema.walk import ShapedNode, along
from huoban_lsp.syntax.edit import Writer
from huoban_lsp.syntax.tree import MapNode, Tree

_CLEAN = Verdict()
MOST_VIOLATIONS = 2000


def validate(
    tree: Tree, shape: Shape, kind: str, *, is_json: bool, most: int = MOST_VIOLATIONS
) -> Verdict:
    """The document's schema findings. At most `most` violations are explained."""
    valid = shape.accepts(tree.root.data)
    if valid and not tree.damage:
        return _CLEAN
    explainer = Explainer(tree, Writer(tree.text, is_json=is_json), kind)
    _assess_damage(explainer, shape)
    if not valid and isinstance(tree.root, MapNode):
        # This brings in the slower validator, which a clean project never needs.
        from huoban_lsp.schema.violations.explain import explain

        explain(explainer, ShapedNode.root(tree.root, shape), most)
    return explainer.verdict


def _assess_damage(explainer: Explainer, shape: Shape) -> None:
    """Marks the fields that unparsed text could hold, so that they are not reported missing."""
    tree = explainer.tree
    for span in tree.damage:
        place = along(shape, tree.trail(span.start))
        if span == (tree.start, tree.end) or not isinstance(place.node, MapNode):
            explainer.doubt(place.node, [place.shape])
        if mapping := next((s for s in place.outwards if isinstance(s.node, MapNode)), None):
            absent = mapping.absent_fields
            explainer.doubt(mapping.node, (mapping.shape.fields[key] for key in absent))
