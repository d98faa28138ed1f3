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
  const text = JSON.parse(line), scalars = {}, comments = [];
  const walk = (node, path) => {
    if (YAML.isMap(node)) node.items.forEach((pair) => walk(pair.value, `${path}/${pair.key}`));
    else if (YAML.isSeq(node)) node.items.forEach((item, at) => {
      const label = YAML.isMap(item) && ["id", "name", "type"].map((k) => item.get(k)).find(Boolean);
      const isRepeat = ["id", "name", "type"].some((k) => `${path}/${label}/${k}` in scalars);
      walk(item, `${path}/${label && !isRepeat ? label : at}`);
    });
    else if (YAML.isScalar(node)) scalars[path] = [node.value, text.slice(...node.range.slice(0, 2))];
  };
  documents.forEach((document, at) => walk(document.contents, at));
  let previous;
  for (const token of new YAML.Lexer().lex(text)) {
    if (token.startsWith("#") && previous !== YAML.CST.SCALAR) comments.push(token.trimEnd());
    previous = token;
  }
  console.log(JSON.stringify({errors, data, scalars, comments}));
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

        def read(text, part="data"):
            """Or `comments`, or `scalars`: the value and the text at each path."""
            print(json.dumps(text), file=process.stdin, flush=True)
            answer = json.loads(process.stdout.readline())
            assert not answer["errors"], text
            return answer[part]

        yield read
