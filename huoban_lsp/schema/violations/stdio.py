"""Explains an Adapter whose source is written as an MCP client's settings for a stdio server."""

from huoban_lsp.i18n import _
from huoban_lsp.schema.violations.explainer import Explainer
from huoban_lsp.schema.walk import ShapedNode


def explain_stdio(explainer: Explainer, place: ShapedNode) -> bool:
    """Reports the `command` of a mapping, which accounts for its other mistakes."""
    node = place.node
    if explainer.kind != "Adapter" or "command" not in node:
        return False
    if place.route not in ("spec", "spec.source", "spec.requirements.target"):
        return False
    message = _(
        "Huoban has no stdio transport, and starts no server. Serve it over HTTP, through a bridge "
        "if need be, and write `type: mcpTool` with its `url` and `tool`, or import that URL. "
        "A plain program is a source of `type: local` with an `executable` Requirement."
    )
    explainer.report("unknown-field", node["command"].label, message)
    for doubtful in (node, *node.children):
        explainer.doubt(doubtful, [])
    return True
