"""What a Run lacks, measured against its Flow. The rules, Preflight and the lenses all ask here.

These are facts about the text as it was read. Whether another mistake explains one is for a rule
to decide.
"""

from collections.abc import Collection
from typing import NamedTuple

from huoban_lsp.i18n import _
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import flow_of
from huoban_lsp.protocol.digests import SNAPSHOT_KEYS, Pinned, pinned_inputs, snapshot_digest
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import code


def unbound_roles(run: Document, flow: Document) -> list[str]:
    return [role for role in flow.as_flow.roles if role not in run.spec["bindings"]]


def unbound_inputs(run: Document, flow: Document) -> list[str]:
    """Those that are required."""
    return [name for name in flow.as_flow.required_inputs if name not in run.spec["inputBindings"]]


def missing_capabilities(provider: Document, needed: list[str]) -> list[str]:
    return [capability for capability in needed if capability not in provider.as_provider.offered]


def unlocked_stages(run: Document, flow: Document) -> Collection[Node]:
    """The stages whose `uses` keeps this Run from executing."""
    return flow.as_flow.unlocked_stages if run.as_run.mode == "execute" else []


def is_stale_hash(run: Document, flow: Document | None, key: str) -> bool:
    """Of one hash of the snapshot. Only `bindingHash` and `inputBindingHash` need no Flow."""
    return run.spec["snapshot"][key].text != snapshot_digest(key, run, flow)


def is_stale_pin(pinned: Pinned) -> bool:
    """Content that cannot be had is not known to have changed."""
    return isinstance(pinned.digest, str) and pinned.binding["hash"].text != pinned.digest


class Staleness(NamedTuple):
    """What has changed under a Run since it was written or locked."""

    flow_generation: bool = False
    hashes: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()

    @property
    def is_stale(self) -> bool:
        return self.flow_generation or self.needs_lock

    @property
    def needs_lock(self) -> bool:
        return bool(self.hashes or self.inputs)


def staleness(project: Project, run: Document) -> Staleness:
    """A finished Run is never stale, and neither is the snapshot that a draft does not have."""
    flow = flow_of(project, run, any_generation=True)
    if run.as_run.is_finished or flow is None:
        return Staleness()
    if flow_of(project, run) is not flow:
        return Staleness(flow_generation=True)
    keys = SNAPSHOT_KEYS if "snapshot" in run.spec else ()
    return Staleness(
        hashes=tuple(key for key in keys if is_stale_hash(run, flow, key)),
        inputs=tuple(p.binding.label.text for p in pinned_inputs(project, run) if is_stale_pin(p)),
    )


def still_unbound(run: Document, flow: Document) -> list[str]:
    """A sentence for each role and each required input that the Run does not bind."""
    role, entry = _("The role {role} is not bound."), _("The required input {name} is not bound.")
    roles = [role.format(role=code(name)) for name in unbound_roles(run, flow)]
    return roles + [entry.format(name=code(name)) for name in unbound_inputs(run, flow)]
