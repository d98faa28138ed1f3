"""Prints docs/files.md, from the first line of each source file."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parent.parent / "huoban_lsp"


def first_line(path: Path) -> str:
    docstring = ast.get_docstring(ast.parse(path.read_text(encoding="utf-8")))
    if not docstring:
        raise SystemExit(f"{path} does not open with a line on its job.")
    return docstring.splitlines()[0].replace("|", "\\|")


print("# Map of the files\n")
print("`make docs` writes this page from the first line of each file.")
for folder in sorted(path.parent for path in PACKAGE.rglob("__init__.py")):
    print(f"\n## `{folder.relative_to(PACKAGE.parent).as_posix()}/`\n")
    print(first_line(folder / "__init__.py"))
    print("\n| File | Job |\n|---|---|")
    for path in sorted(folder.glob("[!_]*.py"), key=lambda path: path.name):
        print(f"| `{path.name}` | {first_line(path)} |")
