"""The Requirement types: one record each, which says what the fields of its `target` name."""

from enum import Enum, auto
from typing import NamedTuple

from huoban_lsp.syntax.tree import ABSENT, Node


class Resource(Enum):
    """What a Requirement can depend on. Preflight has one way to check each."""

    OBJECT = auto()
    PATH = auto()
    PROGRAM = auto()
    VARIABLE = auto()
    RUNNER_CAPABILITY = auto()
    URL = auto()
    MCP_SERVER = auto()
    MCP_TOOL = auto()
    MCP_RESOURCE = auto()


REMOTE = {Resource.URL, Resource.MCP_SERVER, Resource.MCP_TOOL, Resource.MCP_RESOURCE}


class RequirementType(NamedTuple):
    """A target has one of `fields`. The field `detail` says more about it."""

    fields: dict[str, Resource]
    detail: str = ""


REQUIREMENT_TYPES = {
    "objectRef": RequirementType({"name": Resource.OBJECT}),
    "localPath": RequirementType({"path": Resource.PATH}, "access"),
    "executable": RequirementType({"name": Resource.PROGRAM}, "version"),
    "mcpServer": RequirementType({"serverUrl": Resource.MCP_SERVER}),
    "mcpTool": RequirementType({"serverUrl": Resource.MCP_TOOL}, "name"),
    "mcpResource": RequirementType({"serverUrl": Resource.MCP_RESOURCE}, "uri"),
    "credential": RequirementType({"env": Resource.VARIABLE}),
    "runnerCapability": RequirementType({"name": Resource.RUNNER_CAPABILITY}),
    "contextSource": RequirementType({"url": Resource.URL, "path": Resource.PATH}),
}


class Dependency(NamedTuple):
    """What one Requirement depends on. `resource` is None if the table cannot tell."""

    resource: Resource | None = None
    value: Node = ABSENT
    detail: Node = ABSENT


def dependency(requirement: Node) -> Dependency:
    target = requirement["target"]
    fields, detail = REQUIREMENT_TYPES.get(requirement["type"].text, RequirementType({}))
    for key, resource in fields.items():
        if key in target:
            return Dependency(resource, target[key], target[detail])
    return Dependency()
