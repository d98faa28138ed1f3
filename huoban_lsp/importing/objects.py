"""The data of the objects that an import makes, in upstream's shapes."""

from typing import Any, NamedTuple

from huoban_lsp.importing.proposals import FRESHNESS, Proposal
from huoban_lsp.project.views import DESCRIPTION
from huoban_lsp.protocol.review_state import MARK
from huoban_lsp.protocol.source_hash import (
    IMPORTED_FROM,
    LAYER_HASHES,
    SOURCE_HASH,
    TITLE,
    copied_text,
    is_skill,
    layer_hash,
)
from huoban_lsp.schema.catalog import API_VERSION

Data = dict[str, Any]


class Wrapped(NamedTuple):
    """What an Adapter wraps: a file with its `path` and `hash`, or a `tool` at a `url`."""

    proposal: Proposal
    path: str = ""
    hash: str = ""
    url: str = ""
    tool: str = ""


def adapter(name: str, trust_name: str, capability: str, wrapped: Wrapped) -> Data:
    metadata: Data = {"name": name}
    requirement: Data
    if wrapped.path:
        metadata["labels"] = {IMPORTED_FROM: wrapped.path}
        source, reason = {"type": "skillMd", "path": wrapped.path}, "ImportedFromSkillMd"
        if not is_skill(wrapped.path):
            source["type"], reason = "local", "ImportedFromMarkdown"
        requirement = {"id": "skill-source", "type": "localPath", "origin": "declared"}
        requirement["target"] = {"path": wrapped.path, "access": ["read"]}
    else:
        source = {"type": "mcpTool", "url": wrapped.url, "tool": wrapped.tool}
        reason = "ImportedFromMcpTool"
        requirement = {"id": "tool-source", "type": "mcpTool", "origin": "declared"}
        requirement["target"] = {"serverUrl": wrapped.url, "name": wrapped.tool}
        requirement["freshness"] = dict(FRESHNESS)
    if wrapped.proposal.description:
        metadata["annotations"] = copied_text(DESCRIPTION, wrapped.proposal.description)
    spec = {
        "source": source,
        "capabilities": [capability],
        "requirements": [requirement, *wrapped.proposal.requirements],
        "sideEffects": {"declared": wrapped.proposal.effects},
        "trustRef": {"name": trust_name},
    }
    conditions = [
        _condition("AdapterImported", reason),
        _condition(MARK, "CapabilityAndSideEffectsInferred"),
    ]
    return _object("Adapter", metadata, spec) | {"status": {"conditions": conditions}}


def trust(name: str, adapter_name: str, wrapped: Wrapped) -> Data:
    metadata: Data = {"name": name}
    source = {"type": "http", "url": wrapped.url}
    if wrapped.path:
        metadata["annotations"] = {SOURCE_HASH: wrapped.hash}
        source = {"type": "local", "path": wrapped.path}
    subject = {"kind": "Adapter", "name": adapter_name}
    return _object("Trust", metadata, {"subjectRef": subject, "source": source, "level": "unknown"})


def profile(name: str, path: str, hash: str, layers: list[Data], title: str) -> Data:
    annotations = {SOURCE_HASH: hash, LAYER_HASHES: " ".join(map(layer_hash, layers))}
    annotations |= copied_text(TITLE, title)
    metadata = {"name": name, "labels": {IMPORTED_FROM: path}, "annotations": annotations}
    imported = _condition("ProfileImported", "ImportedFromMarkdown")
    imported["message"] = f"{path} was sorted into layers by its headings."
    review = _condition(MARK, "RuleBasedInference")
    review["message"] = "The layers and their data were chosen by keywords. Check them."
    status = {"conditions": [imported, review]}
    return _object("Profile", metadata, {"layers": layers}) | {"status": status}


def _object(kind: str, metadata: Data, spec: Data) -> Data:
    return {"apiVersion": API_VERSION, "kind": kind, "metadata": metadata, "spec": spec}


def _condition(type: str, reason: str) -> Data:
    return {"type": type, "status": "True", "reason": reason}
