"""Times huoban-lsp beside its peers, on generated projects. Run it with `make bench`."""
