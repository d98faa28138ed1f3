"""Every rule, by topic. Importing a topic registers its rules and checks."""

from huoban_lsp.rules import (  # noqa: F401
    bindings,
    digests,
    flows,
    form,
    inputs,
    providers,
    records,
    references,
    revisions,
    suppressions,
)

# isort: split
# Last, because its checks replace the findings of the others.
from huoban_lsp.rules import placeholders  # noqa: F401
