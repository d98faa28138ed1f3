"""What single objects declare, as redacted JSON data for `plan_record.py`."""

import re
from collections.abc import Container, Iterable
from typing import Any

from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.protocol.policy_rules import rules_of
from huoban_lsp.protocol.requirements import Resource, dependency
from huoban_lsp.protocol.source_files import source_paths
from huoban_lsp.protocol.urls import HIDDEN, NAMES_A_SECRET, is_plain, redact_url
from huoban_lsp.review.phrases import RedactorOf
from huoban_lsp.syntax.tree import Node

Record = dict[str, Any]


class ObjectRecords:
    def __init__(self, project: Project, redactor_of: RedactorOf) -> None:
        self._project, self._redactor_of = project, redactor_of

    def text(self, owner: Document, node: Node) -> str:
        return self._redactor_of(owner).text(node.text, node.start)

    def _location(self, owner: Document, holder: Node) -> list[str]:
        """Where a source or a ContentRef leads."""
        found = [redact_url(holder[key].text) for key in ("url", "repository") if key in holder]
        found += (self.text(owner, holder[key]) for key in ("path", "tool") if key in holder)
        return found + re.findall("^[0-9a-f]{40,64}$", holder["objectId"].text)

    def _source(self, owner: Document) -> Record:
        source = owner.spec["source"]
        return {"type": self.text(owner, source["type"]), "location": self._location(owner, source)}

    def binding(self, run: Document, binding: Node) -> Record:
        """An inline value has no location, and is never shown."""
        location = self._location(run, binding["contentRef"])
        if reference := binding["objectRef"] or binding["artifactRef"]:
            kind = self.text(run, reference["kind"]) or "Artifact"
            location.append(f"{kind}/{self.text(run, reference['name'])}")
        return {"location": location, "mediaType": self.text(run, binding["mediaType"]) or None}

    def dependencies(self, owners: Iterable[Document]) -> Record:
        """What Requirements name that is no power: paths to read, objects, runner capabilities."""
        reads: dict[str, None] = {}
        requires: dict[str, None] = {}
        for owner in owners:
            for requirement in owner.spec["requirements"]:
                resource, value, detail = dependency(requirement)
                name = self.text(owner, value)
                if resource is Resource.PATH and (not detail or "read" in (e.text for e in detail)):
                    reads[name] = None
                elif resource is Resource.OBJECT:
                    requires[f"{self.text(owner, requirement['target']['kind'])}/{name}"] = None
                elif resource is Resource.RUNNER_CAPABILITY:
                    requires[name] = None
        return {"reads": list(reads), "requires": list(requires)}

    def requirements(self, owners: Iterable[Document]) -> list[Record]:
        """How strictly Preflight holds to each Requirement."""
        return [
            self._requirement(owner, requirement)
            for owner in owners
            for requirement in owner.spec["requirements"]
        ]

    def _requirement(self, owner: Document, requirement: Node) -> Record:
        age = requirement["freshness"]["maxAgeSeconds"]
        return {
            "id": self.text(owner, requirement["id"]),
            "type": self.text(owner, requirement["type"]),
            "optional": requirement["optional"].data is True,
            "version": self.text(owner, requirement["target"]["version"]) or None,
            "maxAgeSeconds": age.data if owner.is_sound(age) else None,
        }

    def wrapping(self, provider: Document, data_names: Container[str]) -> Record:
        """`provider` is the last of its chain. A Skill that wraps nothing has no source."""
        mapping = {
            side: {
                self.text(provider, entry.label): _mapped(entry, data_names)
                for entry in provider.spec["mapping"][side].fields.values()
            }
            for side in ("inputs", "outputs")
        }
        source = self._source(provider) if "source" in provider.spec else None
        return {"source": source, "mapping": mapping}

    def trust(self, trust: Document) -> Record:
        return {
            "source": self._source(trust),
            "reviewer": self.text(trust, trust.spec["review"]["reviewer"]) or None,
            "policies": [f"Policy/{self.text(trust, r['name'])}" for r in trust.spec["policyRefs"]],
        }

    def profile(self, profile: Document) -> Record:
        return {
            "layers": [self.text(profile, layer["name"]) for layer in profile.spec["layers"]],
            "source": [self.text(*place) for place in source_paths(self._project, profile)],
            "requirements": self.requirements([profile]),
        }

    def rules(self, policy: Document) -> list[Record]:
        return [
            {
                "effect": rule["effect"].text,
                "when": {
                    key: [self.text(policy, value) for value in values]
                    for key, values in rule["when"].fields.items()
                },
            }
            for rule in rules_of(policy).rules
        ]


def _mapped(entry: Node, data_names: Container[str]) -> str:
    """The value may be a credential, so only a dotted name or one of the Flow's data is shown."""
    steps = entry.text.split(".")
    is_name = all(map(is_plain, steps)) and (len(steps) > 1 or entry.text in data_names)
    return entry.text if is_name and not NAMES_A_SECRET.search(entry.label.text) else HIDDEN
