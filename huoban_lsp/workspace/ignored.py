"""Whether Git would keep a path, which need not exist."""

import os

from huoban_lsp.workspace import git
from huoban_lsp.workspace.disk import Watch


def would_keep(root: str, path: str, watch: Watch) -> bool:
    """A missing path with no suffix may be a file or a folder, and must be kept as both."""
    rules, folder = git.rules_of(root, watch), root
    watch.see(os.path.join(root, git.IGNORE_FILE))
    for name in os.path.relpath(path, root).split(os.sep)[:-1]:
        folder = os.path.join(folder, name)
        watch.see(os.path.join(folder, git.IGNORE_FILE))
        rules = rules.inside(folder, watch)
    return rules.keeps(path, is_folder=False) and (
        bool(os.path.splitext(path)[1]) or rules.keeps(path, is_folder=True)
    )
