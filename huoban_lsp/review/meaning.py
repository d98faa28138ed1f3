"""What a part of an object says, whatever its style, its order of keys and its defaults."""

from collections.abc import Hashable

from huoban_lsp.protocol.digests import digest
from huoban_lsp.syntax.tree import ListNode, MapNode, Node

# Users' own data, of which every detail counts and none may be shown.
OPAQUE = ("value", "data", "content", "merge", "signatures", "snapshot")
# Lists in which the order means something. The protocol gives it no meaning in any other.
ORDERED = ("layers", "profileRefs")

_DEFAULTS = {"mode": "execute", "optional": False, "origin": "declared"}
# Left empty, these say "nothing", and left out they say "anything".
_FILTERS = ("capabilities", "sideEffects", "trustLevels", "includeKinds")
_IMPLIED_KIND = (
    "flowRef",
    "profileRefs",
    "policyRefs",
    "trustPolicyRef",
    "trustRef",
    "adapterRef",
    "runRef",
)


def is_ordered(node: Node) -> bool:
    key = node.label.text
    return key in ORDERED or (key == "stages" and any(item.fields for item in node))


def stated_fields(node: Node, key: str) -> dict[str, Node]:
    """The fields of a mapping under `key`, less those that say what their absence would."""
    return {name: field for name, field in node.fields.items() if not _is_idle(key, name, field)}


def _is_idle(outer: str, key: str, field: Node) -> bool:
    if key in OPAQUE or key in _FILTERS or outer in ("labels", "annotations"):
        return False
    if isinstance(field, MapNode | ListNode):
        return not field.children
    if key == "kind":
        return outer in _IMPLIED_KIND
    if (outer, key) == ("metadata", "generation"):
        return bool(field.data == 1)
    return key in _DEFAULTS and field.data == _DEFAULTS[key]


def meaning(node: Node, list_key: str = "") -> Hashable:
    """Equal for two nodes that say the same. An item of a list needs the key of that list."""
    key = node.key.text if node.key else list_key
    if key in OPAQUE:
        return digest(node.data)
    if isinstance(node, MapNode):
        return frozenset((name, meaning(f)) for name, f in stated_fields(node, key).items())
    if isinstance(node, ListNode):
        items = [meaning(item, key) for item in node]
        return tuple(items) if is_ordered(node) else frozenset(items)
    return repr(node.data) if isinstance(node.data, bool | float) else node.data
