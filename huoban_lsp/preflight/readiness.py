"""Whether this machine meets a Requirement, by looking only. Nothing is run or contacted."""

import os
import re
import shutil
import sys
from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from huoban_lsp.i18n import _
from huoban_lsp.protocol.requirements import REMOTE, REQUIREMENT_TYPES, Resource, dependency
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import code, codes, why_not_opened
from huoban_lsp.workspace import disk

TRUE, FALSE, UNKNOWN = "True", "False", "Unknown"

_ACCESS = {"read": os.R_OK, "write": os.W_OK, "execute": os.X_OK}


class Outcome(NamedTuple):
    """`is_invalid` is for an object that breaks its schema or is defined twice."""

    status: str
    reason: str
    message: str = ""
    is_invalid: bool = False


def gate(statuses: Collection[str]) -> str:
    return FALSE if FALSE in statuses else UNKNOWN if UNKNOWN in statuses else TRUE


class Remote(NamedTuple):
    """What a Requirement wants of the network: its type, an address, and a tool or a resource."""

    type: str
    url: str
    name: str

    @property
    def resource(self) -> Resource:
        return next(each for each in REQUIREMENT_TYPES[self.type].fields.values() if each in REMOTE)

    @property
    def host(self) -> str:
        """With its port, and without any user's name or password."""
        return re.split("[/?#]", self.url.partition("://")[2])[0].rpartition("@")[2]


class Answer(NamedTuple):
    outcome: Outcome
    at: datetime


def remote_of(requirement: Node) -> Remote | None:
    resource, url, name = dependency(requirement)
    return Remote(requirement["type"].text, url.text, name.text) if resource in REMOTE else None


def not_contacted(remote: Remote) -> Outcome:
    message = _("{url} is not contacted offline.").format(url=code(remote.url))
    reason = "LiveCheckRequired" if remote.resource is Resource.URL else "McpProbeSkipped"
    return Outcome(UNKNOWN, reason, message)


def probe(requirement: Node, root: str, runner_capabilities: Collection[str]) -> Outcome:
    """The readiness of a Requirement that fits its schema, resolves, and is not a `Remote`."""
    resource, value, detail = dependency(requirement)
    match resource:
        case Resource.OBJECT:
            return Outcome(TRUE, "ObjectFound")
        case Resource.PATH:
            return _path(root, value.text, detail.data or ["read"])
        case Resource.PROGRAM:
            return _executable(root, value.text, has_version=bool(detail))
        case Resource.VARIABLE:
            return _credential(value.text)
        case Resource.RUNNER_CAPABILITY:
            return _runner_capability(value.text, runner_capabilities)
    return not_supported(requirement["type"].text)


def not_supported(type: str) -> Outcome:
    message = _("This version of huoban-lsp cannot check the type {type}.")
    return Outcome(UNKNOWN, "TypeNotSupported", message.format(type=code(type)))


def _credential(variable: str) -> Outcome:
    """CI sets the variable of a secret that it does not have to the empty string."""
    value = os.environ.get(variable)
    if value is not None and value.strip():
        return Outcome(TRUE, "CredentialPresent")
    message = (
        _("The variable {name} is not set.")
        if value is None
        else _("The variable {name} is empty.")
    )
    return Outcome(FALSE, "CredentialMissing", message.format(name=code(variable)))


def _path(root: str, path: str, access: list[str]) -> Outcome:
    full = disk.locate(root, path)
    if full == disk.NOWHERE:
        return _not_opened(path)
    if not disk.exists(full):
        return Outcome(FALSE, "PathMissing", _("{path} does not exist.").format(path=code(path)))
    if denied := [mode for mode in access if not _allows(full, mode)]:
        message = _("{path} does not allow {access}.").format(path=code(path), access=codes(denied))
        return Outcome(FALSE, "PathAccessDenied", message)
    return Outcome(TRUE, "PathAccessible")


def _not_opened(path: str) -> Outcome:
    return Outcome(UNKNOWN, "RemotePathNotOpened", why_not_opened(path))


def _allows(path: str, mode: str) -> bool:
    # Windows runs a file for the end of its name, and `os.access` grants every file.
    if sys.platform == "win32" and mode == "execute" and not disk.is_dir(path):
        return os.path.splitext(path)[1].lower() in _program_suffixes()
    return disk.allows(path, _ACCESS[mode])


def _program_suffixes() -> list[str]:
    listed = os.environ.get("PATHEXT") or ".com;.exe;.bat;.cmd"
    return [suffix for suffix in listed.lower().split(";") if suffix]


def _is_program(root: str, name: str) -> bool:
    if sys.platform != "win32":
        return bool(shutil.which(os.path.join(root, name) if os.path.dirname(name) else name))
    # Here `shutil.which` would search the current folder too, and follow the links in it.
    on_path = (folder.strip('"') for folder in os.get_exec_path() if folder)
    folders = [root] if os.path.dirname(name) else on_path
    suffixes = ["", *_program_suffixes()]
    paths = (disk.locate(folder, name + suffix) for folder in folders for suffix in suffixes)
    return any(disk.is_file(path) and _allows(path, "execute") for path in paths)


def _executable(root: str, name: str, *, has_version: bool) -> Outcome:
    if os.path.dirname(name) and disk.is_remote(root, name):
        return _not_opened(name)
    if "\0" in name or not _is_program(root, name):
        message = _("{name} is not on PATH.").format(name=code(name))
        return Outcome(FALSE, "ExecutableMissing", message)
    if has_version:
        message = _("{name} is on PATH, but is not run to learn its version.")
        return Outcome(UNKNOWN, "ExecutableVersionUnchecked", message.format(name=code(name)))
    return Outcome(TRUE, "ExecutableFound")


def _runner_capability(name: str, declared: Collection[str]) -> Outcome:
    if not declared:
        message = _("No runner capability was declared, so {name} is not known.")
        return Outcome(UNKNOWN, "RunnerCapabilitiesUndeclared", message.format(name=code(name)))
    if name not in declared:
        message = _("The runner does not declare {name}.").format(name=code(name))
        return Outcome(FALSE, "RunnerCapabilityMissing", message)
    return Outcome(TRUE, "RunnerCapabilityDeclared")
