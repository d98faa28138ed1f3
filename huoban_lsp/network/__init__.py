"""The only code that touches the network. It is slow to import, so only live commands do."""
