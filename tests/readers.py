"""YAML readers that are not ours. npm `yaml` joins in when HUOBAN_NODE_YAML names its folder."""

import contextlib
import json
import os
import subprocess

import pytest
from ruamel.yaml import YAML

_SCRIPT = """
const YAML = require(process.argv[1]);
require("readline").createInterface({input: process.stdin}).on("line", (line) => {
  const documents = YAML.parseAllDocuments(JSON.parse(line));
  const errors = documents.flatMap((document) => document.errors.map(String));
  const data = errors.length ? null : documents.map((d) => d.toJS({maxAliasCount: -1}));
  console.log(JSON.stringify({errors, data}));
});
"""


def ruamel(text):
    """ruamel.yaml's pure parser and its own constructor. Unlike Node, it needs a last newline."""
    yaml = YAML(typ="safe", pure=True)
    yaml.constructor.add_constructor("tag:yaml.org,2002:timestamp", lambda _self, node: node.value)
    return list(yaml.load_all(text if text.endswith("\n") else text + "\n"))


@contextlib.contextmanager
def node():
    package = os.environ.get("HUOBAN_NODE_YAML")
    if not package:
        pytest.skip("HUOBAN_NODE_YAML is not set")
    command = ["node", "-e", _SCRIPT, package]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, encoding="utf-8", **pipes) as process:

        def read(text):
            print(json.dumps(text), file=process.stdin, flush=True)
            answer = json.loads(process.stdout.readline())
            assert not answer["errors"], text
            return answer["data"]

        yield read
