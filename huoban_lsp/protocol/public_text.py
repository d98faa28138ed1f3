"""Lists the text that is harmless to copy out of a project. All other text may be private."""

from functools import lru_cache

from huoban_lsp.patterns import regex
from huoban_lsp.project.index import Project
from huoban_lsp.project.names import CAPABILITY
from huoban_lsp.protocol.urls import is_plain
from huoban_lsp.schema import catalog
from huoban_lsp.schema.shape import definition

_WORD = regex(r"[\w.-]+")
# No `@`, `=`, `?` or `&`, by which a URL or a command would carry a credential.
_PUNCTUATION = regex(r"""[\w.\s/\\:,…~#!*|>"'()\[\]{}（）【】《》、，：-]*""")
_DIGEST = regex(r"sha256:[0-9a-f]{64}")


def is_defined(project: Project, name: str) -> bool:
    """Whether it is the valid name of an object, or a capability that something provides."""
    if "/" in name:
        return bool(project.indexed(CAPABILITY, name)) and definition("Capability").accepts(name)
    is_object = any(project.indexed(kind, name) for kind in catalog.kinds())
    return is_object and definition("Name").accepts(name)


def is_public(project: Project, text: str) -> bool:
    """Whether it has only digests, defined names, and words that are no token."""
    if not _PUNCTUATION.fullmatch(text):
        return False
    words = _WORD.findall(_DIGEST.sub(" ", text))
    is_known = (_is_plain(word) or is_defined(project, word) for word in words)
    return all(is_known) or is_defined(project, text)


@lru_cache(maxsize=4096)
def _is_plain(word: str) -> bool:
    return word in catalog.vocabulary() or is_plain(word.strip(".-"))
