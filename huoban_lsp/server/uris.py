"""Converts between URIs and paths."""

import os
from collections.abc import Mapping
from pathlib import Path

from pygls import uris

from huoban_lsp.workspace import disk
from huoban_lsp.workspace.disk import contains
from huoban_lsp.workspace.paths import real_path


def path_of(uri: str, *, follow_link: bool) -> str | None:
    if uri.startswith("untitled:"):
        return uri.replace("/", "%2F")
    path = uris.to_fs_path(uri.replace("file://localhost/", "file:///", 1))
    if not path or "\0" in path:
        return None
    if follow_link:
        return real_path(path)
    folder, name = os.path.split(os.path.abspath(path))
    return os.path.join(real_path(folder), name)


def is_in_remote_folder(uri: str, folders: Mapping[str, str]) -> bool:
    """Whether a link leads from the workspace, wherever that is, to another machine."""
    path = uris.to_fs_path(uri) or ""
    for folder, spelling in folders.items():
        top = (uris.to_fs_path(spelling) or folder).rstrip(os.sep)
        if contains(os.path.normcase(top), os.path.normcase(path)):
            return disk.is_remote(os.path.dirname(folder + path[len(top) :]))
    return disk.is_remote(os.path.dirname(path))


def uri_of(path: str, folders: Mapping[str, str]) -> str:
    """`folders` has the editor's spelling of each workspace folder."""
    uri = Path(path).as_uri() if os.path.isabs(path) else path
    for folder, spelling in folders.items():
        if contains(folder, path):
            return spelling.rstrip("/") + uri[len(Path(folder).as_uri().rstrip("/")) :]
    return uri
