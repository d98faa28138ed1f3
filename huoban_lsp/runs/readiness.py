"""Whether this machine meets a Requirement, by looking only. Nothing is run or contacted."""

import os
import re
import shutil
from collections.abc import Collection
from typing import NamedTuple

from huoban_lsp.i18n import _
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import code, codes

TRUE, FALSE, UNKNOWN = "True", "False", "Unknown"

_ACCESS = {"read": os.R_OK, "write": os.W_OK, "execute": os.X_OK}
_URL_LIKE = re.compile(r"://|:.*@|[?#].*=")


class Outcome(NamedTuple):
    status: str
    reason: str
    message: str = ""


def gate(statuses: Collection[str]) -> str:
    return FALSE if FALSE in statuses else UNKNOWN if UNKNOWN in statuses else TRUE


def redact(url: str) -> str:
    """A URL without its user info, query and fragment, any of which may be a secret."""
    scheme, separator, rest = url.partition("://")
    if not separator:
        scheme, rest = "", url
    # A password may hold an unescaped `/`, `?` or `#`, so all before the last `@` goes.
    before, _at, after = rest.rpartition("@")
    if "?" in before or "#" in before:
        after = "…"
    elif "/" in before:
        after = "…@" + after
    return scheme + separator + after.partition("#")[0].partition("?")[0]


def redact_quoted(message: str) -> str:
    """A rule quotes a bad URL as it is written, or its start, but a report gets passed around."""

    def replace(quoted: re.Match[str]) -> str:
        text = quoted[1]
        if not _URL_LIKE.search(text):
            return quoted[0]
        return code(redact(text[:-1] + "?@" if text.endswith("…") else text))

    return re.sub(r"`((?:[^`]|`(?=[\w@/%=&-]))*)`", replace, message)


def not_contacted(url: str) -> Outcome:
    message = _("{url} is not contacted offline.").format(url=code(redact(url)))
    return Outcome(UNKNOWN, "LiveCheckRequired", message)


def probe(requirement: Node, root: str, runner_capabilities: Collection[str]) -> Outcome:
    """The readiness of a Requirement that fits its schema and resolves."""
    target = requirement["target"]
    match requirement["type"].text:
        case "objectRef":
            return Outcome(TRUE, "ObjectFound")
        case "localPath":
            return _path(root, target["path"].text, target["access"].data)
        case "contextSource" if "path" in target:
            return _path(root, target["path"].text, ["read"])
        case "executable":
            return _executable(root, target)
        case "credential":
            if target["env"].text in os.environ:
                return Outcome(TRUE, "CredentialPresent")
            message = _("The variable {name} is not set.").format(name=code(target["env"].text))
            return Outcome(FALSE, "CredentialMissing", message)
        case "runnerCapability":
            return _runner_capability(target["name"].text, runner_capabilities)
        case _:
            return not_contacted(target["url"].text or target["serverUrl"].text)


def _path(root: str, path: str, access: list[str]) -> Outcome:
    full = os.path.join(root, path)
    if not os.path.exists(full):
        return Outcome(FALSE, "PathMissing", _("{path} does not exist.").format(path=code(path)))
    if denied := [mode for mode in access if not os.access(full, _ACCESS[mode])]:
        message = _("{path} does not allow {access}.").format(path=code(path), access=codes(denied))
        return Outcome(FALSE, "PathAccessDenied", message)
    return Outcome(TRUE, "PathAccessible")


def _executable(root: str, target: Node) -> Outcome:
    name = target["name"].text
    if "\0" in name or not shutil.which(
        os.path.join(root, name) if os.path.dirname(name) else name
    ):
        message = _("{name} is not on PATH.").format(name=code(name))
        return Outcome(FALSE, "ExecutableMissing", message)
    if "version" in target:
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
