"""The order in which violations are explained, so that each mistake is reported once."""

from bisect import bisect, insort
from collections.abc import Iterable
from typing import NamedTuple

from huoban_lsp.schema.violations import indentation, keys, stdio
from huoban_lsp.schema.violations.explainer import Explainer
from huoban_lsp.schema.violations.indentation import Accounted
from huoban_lsp.schema.violations.locate import Path, violations
from huoban_lsp.schema.violations.values import explain_value
from huoban_lsp.schema.walk import ShapedNode
from huoban_lsp.syntax.tree import MapNode, Tree

_ABOUT_KEYS = ("unknown-field", "missing-field", "field-not-allowed")
_ABOUT_STRUCTURE = (*_ABOUT_KEYS, "conflicting-fields", "wrong-type", "earlier-spelling")


class _Violation(NamedTuple):
    place: ShapedNode
    keywords: set[str]

    @property
    def is_about_keys(self) -> bool:
        is_mapping = isinstance(self.place.node, MapNode)
        return is_mapping and not self.place.shape.forbidden and self.keywords <= keys.KEYWORDS


def explain(explainer: Explainer, root: ShapedNode, most: int) -> None:
    places: dict[Path, ShapedNode] = {(): root}
    found = _locate(places, violations(root.base, root.node.data, most))
    servers = {v.place.node for v in found if stdio.explain_stdio(explainer, v.place)}
    found = [v for v in found if not any(outer.node in servers for outer in v.place.outwards)]

    # Unknown keys go first: a misspelt or misplaced one is not also a missing one.
    accounted: Accounted = set()
    found = [v for v in found if not indentation.explain_stray(explainer, v.place, accounted)]
    for violation in found:
        if violation.is_about_keys:
            keys.explain_unknown(explainer, violation.place, accounted)
    _explain_the_rest(explainer, found, accounted)

    findings = explainer.verdict.findings
    if explainer.tree.is_misaligned:
        findings[:] = [finding for finding in findings if finding.rule not in _ABOUT_STRUCTURE]
    if len(findings) > 1:
        _merge_wrong_branches(explainer, places.values())


def _locate(places: dict[Path, ShapedNode], failing: dict[Path, set[str]]) -> list[_Violation]:
    """Finds each failing node outside a forbidden field. `places` caches the nodes on the way."""
    found: list[_Violation] = []
    for path, keywords in failing.items():
        for depth, step in enumerate(path, 1):
            if path[:depth] not in places:
                outer = places[path[: depth - 1]]
                node = outer.node[step] if isinstance(step, str) else outer.node.items[step]
                places[path[:depth]] = outer.child(node)
        if not any(outer.shape.forbidden for outer in places[path].outwards[1:]):
            found.append(_Violation(places[path], keywords))
    return found


def _explain_the_rest(explainer: Explainer, found: list[_Violation], accounted: Accounted) -> None:
    homes = {node for node, _key in accounted}
    for violation in found:
        place, keywords = violation
        if place.shape.forbidden:
            keys.explain_forbidden(explainer, place)
        elif violation.is_about_keys:
            keys.explain_missing(explainer, place, keywords, accounted)
        elif _is_excused(explainer.tree, violation) or place.node in homes:
            explainer.doubt(place.node, [place.shape])
        else:
            explain_value(explainer, place, keywords)


def _is_excused(tree: Tree, violation: _Violation) -> bool:
    """Whether a syntax error, already reported, accounts for this value."""
    node = violation.place.node
    if violation.keywords & {"type", "minItems"}:
        return tree.may_be_incomplete(node)
    return not node.children and tree.overlaps_damage(node)


def _merge_wrong_branches(explainer: Explainer, places: Iterable[ShapedNode]) -> None:
    """Replaces several findings on a union's keys with one, if its `type` is the mistake."""
    findings = explainer.verdict.findings
    # The start and the number of each finding that still stands.
    standing = sorted((finding.start, number) for number, finding in enumerate(findings))
    for place in places:
        if not place.base.branches or place.node.anchor is not None:
            continue
        first, last = (bisect(standing, (at,)) for at in (place.node.label.start, place.node.end))
        rules = (findings[standing[index][1]].rule for index in range(first, last))
        several = last - first > 1 and all(rule in _ABOUT_KEYS for rule in rules)
        if several and keys.explain_wrong_branch(explainer, place):
            del standing[first:last]
            insort(standing, (findings[-1].start, len(findings) - 1))
    findings[:] = [findings[number] for number in sorted(number for _start, number in standing)]
