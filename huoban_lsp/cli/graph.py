"""`huoban-lsp graph`."""

import sys
from argparse import Namespace

from huoban_lsp.cli.load import load_object
from huoban_lsp.cli.terminal import emit, relative
from huoban_lsp.graph import mermaid
from huoban_lsp.graph.build import build
from huoban_lsp.graph.gaps import gap
from huoban_lsp.wording import printable


def graph(options: Namespace) -> int:
    scope, document = load_object(options.file, ["Flow", "Run"], options.name, cached=options.cache)
    picture, _places = build(scope.checker, document)
    if lack := gap(scope.checker, document):
        where = f"{relative(lack.where.document.file.path)}:{lack.where.line}"
        print(printable(f"{where}: {lack.message}"), file=sys.stderr)
    if options.output_format == "svg":
        # This brings in wcwidth, which is slow to import.
        from huoban_lsp.graph import svg

        emit(svg.render(picture).rstrip() + "\n")
    else:
        emit(mermaid.render(picture).rstrip() + "\n")
    return 0
