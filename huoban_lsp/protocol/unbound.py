"""What a Run leaves unbound, or binds to a provider that cannot do the work.

The rules, Preflight and the lenses all ask here. These are facts about the text as it was read:
a rule decides whether another mistake explains one.
"""

from collections.abc import Collection

from huoban_lsp.i18n import _
from huoban_lsp.project.document import Document
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import code


def unbound_roles(run: Document, flow: Document) -> list[str]:
    return [role for role in flow.as_flow.roles if role not in run.spec["bindings"]]


def unbound_inputs(run: Document, flow: Document) -> list[str]:
    """The required inputs that have no binding."""
    return [name for name in flow.as_flow.required_inputs if name not in run.spec["inputBindings"]]


def missing_capabilities(provider: Document, needed: list[str]) -> list[str]:
    return [capability for capability in needed if capability not in provider.as_provider.offered]


def unlocked_stages(run: Document, flow: Document) -> Collection[Node]:
    """The stages whose `uses` keeps this Run from executing."""
    return flow.as_flow.unlocked_stages if run.as_run.mode == "execute" else []


def still_unbound(run: Document, flow: Document) -> list[str]:
    """A sentence for each role and each required input that the Run does not bind."""
    role, entry = _("The role {role} is not bound."), _("The required input {name} is not bound.")
    roles = [role.format(role=code(name)) for name in unbound_roles(run, flow)]
    return roles + [entry.format(name=code(name)) for name in unbound_inputs(run, flow)]
