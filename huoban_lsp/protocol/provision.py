"""A provider with all that comes with it: its Adapter, its Trusts, and their Policies."""

from functools import cached_property

from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.protocol import policy
from huoban_lsp.protocol.powers import Powers, declared_powers, merged


class Provision:
    """`chain` is the provider, then the Adapter that it works through, if it has one."""

    def __init__(
        self, project: Project, provider: Document, *, any_generation: bool = False
    ) -> None:
        self.provider = provider
        self.chain = policy.chain(project, provider, any_generation=any_generation)
        self.trusts = policy.trusts(project, self.chain, any_generation=any_generation)
        references = policy.policy_references(self.trusts)
        self.policies = policy.cited(project, references, "Policy", any_generation=any_generation)

    @cached_property
    def powers(self) -> Powers:
        return merged(map(declared_powers, self.chain))

    @property
    def requires_checkpoint(self) -> bool:
        return any(link.spec["checkpoint"]["required"].data is True for link in self.chain)

    @property
    def documents(self) -> list[Document]:
        return [*self.chain, *self.trusts, *(citation.target for citation in self.policies)]
