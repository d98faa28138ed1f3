"""Checks a document against its schema, with one finding for each mistake."""

from huoban_lsp.schema import fields, nesting
from huoban_lsp.schema.shape import Shape
from huoban_lsp.schema.site import Explainer, Site, Verdict
from huoban_lsp.schema.values import explain_value
from huoban_lsp.syntax.edit import Writer
from huoban_lsp.syntax.tree import MapNode, Node, Tree

_CLEAN = Verdict()
_ABOUT_KEYS = ("unknown-field", "missing-field", "field-not-allowed")
_ABOUT_STRUCTURE = (*_ABOUT_KEYS, "conflicting-fields", "wrong-type", "earlier-spelling")


def validate(tree: Tree, shape: Shape, kind: str, *, is_json: bool) -> Verdict:
    valid = shape.accepts(tree.root.data)
    if valid and not tree.damage:
        return _CLEAN
    explainer = Explainer(tree, Writer(tree.text, is_json=is_json), kind)
    root = Site(tree.root, shape, shape.narrow(tree.root.data), None)
    _assess_damage(explainer, root)
    if not valid and isinstance(tree.root, MapNode):
        _explain(explainer, root)
    return explainer.verdict


def _assess_damage(explainer: Explainer, root: Site) -> None:
    """Damaged text may have held any field that the mapping around it lacks."""
    tree = explainer.tree
    for span in tree.damage:
        site = root
        for node in tree.trail(span.start)[1:]:
            site = site.child(node)
        if span == (tree.start, tree.end) or not isinstance(site.node, MapNode):
            explainer.doubt(site.node, [site.shape])
        if mapping := next((s for s in site.outwards if isinstance(s.node, MapNode)), None):
            absent = mapping.absent_fields
            explainer.doubt(mapping.node, (mapping.shape.fields[key] for key in absent))


def _explain(explainer: Explainer, root: Site) -> None:
    from huoban_lsp.schema.violations import violations

    tree = explainer.tree
    sites: dict[tuple[str | int, ...], Site] = {(): root}
    failures: list[tuple[Site, set[str]]] = []
    for path, failed in violations(root.base, tree.root.data).items():
        for depth, step in enumerate(path, 1):
            if path[:depth] not in sites:
                outer = sites[path[: depth - 1]]
                node = outer.node[step] if isinstance(step, str) else outer.node.items[step]
                sites[path[:depth]] = outer.child(node)
        if not any(outer.shape.forbidden for outer in sites[path].outwards[1:]):
            failures.append((sites[path], failed))

    # Unknown keys go first: a misspelt or misplaced one is not also a missing one.
    accounted: nesting.Accounted = set()
    failures = [
        pair for pair in failures if not nesting.explain_stray(explainer, pair[0], accounted)
    ]
    mappings = [
        site
        for site, failed in failures
        if isinstance(site.node, MapNode) and not site.shape.forbidden and failed <= fields.KEYWORDS
    ]
    for site in mappings:
        fields.explain_unknown(explainer, site, accounted)
    homes = {node for node, _key in accounted}
    for site, failed in failures:
        node = site.node
        if site.shape.forbidden:
            fields.explain_forbidden(explainer, site)
        elif isinstance(node, MapNode) and failed <= fields.KEYWORDS:
            fields.explain_missing(explainer, site, failed, accounted)
        elif _is_excused(tree, node, failed) or node in homes:
            explainer.doubt(node, [site.shape])
        else:
            explain_value(explainer, site, failed)

    findings = explainer.verdict.findings
    if tree.is_misaligned:
        findings[:] = [finding for finding in findings if finding.rule not in _ABOUT_STRUCTURE]
    for site in sites.values() if len(findings) > 1 else ():
        if site.base.branches and site.node.anchor is None:
            span = range(site.node.label.start, site.node.end)
            inside = [finding for finding in findings if finding.start in span]
            several = len(inside) > 1 and all(finding.rule in _ABOUT_KEYS for finding in inside)
            if several and fields.explain_wrong_branch(explainer, site):
                findings[:] = [finding for finding in findings if finding not in inside]


def _is_excused(tree: Tree, node: Node, failed: set[str]) -> bool:
    """Whether a syntax error, already reported, accounts for this value."""
    if failed & {"type", "minItems"}:
        return tree.may_be_incomplete(node)
    return not node.children and tree.overlaps_damage(node)
