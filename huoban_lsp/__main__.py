"""`python -m huoban_lsp`."""

from huoban_lsp.cli.main import run

run()
