"""Editor features, in offsets and plain data. Nothing here knows LSP."""
