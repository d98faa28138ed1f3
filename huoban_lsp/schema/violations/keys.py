"""Explains a mapping whose keys its schema rejects, one finding for each mistake."""

import re
from collections.abc import Iterator, Set

from huoban_lsp.findings import Fix
from huoban_lsp.i18n import _, ngettext, sentences
from huoban_lsp.schema.skeleton import skeleton
from huoban_lsp.schema.violations import indentation, old_spellings
from huoban_lsp.schema.violations.explainer import Explainer
from huoban_lsp.schema.violations.indentation import Accounted
from huoban_lsp.schema.violations.values import because
from huoban_lsp.schema.walk import ShapedNode
from huoban_lsp.syntax.causes import mistyped_colon
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import advice, code, codes, nearest

KEYWORDS = frozenset({"additionalProperties", "required", "oneOf", "anyOf", "minProperties"})
_MOST_UNKNOWN = 200


def missing_fields(place: ShapedNode) -> list[str]:
    return [key for key in place.shape.required if key not in place.node]


def _lacks_alternative(place: ShapedNode) -> bool:
    options = place.shape.alternatives
    return bool(options) and not any(key in place.node for key in options)


def _wanted(place: ShapedNode) -> list[str]:
    return missing_fields(place) + (place.shape.alternatives if _lacks_alternative(place) else [])


def explain_unknown(explainer: Explainer, place: ShapedNode, accounted: Accounted) -> None:
    node, shape = place.node, place.shape
    closed = shape.get("additionalProperties") is False
    unknown = [field for key, field in node.fields.items() if key not in shape.fields]
    absent, wanted = place.absent_fields, _wanted(place)
    is_reported = False
    for field in unknown[:_MOST_UNKNOWN]:
        key = field.label
        near = nearest(re.split("[:：]", key.text)[0], absent if closed else wanted)
        if not closed and not near:
            continue
        meant = [near] if near else []
        if explainer.tree.overlaps_damage(field):
            meant = []
        elif closed and old_spellings.explain_key(explainer, place, field):
            meant = wanted
        elif home := closed and next(indentation.homes(place, field), None):
            # Lines that are out of place together are one slip.
            if not is_reported:
                fixes = indentation.moving(explainer, place, field)
                explainer.report("unknown-field", key, home.message, fixes)
            indentation.account(explainer, place, home, accounted)
            is_reported = True
        else:
            if not near and len(unknown) == 1:
                fitting = [name for name in wanted if shape.fields[name].accepts(field.data)]
                meant = fitting if len(fitting) == 1 else []
            _unknown(explainer, place, field, next(iter(meant), None))
        accounted.update((node, name) for name in meant)
        explainer.doubt(node, (shape.fields[name] for name in meant or absent))


def _unknown(explainer: Explainer, place: ShapedNode, field: Node, near: str | None) -> None:
    key = field.label
    has_colon = not key.style and re.search("[:：]", key.text)
    if has_colon and (colon := mistyped_colon(explainer.tree.text, key.start)):
        explainer.verdict.findings.append(colon)
        return
    message = _("Unknown field {field}.").format(field=code(key.text))
    message = sentences(message, advice(near, place.absent_fields))
    fixes = explainer.renaming(key, near) if near else explainer.removing(place.node, field)
    safe = near is not None and near.lower() == key.text.lower()
    explainer.report("unknown-field", key, message, fixes, safe=safe)


def explain_forbidden(explainer: Explainer, place: ShapedNode) -> None:
    rule = place.shape.get("x-rule", "field-not-allowed")
    if rule == "match-on-non-stage-event":
        message = _("`match` selects stages, so it needs a `stage.*` event, not {event}.")
        message = message.format(event=code(place.parent["on"].text))
    else:
        message = _("{field} is not allowed here.").format(field=code(place.key))
        message = sentences(message, because(place, "not"))
    explainer.doubt(place.node, [])
    explainer.report(rule, place.node.label, message, explainer.removing(place.parent, place.node))


def explain_missing(
    explainer: Explainer, place: ShapedNode, failed: Set[str], accounted: Accounted
) -> None:
    node, shape, writer = place.node, place.shape, explainer.writer
    options = shape.alternatives
    if "oneOf" in failed and not _lacks_alternative(place):
        first, second = [field for key, field in node.fields.items() if key in options][:2]
        message = _("Write only one of {fields}.").format(fields=codes(options))
        explainer.doubt(node, [])
        drop_first, drop_second = (explainer.removing(node, field) for field in (first, second))
        explainer.report(
            "conflicting-fields", second.label, message, lambda: [*drop_second(), *drop_first()]
        )
    if "minProperties" in failed:
        options = list(shape.fields)
    elif not _lacks_alternative(place) or any((node, key) in accounted for key in options):
        options = []
    missing = [key for key in missing_fields(place) if (node, key) not in accounted]
    if not (missing or options):
        return
    explainer.doubt(node, (shape.fields[key] for key in missing + options))
    if explainer.tree.may_be_incomplete(node):
        return

    def add() -> Iterator[Fix]:
        for option in options or [""]:
            keys = missing + ([option] if option else [])
            values = {key: skeleton(shape.fields[key], key) for key in keys}
            title = _("Add {fields}").format(fields=codes(keys))
            yield Fix(title, writer.set_fields(place.parent, node, values))

    message = sentences(
        ngettext(
            "Missing required field {fields}.", "Missing required fields {fields}.", len(missing)
        ).format(fields=codes(missing))
        if missing
        else "",
        _("One of {fields} is required.").format(fields=codes(options)) if options else "",
    )
    explainer.report("missing-field", node.label, message, add)


def explain_wrong_branch(explainer: Explainer, place: ShapedNode) -> bool:
    """Reports a wrong `type`, if another one would make the mapping valid."""
    for key in dict.fromkeys(branch["if"]["required"][0] for branch in place.base.branches):
        field = place.node[key]
        if field.text not in place.shape.child(key).get("enum", ()):
            continue
        for value in place.base.fields[key].values:
            if place.base.accepts({**place.node.data, key: value}):
                message = _("The other fields do not fit {old}. They are those of {new}.").format(
                    old=code(f"{key}: {field.text}"), new=code(f"{key}: {value}")
                )
                explainer.doubt(field, [])
                explainer.doubt(place.node, [])
                fixes = explainer.replacing(place.child(field), [value])
                explainer.report("invalid-value", field, message, fixes)
                return True
    return False
