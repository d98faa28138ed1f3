"""A Preflight's details as a Markdown page."""

import os
from collections.abc import Callable

from huoban_lsp.ide import markdown
from huoban_lsp.runs import details
from huoban_lsp.runs.evidence import Preflight


def page(result: Preflight, uri_of: Callable[[str], str]) -> str:
    def cell(content: details.Cell) -> str:
        if isinstance(content, str):
            return markdown.message(content)
        path = content.document.file.path
        target = uri_of(path).translate({ord(c): f"%{ord(c):02X}" for c in " ()<>|\\"})
        return (
            f"[{markdown.escape(os.path.basename(path))}:{content.line}]({target}#L{content.line})"
        )

    def row(cells: list[str]) -> str:
        return f"| {' | '.join(cells)} |"

    parts = [f"# {markdown.tick(result.run)}", f"**{details.verdict(result)}**"]
    parts += map(markdown.message, details.summary(result))
    for title, header, rows in details.tables(result):
        lines = [row(header), row(["---"] * len(header)), *(row([*map(cell, r)]) for r in rows)]
        parts += f"## {title}", "\n".join(lines)
    return markdown.paragraphs(*parts) + "\n"
