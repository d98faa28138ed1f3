"""Typed views of a document, by kind. The view of another kind's document is empty."""

import re
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple, Protocol

from huoban_lsp.project import names
from huoban_lsp.project.names import Name
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import Words

DEFAULT_MODE = "execute"
DESCRIPTION = "huoban-lsp/description"
PREFLIGHT_REPORT = "huoban.dev/preflight-report"
# The input types of 15 July 2026, and those that replaced them a week later.
REPLACED_TYPES = {"file": "content", "artifactRef": "objectRef"}

FINAL_PHASES = ("Completed", "Succeeded", "Failed", "Cancelled")


class _Document(Protocol):
    """What `FlowView` reads of its document."""

    @property
    def spec(self) -> Node: ...
    @property
    def names(self) -> list[Name]: ...
    def definitions(self, sort: str, within: str = "") -> dict[str, list[Name]]: ...
    def is_sound(self, node: Node) -> bool: ...


class Need(NamedTuple):
    """A stage or a handler: work that needs a provider."""

    node: Node
    is_handler: bool

    @property
    def id(self) -> str:
        return self.node["id"].text

    @property
    def role(self) -> Node:
        return self.node["requires"]["role"]

    @property
    def capability(self) -> Node:
        return self.node["requires"]["capability"]

    @property
    def optional(self) -> bool:
        return self.is_handler and self.node["delivery"].text != "required"

    @property
    def event(self) -> str:
        return self.node["on"].text


def input_type(node: Node) -> str:
    """The type of an input or an input binding, in the latest revision's terms."""
    return REPLACED_TYPES.get(node["type"].text, node["type"].text)


class FlowInput(NamedTuple):
    node: Node

    @property
    def type(self) -> str:
        return input_type(self.node)

    @property
    def is_required(self) -> bool:
        return self.node["required"].data is True

    @property
    def media_types(self) -> list[str]:
        return [entry.text for entry in self.node["mediaTypes"]]

    @property
    def object_kinds(self) -> list[str]:
        if self.node["type"].text == "artifactRef":
            return ["Artifact"]
        return [kind.text for kind in self.node["objectKinds"]]


class FlowView:
    """`needs` are the stages, then the handlers."""

    def __init__(self, flow: _Document) -> None:
        self._flow = flow
        self.needs = [Need(stage, False) for stage in flow.spec["stages"]]
        self.needs += (Need(handler, True) for handler in flow.spec["lifecycle"])
        self._spellings: dict[tuple[str, str], Words] = {}

    def spellings(self, sort: str, within: str = "") -> Words:
        """The names of one sort that it defines."""
        if (sort, within) not in self._spellings:
            self._spellings[sort, within] = Words(self._flow.definitions(sort, within))
        return self._spellings[sort, within]

    @cached_property
    def stage_ids(self) -> list[str]:
        return list(self._flow.definitions(names.STAGE))

    @cached_property
    def stage_numbers(self) -> dict[str, int]:
        return {id: number for number, id in enumerate(self.stage_ids)}

    @cached_property
    def distinct_needs(self) -> list[Need]:
        """The first need with each role and `uses`. Later ones have the same providers."""
        firsts: dict[tuple[str | None, ...], Need] = {}
        for need in self.needs:
            key = tuple(node.text if node else None for node in (need.role, need.node["uses"]))
            firsts.setdefault(key, need)
        return list(firsts.values())

    @cached_property
    def has_roleless_need(self) -> bool:
        return any("requires" in need.node and not need.role for need in self.needs)

    @cached_property
    def optional_roles(self) -> set[str]:
        return {role for role, needs in self.roles.items() if all(n.optional for n in needs)}

    @cached_property
    def required_inputs(self) -> list[str]:
        return [name for name, declared in self.inputs.items() if declared.is_required]

    @cached_property
    def mentioned_inputs(self) -> set[str]:
        return {name.text for name in self._flow.names if name.sort == names.INPUT}

    @cached_property
    def words_for_runs(self) -> set[str]:
        """The words in its roles and its input declarations, which a Run will repeat."""
        declared = (str(entry.data) for entry in self._flow.spec["inputs"])
        return set(re.findall(r"\w+", " ".join([*declared, *self.roles])))

    @cached_property
    def inputs(self) -> dict[str, FlowInput]:
        """By name. If two share a name, the first counts."""
        declared = self._flow.definitions(names.INPUT).items()
        return {name: FlowInput(found[0].parent) for name, found in declared}

    @cached_property
    def roles(self) -> dict[str, list[Need]]:
        table: dict[str, list[Need]] = {}
        for need in self.needs:
            if isinstance(need.role.data, str):
                table.setdefault(need.role.text, []).append(need)
        return table

    def capabilities_of(self, role: str) -> list[str]:
        return self._role_capabilities.get(role, [])

    @cached_property
    def _role_capabilities(self) -> dict[str, list[str]]:
        is_sound = self._flow.is_sound
        return {
            role: list(dict.fromkeys(n.capability.text for n in needs if is_sound(n.capability)))
            for role, needs in self.roles.items()
        }

    @cached_property
    def first_needs(self) -> dict[tuple[str, str], Need]:
        """The first need with each role and capability."""
        return {(need.role.text, need.capability.text): need for need in reversed(self.needs)}

    @cached_property
    def unlocked_stages(self) -> Collection[Node]:
        """Stages that name their provider with `uses`, where no Run can lock it."""
        stages = self._flow.spec["stages"]
        return dict.fromkeys(s for s in stages if s["uses"].text and "requires" not in s)


class ProviderView:
    __slots__ = ("_offered", "capabilities", "side_effects")

    def __init__(self, spec: Node) -> None:
        self.capabilities = [entry.text for entry in spec["capabilities"] if entry.text]
        self.side_effects = [e.text for e in spec["sideEffects"]["declared"] if e.text]
        self._offered: frozenset[str] | None = None

    @property
    def offered(self) -> frozenset[str]:
        """The capabilities as a set."""
        self._offered = self._offered or frozenset(self.capabilities)
        return self._offered


class RunView:
    __slots__ = ("is_finished", "mode")

    def __init__(self, root: Node) -> None:
        status = root["status"]
        self.mode = root["spec"]["mode"].text or DEFAULT_MODE
        self.is_finished = status["phase"].text in FINAL_PHASES or any(
            condition["type"].text in ("RunCompleted", "RunFailed")
            and condition["status"].data in ("True", True)
            for condition in status["conditions"]
        )
