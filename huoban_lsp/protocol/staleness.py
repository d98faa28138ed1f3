"""Which of a Run's hashes and pins no longer match what they cover."""

from typing import NamedTuple

from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import flow_of
from huoban_lsp.protocol.digests import SNAPSHOT_KEYS, Pinned, pinned_inputs, snapshot_digest


def is_stale_hash(run: Document, flow: Document | None, key: str) -> bool:
    """`key` is a key of the snapshot. `bindingHash` and `inputBindingHash` need no Flow."""
    return run.spec["snapshot"][key].text != snapshot_digest(key, run, flow)


def is_stale_pin(pinned: Pinned) -> bool:
    """False if the content cannot be read, since it is then not known to have changed."""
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
