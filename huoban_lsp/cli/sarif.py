"""Findings as a SARIF 2.1.0 log. Section numbers are the standard's."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from huoban_lsp import __version__
from huoban_lsp.i18n import _, sentences
from huoban_lsp.rules.declaration import RULES, Rule

_BASE = "%SRCROOT%"


def log(records: list[dict[str, Any]]) -> dict[str, Any]:
    """`records` are as in the JSON format."""
    used = sorted({record["rule"] for record in records})
    results = [
        {
            "ruleId": record["rule"],
            "ruleIndex": used.index(record["rule"]),
            "level": _level(record["severity"]),
            "message": _message(record["message"]),
            "locations": [_location(record)],
            "relatedLocations": [
                {"id": index, "message": _message(other["message"]), **_location(other)}
                for index, other in enumerate(record["related"])
            ],
        }
        for record in records
    ]
    rules = [_rule(RULES[id]) for id in used]
    run = {
        "tool": {"driver": {"name": "huoban-lsp", "version": __version__, "rules": rules}},
        # With no `uri`, the log is the same on every machine (3.14.14).
        "originalUriBaseIds": {
            _BASE: {"description": _message(_("The folder that `check` was run in."))}
        },
        "columnKind": "unicodeCodePoints",
        "newlineSequences": ["\r\n", "\n", "\r"],
        "results": results,
    }
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [run],
    }


def _rule(rule: Rule) -> dict[str, Any]:
    example = _("`huoban-lsp rule {rule}` shows an example.").format(rule=rule.id)
    return {
        "id": rule.id,
        "shortDescription": _message(_(rule.what)),
        "fullDescription": _message(_(rule.why)),
        "help": _message(sentences(_(rule.what), _(rule.why), example)),
        "defaultConfiguration": {"level": _level(rule.severity)},
    }


def _level(severity: str) -> str:
    return severity.replace("hint", "note")


def _message(text: str) -> dict[str, str]:
    """Braces would be placeholders (3.11.5), and square brackets a link (3.11.6).

    Backslashes before a bracket are escaped too, or the last would undo the bracket's escape.
    """
    text = re.sub(r"(\\*)([\[\]])", r"\1\1\\\2", text)
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _location(place: dict[str, Any]) -> dict[str, Any]:
    region = {"startLine": place["line"], "startColumn": place["column"]}
    region |= {key: place[key] for key in ("endLine", "endColumn")}
    return {"physicalLocation": {"artifactLocation": _artifact(place["path"]), "region": region}}


def _artifact(path: str) -> dict[str, str]:
    """A file's location. A URI may have no `..` (3.10.2), so paths outside are absolute."""
    if os.path.isabs(path) or os.pardir in Path(path).parts:
        return {"uri": Path(os.path.abspath(path)).as_uri()}
    return {"uri": quote(os.fsencode(path)), "uriBaseId": _BASE}
