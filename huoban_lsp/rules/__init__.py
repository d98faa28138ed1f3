"""Every rule, by topic. Importing a topic registers its rules and checks."""

from huoban_lsp.rules import (  # noqa: F401
    bindings,
    capabilities,
    contradictions,
    digests,
    enumerations,
    flows,
    headers,
    inputs,
    observed_effects,
    placeholders,
    providers,
    records,
    references,
    revisions,
    run_progress,
    sources,
    suppressions,
    syntax_and_schema,
)
