"""Explains a value that its schema rejects."""

import re
from collections.abc import Set
from typing import Any

from huoban_lsp.findings import Fix
from huoban_lsp.i18n import _, sentences
from huoban_lsp.schema.skeleton import skeleton
from huoban_lsp.schema.violations import old_spellings
from huoban_lsp.schema.violations.explainer import Explainer
from huoban_lsp.schema.violations.guesses import cautious, meant_value
from huoban_lsp.schema.walk import ShapedNode
from huoban_lsp.syntax.causes import mistyped_colon, wide_character
from huoban_lsp.syntax.intent import Raw
from huoban_lsp.syntax.lines import line_at
from huoban_lsp.syntax.scalars import quote, resolve
from huoban_lsp.syntax.tree import ListNode, MapNode, Node
from huoban_lsp.wording import advice, code, codes, nearest

FINALIZING = "run.finalizing"
_DEEPEST_INDENT = 1000
_MOST_REPEATS = 10_000


def explain_value(explainer: Explainer, place: ShapedNode, failed: Set[str]) -> None:
    """Reports the most serious of the keywords that fail on a value."""
    node, shape = place.node, place.shape
    if "uniqueItems" in failed:
        _repeated_items(explainer, place)
        return
    explainer.doubt(node, [shape])
    if _has_mistyped_punctuation(explainer, place, failed) or old_spellings.explain_value(
        explainer, place
    ):
        return
    if "type" in failed:
        _wrong_type(explainer, place)
    elif "enum" in failed:
        _unknown_value(explainer, place)
    elif "not" in failed:
        _required_on_terminal_event(explainer, place)
    elif "pattern" in failed:
        message = sentences(
            _("{value} is not a valid {field}.").format(value=place.shown, field=code(place.key))
            if place.shown
            else _("This is not a valid {field}.").format(field=code(place.key)),
            _("Expected {value}.").format(value=shape.expected),
        )
        tidy = re.sub(r"[\s_.]+", "-", node.text.strip()).lower()
        camel = re.sub(r"[\s_-]+(\w)(?=[^/]*$)", lambda m: m[1].upper(), node.text.strip())
        guesses = [guess for guess in (tidy, camel) if shape.accepts(guess) and not place.private]
        explainer.report("invalid-value", node, message, explainer.replacing(place, guesses[:1]))
    elif failed & {"minimum", "maximum"}:
        limit = shape.get("minimum" if "minimum" in failed else "maximum")
        message = (
            _("{field} is {value}, but must be at least {limit}.")
            if "minimum" in failed
            else _("{field} is {value}, but must be at most {limit}.")
        ).format(field=code(place.key), value=place.shown, limit=limit)
        message = sentences(
            message, because(place, "minimum" if "minimum" in failed else "maximum")
        )
        explainer.report("invalid-value", node, message, explainer.replacing(place, [limit]))
    else:
        explainer.report("invalid-value", node, _wrong_size(place, failed))


def _wrong_size(place: ShapedNode, failed: Set[str]) -> str:
    keyword = min(failed)
    limit = place.shape.get(keyword)
    if keyword in ("minLength", "minItems") and limit == 1:
        message = _("{field} must not be empty.")
    else:
        message = {
            "minLength": _("{field} must have at least {limit} characters."),
            "maxLength": _("{field} must have at most {limit} characters."),
            "minItems": _("{field} must have at least {limit} items."),
            "maxItems": _("{field} must have at most {limit} items."),
        }[keyword]
    return message.format(field=code(place.key), limit=limit)


def because(place: ShapedNode, keyword: str) -> str:
    """Names the sibling field whose value makes `keyword` apply to this one."""
    for branch in place.outer.base.chosen(place.parent.data) if place.outer else ():
        if keyword in branch["then"].get("properties", {}).get(place.key, {}):
            key = branch["if"]["required"][0]
            return _("That follows from {cause}.").format(
                cause=code(f"{key}: {place.parent[key].text}")
            )
    return ""


def _has_mistyped_punctuation(explainer: Explainer, place: ShapedNode, failed: Set[str]) -> bool:
    """Whether this is text such as `role：a`, which is valid YAML but was meant as an entry."""
    node, text = place.node, explainer.tree.text
    if place.outer and node.key and not node.key.style and re.search("[:：] ?[{[]", node.key.text):
        # `writer：{skillRef: a}` has the key `writer：{skillRef`.
        problem = mistyped_colon(text, node.key.start)
        explainer.doubt(place.parent, [])
    elif node.style or node.anchor or not node.text or "type" not in failed:
        problem = None
    elif place.shape.type == "object":
        # Prose has colons too. An entry starts its line, and has a key that belongs here.
        lead = text[max(0, node.start - _DEEPEST_INDENT) : node.start]
        starts_line = line_at(lead, len(lead)).body == len(lead)
        problem = mistyped_colon(text, node.start) if starts_line and not place.private else None
        if problem and place.shape.fields:
            key = text[node.start : problem.start].strip()
            problem = problem if nearest(key, place.shape.fields) else None
    else:
        problem = wide_character(text, node.start, node.end)
    if not problem and "enum" in failed and node.text and not node.anchor:
        problem = wide_character(text, node.start, node.end)
    if problem:
        explainer.verdict.findings.append(problem)
    return problem is not None


def _type_name(kind: str) -> str:
    return {
        "object": _("a mapping"),
        "array": _("a list"),
        "string": _("text"),
        "integer": _("a whole number"),
        "number": _("a number"),
        "boolean": _("`true` or `false`"),
    }[kind]


def _wrong_type(explainer: Explainer, place: ShapedNode) -> None:
    node, shape = place.node, place.shape
    written = explainer.tree.text[node.origin.start : node.origin.end]
    subject = code(place.key) if node.key else _("An item of {field}").format(field=code(place.key))
    if not written:
        message = _("{subject} has no value.").format(subject=subject)
        if shape.values:
            hint = advice(None, shape.values)
        elif wanted := shape.required or shape.alternatives[:1]:
            hint = _("Expected a mapping with {fields}.").format(fields=codes(wanted))
        else:
            hint = _("Expected {value}.").format(value=_type_name(shape.type))
        empty = [value for value in list[Any](([], {})) if shape.accepts(value)]
        fixes = explainer.replacing(place, empty or cautious(shape.values))
        if shape.required and not empty:
            title = _("Add {fields}").format(fields=codes(shape.required))
            fixes = [
                Fix(title, [explainer.writer.replace(place.parent, node, skeleton(shape))])
            ].copy
        explainer.report("wrong-type", node, sentences(message, hint), fixes)
        return

    scalar = type(node) is Node
    # `status: true` means "True", as `status: True` does.
    as_text = next((v for v in shape.values if str(v).lower() == written.lower()), written)
    if scalar and shape.type == "string" and shape.accepts(as_text):
        message = _("{subject} must be text, and YAML does not read this as text. Quote it.")
        safe = node.data is not None and not node.anchor
        fixes = explainer.replacing(place, [Raw(quote(as_text), as_text)])
        explainer.report("wrong-type", node, message.format(subject=subject), fixes, safe=safe)
        return
    if scalar and shape.values and shape.type == "string":
        _unknown_value(explainer, place)
        return

    if scalar:
        # Where a mapping belongs, a scalar may be the value of any field, a private one too.
        found = code(written) if not place.private and shape.type != "object" else ""
        found = found or (_("text") if node.text else _("a single value"))
    else:
        found = _type_name("object" if isinstance(node, MapNode) else "array")
    message = _("{subject} must be {expected}, not {found}.").format(
        subject=subject, expected=_type_name(shape.type), found=found
    )
    if shape.type == "object" and (wanted := shape.required or shape.alternatives[:1]):
        message = sentences(message, _("It needs {fields}.").format(fields=codes(wanted)))
    guesses = [] if place.private else [guess for guess in _guesses(place) if shape.accepts(guess)]
    explainer.report("wrong-type", node, message, explainer.replacing(place, guesses))


def _guesses(place: ShapedNode) -> list[Any]:
    """What the author may have meant, at the right type."""
    node = place.node
    if isinstance(node, MapNode):
        return [node["name"].text] if list(node.fields) == ["name"] else []
    if isinstance(node, ListNode):
        return [item.data for item in node.items[:1] if len(node.items) == 1 and not item.children]
    answers = {"yes": True, "on": True, "no": False, "off": False}
    named = [{"name": node.data}] if place.shape.uses else []
    return [answers.get(node.text.lower(), resolve(node.text)), [node.data], *named]


def _unknown_value(explainer: Explainer, place: ShapedNode) -> None:
    node, shape = place.node, place.shape
    rule = shape.get("x-rule")
    rule = rule if rule in ("unknown-event", "unknown-kind") else "invalid-value"
    text = node.text or explainer.tree.text[node.origin.start : node.origin.end]
    if rule == "unknown-event":
        near = old_spellings.HOOKS.get(text) or nearest(text, shape.values, cutoff=0)
        message = (
            _("{value} is an earlier hook name, not an event.")
            if text in old_spellings.HOOKS
            else _("Unknown event {value}.")
        )
    else:
        near = meant_value(text, shape.values)
        message = (
            _("Unknown kind {value}.")
            if rule == "unknown-kind"
            else _("{value} is not a valid {field}.")
        )
    message = message.format(value=code(text), field=code(place.key))
    message = sentences(message, advice(near, shape.values), because(place, "enum"))
    fixes = explainer.replacing(place, [near] if near else cautious(shape.values))
    safe = near is not None and near.lower() == text.lower() and not node.anchor
    explainer.report(rule, node, message, fixes, safe=safe)


def _required_on_terminal_event(explainer: Explainer, place: ShapedNode) -> None:
    event, writer = place.parent["on"], explainer.writer
    message = _(
        "{event} fires after the Run has ended, so its delivery cannot be `required`. "
        "Use `bestEffort`, or move work that must finish to `run.finalizing`."
    ).format(event=code(event.text))
    best_effort = explainer.replacing(place, place.shape.values)
    move = Fix(_("Move the handler to `run.finalizing`"), [writer.respell(event, FINALIZING)])
    explainer.report(place.shape.get("x-rule"), place.node, message, lambda: [*best_effort(), move])


def _repeated_items(explainer: Explainer, place: ShapedNode) -> None:
    seen: set[str] = set()
    repeats: list[Node] = []
    for item in place.node:
        if item.text and item.text in seen:
            repeats.append(item)
        seen.add(item.text)
    explainer.verdict.faulty.update(repeats)
    for item in repeats[:_MOST_REPEATS]:
        message = _("{value} is already in this list.").format(value=code(item.text))
        explainer.report("duplicate-item", item, message, explainer.removing(place.node, item))
