"""`huoban-lsp graph`."""

from argparse import Namespace

from huoban_lsp.cli.load import candidates, load, only
from huoban_lsp.cli.terminal import emit
from huoban_lsp.runs.graph import mermaid, svg
from huoban_lsp.runs.graph.build import build


def graph(options: Namespace) -> int:
    scope, found = candidates(load([options.file]), options.file, ["Flow", "Run"], options.name)
    picture, _places = build(scope.checker, only(options.file, found))
    emit((svg if options.output_format == "svg" else mermaid).render(picture).rstrip() + "\n")
    return 0
