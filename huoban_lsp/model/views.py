"""What a document says as an object of one kind. The view of another kind's document is empty."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from huoban_lsp.model import names
from huoban_lsp.schema.shape import definition
from huoban_lsp.syntax.tree import Node

if TYPE_CHECKING:
    from huoban_lsp.model.document import Document

PREFLIGHT_REPORT = "huoban.dev/preflight-report"
# The input types of 15 July 2026, and those that replaced them a week later.
REPLACED_TYPES = {"file": "content", "artifactRef": "objectRef"}

_FINAL_PHASES = ("Completed", "Succeeded", "Failed", "Cancelled")


class Need(NamedTuple):
    """A stage or a handler, as something that a role must serve."""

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

    def fires_on(self, stage: str) -> bool:
        selected = [entry.text for entry in self.node["match"]["stages"]]
        return self.node["on"].text.startswith("stage.") and (not selected or stage in selected)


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

    def __init__(self, flow: Document) -> None:
        self._flow = flow
        self.needs = [Need(stage, False) for stage in flow.spec["stages"]]
        self.needs += (Need(handler, True) for handler in flow.spec["lifecycle"])

    @cached_property
    def inputs(self) -> dict[str, FlowInput]:
        """Of two with one name, the first."""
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
    def unlocked_stages(self) -> list[Node]:
        """Stages that name their provider with `uses`, where no Run can lock it."""
        stages = self._flow.spec["stages"]
        return [stage for stage in stages if stage["uses"].text and "requires" not in stage]


class ProviderView:
    __slots__ = ("capabilities", "side_effects")

    def __init__(self, spec: Node) -> None:
        self.capabilities = [entry.text for entry in spec["capabilities"] if entry.text]
        self.side_effects = [e.text for e in spec["sideEffects"]["declared"] if e.text]


class RunView:
    __slots__ = ("is_finished", "mode")

    def __init__(self, root: Node) -> None:
        status = root["status"]
        self.mode = root["spec"]["mode"].text or "execute"
        self.is_finished = status["phase"].text in _FINAL_PHASES or any(
            condition["type"].text in ("RunCompleted", "RunFailed")
            and condition["status"].data in ("True", True)
            for condition in status["conditions"]
        )


class PolicyView:
    """`rules` leaves out any that cannot be read whole."""

    def __init__(self, policy: Document) -> None:
        fits = definition("PolicyRule").accepts
        self.rules = [r for r in policy.spec["rules"] if fits(r.data) and policy.is_sound(r)]


class ArtifactView(NamedTuple):
    spec: Node

    @property
    def is_report(self) -> bool:
        return self.spec["type"].text == PREFLIGHT_REPORT
