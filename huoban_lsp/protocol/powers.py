"""What one object declares that it can do or touch: side effects, credentials, endpoints."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from huoban_lsp.project.document import Document, Place
from huoban_lsp.protocol.redaction import Redactor
from huoban_lsp.protocol.requirements import REMOTE, Resource, dependency
from huoban_lsp.protocol.urls import redact_url
from huoban_lsp.syntax.tree import Node


class PowerSort(Enum):
    EFFECT = auto()
    CREDENTIAL = auto()
    ENDPOINT = auto()
    PROGRAM = auto()
    PATH = auto()


class Power(NamedTuple):
    """`detail` is an endpoint's tool or resource, or the access to a path."""

    sort: PowerSort
    value: str
    detail: str = ""


# Each with the first place that declares it.
Powers = dict[Power, Place]


def declared_powers(document: Document) -> Powers:
    found: Powers = {}
    for power, node in _declarations(document):
        if power.value:
            found.setdefault(power, Place(document, node))
    return found


def merged(tables: Iterable[Powers]) -> Powers:
    found: Powers = {}
    for table in tables:
        for power, place in table.items():
            found.setdefault(power, place)
    return found


def gained(old: Powers, new: Powers) -> Powers:
    """The powers that are new. A server is not new if one of its tools was used before."""
    servers = {Power(power.sort, power.value) for power in old if power.sort is PowerSort.ENDPOINT}
    return {power: at for power, at in new.items() if power not in old and power not in servers}


def shown(power: Power, place: Place, redactor: Redactor) -> str:
    """A power as redacted text. `redactor` is that of the place's document."""
    start = place.node.start
    is_url = power.sort is PowerSort.ENDPOINT
    value = redact_url(power.value) if is_url else redactor.text(power.value, start)
    if not power.detail:
        return value
    return f"{value} ({redactor.text(power.detail, place.document.tree.start)})"


def _declarations(document: Document) -> Iterator[tuple[Power, Node]]:
    spec = document.spec
    for effect in spec["sideEffects"]["declared"]:
        yield Power(PowerSort.EFFECT, effect.text), effect
    if document.kind == "Adapter" and (url := spec["source"]["url"]):
        yield Power(PowerSort.ENDPOINT, url.text, spec["source"]["tool"].text), url
    for requirement in spec["requirements"]:
        yield from _required(requirement)
    for source in spec["sources"]:
        yield Power(PowerSort.ENDPOINT, source["url"].text), source["url"]
    for binding in spec["inputBindings"].fields.values():
        # Another page of the same site is another input, not another endpoint.
        url = binding["contentRef"]["url"] or binding["contentRef"]["repository"]
        if "://" in url.text:
            yield Power(PowerSort.ENDPOINT, _site(url.text)), url


def _site(url: str) -> str:
    """The scheme and host. They are not redacted here, since two hidden hosts would be equal."""
    scheme, _separator, rest = url.partition("://")
    authority = re.split("[/?#]", rest)[0]
    # A later `@` may end a password, which only the whole URL shows.
    return url if "@" in rest[len(authority) :] else f"{scheme}://{authority.rpartition('@')[2]}"


def _required(requirement: Node) -> Iterator[tuple[Power, Node]]:
    resource, value, detail = dependency(requirement)
    target = requirement["target"]
    if resource in REMOTE:
        yield Power(PowerSort.ENDPOINT, value.text, detail.text), value
    # An address counts even under an unknown or a wrong type, and so does access to a path.
    elif url := target["serverUrl"] or target["url"]:
        yield Power(PowerSort.ENDPOINT, url.text, (target["name"] or target["uri"]).text), url
    elif resource is Resource.VARIABLE:
        yield Power(PowerSort.CREDENTIAL, value.text), value
    elif resource is Resource.PROGRAM:
        yield Power(PowerSort.PROGRAM, value.text), value
    path = value if resource is Resource.PATH else target["path"]
    for access in target["access"]:
        if access.text != "read":
            yield Power(PowerSort.PATH, path.text, access.text), access
